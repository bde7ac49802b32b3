"""Drawing and inpainting."""

import math

import cv2
import numpy as np
import oracles
from PIL import Image, ImageDraw

import pixloom as px
from differential.colors import as_rgb
from differential.draw import Each, function, step

DRAWABLE = {"types": ("uint8",), "channels": (1, 3, 4), "needs_rgb": True}


def boxes(d, count):
    """xywh, in quarters of a pixel."""
    high = 4 * d.width, 4 * d.height, 4 * d.width + 9, 4 * d.height + 9
    return d.numpy.integers((-20, -20, 1, 1), high, (count, 4)).astype(np.float32) / 4


def shapes(d, name, make):
    count = d.choice([0, 1, 2, 3, 9, 40 if d.is_small and d.chance(0.2) else 2])
    how = {
        name: d.each(lambda: make(count), share=0.5),
        "count": d.each(lambda: d.randint(0, count)),
    }
    return how, count


def outward(box):
    x, y, w, h = box.tolist()
    return math.floor(x), math.floor(y), math.ceil(x + w), math.ceil(y + h)


def in_rgb_order(d, image, run):
    if d.channels == 4:
        order = [2, 1, 0, 3] if d.color == "bgra" else [0, 1, 2, 3]
        return run(np.ascontiguousarray(image[..., order]))[..., order]
    return as_rgb(d, image, run)


@step(**DRAWABLE)
def draw_boxes(d):
    how, count = shapes(d, "boxes", lambda count: boxes(d, count))
    colors = d.numpy.integers(0, 256, (d.randint(1, 5), 3), np.uint8)
    how |= {"box_format": "xywh", "colors": d.anywhere(colors), "thickness": d.randint(1, 5)}
    how["classes"] = d.each(lambda: d.numpy.integers(-1, 9, count))
    if d.chance(0.15):
        return how | {"fill_opacity": d.real(0, 1)}, None

    def oracle(image, a):
        def run(rgb):
            picture = oracles.to_pil(rgb).copy()
            for box, index in zip(a.boxes[: a.count], a.classes, strict=False):
                x0, y0, x1, y1 = outward(box)
                ink = Image.new("RGB", (1, 1), tuple(colors[index % len(colors)].tolist()))
                ink = ink.convert(picture.mode).getpixel((0, 0))
                fits = 2 * a.thickness < min(x1 - x0, y1 - y0)
                style = {"outline": ink, "width": a.thickness} if fits else {"fill": ink}
                if index >= 0:
                    ImageDraw.Draw(picture).rectangle((x0, y0, x1 - 1, y1 - 1), **style)
            return oracles.with_channels(np.asarray(picture))

        return in_rgb_order(d, image, run)

    return how, oracle


@step(**DRAWABLE, weight=1)
def draw_points(d):
    how, _ = shapes(d, "points", lambda count: boxes(d, count)[:, :2])
    return how | {"radius": d.real(0, 12), "antialias": d.chance(0.5)}, None


@step(**DRAWABLE)
def blur_boxes(d):
    how, _ = shapes(d, "boxes", lambda count: boxes(d, count))
    how |= {"box_format": "xywh", "size": d.choice([d.randint(1, 16), 2 * d.randint(0, 20) + 1])}

    def oracle(image, a):
        result, blurred = image.copy(), oracles.with_channels(cv2.blur(image, (a.size, a.size)))
        for box in a.boxes[: a.count]:
            x0, y0, x1, y1 = (max(side, 0) for side in outward(box))
            result[y0:y1, x0:x1] = blurred[y0:y1, x0:x1]
        return result

    return how, oracle


@step(**DRAWABLE)
def draw_masks(d):
    dtype = d.choice(["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64"])
    is_stretched = d.chance(0.4)

    def labels(image):
        values = d.pixels(
            (d.randint(1, 20), d.randint(1, 20)) if is_stretched else image.shape[:2], dtype
        )
        values[::2] %= 9
        return values

    maps = [labels(image) for image in d.images]
    colors = d.numpy.integers(0, 256, (d.randint(1, 7), 4), np.uint8)
    how = {"labels": Each(maps, [d.loose(each) for each in maps]), "colors": d.anywhere(colors)}
    how |= {"opacity": d.randint(0, 64) / 64, "background": d.randint(-1, 2)}

    def oracle(image, a):
        rest = a.labels, colors, a.opacity, a.background
        return in_rgb_order(d, image, lambda rgb: oracles.pillow_tint(rgb, *rest))

    return how, oracle


@function(**DRAWABLE, weight=1)
def draw(d):
    def point():
        return d.real(-9, d.width + 9), d.real(-9, d.height + 9)

    def color():
        return *(d.randrange(256) for _ in "rgb"), d.choice([255, d.randrange(256)])

    def drawing():
        result = px.Drawing()
        for _ in range(d.randint(0, 5)):
            style = {"color": color(), "thickness": d.randint(1, 9), "antialias": d.chance(0.5)}
            closed = style | d.some(0.5, fill=color())
            match d.randrange(6):
                case 0:
                    result.arrow(point(), point(), **style)
                case 1:
                    result.polyline([point() for _ in range(d.randint(2, 6))], **style)
                case 2:
                    result.polygon([point() for _ in range(d.randint(3, 6))], **closed)
                case 3:
                    result.circle(point(), radius=d.real(0, d.width), **closed)
                case 4:
                    sides = {"width": d.real(0, d.width), "height": d.real(0, d.height)}
                    result.rotated_box(point(), angle=d.real(-180, 180), **sides, **closed)
                case _:
                    result.blur(boxes(d, 1)[0], box_format="xywh", size=d.randint(1, 20))
        return result

    drawings = drawing() if d.chance(0.5) else [drawing() for _ in d.images]
    return {"images": d.input(), "drawings": drawings}, None


@step(("uint8", "uint16", "int16", "int32", "float16", "float32"), weight=1, large=False)
def inpaint(d):
    share = d.choice([0, 0.1, 0.5, 0.95, 1]) if d.is_small else 0.05
    mask = d.beside(lambda h, w: (d.pixels((h, w, 1), "float32") < share).astype(np.uint8))
    return {"mask": mask, "radius": d.randint(1, 4 if d.is_small else 1)}, None
