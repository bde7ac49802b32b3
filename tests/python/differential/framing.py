"""Resizes, crops, pads and flips."""

import math

import numpy as np
import oracles
from oracles import OPENCV

import pixloom as px
from differential.draw import ALL, Each, step
from differential.verdict import Near, near

FILTERS = {
    "opencv": [*oracles.OPENCV_FILTERS, "linear", "linear", "area"],
    "opencv5": list(oracles.OPENCV_FILTERS),
    "pillow": [*oracles.PILLOW_FILTERS, "linear", "cubic"],
    "torchvision": [*oracles.TORCHVISION_FILTERS, "linear", "cubic"],
    "torchvision_v1": ["nearest", "nearest_exact", "linear", "cubic"],
}
# Of 16-bit integers, and of float32 from 0 to 1.
BOUNDS = {"open": (1, 4e-7), "pill": (2, 5e-7), "torc": (1, 2e-5)}


def sampler(d):
    like = d.choice([*FILTERS, "opencv", "opencv", "pillow", "pillow", "torchvision"])
    return {"like": like, "filter": d.choice(FILTERS[like])}


def new_size(d):
    if d.scale != "large" and d.chance(0.3):  # whole ratios have code of their own
        ratios = [1, 0.5, 0.5, 1 / 3, 0.25, 0.125, 2, 1.5 if d.width * d.height > 900 else 3]
        x = d.choice(ratios)
        y = x if d.chance(0.6) else d.choice(ratios)
        if d.width * x * d.height * y < 250_000:
            return {"width": max(int(d.width * x), 1), "height": max(int(d.height * y), 1)}
    width, height = d.size()
    if not d.is_small and d.chance(0.25):
        width, height = width // d.randint(2, 9), height // d.randint(2, 9)
    return {"width": width, "height": height}


def resized(image, dtype, width, height, filter, like):
    is_torch, is_nearest = like.startswith("torch"), filter.startswith("nearest")
    if like.startswith("opencv") and like != OPENCV and filter == "nearest_exact":
        return None
    if is_torch and filter == "lanczos" and not oracles.torchvision_has_lanczos():
        return None
    in_float = dtype != "uint8" or like == "torchvision_v1"
    if is_torch and in_float and width == 1 and not is_nearest:
        return None  # PyTorch has a fault there
    if dtype == "uint8":
        result = oracles.resize(like, image, width, height, filter)
        is_bounded = (like.startswith("opencv") and filter == "cubic") or like == "torchvision_v1"
        return Near(result, 1) if is_bounded and not is_nearest else result
    native = {"open": ("uint16", "int16"), "pill": ("uint16",)}.get(like[:4], ())
    if like == "pillow" and dtype in ("int8", "int16") and not is_nearest:
        return None  # Pillow has no such images
    # PyTorch places its taps in float32, so on long sides it drifts from its own float64 result.
    is_long = is_torch and not is_nearest and max(image.shape) > 128
    source = image if dtype in native else image.astype(np.float64 if is_long else np.float32)
    result = oracles.resize(like, source, width, height, filter)
    if is_nearest:
        return result.astype(image.dtype)
    levels, share = BOUNDS[like[:4]]
    share = max(share, 6e-7 * (filter == "lanczos"))
    share = max(share, 2e-8 * max(image.shape[1] / width, 1) * max(image.shape[0] / height, 1))
    span = max(float(image.max()), 1) - min(float(image.min()), 0)
    return near(result, dtype, share * span if image.dtype.kind == "f" else levels)


def pasted(canvas, x, y, part):
    if part is None:
        return None
    values = part.values if isinstance(part, Near) else part
    region = np.s_[y : y + values.shape[0], x : x + values.shape[1]]
    canvas[region] = values
    if not isinstance(part, Near):
        return canvas
    within = np.zeros(canvas.shape)
    within[region] = part.within
    return Near(canvas, within)


def canvas(d, width, height, fill):
    return np.tile(d.filling(fill), (height, width, 1))


@step(weight=36)
def resize(d):
    how, share = sampler(d), d.random()
    is_square = all(max(a.shape[:2]) <= 4 * min(a.shape[:2]) for a in d.images)
    if share < 0.1 and is_square and d.scale != "large":
        return by_one_side(d, how)
    how |= new_size(d)
    if share > 0.88:
        return with_options(d, how)
    return how, lambda image, a: resized(image, d.dtype, a.width, a.height, a.filter, a.like)


def by_one_side(d, how):
    name, side = d.choice(["shorter", "shorter", "longer", "width", "height"]), min(d.size())

    def oracle(image, a):
        h, w = image.shape[:2]
        known = {"shorter": min(w, h), "longer": max(w, h), "width": w, "height": h}[name]
        width, height = (max(int(side * each / known), 1) for each in (w, h))
        return resized(image, d.dtype, width, height, a.filter, a.like)

    return how | {name: side}, oracle


def with_options(d, how):
    def box():
        x, y = d.real(0, d.width - 0.5), d.real(0, d.height - 0.5)
        return np.float32([x, y, d.real(x + 0.25, d.width), d.real(y + 0.25, d.height)])

    def pillows_box(image, a):
        size, filter = (a.width, a.height), oracles.PILLOW_FILTERS[a.filter]
        result = oracles.to_pil(image).resize(size, filter, tuple(a.region.tolist()))
        return oracles.with_channels(np.asarray(result))

    def unwidened(image, a):
        functional = oracles.torchvision_functions("torchvision")
        mode = functional.InterpolationMode[oracles.TORCHVISION_FILTERS[a.filter]]
        size = [a.height, a.width]
        result = functional.resize(oracles.to_torch(image), size, mode, antialias=False)
        return oracles.from_torch(result)

    region = {"region": d.each(box, host=True), "box_format": "xyxy"}
    if d.dtype == "uint8" and d.chance(0.7):
        if d.chance(0.7):
            filter = d.choice(FILTERS["pillow"])
            return how | region | {"like": "pillow", "filter": filter}, pillows_box
        filter = d.choice(["linear", "cubic"])
        return how | {"like": "torchvision", "filter": filter, "antialias": False}, unwidened
    if how["filter"] != "area" and d.chance(0.6):
        reach = np.float32([-3, -2, 3, 2]) * d.randint(0, 2)
        how |= region | {"region": (box() + reach)[d.choice([[0, 1, 2, 3], [2, 1, 0, 3]])]}
    if not how["like"].startswith("opencv"):
        others = ["catmull_rom", "gaussian", "nearest", "cubic"]
        how |= d.some(0.4, filter=d.choice(others), grow_filter=d.choice(others), antialias=False)
    return how | d.some(0.3 * (how["like"] == "pillow"), premultiply=False), None


@step(weight=6)
def letterbox(d):
    def oracle(image, a):
        h, w = image.shape[:2]
        ratio = min(a.width / w, a.height / h)
        w, h = max(round(w * ratio), 1), max(round(h * ratio), 1)
        part = resized(image, d.dtype, w, h, a.filter, a.like)
        whole = canvas(d, a.width, a.height, a.fill)
        return pasted(whole, (a.width - w) // 2, (a.height - h) // 2, part)

    return {**sampler(d), **new_size(d), "fill": d.fill()}, oracle


@step(weight=6)
def crop_resize(d):
    def box():
        x, y = d.randint(-8, 4 * d.width) / 4, d.randint(-8, 4 * d.height) / 4
        return x, y, d.randint(1, 5 * d.width) / 4, d.randint(1, 5 * d.height) / 4

    def oracle(image, a):
        x0, y0, x1, y1 = a.boxes.tolist()
        if a.box_format == "xywh":
            x1, y1 = x0 + x1, y0 + y1
        x0, y0, x1, y1 = (
            max(v, 0) for v in (*map(math.floor, (x0, y0)), *map(math.ceil, (x1, y1)))
        )
        part = image[y0:y1, x0:x1]
        if part.size == 0:
            return canvas(d, a.width, a.height, a.fill)
        return resized(part, d.dtype, a.width, a.height, a.filter, a.like)

    boxes = np.array([box() for _ in range(1 if d.scale == "large" else d.randint(1, 4))])
    box_format = d.choice(["xywh", "xyxy"])
    if box_format == "xyxy":
        boxes[:, 2:] += boxes[:, :2]
    boxes = boxes.astype(d.choice(["float32", "float64"]))
    how = {"boxes": Each(list(boxes), d.anywhere(boxes)), "box_format": box_format}
    return {**how, **sampler(d), **new_size(d), "fill": d.fill()}, oracle


@step()
def random_resized_crop(d):
    how = {**sampler(d), **new_size(d), "seed": d.randrange(2**31)}
    how |= d.some(0.3, min_scale=d.uniform(0.001, 1), min_ratio=d.spread(0.05, 1), max_ratio=9)

    def oracle(image, a):
        steps = px.Pipeline().random_resized_crop(**how)
        where = steps.geometry(width=image.shape[1], height=image.shape[0], image=d.index)
        x, y, w, h = where.to_input([0, 0, a.width, a.height], "xywh").round().astype(int)
        return resized(image[y : y + h, x : x + w], d.dtype, a.width, a.height, a.filter, a.like)

    return how, oracle


def extent(d, side):
    return d.randint(1, side) if d.is_small else d.randint(side - side // 30, side)


@step(ALL, moves=True)
def crop(d):
    width, height = extent(d, d.width), extent(d, d.height)
    x, y = d.randint(0, d.width - width), d.randint(0, d.height - height)
    how = {"x": x, "y": y, "width": width, "height": height}
    return how, lambda image, a: image[y : y + height, x : x + width]


@step(ALL, moves=True)
def center_crop(d):
    width, height = extent(d, d.width), extent(d, d.height)
    how = {"width": width, "height": height, "like": d.choice(["opencv", "torchvision"])}
    if how["like"] == "torchvision" and d.chance(0.4):
        how |= {"width": width + d.randint(0, 9), "height": height + d.randint(0, 9), "fill": 0}

    def oracle(image, a):
        h, w = image.shape[:2]
        if a.like == "opencv":
            return image[(h - height) // 2 :, (w - width) // 2 :][:height, :width]
        signed = image.view(f"i{image.itemsize}")
        return oracles.torchvision("center_crop", signed, [a.height, a.width]).view(image.dtype)

    return how, oracle


def bordered(d, image, top, bottom, left, right, border, fill):
    return oracles.bordered(image, top, bottom, left, right, border, d.filling(fill))


@step(ALL, weight=4, moves=True)
def pad(d):
    sides = ("top", "bottom", "left", "right")
    how = {side: d.choice([0, d.randint(0, 5), d.randint(0, 20)]) for side in sides}
    return how | d.border(), lambda image, a: bordered(d, image, **vars(a))


@step(ALL, moves=True)
def pad_to(d):
    how = {"anchor": d.choice(["top_left", "center"]), **d.border()}
    if d.chance(0.5):
        how["multiple"] = d.choice([1, 2, 7, 8, 32])
    else:
        how["width"] = max(image.shape[1] for image in d.images) + d.randint(0, 9)
        how["height"] = max(image.shape[0] for image in d.images) + d.randint(0, 9)

    def oracle(image, a):
        h, w = image.shape[:2]
        y, x = (
            (-h % a.multiple, -w % a.multiple) if "multiple" in how else (a.height - h, a.width - w)
        )
        top, left = (y // 2, x // 2) if a.anchor == "center" else (0, 0)
        return bordered(d, image, top, y - top, left, x - left, a.border, a.fill)

    return how, oracle


@step(ALL, moves=True)
def flip(d):
    axes = {"horizontal": 1, "vertical": 0, "both": (0, 1)}
    return {"direction": d.choice(list(axes))}, lambda image, a: np.flip(image, axes[a.direction])


@step(ALL, moves=True)
def to_layout(d):
    return {"layout": d.choice(["HWC", "CHW", "CHW", "HW" if d.channels == 1 else "HWC"])}, None


@step(ALL, moves=True)
def turn(d):
    parity = d.randint(0, 1)  # the images of one tensor must stay of one size
    quarters = d.each(lambda: 2 * d.randint(-3, 3) + parity, host=True)
    return {"quarters": quarters}, lambda image, a: np.rot90(image, a.quarters)


@step(ALL, weight=1, moves=True)
def transpose(d):
    return {}, lambda image, a: image.transpose(1, 0, 2)


@step(ALL, weight=3, moves=True)
def reframe(d):
    width, height = d.size()
    how = {name: d.each(lambda: d.randint(-12, 12)) for name in ("x", "y", "left", "top")}
    how["crop_width"] = d.each(lambda: d.choice([width, d.randint(0, width + 5)]))
    how["crop_height"] = d.each(lambda: d.choice([height, d.randint(0, height + 5)]))
    how["flip_code"] = d.each(lambda: d.randint(-2, 2))

    def oracle(image, a):
        x, y = a.x - a.left, a.y - a.top
        below = max(y + a.crop_height - image.shape[0], 0)
        right = max(x + a.crop_width - image.shape[1], 0)
        around = bordered(d, image, max(-y, 0), below, max(-x, 0), right, a.border, a.fill)
        part = around[max(y, 0) :, max(x, 0) :][: a.crop_height, : a.crop_width]
        part = np.flip(part, {1: 1, 0: 0, -1: (0, 1)}.get(a.flip_code, ()))
        return pasted(canvas(d, width, height, a.fill), 0, 0, part[:height, :width])

    return {**how, "width": width, "height": height, **d.border()}, oracle
