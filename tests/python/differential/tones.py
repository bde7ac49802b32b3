"""Steps that change each value on its own."""

import cv2
import numpy as np
import oracles
from oracles import THRESHOLD_METHODS, THRESHOLD_MODES, by_channel
from PIL import Image, ImageOps

from differential.colors import FLOATS, as_rgb
from differential.draw import ALL, WIDE, Each, is_float, rounded, step, white
from differential.filters import widened
from differential.verdict import magnitude, near

LIKES = ["opencv", "opencv5", "pillow", "torchvision", "torchvision_v1"]


def arithmetic(*dtypes):
    return np.float64 if set(dtypes) & set(WIDE) else np.float32


def per_channel(image, run, *values):
    """`run(image, *values)`, a channel at a time if any of the values has one for each."""
    if not any(isinstance(value, np.ndarray) for value in values):
        return run(image, *values)
    rows = np.broadcast_arrays(*values)
    parts = [
        run(image[..., c : c + 1], *(row[c].item() for row in rows)) for c in range(len(rows[0]))
    ]
    return np.dstack(parts)


@step(weight=6)
def normalize(d):
    like = d.choice([*LIKES, "torchvision"])
    unit = d.white if like.startswith("opencv") else 1

    def numbers(low, high):
        values = tuple(d.real(low, high) for _ in range(d.channels))
        return values if d.chance(0.7) else values[0]

    how = {"like": like, "mean": numbers(0, unit), "std": numbers(0.0625, 2)}
    how |= {"scale": d.choice([1 / d.white, 1 / d.white, 1, d.spread(1e-3, 2)])}
    how["dtype"] = d.choice([*FLOATS, "float32"])

    def oracle(image, a):
        x, mean, std = image.astype(np.float32), np.float32(a.mean), np.float32(a.std)
        if like.startswith("opencv"):
            return rounded((x - mean) * np.float32(a.scale / np.float64(a.std)), a.dtype)
        x = oracles.to_torch(x)
        x = x.mul_(a.scale) if like == "torchvision" else x.div_(1 / a.scale)
        mean, std = (np.resize(each, d.channels).tolist() for each in (a.mean, a.std))
        result = oracles.torchvision_functions(like).normalize(x, mean, std)
        return rounded(oracles.from_torch(result), a.dtype)

    return how, oracle


@step(ALL, weight=4, moves=True)
def cast(d):
    dtype = d.choice([*ALL, "uint8", "uint8", "float32"])
    scale = d.choice([1, 1, 0.5, -3, white(dtype) / d.white, d.spread(1e-3, 1e3)])
    how = {"dtype": dtype, "scale": scale, "offset": d.choice([0, 0, 0.5, -100])}

    def oracle(image, a):
        if (dtype, scale, a.offset) == (d.dtype, 1, 0):
            return image
        real = arithmetic(d.dtype, dtype)
        exact = image.astype(real) * real(scale) + real(a.offset)
        return rounded(exact, dtype)

    return how, oracle


@step(ALL)
def standardize(d):
    def numbers(low, high):
        shapes = [(), (d.channels,), (d.count, 1, 1, d.channels), (d.count, 1, 1, 1)]
        if len({image.shape for image in d.images}) == 1:
            shapes += [d.images[0].shape, (d.width, 1), (d.height, 1, 1)]
        shape = d.choice(shapes)
        values = np.asarray(d.numpy.uniform(low, high, shape), np.float32)
        own = list(values) if len(shape) == 4 else [values] * d.count
        return Each(own, d.anywhere(values) if shape else float(values))

    how = {"mean": numbers(0, min(d.white, 2**20)), d.choice(["std", "factor"]): numbers(0.3, 3)}
    how |= {
        "scale": d.real(-2, 2, 1),
        "offset": d.choice([0, 3]),
        "dtype": d.choice([d.dtype, *ALL]),
    }
    if "std" in how:
        how["epsilon"] = d.choice([0, 0.25])

    def oracle(image, a):
        real = arithmetic(d.dtype, a.dtype)
        s = a.factor if "factor" in how else 1 / np.sqrt(a.std.astype(float) ** 2 + a.epsilon)
        exact = (image.astype(real) - a.mean) * np.asarray(s, real) * real(a.scale) + real(a.offset)
        return rounded(exact, a.dtype)

    return how, oracle


@step(ALL)
def brightness_contrast(d):
    how = {name: d.each_channel(lambda: d.real(0, 2.5, 1)) for name in ("brightness", "contrast")}
    how |= {"offset": d.each_channel(d.level), "center": d.each_channel(d.level)}
    how["dtype"] = d.choice([d.dtype, d.dtype, d.choice(ALL)])

    def oracle(image, a):
        values = image.astype(np.longdouble)
        exact = a.offset + a.brightness * (a.center + a.contrast * (values - a.center))
        exact = exact.astype(float)
        product = image * np.float64(a.brightness * a.contrast)
        share = 1e-15 if arithmetic(d.dtype, a.dtype) is np.float64 else 2e-7
        return near(exact, a.dtype, share * magnitude(product, exact, exact - product))

    return how, oracle


def torchvisions(d, image, *values):
    """Half floats are computed in float32 and rounded once. torchvision has no uint16."""
    if d.dtype == "uint16":
        return None

    def run(part, *own):
        return by_part(part, lambda each: oracles.torchvision(d.name, each, *own))

    return rounded(per_channel(widened(image), run, *values), d.dtype)


def by_part(image, run):
    """torchvision takes one channel or three."""
    if image.shape[2] in (1, 3):
        return run(image)
    return np.dstack([run(image[..., c : c + 1]) for c in range(image.shape[2])])


@step()
def adjust_brightness(d):
    factor = d.each_channel(lambda: d.real(0.0, 3.0, 1.0))  # with an int, torchvision's bytes wrap
    return {"factor": factor}, lambda image, a: torchvisions(d, image, a.factor)


@step(channels=(1, 3), needs_rgb=True)
def adjust_contrast(d):
    def oracle(image, a):
        if d.dtype == "uint16" or not 0 <= image.min() <= image.max() <= d.white:
            return None
        result = as_rgb(d, widened(image), lambda rgb: oracles.torchvision(d.name, rgb, a.factor))
        return near(result, d.dtype, 3e-7)

    return {"factor": d.each(lambda: d.real(0, 2, 1))}, oracle


@step()
def adjust_gamma(d):
    how = {"gamma": d.each_channel(lambda: d.real(0, 5, 0.5, 1, 2, 3))}
    how |= {"gain": d.each(lambda: d.choice([1, 1, d.real(0, 2)]))}
    how["like"] = d.choice(["torchvision", "torchvision", "opencv"])

    def oracle(image, a):
        if not 0 <= image.min() <= image.max() <= d.white:
            return None
        if a.like == "opencv":
            exact = (a.gain * (image / np.float64(d.white)) ** a.gamma).clip(0, 1) * d.white
        elif (exact := torchvisions(d, image, a.gamma, a.gain)) is None:
            return None
        return near(exact, d.dtype, 1.2e-7)

    return how, oracle


@step(names=["auto_contrast", "invert"])
def without_arguments(d):
    def oracle(image, a):
        return ~image if (d.name, d.dtype) == ("invert", "uint16") else torchvisions(d, image)

    return {}, oracle


@step()
def posterize(d):
    most = 7 if d.dtype == "int8" else 8
    bits = d.each_channel(lambda: d.randint(0, most))
    return {"bits": bits}, lambda image, a: torchvisions(d, image, a.bits)


@step()
def solarize(d):
    level = d.each_channel(lambda: float(np.float32(d.level())))
    return {"threshold": level}, lambda image, a: torchvisions(d, image, a.threshold)


@step(("uint8", "uint16"), weight=1)
def lookup(d):
    dtype = d.choice(["uint8", d.dtype, d.choice([name for name in ALL if name != "bfloat16"])])
    columns = d.choice([1, d.channels if d.channels > 1 else d.randint(1, 4)])

    def table():
        return np.resize(d.pixels((263, columns), dtype), (d.white + 1, columns))

    def oracle(image, a):
        table = rounded(a.table, dtype) if dtype == "int64" else a.table  # read as float64
        return table[image, np.arange(columns)]

    return {"table": d.each(table, share=0.3 * (d.dtype == "uint8")), "dtype": dtype}, oracle


@step(ALL, weight=4)
def threshold(d):
    how = {"mode": d.choice(list(THRESHOLD_MODES)), "value": d.each_channel(d.level)}
    flags = THRESHOLD_MODES[how["mode"]]
    if d.dtype == "uint8" and d.chance(0.4):
        how["method"] = d.choice(list(THRESHOLD_METHODS))
        flags |= THRESHOLD_METHODS[how["method"]]
    else:
        present = [v for v in d.images[0].flat[:3].tolist() if abs(v) < 2**40]
        how["level"] = d.each_channel(lambda: float(d.choice([d.level(), -0.5, 1e6, *present])))

    def run(image, level, value):
        if d.dtype in ("uint8", "uint16", "int16", "float64"):
            return by_channel(lambda plane: cv2.threshold(plane, level, value, flags)[1], image)
        if is_float(d.dtype):
            source = widened(image)
        else:
            source, level, value = image.astype(float), np.floor(level), np.rint(value)
        result = by_channel(lambda plane: cv2.threshold(plane, level, value, flags)[1], source)
        return rounded(result, d.dtype)

    def oracle(image, a):
        if d.dtype == "int64":
            return None  # float64 does not hold it
        return per_channel(image, run, getattr(a, "level", 0), a.value)

    return how, oracle


@step(ALL, weight=1)
def gaussian_noise(d):
    how = {"sigma": d.each_channel(lambda: d.level() / 8), "mean": d.each(lambda: d.level() / 8)}
    return how | {
        "per_channel": d.chance(0.5),
        "clip": d.chance(0.5),
        "seed": d.randrange(99),
    }, None


@step()
def composite(d):
    mask_type = "uint8" if d.chance(0.7) else d.choice(["uint16", "float32", "float16"])
    how = {"background": d.beside(lambda h, w: d.pixels((h, w, d.channels), d.dtype), d.dtype)}
    how["mask"] = d.beside(lambda h, w: d.pixels((h, w, 1), mask_type))
    how["add_alpha"] = d.channels in (1, 3) and d.chance(0.3)

    def oracle(image, a):
        alpha = np.full((*image.shape[:2], int(a.add_alpha)), d.white, image.dtype)
        if d.dtype == mask_type == "uint8":
            return np.dstack([oracles.pillow_composite(image, a.background, a.mask[..., 0]), alpha])
        share = a.mask.astype(float) / white(mask_type)
        exact = a.background + (image.astype(float) - a.background) * share
        return near(np.dstack([exact, alpha]), d.dtype, 2e-7 * magnitude(image, 1))

    return how, oracle


@step(ALL, moves=True)
def erase(d):
    count, rng = d.choice([0, 1, 2, 5, 40]), d.numpy
    numbers = {
        "x": rng.integers(-9, d.width + 2, count),
        "y": rng.integers(-9, d.height + 2, count),
        "width": rng.integers(0, d.width + 9, count),
        "height": rng.integers(0, d.height + 9, count),
        "image": rng.integers(0, d.count, count),
        "channel_mask": rng.integers(0, 2**d.channels, count),
        "fill": rng.integers(-9, 300, (count, d.channels)),
    }
    how = {name: d.anywhere(values) for name, values in numbers.items()}
    if d.chance(0.1):
        return how | {"random": True, "seed": d.randrange(99)}, None

    def oracle(image, a):
        result = image.copy()
        for x, y, w, h, index, mask, fill in zip(*numbers.values(), strict=True):
            region = result[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)]
            for c in range(d.channels if index == d.index else 0):
                if mask >> c & 1:
                    region[..., c] = rounded(fill[c], d.dtype)
        return result

    return how, oracle


@step(("uint8",))
def equalize(d):
    def oracle(image, a):
        if a.like.startswith("opencv"):
            return by_channel(cv2.equalizeHist, image)
        if a.like == "pillow":
            return by_channel(lambda plane: ImageOps.equalize(Image.fromarray(plane)), image)
        equalize = oracles.torchvision_functions(a.like).equalize
        return by_part(image, lambda part: oracles.from_torch(equalize(oracles.to_torch(part))))

    return {"like": d.choice(LIKES)}, oracle


@step(("uint8", "uint8", "uint8", "uint16"))
def clahe(d):
    most = 9 if d.dtype == "uint8" else 2
    how = {"clip_limit": d.choice([0, 2, 40, d.spread(0.01, 1000)])}
    how |= {"tiles_x": d.randint(1, most), "tiles_y": d.randint(1, most)}
    return how, lambda image, a: oracles.opencv_clahe(image, **how)
