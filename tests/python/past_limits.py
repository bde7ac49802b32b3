"""For each row of docs/limits.md, calls that pass the limit and what their errors say."""

import functools
import os
import struct
import zlib
from pathlib import Path

import numpy as np

import pixloom as px

GRAY = np.zeros((8, 8), np.uint8)
XYXY = {"box_format": "xyxy"}
SIGMAS = {"sigma_color": 1, "sigma_space": 1}
SIDE = 2**24 + 1


def huge(*shape, dtype="uint8"):
    """Takes no memory."""
    return np.broadcast_to(np.ones((), dtype), shape)


def written(name, data, size=None):
    Path(name).write_bytes(data)
    os.truncate(name, size or len(data))
    return f"./{name}"


def png_that_claims(side):
    data = bytearray(px.encode(GRAY, "png"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return data


def jpeg_that_claims(side):
    data = bytearray(px.encode(GRAY, "jpg"))
    at = data.index(b"\xff\xc0") + 5
    data[at : at + 4] = struct.pack(">HH", side, side)
    return data


def jpeg_with_scans(count):
    data = px.encode(GRAY, "jpg").replace(b"\xff\xc0", b"\xff\xc2")
    scan = b"\xff\xda\0\x08\1\1\0\0\0\0\x3f"  # of the one block's DC value
    return data[: data.index(b"\xff\xda")] + scan * count + b"\xff\xd9"


def doubled(pipeline):
    while True:
        pipeline = pipeline.then(pipeline)


def json_steps(*parts):
    return px.Pipeline.from_json('{"steps": [' + "".join(parts))


def recipe(data, size=None):
    return px.Pipeline.from_huggingface(written("config.json", data, size))


def match(query, **how):
    return px.match_descriptors(query, query, **how)


PAST = {
    "Side of an image or volume": [
        ("between 1 and 16777216", lambda: px.invert(huge(SIDE, SIDE))),
        ("between 1 and 16777216", lambda: px.mean_std(huge(SIDE, SIDE))),
        ("between 1 and 16777216", lambda: px.resize(GRAY, width=SIDE, height=1)),
        ("between 1 and 16777216", lambda: px.resize_volume(GRAY[None], depth=SIDE)),
        ("may exceed 16777216", lambda: px.pad(GRAY, top=2**24)),
        ("may exceed 16777216", lambda: px.rotate(GRAY, 0, scale=1e9, expand=True)),
        ("at most 16777216", lambda: px.decode(png_that_claims(SIDE), max_pixels=2**62)),
    ],
    "Channels": [("1 to 4", lambda: px.invert(huge(8, 8, 5)))],
    "Dimensions of a tensor": [("the limit 8", lambda: px.Tensor.empty([1] * 9))],
    "Bytes of a tensor": [("any address space", lambda: px.Tensor.empty(2**56 + 1))],
    "Images in a call": [
        ("at most 2147483647", lambda: px.invert(huge(2**31, 1, 1, 1))),
        ("at most 2147483647", lambda: px.image_area(huge(2**31, 1, 1, 1))),
    ],
    "Values in an argument": [
        ("67108864 values", lambda: px.adjust_gamma(GRAY, huge(2**26 + 1))),
        ("67108864 values", lambda: px.adjust_gamma(GRAY, huge(2**40, dtype=bool))),
        ("67108864 values", lambda: px.adjust_gamma(GRAY, range(2**26 + 1))),
        ("67108864 values", lambda: px.nms([[0] * 10**5] * 10**5, [], **XYXY)),
    ],
    "Threads": [
        ("and 1024", lambda: px.set_num_threads(1025)),
        ("and 1024", lambda: px.Loader([], threads=1025)),
    ],
    "Steps in a pipeline": [
        ("at most 256 steps", lambda: doubled(px.Pipeline().invert())),
        ("at most 256 steps", lambda: json_steps('{"op": "invert"},' * 256, '{"op": "invert"}]}')),
    ],
    "Pipeline JSON": [
        ("134217728", lambda: px.Pipeline.from_json(bytes(2**27 + 1))),
        ("1048576 values", lambda: json_steps('{"table": [', "1," * 2**21)),
        ("1048576 values", lambda: json_steps('{"mask": [', "{}," * 2**21)),
        ("nested", lambda: json_steps("[" * 10**7)),
    ],
    "Hugging Face configuration": [
        ("16777216", lambda: recipe(b"{", 2**40)),
        ("nested", lambda: recipe(b'{"a":' * 10**6)),
    ],
    "Pixels in a file": [
        ("max_pixels is 268435456", lambda: px.decode(png_that_claims(2**14 + 1))),
        ("max_pixels is 268435456", lambda: px.decode(jpeg_that_claims(65000))),
        ("max_pixels is 268435456", lambda: px.decode(b"P6 900000 900000 255 ")),
    ],
    "Bytes of a file": [
        ("8657043456 bytes", lambda: px.load(written("big.png", b"\x89PNG", 2**40))),
        ("8657043456 bytes", lambda: list(px.Loader([written("big.png", b"\x89PNG", 2**40)]))),
    ],
    "Scans of a JPEG": [("500 scans", lambda: px.decode(jpeg_with_scans(501)))],
    "Side of a written file": [
        ("at most 65500", lambda: px.encode(huge(1, 65501), "jpg")),
        ("at most 16383", lambda: px.encode(huge(1, 16384), "webp")),
    ],
    "Batch of a loader": [("and 1048576", lambda: px.Loader([], batch_size=2**20 + 1))],
    "Separable window": [
        ("1023", lambda: px.gaussian_blur(GRAY, size=1025)),
        ("1023", lambda: px.gaussian_blur(GRAY, sigma=171)),
        ("1023", lambda: px.box_blur(GRAY, size=1025)),
        ("1023", lambda: px.convolve_separable(GRAY, huge(1025))),
        ("1023", lambda: px.adaptive_threshold(GRAY, size=1025)),
        ("1023", lambda: px.erode(GRAY, size=1025)),
    ],
    "Other window": [
        ("255", lambda: px.median_blur(GRAY, size=257)),
        ("exceeds 63", lambda: px.median_blur(huge(8, 8, dtype="uint16"), size=65)),
        ("255", lambda: px.bilateral_filter(GRAY, size=257, **SIGMAS)),
        ("255", lambda: px.bilateral_filter(GRAY, sigma_color=1, sigma_space=86)),
        ("255", lambda: px.convolve(GRAY, huge(257, 257))),
        ("255", lambda: px.convolve(GRAY, kernels=huge(SIDE - 2, 3, dtype="float32"))),
        ("255", lambda: px.dilate(GRAY, size=257, shape="ellipse")),
        ("255", lambda: px.blur_boxes(GRAY, [[0, 0, 4, 4]], size=256, **XYXY)),
    ],
    "Window of a derivative": [
        ("and 31", lambda: px.sobel(GRAY, dx=1, size=33)),
        ("and 31", lambda: px.laplacian(GRAY, size=33)),
        ("7", lambda: px.canny(GRAY, 1, 2, size=9)),
    ],
    "Iterations of morphology": [
        ("the limit is 1023", lambda: px.erode(GRAY, size=3, iterations=512)),
        ("the limit is 1023", lambda: px.opening(GRAY, size=255, shape="ellipse", iterations=5)),
    ],
    "`inpaint`": [
        ("and 100", lambda: px.inpaint(GRAY, GRAY, 101)),
        ("at most 32767", lambda: px.inpaint(huge(2**15, 2**15), huge(2**15, 2**15))),
    ],
    "`clahe`": [
        ("and 256", lambda: px.clahe(GRAY, tiles_x=257)),
        ("at most 1024", lambda: px.clahe(huge(99, 99, dtype="uint16"), tiles_x=33, tiles_y=32)),
        ("2^30 pixels", lambda: px.clahe(huge(2**15, 2**15 + 1), tiles_x=1, tiles_y=1)),
    ],
    "Bins of a histogram": [("and 1048576", lambda: px.histogram(GRAY, bins=2**20 + 1))],
    "Room for results": [
        ("16777216", lambda: px.min_max(GRAY, capacity=2**24 + 1)),
        ("16777216", lambda: px.connected_components(GRAY, max_count=2**24 + 1)),
        ("16777216", lambda: match(GRAY, max_count=2**24 + 1)),
    ],
    "Pixels to label or trace": [
        ("2^31 pixels", lambda: px.connected_components(huge(2**16, 2**15))),
        ("2^31 pixels", lambda: px.canny(huge(2**16, 2**15), 1, 2)),
        ("536870912 pixels", lambda: px.find_contours(huge(2**15, 2**14 + 1))),
    ],
    "Boxes to suppress": [
        ("at most 4194304", lambda: px.nms(huge(2**22 + 1, 4), huge(2**22 + 1), **XYXY)),
        ("at most 536870912", lambda: px.nms_padded(huge(129, 2**22, 4), huge(129, 2**22), **XYXY)),
    ],
    "Points of `min_area_rect`": [("536870912", lambda: px.min_area_rect(huge(2**29 + 1, 2)))],
    "Rectangles of `erase`": [
        ("at most 16777216", lambda: px.erase(GRAY, x=huge(SIDE), y=0, width=1, height=1)),
        ("268435456", lambda: px.erase(GRAY, x=-(2**28) - 1, y=0, width=2**32, height=1)),
    ],
    "`sift`": [
        ("and 1048576", lambda: px.sift(GRAY, max_count=2**20 + 1)),
        ("and 16", lambda: px.sift(GRAY, layers=17)),
        ("8 GiB", lambda: px.sift(huge(2**14, 2**14))),
    ],
    "`match_descriptors`": [
        ("16777216", lambda: match(huge(2**24 + 1, 8))),
        ("to 64", lambda: match(GRAY, k=65)),
        ("to 32768", lambda: match(huge(2, 2**15 + 1))),
        ("to 262144", lambda: match(huge(2, 2**18 + 1, dtype="float32"))),
    ],
    "Iterations of RANSAC": [
        ("to 1048576", lambda: px.find_homography(huge(9, 2), huge(9, 2), iterations=2**20 + 1))
    ],
    "Shapes of a step that draws": [
        ("at most 1048576", lambda: px.draw_points(GRAY, huge(2**20 + 1, 2))),
        ("67108864", lambda: px.draw_points(huge(65, 8, 8, 1), huge(2**20, 2), count=[1] * 65)),
        ("to 1048576", lambda: px.draw_points(GRAY, [], colors=huge(2**20 + 1, 3))),
    ],
    "A `Drawing`": [
        ("at most 1048576", lambda: px.Drawing().polygon(huge(2**20 + 1, 2))),
        ("1073741824", lambda: px.Drawing().mask(huge(2**15, 2**15 + 1))),
    ],
    "Text": [
        ("at most 65536", lambda: px.text_size("x" * 65537)),
        ("and 1024", lambda: px.text_size("x", size=1025)),
        ("67108864 pixels", lambda: px.Drawing().text("x" * 65536, (0, 0), size=1024)),
        ("134217728 bytes", lambda: px.text_size("x", font=written("a.ttf", b"", 2**27 + 1))),
    ],
    "Viewer": [
        ("at most 1048576", lambda: px.preview(huge(2**20 + 1, 2, 2, 3))),
        ("and 32768", lambda: px.preview(GRAY, max_size=32769)),
    ],
}


def _then_tidy(call):
    try:
        call()
    finally:
        for path in Path().glob("*.*"):  # they take no room, but a copy of them would
            path.unlink()


def calls():
    return {
        f"{row} {number}": functools.partial(_then_tidy, call)
        for row, cases in PAST.items()
        for number, (_, call) in enumerate(cases)
    }
