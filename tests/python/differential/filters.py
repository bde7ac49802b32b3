"""Filters."""

import cv2
import numpy as np
import oracles
from numpy.lib.stride_tricks import sliding_window_view
from oracles import BORDERS, MORPHS, SHAPES, with_channels

from differential.draw import USUAL, Each, rounded, step
from differential.framing import bordered
from differential.verdict import Near, magnitude, near

TYPES = (*USUAL, "int32")


def longest(d):
    return d.choice([3, 5, 5, 7, 7, 9, 15, 15, 41] if d.scale != "large" else [3, 5, 7])


def odd(d, most):
    return 2 * d.randint(0, most // 2) + 1


def anchors(d, sides):
    """A side may be even only with an anchor."""

    def anchor(side):
        least = min(side.values) if isinstance(side, Each) else side
        return d.each(lambda: d.choice([-1, d.randrange(least)]))

    return {"anchor_x": anchor(sides[0]), "anchor_y": anchor(sides[1])}


def filtered(d, image, a, reach, run, dtype=None):
    """`run(image, border)`. OpenCV has no fill, and mostly no wrap, so it gets a padded picture."""
    if a.border not in ("constant", "wrap"):
        return with_channels(run(image.astype(dtype or image.dtype), BORDERS[a.border]))
    big = bordered(d, image, *[reach] * 4, a.border, a.fill).astype(dtype or image.dtype)
    h, w = image.shape[:2]
    return with_channels(run(big, cv2.BORDER_REPLICATE))[reach : reach + h, reach : reach + w]


def float_sum(d, image, a, exact, dtype=None, gain=1):
    """`gain` is the sum of the weights' magnitudes."""
    largest = magnitude(image, d.filling(a.fill) if a.border == "constant" else 0, 1e-30)
    within = max(1e-5 * magnitude(largest, exact), 2e-7 * gain * largest)
    return near(exact, dtype or d.dtype, within)


def gain_of(run, reach):
    """From what the filter makes of one pixel."""
    dark = np.zeros((2 * reach + 1,) * 2)
    lit = dark.copy()
    lit[reach, reach] = 1
    return np.abs(run(lit, cv2.BORDER_CONSTANT) - run(dark, cv2.BORDER_CONSTANT)).sum()


@step(TYPES, weight=6)
def gaussian_blur(d):
    most, kind = longest(d), d.choice(["size", "sigma", "both", "both"])
    how = d.border()
    for name in ("width", "height") if kind != "sigma" else ():
        how[name] = d.each(lambda: odd(d, most), share=0.15)
    if kind != "sigma" and d.chance(0.5):
        how["height"] = how["width"]
    for name in ("sigma", "sigma_y")[: d.randint(1, 2)] if kind != "size" else ():
        how[name] = d.each(lambda: d.spread(0.05, most / (6 if kind == "sigma" else 1)), share=0.15)

    def oracle(image, a):
        size = getattr(a, "width", 0), getattr(a, "height", 0)
        x, y = getattr(a, "sigma", 0), getattr(a, "sigma_y", 0)

        def run(source, border):
            return cv2.GaussianBlur(source, size, x, sigmaY=y, borderType=border)

        if d.dtype == "uint8":
            return filtered(d, image, a, most, run)
        return float_sum(d, image, a, filtered(d, image, a, most, run, float))

    return how, oracle


@step(TYPES, weight=4)
def box_blur(d):
    most, anchored = longest(d), d.chance(0.4)
    sides = [
        d.each(lambda: d.randint(1, most) if anchored else odd(d, most), share=0.15) for _ in "wh"
    ]
    how = {"width": sides[0], "height": sides[1], **d.border()}
    how |= anchors(d, sides) if anchored else {}

    def oracle(image, a):
        def run(source, border):
            at = (a.anchor_x, a.anchor_y) if anchored else (-1, -1)
            return cv2.blur(source, (a.width, a.height), anchor=at, borderType=border)

        if d.dtype != "uint8":
            return float_sum(d, image, a, filtered(d, image, a, most, run, float))
        result, area = filtered(d, image, a, most, run), a.width * a.height
        if area == 2:  # OpenCV's scalar code lets the mean of two whites wrap around to 0
            result[filtered(d, image, a, most, run, float) == 255] = 255
        return Near(result, 1) if area > 256 and area % 2 == 0 else result

    return how, oracle


@step(TYPES, weight=3)
def median_blur(d):
    most = min(longest(d), 15 if d.dtype == "uint8" else 7) if d.is_small else 5
    how = {"width": d.each(lambda: odd(d, most), share=0.15), **d.border()}
    how["height"] = how["width"] if d.chance(0.7) or d.scale == "large" else odd(d, 5)

    def oracle(image, a):
        x, y = a.width // 2, a.height // 2
        big = bordered(d, image, y, y, x, x, a.border, a.fill)
        if x == y and (d.dtype == "uint8" or (x <= 2 and d.dtype != "int32")):
            source = big if d.dtype == "uint8" else big.astype(np.float32)
            result = oracles.by_channel(lambda plane: cv2.medianBlur(plane, a.width), source)
            return result[y : len(big) - y, x : big.shape[1] - x].astype(image.dtype)
        if d.scale == "large":
            return None  # it would take gigabytes
        windows = sliding_window_view(big, (a.height, a.width), (0, 1))
        return np.sort(windows.reshape(*image.shape, -1))[..., a.width * a.height // 2]

    return how, oracle


def result_type(d):
    return d.choice([d.dtype, d.dtype, "int16", "float32", d.choice(TYPES)])


def weights(d, *shape):
    if d.chance(0.25):
        return d.numpy.integers(-2, 4, shape).astype(np.float32)
    return (d.numpy.normal(1, 2, shape) / np.prod(shape)).astype(np.float32)


@step(TYPES, weight=3, names=["convolve", "convolve_separable"])
def convolve(d):
    # OpenCV goes through a Fourier transform from 11 by 11.
    most = min(longest(d), 7 if d.name == "convolve" else 41)
    sides = d.randint(1, most), d.randint(1, most)
    how = {**anchors(d, sides), **d.border(), "dtype": result_type(d)}
    how["offset"] = d.each(lambda: d.choice([0, 0, d.level()]), share=0.15)
    if d.name == "convolve":
        how["kernel"] = d.each(lambda: weights(d, *sides[::-1]))
        if d.chance(0.15):
            del how["kernel"]
            kernels = [weights(d, sides[1] + d.randint(0, 2), sides[0]) for _ in d.images]
            how["kernels"] = Each(kernels, [d.loose(kernel) for kernel in kernels])
    else:
        how["kernel_x"], how["kernel_y"] = (
            d.each(lambda n=n: weights(d, n), share=0.3 * (n > 1)) for n in sides
        )

    def oracle(image, a):
        def run(source, border):
            where = {"anchor": (a.anchor_x, a.anchor_y), "delta": a.offset, "borderType": border}
            if d.name == "convolve":
                return cv2.filter2D(source, -1, a.kernel if "kernel" in how else a.kernels, **where)
            return cv2.sepFilter2D(source, -1, a.kernel_x, a.kernel_y, **where)

        exact = filtered(d, image, a, most + 2, run, float)
        numbers = [a.offset, *(v for name, v in vars(a).items() if name.startswith("kernel"))]
        if d.dtype == "uint8" and all(np.all(each % 1 == 0) for each in numbers):
            return rounded(exact, a.dtype)
        return float_sum(d, image, a, exact, a.dtype, gain_of(run, most + 2))

    return how, oracle


@step(TYPES, weight=3, names=["sobel", "laplacian"])
def derivative(d):
    size = d.choice([1, 3, 3, 5, 7, odd(d, 31) if d.is_small else 3])
    how = {"size": size, **d.border(), "dtype": result_type(d), "scale": 1, "offset": 0}
    if d.name == "sobel":
        orders = [(x, y) for x in range(4) for y in range(4) if 0 < max(x, y) < max(size, 3)]
        how["dx"], how["dy"] = d.choice(orders if d.chance(0.5) else [(1, 0), (0, 1)])
    if size > 7 or d.chance(0.4):
        how["scale"] = d.each(lambda: d.uniform(-2, 2) / 4 ** max(size - 2, 0))
        how["offset"] = d.each(d.level)

    def oracle(image, a):
        def run(source, border):
            same = {"ksize": size, "scale": a.scale, "delta": a.offset, "borderType": border}
            if d.name == "sobel":
                return cv2.Sobel(source, -1, a.dx, a.dy, **same)
            return cv2.Laplacian(source, -1, **same)

        exact = filtered(d, image, a, size // 2 + 1, run, float)
        if d.dtype == "uint8" and (a.scale, a.offset) == (1, 0):
            return rounded(exact, a.dtype)
        return float_sum(d, image, a, exact, a.dtype, gain_of(run, size))

    return how, oracle


@step(TYPES, names=["bilateral_filter", "joint_bilateral_filter"], large=False)
def bilateral(d):
    how = {"size": d.each(lambda: odd(d, 9 if d.is_small else 5), share=0.15), **d.border()}
    how["sigma_color"] = d.each(lambda: d.spread(0.02, 2) * d.white, share=0.15)
    how["sigma_space"] = d.each(lambda: d.spread(0.3, 50), share=0.15)
    if d.name == "joint_bilateral_filter":
        channels = d.channels if how["border"] == "constant" else d.randint(1, 4)
        how["guide"] = d.beside(lambda h, w: d.pixels((h, w, channels), d.dtype), d.dtype)

    def formula(image, a):
        reach, (h, w, _) = max(a.size // 2, 1), image.shape
        guide = getattr(a, "guide", image)
        values, colors = (
            oracles.bordered(each, *[reach] * 4, a.border, d.filling(a.fill)).astype(float)
            for each in (image, guide)
        )
        total = weight = 0
        for y, x in np.ndindex(2 * reach + 1, 2 * reach + 1):
            if (apart := (x - reach) ** 2 + (y - reach) ** 2) <= reach**2:
                distance = np.abs(colors[y : y + h, x : x + w] - guide).sum(2, keepdims=True)
                own = np.exp(-0.5 * ((distance / a.sigma_color) ** 2 + apart / a.sigma_space**2))
                total, weight = total + own * values[y : y + h, x : x + w], weight + own
        return float_sum(d, image, a, total / weight)

    def opencv(image, a):
        def run(source, border):
            size = max(a.size, 3)
            return cv2.bilateralFilter(source, size, a.sigma_color, a.sigma_space, None, border)

        return Near(filtered(d, image, a, 5, run), 1)

    is_opencvs = "guide" not in how and d.dtype == "uint8" and d.channels in (1, 3)
    return how, opencv if is_opencvs else formula


@step(TYPES, names=list(MORPHS))
def morphology(d):
    shape, most = d.choice([*SHAPES, "rectangle", "mask"]), longest(d)
    most = most if shape == "rectangle" else min(most, 9)
    width, height = d.randint(1, most), d.randint(1, most)
    x, y = d.randrange(width), d.randrange(height)
    how = {"anchor_x": x, "anchor_y": y, "iterations": d.choice([1, 1, 1, 0, 2, 3])}
    if shape == "mask":
        how["mask"] = element = d.numpy.integers(0, 2, (height, width), np.uint8)
        element[y, x] = 7
        if not element.all():  # only the host can see that a mask is a rectangle
            how["mask"] = d.anywhere(element)
    else:
        how |= {"width": width, "height": height, "shape": shape}
        if d.chance(0.5):
            how["anchor_x"], how["anchor_y"] = x, y = width // 2, height // 2
        element = cv2.getStructuringElement(SHAPES[shape], (width, height))
    # Without a border, a window that lacks its anchor may hold no pixel, and OpenCV's are finite.
    if d.chance(0.5) or not element[y, x]:
        how |= d.border()
    if how.get("border") == "wrap":
        return how, None  # OpenCV has none

    def oracle(image, a):
        source = image if d.dtype == "uint8" else image.astype(float)
        outside = {"borderType": BORDERS[a.border]} if "border" in how else {}
        if how.get("border") == "constant":
            outside["borderValue"] = d.filling(a.fill).tolist()
        run = MORPHS[d.name], element, None, (x, y), a.iterations
        return with_channels(cv2.morphologyEx(source, *run, **outside)).astype(image.dtype)

    return how, oracle


@step(tuple(dtype for dtype in USUAL if dtype != "int8"), (1, 3), large=False)
def adjust_sharpness(d):
    def oracle(image, a):
        # torchvision does not clamp an image that has only outermost pixels.
        is_unclamped = min(image.shape[:2]) < 3 and image.max() > d.white
        if d.dtype == "uint16" or image.min() < 0 or is_unclamped:
            return None
        exact = oracles.torchvision("adjust_sharpness", widened(image), a.factor)
        return exact if d.dtype == "uint8" else near(exact, d.dtype, 1e-5 * magnitude(image, exact))

    return {"factor": d.each(lambda: d.real(0, 6, 1, 2))}, oracle


def widened(image):
    return image.astype(np.float32) if image.dtype.kind == "f" else image


@step(("uint8",))
def adaptive_threshold(d):
    method = d.choice(["mean", "gaussian"])
    most = longest(d) if method == "mean" else 9
    how = {"size": d.each(lambda: max(odd(d, most), 3)), "method": method, "invert": d.chance(0.5)}
    how["offset"] = d.each(lambda: d.real(-20, 20, 0, 300))
    how["value"] = d.each(lambda: d.real(0, 255))
    kind = cv2.ADAPTIVE_THRESH_MEAN_C if method == "mean" else cv2.ADAPTIVE_THRESH_GAUSSIAN_C

    def oracle(image, a):
        rest = a.value, kind, int(a.invert), a.size, a.offset
        return oracles.by_channel(lambda plane: cv2.adaptiveThreshold(plane, *rest), image)

    return how, oracle


@step(("uint8",), weight=3)
def canny(d):
    size = d.choice([3, 3, 5, 7])
    gain = {3: 1, 5: 12, 7: 160}[size]
    how = {"size": size, "l2_gradient": d.chance(0.5)}
    how["low"], how["high"] = (d.each(lambda n=n: d.real(0, n) * gain) for n in (500, 1200))

    def oracle(image, a):
        source = np.ascontiguousarray(image)
        return cv2.Canny(source, a.low, a.high, None, size, a.l2_gradient)[..., None]

    return how, oracle
