"""Warps."""

import math

import cv2
import numpy as np
import oracles
from oracles import OPENCV

from differential.draw import Each, rounded, step
from differential.verdict import magnitude, near


def sampling(d):
    filters = ["linear"] * 9 + ["nearest", "cubic"] * 3 + ["lanczos"] * 2
    filter = d.choice(filters if d.chance(0.95) else ["nearest_exact", "catmull_rom"])
    if d.scale == "large" and filter == "lanczos":
        filter = "linear"
    return {"filter": filter, "like": "opencv5" if d.chance(0.12) else "opencv", **d.border()}


def size(d):
    return dict(zip(("width", "height"), d.size(), strict=True))


def warped(d, image, a, by, width, height, inverse=False):
    """Only OpenCV 4's: 5 hangs on far places. It is the same for Lanczos and two channels."""
    is_rounded = a.like == "opencv" or a.filter == "lanczos" or d.channels == 2
    if OPENCV != "opencv" or not is_rounded or a.filter in ("nearest_exact", "catmull_rom"):
        return None
    source = image if d.dtype in ("uint8", "uint16", "int16") else image.astype(np.float32)
    fill = d.filling(a.fill).tolist()

    def run(channels):
        rest = a.filter, a.border, [fill[c] for c in channels], inverse
        return oracles.opencv_warp(source[..., channels], by, width, height, *rest)

    if d.dtype == "uint8":
        result = run(list(range(d.channels)))
    else:  # IPP takes some of these even when it is switched off, but none with two channels
        pairs = [run([c, (c + 1) % d.channels]) for c in range(0, d.channels, 2)]
        result = np.dstack(pairs)[..., : d.channels]
    if d.dtype == "uint8" or a.filter in ("nearest", "linear"):
        return result if source is image else rounded(result, d.dtype)
    return near(result, d.dtype, 5e-6 * magnitude(image, fill, 1))


def matrix(d, rows):
    kind = d.choice(["turn"] * 5 + ["any", "any", "whole", "whole", "shift", "flat"])
    if kind == "flat" and d.chance(0.3):
        return d.choice([np.zeros((3, 3)), np.ones((3, 3)), np.diag([1.0, 1, 0])])[:rows]
    if kind == "turn":
        angle, scale = d.uniform(-3.2, 3.2), d.choice([1, 1, d.spread(0.1, 10), d.spread(0.5, 2)])
        c, s = scale * math.cos(angle), scale * math.sin(angle)
        part = np.array([[c, s], [-s, c]])
    elif kind == "whole":
        part = d.numpy.integers(-4, 5, (2, 2)) / d.choice([1, 2, 4])
    else:
        part = np.eye(2) if kind == "shift" else d.numpy.normal(size=(2, 2))
    middle = np.array([d.width, d.height]) / 2
    shift = middle - part @ middle + d.numpy.normal(size=2) * middle / 2
    if kind in ("whole", "shift"):
        shift = np.round(shift * (steps := d.choice([1, 2, 64]))) / steps
    tilt = d.numpy.normal(size=2) * d.choice([0, 0.1, 0.1, 1]) / (middle.max() * 2 + 20)
    return np.array([[*part[0], shift[0]], [*part[1], shift[1]], [*tilt, d.choice([1, 1, -2])]])[
        :rows
    ]


@step(weight=8, names=["warp_affine", "warp_perspective"])
def warp(d):
    rows = 2 if d.name == "warp_affine" else 3
    how = {"matrix": d.each(lambda: matrix(d, rows)), "inverse": d.chance(0.5), **sampling(d)}
    if d.chance(0.7):
        how |= size(d)
        if d.form == "list" and d.is_small:
            how["width"] = d.each(lambda: d.size()[0], host=True)

    def oracle(image, a):
        height, width = (a.height, a.width) if "width" in how else image.shape[:2]
        return warped(d, image, a, a.matrix, width, height, a.inverse)

    return how, oracle


@step(weight=4)
def rotate(d):
    how = {"angle": d.each(lambda: d.real(-720, 720, 0, 90, 45, -90, 180, 30)), **sampling(d)}
    if d.chance(0.06) and max(max(image.shape) for image in d.images) < 200:
        return how | {"angle": d.real(-180, 180), d.choice(["expand", "clip"]): True}, None
    how["scale"] = d.each(lambda: d.choice([1, 1, 0.5, d.spread(0.2, 5)]))
    how |= {name: d.each(lambda: d.real(-9, 9, 0, 0)) for name in ("shift_x", "shift_y")}
    if d.chance(0.5):  # OpenCV takes the centre as float32
        how["center_x"] = d.each(lambda: d.randint(-8, 8 * d.width) / 8)
        how["center_y"] = d.each(lambda: d.randint(-8, 8 * d.height) / 8)

    def oracle(image, a):
        h, w = image.shape[:2]
        center = (a.center_x, a.center_y) if "center_x" in how else ((w - 1) / 2, (h - 1) / 2)
        by = cv2.getRotationMatrix2D(center, a.angle, a.scale)
        by[:, 2] += (a.shift_x, a.shift_y)
        return warped(d, image, a, by, w, h)

    return how, oracle


@step(weight=5)
def remap(d):
    (width, height), how = d.size(), sampling(d)
    y, x = np.mgrid[:height, :width].astype(np.float32)
    grid = np.dstack([x, y])

    def places():
        by = matrix(d, 2).astype(np.float32)
        jitter = d.numpy.random(grid.shape, np.float32) * d.choice([0, 1, 20])
        return cv2.transform(grid, by) + jitter

    if d.chance(0.3):
        maps = [places() for _ in d.images]
        how["map"] = Each(maps, d.anywhere(np.stack(maps)))
    else:
        how["map"] = d.anywhere(places())
    if d.chance(0.1):
        kinds = ["absolute", "relative", "normalized", "relative_normalized"]
        how |= {"map_kind": d.choice(kinds), "align_corners": d.chance(0.5), **size(d)}
        how["map_filter"] = d.choice(["nearest_exact", "linear", "catmull_rom"])
        wild = d.pixels((d.randint(1, 9), d.randint(1, 9), 2), "float32", d.chance(0.3))
        return how | d.some(0.7, map=d.anywhere(wild)), None
    if d.chance(0.15):
        how["map_kind"] = "relative"

    def oracle(image, a):
        return warped(d, image, a, a.map + grid if "map_kind" in how else a.map, width, height)

    return how, oracle
