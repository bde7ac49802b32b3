"""Steps that resample nothing, on rows of every alignment that span several tiles of a GPU."""

import cv2
import numpy as np
import pytest
from support import noise, on, same

import pixloom as px

pytestmark = pytest.mark.sanitizer

# Tiles of 128, 256 and 512 pixels, each with a last one that is not full.
each_width = pytest.mark.parametrize("width", [301, 739, 997])
TABLE = noise(256, seed=3)


def pad(image, **how):
    return np.pad(image, [(0, 0), (2, 1), (45, 19), (0, 0)], **how)


MARGINS = {"top": 2, "bottom": 1, "left": 45, "right": 19}
MOVES = [
    (px.Pipeline().flip("vertical"), lambda x: x[:, ::-1]),
    (px.Pipeline().flip("horizontal"), lambda x: x[:, :, ::-1]),
    (px.Pipeline().pad(**MARGINS, fill=7), lambda x: pad(x, constant_values=7)),
    (px.Pipeline().pad(**MARGINS, border="reflect101"), lambda x: pad(x, mode="reflect")),
    (
        px.Pipeline().pad(**MARGINS, border="wrap").flip("horizontal"),
        lambda x: pad(x, mode="wrap")[:, :, ::-1],
    ),
]
STEPS = [
    *MOVES,
    (px.Pipeline().lookup(TABLE), lambda x: TABLE[x]),
    (px.Pipeline().cast("float16"), lambda x: x.astype(np.float16)),
]


def placed(device, batch, planar):
    """As NHWC, whichever way it lies in memory."""
    if not planar:
        return on(device, batch, "NHWC")
    return on(device, batch.transpose(0, 3, 1, 2).copy(), "NCHW").permute("NHWC")


@each_width
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_bytes_go_between_any_layouts(device, width, channels):
    batch = noise(2, 9, width, channels)
    mean = np.arange(channels, dtype=np.float32)
    centre = px.Pipeline().normalize(scale=1, mean=tuple(mean.tolist())), lambda x: x - mean
    for steps, function in [*STEPS, centre]:
        expected = function(batch)
        for planar in [False, True]:
            source = placed(device, batch, planar)
            same(steps.to_layout("NHWC")(source), expected, note=repr(steps))
            same(steps.to_layout("NCHW")(source), expected.transpose(0, 3, 1, 2), note=repr(steps))


@pytest.mark.parametrize("dtype", ["int16", "float32"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_wider_types_go_between_any_layouts(device, dtype, channels):
    batch = noise(2, 9, 301, channels, dtype=dtype)
    for steps, function in MOVES:
        expected = function(batch).astype(np.float32) * 2
        doubled = steps.cast("float32", scale=2)
        for planar in [False, True]:
            source = placed(device, batch, planar)
            same(doubled.to_layout("NHWC")(source), expected, note=repr(steps))
            same(
                doubled.to_layout("NCHW")(source), expected.transpose(0, 3, 1, 2), note=repr(steps)
            )


@each_width
@pytest.mark.parametrize(
    ("source", "target"),
    [("bgr", name) for name in ["rgb", "gray", "hsv", "rgba"]] + [("nv12", "rgb"), ("nv21", "bgr")],
)
def test_colors_change_and_nothing_beside_out_does(device, width, source, target):
    is_yuv = source.startswith("nv")
    image = noise(15, width + 1) if is_yuv else noise(10, width, 3)
    name = (f"yuv2{target}_{source}" if is_yuv else f"{source}2{target}").upper()
    expected = np.atleast_3d(cv2.cvtColor(image, getattr(cv2, f"COLOR_{name}")))
    padded = np.pad(expected, [(1, 1), (3, 2), (0, 0)])
    canvas = on(device, np.zeros_like(padded))
    px.convert_color(on(device, np.atleast_3d(image)), source, target, out=canvas[1:-1, 3:-2])
    same(canvas, padded)


@pytest.mark.parametrize("rows", [40, 700])
def test_tall_tiles_of_a_mixed_batch(device, rows):
    images = [noise(rows, 997, 1), noise(3, 5, 1), noise(33, 520, 1)]
    for steps, function in STEPS:
        for result, image in zip(steps([on(device, x) for x in images]), images, strict=True):
            same(result, function(image[None])[0], note=repr(steps))


@pytest.mark.parametrize("x", [11, 12])
@pytest.mark.parametrize("direction", ["vertical", "horizontal"])
def test_an_uploaded_part_of_nv12_may_split_a_pair(device, x, direction):
    """Only the part travels, so under memcheck a load of the pair's other luma is an error."""
    frames = noise(2, 21, 84, 1)
    steps = px.Pipeline().convert_color("nv12", "rgb").crop(x=x, y=3, width=63, height=7)
    steps = steps.flip(direction).pad(left=19, right=20)
    rgb = np.stack([cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12) for frame in frames])
    part = np.flip(rgb[:, 3:10, x : x + 63], 1 if direction == "vertical" else 2)
    same(steps(frames, device=device), np.pad(part, [(0, 0), (0, 0), (19, 20), (0, 0)]))
