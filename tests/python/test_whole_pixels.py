"""turn, transpose and reframe, against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import BORDERS, with_channels
from support import check, each_target, images, noise, on, seeds, sides
from warping import FILL

import pixloom as px


@given(images(width=st.integers(1, 150)), st.integers(-5, 5))
def test_turn_and_transpose(device, image, quarters):
    source = image if device == "cpu" else on(device, image)
    check(device, lambda: px.turn(source, quarters), np.rot90(image, quarters))
    check(device, lambda: px.transpose(source), image.transpose(1, 0, 2))


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["uint16", "float32", "int32", "int64", "float64"])
def test_any_bits_pass(device, dtype):
    image = noise(37, 150, 3 * np.dtype(dtype).itemsize).view(dtype)
    padded = np.pad(image, ((1, 0), (2, 0), (0, 0)), constant_values=5)
    for step, expected in [
        (px.Pipeline().turn(), np.rot90(image)),
        (px.Pipeline().reframe(left=2, top=1, width=152, height=38, fill=5), padded),
    ]:
        for _ in each_target(device):
            assert step(on(device, image)).numpy().tobytes() == expected.tobytes()


def test_each_image_may_turn_its_own_way(device):
    batch = noise(4, 9, 9, 3)
    expected = np.stack([np.rot90(image, i) for i, image in enumerate(batch)])
    check(device, lambda: px.turn(on(device, batch), [0, 1, 2, 3]), expected)


@given(images(), sides, sides, seeds, st.sampled_from(list(BORDERS)))
def test_reframe_pads_crops_and_flips(device, image, width, height, seed, border):
    rng = np.random.default_rng(seed)
    x, y, left, top = rng.integers(-12, 12, (4, 3), np.int32)
    crop_width, crop_height = rng.integers(0, 75, (2, 3), np.int32)
    codes = rng.integers(-2, 3, 3, np.int32)
    fill = FILL[: image.shape[2]]
    around = cv2.copyMakeBorder(image.copy(), *[100] * 4, BORDERS[border], value=FILL)
    expected = np.full((3, 75, 75, len(fill)), fill, np.uint8)
    for i, canvas in enumerate(expected):
        crop = with_channels(around)[100 + y[i] - top[i] :, 100 + x[i] - left[i] :]
        crop = crop[: crop_height[i], : crop_width[i]]
        axes = {1: 1, 0: 0, -1: (0, 1)}.get(codes[i], ())
        canvas[: crop_height[i], : crop_width[i]] = np.flip(crop, axes)
    each = {"x": x, "y": y, "left": left, "top": top, "flip_code": codes}
    each |= {"crop_width": crop_width, "crop_height": crop_height}
    how = {name: on(device, values) for name, values in each.items()}
    how |= {"width": width, "height": height, "border": border, "fill": fill}
    sources = [on(device, image)] * 3
    check(device, lambda: px.reframe(sources, **how), expected[:, :height, :width])
