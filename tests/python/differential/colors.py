"""Colours and channels."""

import cv2
import numpy as np
import oracles
from oracles import BAYER, SPACES, VIDEO
from PIL import Image

from differential.draw import ALL, USUAL, WIDE, is_float, rounded, step
from differential.filters import widened
from differential.verdict import Near, magnitude, near

ORDERS = {"gray": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
PLANAR = VIDEO[:4]
CODED = [*VIDEO, "p010", *BAYER]  # nothing but convert_color takes these
FLOATS = ("float16", "bfloat16", "float32")


def types_of(color):
    if color in ORDERS:
        return ALL
    if color in SPACES:
        return ("uint8", *FLOATS, *(["uint16"] if color in ("xyz", "yuv", "ycrcb") else []))
    return ("uint16",) if color == "p010" else ("uint8", "uint16") if color in BAYER else ("uint8",)


def choose_source(d, sizes):
    d.color = d.choice(d.choice([list(ORDERS)] * 3 + [list(SPACES), VIDEO, VIDEO, CODED]))
    if d.dtype not in types_of(d.color):
        d.dtype = d.choice(types_of(d.color))

    def shape(w, h):
        if d.color in BAYER:
            return max(h, 3), max(w, 3), 1
        if d.color in (*PLANAR, "p010"):
            return (h + 1) // 2 * 3, w + w % 2, 1
        if d.color in VIDEO:
            return h, w + w % 2, 2
        return h + h % 2 * is_even, w + w % 2 * is_even, ORDERS.get(d.color, 3)

    is_even = d.chance(0.5)
    d.images = [d.pixels(shape(*size), d.dtype) for size in sizes]
    if d.color in SPACES and is_float(d.dtype):
        there = "RGB" + SPACES[d.color][0]
        d.images = [rounded(oracles.opencv_color(widened(a), there), d.dtype) for a in d.images]
    elif d.color in ("hsv", "hls"):
        for image in d.images:
            image[..., 0] %= 181
    if d.color in CODED or (d.layout == "HW" and d.channels > 1):
        d.layout = "HWC"


def can_convert(d):
    return (d.color or d.channels != 2) and d.dtype in types_of(d.color or "rgb")


def targets(d, source):
    """Mostly those that OpenCV reaches in one call."""
    if source in ("rgb", "bgr") or d.chance(0.06):
        names = d.choice([list(ORDERS), list(SPACES), list(SPACES), VIDEO, CODED])
    elif source in ORDERS:
        names = list(ORDERS) if source == "gray" or d.chance(0.7) else VIDEO
    else:
        names = ["rgb", "bgr"] if source in SPACES else list(ORDERS)

    def suits(name):
        sides = [image.shape[:2] for image in d.images]
        if source in (*PLANAR, "p010"):
            sides = [(h // 3 * 2, w) for h, w in sides]
        if name in BAYER:
            fits = all(min(each) >= 3 for each in sides)
        else:
            fits = name not in CODED or all(h % 2 == w % 2 == 0 for h, w in sides)
        is_gray = name == "gray" != source
        takes = d.dtype in (USUAL if is_gray else types_of(name))
        return fits and (takes or (name, d.dtype) == ("p010", "uint8"))

    return [name for name in names if suits(name)] or ["rgb"]


def between_orders(d, image, source, target, like):
    if target == "gray" != source:
        if d.dtype == "uint8" and like != "opencv":
            rgb = image[..., :3] if source[0] == "r" else image[..., 2::-1]
            if like == "pillow":
                return np.asarray(oracles.to_pil(rgb).convert("L"))[..., None]
            functional = oracles.torchvision_functions(like)
            return oracles.from_torch(functional.rgb_to_grayscale(oracles.to_torch(rgb)))
        if like != "opencv" or d.dtype in ("int8", "int16"):
            return None
        gray = oracles.opencv_color(widened(image), f"{source}2gray".upper())
        return near(gray, d.dtype, 2e-7 * magnitude(image, 1)) if is_float(d.dtype) else gray
    if source == target:
        return image
    if d.dtype in ("uint8", "uint16", "float32"):
        return oracles.opencv_color(image, f"{source}2{target}".upper())
    planes = {
        letter: image[..., source.find(letter) if source != "gray" else 0] for letter in "rgb"
    }
    planes["a"] = image[..., 3] if source[-1] == "a" else np.full_like(planes["r"], d.white)
    return np.dstack([planes[letter] for letter in target])


def to_space(d, image, source, space):
    if is_float(d.dtype) and not 0 <= image.min() <= image.max() <= 1:
        return None
    result = oracles.opencv_color(widened(image), source.upper() + SPACES[space][0])
    if space.startswith("hls") or (space[0] == "h" and is_float(d.dtype)):
        turn = 360 if is_float(d.dtype) else 180 if space == "hls" else 256
        result = result.astype(np.float64)
        result[..., 0] += turn * np.round((d.result[..., 0] - result[..., 0]) / turn)
        if d.dtype == "uint8":
            return Near(rounded(result, "uint8"), 1)
        return near(result, d.dtype, np.array([1e-4, 2e-5, 2e-5]))
    if is_float(d.dtype):
        return near(result, d.dtype, 0.6 if space == "lab" else 2e-6)
    return result


def from_space(d, image, space, target):
    result = oracles.opencv_color(widened(image), SPACES[space][1].format(target.upper()))
    if is_float(d.dtype):
        if d.stepped:
            return None  # the steps before may have left the space
        return near(result, d.dtype, 1e-4 if space == "lab" else 2e-6)
    if d.dtype == "uint16":
        return result if space == "xyz" else Near(result, 1)
    return Near(result, 1) if space in ("hsv", "hsv_full", "hls_full") else result


@step(ALL, weight=20)
def convert_color(d):
    source = d.color or {1: "gray", 3: "rgb", 4: "rgba"}[d.channels]
    target = d.choice(targets(d, source))
    how = {"source": source, "target": target, "like": "opencv"}
    if target == "gray" and source in ORDERS:
        how["like"] = d.choice(["opencv", "opencv", "pillow", "torchvision", "torchvision_v1"])
    # An Image has other defaults for these targets than a tensor.
    needs_matrix = source in VIDEO and target in ("yuv", "ycrcb")
    if needs_matrix or ({source, target} & {*VIDEO, "p010"} and d.chance(0.12)):
        how["matrix"] = d.choice(["bt601", "bt709", "bt2020"])
        how["range"] = d.choice(["limited", "full"])
        return how | d.some(0.5 * (target in (*PLANAR, "p010")), average_chroma=True), None

    def oracle(image, a):
        if source in ORDERS and target in ORDERS:
            return between_orders(d, image, source, target, a.like)
        if source in ("rgb", "bgr") and target in SPACES:
            return to_space(d, image, source, target)
        if source in SPACES and target in ("rgb", "bgr"):
            return from_space(d, image, source, target)
        if source in VIDEO and target in ORDERS:
            return oracles.opencv_color(image, f"YUV2{target}_{source}".upper())
        if source in ORDERS and source != "gray" and target in VIDEO:
            return oracles.opencv_encode(image, source, target)
        if source in BAYER and target in ORDERS:
            return oracles.opencv_color(image, f"Bayer{source[6:].upper()}2{target.upper()}")
        return None

    return how, oracle


@step(ALL, moves=True)
def reorder_channels(d):
    length = d.randint(1, 4)
    order = d.each(lambda: [d.randint(-1, d.channels - 1) for _ in range(length)])

    def oracle(image, a):
        return np.where(np.array(a.order) < 0, np.zeros(1, image.dtype), image[..., a.order])

    return {"order": order}, oracle


@step(ALL, (3, 4))
def color_twist(d):
    columns = d.randint(3, 4)
    reach = np.float32([1, 1, 1, min(d.white, 2**20) / 4][:columns])
    matrix = d.each(lambda: d.numpy.uniform(-0.5, 1, (3, columns)).astype(np.float32) * reach)

    def oracle(image, a):
        exact = cv2.transform(image[..., :3].astype(float), a.matrix.astype(float))
        exact = np.dstack([exact, image[..., 3:]])
        if d.dtype == "int64":
            return None  # float64 does not hold it
        share = 1e-15 if d.dtype in WIDE else 1e-6
        return near(exact, d.dtype, share * magnitude(image, exact, 1))

    return {"matrix": matrix}, oracle


@step(USUAL, (2, 4), names=["premultiply_alpha", "unpremultiply_alpha"])
def alpha(d):
    divides = d.name.startswith("un")

    def oracle(image, a):
        if d.dtype == "uint8":
            rgba = np.ascontiguousarray(image[..., [0, 0, 0, 1]] if d.channels == 2 else image)
            if a.like == "opencv":
                result = oracles.opencv_color(rgba, "mRGBA2RGBA" if divides else "RGBA2mRGBA")
            else:
                modes = ("RGBa", "RGBA") if divides else ("RGBA", "RGBa")
                picture = Image.frombytes(modes[0], rgba.shape[1::-1], rgba.tobytes())
                result = np.asarray(picture.convert(modes[1]))
            return result[..., [0, 3]] if d.channels == 2 else result
        if image.min() < 0:
            return None
        color, share = image[..., :-1].astype(float), image[..., -1:] / np.float64(d.white)
        hidden = color * (a.like == "pillow")
        exact = np.where(share == 0, hidden, color / share) if divides else color * share
        return near(np.dstack([exact, image[..., -1:]]), d.dtype)

    return {"like": d.choice(["opencv", "pillow"])}, oracle


def as_rgb(d, image, run):
    """`run` on the colours in the order of RGB. Alpha stays."""
    if d.channels < 3:
        return np.dstack([run(image[..., :1]), image[..., 1:]])
    order = np.s_[..., 2::-1] if (d.color or "").startswith("bgr") else np.s_[..., :3]
    return np.dstack([run(np.ascontiguousarray(image[order]))[order], image[..., 3:]])


@step(names=["adjust_hue", "adjust_saturation"], needs_rgb=True, large=False)
def adjust(d):
    factor = d.each(lambda: d.real(-0.5, 0.5, 0) if d.name == "adjust_hue" else d.real(0, 5, 1))

    def oracle(image, a):
        if d.dtype in ("int8", "uint16") or not 0 <= image.min() <= image.max() <= d.white:
            return None
        result = as_rgb(d, widened(image), lambda rgb: oracles.torchvision(d.name, rgb, a.factor))
        return rounded(result, d.dtype)

    return {"factor": factor}, oracle


@step(("uint8",), (1, 3), needs_rgb=True)
def jpeg_distortion(d):
    def oracle(image, a):
        return as_rgb(d, image, lambda rgb: oracles.jpeg_round_trip(rgb, a.quality))

    return {"quality": d.each(lambda: d.choice([1, 100, *[d.randint(1, 100)] * 6]))}, oracle
