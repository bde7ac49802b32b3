"""Every filter of every reference, against the real library."""

from functools import partial

import cv2
import numpy as np
import oracles
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import OPENCV
from support import check, definition, each_target, images, noise, on, same, seeds, sides

import pixloom as px

# nearest_exact is the one filter that OpenCV 5 changed.
EXACT = [
    *(("opencv", name) for name in ["nearest", "linear", "area", "lanczos"]),
    (OPENCV, "nearest_exact"),
    *(("pillow", name) for name in oracles.PILLOW_FILTERS),
    *(("torchvision", name) for name in oracles.TORCHVISION_FILTERS),
    ("torchvision_v1", "nearest"),
    ("torchvision_v1", "nearest_exact"),
]
# PyTorch's float filter goes wrong for a result of one column: see the test of that below.
two_or_more = sides.map(lambda side: side + 1)


def agrees(device, image, width, height, filter, like, expected=None, within=0):
    if expected is None:
        expected = oracles.resize(like, image, width, height, filter)
    source = on(device, image)
    how = {"width": width, "height": height, "filter": filter, "like": like}
    check(device, lambda: px.resize(source, **how), expected, within)


@pytest.mark.parametrize(("like", "filter"), EXACT)
class TestBytesAreExact:
    @given(image=images(), width=sides, height=sides)
    def test_at_any_size(self, device, like, filter, image, width, height):
        agrees(device, image, width, height, filter, like)

    @pytest.mark.sanitizer
    @pytest.mark.parametrize("channels", [1, 2, 3, 4])
    def test_at_whole_ratios(self, device, like, filter, channels):
        for x, y in [(1, 1), (2, 2), (3, 3), (4, 4), (2, 1), (1, 2), (5, 2)]:
            agrees(device, noise(7 * y, 19 * x, channels), 19, 7, filter, like)
            agrees(device, noise(5, 11, channels), 11 * x, 5 * y, filter, like)

    def test_at_extreme_ratios(self, device, like, filter):
        for shape, width, height in [
            ((2, 3001, 3), 7, 3),
            ((900, 10, 1), 3, 2),
            ((1, 1, 4), 67, 3),
            ((2, 3, 3), 1031, 2),
            ((211, 307, 3), 1, 1),
        ]:
            agrees(device, noise(*shape), width, height, filter, like)


@pytest.mark.skipif(not oracles.PILLOW_TURNS_TALL_IMAGES, reason="needs Pillow 12.2")
@pytest.mark.parametrize("filter", ["linear", "lanczos"])
@pytest.mark.parametrize("height", [299, 300, 301, 777])
def test_pillow_takes_very_tall_images_rows_first(device, filter, height):
    for channels, new_height in [(3, 41), (4, 200), (1, 800)]:
        agrees(device, noise(height, 3, channels), 7, new_height, filter, "pillow")


@pytest.mark.sanitizer
@pytest.mark.skipif(not oracles.PILLOW_TURNS_TALL_IMAGES, reason="needs Pillow 12.2")
@pytest.mark.parametrize("filter", ["cubic", "lanczos"])
def test_and_those_of_16_bits(device, filter):
    image = noise(604, 40, 2, dtype="uint16") // 32768 * 65535  # overshoots along both axes
    how = {"width": 29, "height": 500, "filter": filter, "like": "pillow"}
    parts = [image[:, :2], image[:, :7], image[:, :6]]
    expected = [oracles.resize("pillow", part, 29, 500, filter) for part in parts]
    listed = [on(device, part) for part in parts]
    check(device, lambda: px.resize(listed[0], **how), expected[0], 2)
    for result, wanted in zip(px.resize(listed, **how), expected, strict=True):
        same(result, wanted, 2)
    boxes = on(device, np.float32([[0, 0, part.shape[1], 604] for part in parts]))
    whole = on(device, image)
    check(
        device,
        lambda: px.crop_resize(whole, boxes, **how, box_format="xyxy"),
        np.stack(expected),
        2,
    )


@pytest.mark.parametrize("dtype", ["uint16", "int16"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_tall_image_of_16_bits_has_the_same_bits_inside_a_chain(device, dtype, channels):
    image = noise(2311, 23, channels, dtype=dtype)
    resized = px.Pipeline().resize(width=71, height=190, filter="cubic", like="pillow")
    framed = px.Pipeline().flip("both").crop(x=1, y=2, width=20, height=2300).then(resized)
    framed = framed.crop(x=9, y=3, width=33, height=180).flip("both").pad(left=2, top=1)
    planar = np.ascontiguousarray(image.transpose(2, 0, 1))
    for source in [px.wrap(image), px.wrap(planar, "CHW")]:
        for steps in [resized, framed]:
            check(device, partial(steps, source.to(device)), definition(partial(steps, source)))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("width", [211, 690, 1403])
@pytest.mark.parametrize(("filter", "like"), [("cubic", "opencv"), ("linear", "pillow")])
def test_an_infinity_reaches_only_the_outputs_that_weigh_it(device, channels, width, filter, like):
    image = noise(61, 701, channels, dtype="float32")
    image[np.arange(61), np.r_[0:30, 670:701]] = np.inf  # near the edges, outputs have fewer taps
    image[::7, 350] = -np.inf
    steps = px.Pipeline().resize(width=width, height=61, filter=filter, like=like)
    expected = definition(partial(steps, image))
    assert 0 < np.count_nonzero(~np.isfinite(expected)) < expected.size / 50
    for target in each_target(device):
        np.testing.assert_array_equal(steps(on(device, image)).numpy(), expected, target)


@pytest.mark.parametrize("like", ["torchvision", "torchvision_v1"])
@pytest.mark.parametrize(
    ("old", "new", "other"), [(2, 41, 87), (2, 41, 88), (16, 440, 3), (30, 825, 1), (2, 55, 9)]
)
def test_pytorch_rounds_the_places_of_larger_outputs_twice(device, like, old, new, other):
    for channels in (1, 3, 4):
        agrees(device, noise(5, old, channels), new, other, "nearest_exact", like)
        agrees(device, noise(old, 5, channels, dtype="float32"), other, new, "nearest_exact", like)


@pytest.mark.parametrize("filter", ["box", "linear", "cubic"])
@pytest.mark.parametrize("channels", [2, 4])
def test_pillow_weighs_colours_by_alpha(device, filter, channels):
    image = noise(23, 31, channels)
    image[..., -1] = np.random.default_rng(1).choice([0, 0, 1, 2, 128, 254, 255], (23, 31))
    image[:9, :9, -1] = 0
    for width, height in [(12, 9), (50, 23), (31, 23)]:
        agrees(device, image, width, height, filter, "pillow")


@given(image=images(), width=sides, height=sides)
def test_opencv_cubic_is_within_one_up_to_the_edges(device, image, width, height):
    agrees(device, image, width, height, "cubic", "opencv", within=1)


def test_opencv_cubic_nearly_always_equals_the_generic_code(device, without_ipp):
    image = noise(97, 131, 3)
    result = px.resize(on(device, image), width=203, height=150, filter="cubic").numpy()
    assert np.mean(result != oracles.opencv_resize(image, 203, 150, "cubic")) < 2e-4


@pytest.mark.parametrize("filter", ["linear", "cubic"])
@given(image=images(), width=two_or_more, height=sides)
def test_torchvision_v1_is_within_one(device, filter, image, width, height):
    agrees(device, image, width, height, filter, "torchvision_v1", within=1)


def test_one_column_of_floats_is_filtered_like_any_other(device):
    # With one column out, PyTorch gives other values than for the same image turned on its side.
    image = noise(8, 3, 1, dtype="float32")
    turned = oracles.torchvision_resize(image.transpose(1, 0, 2), 2, 1).transpose(1, 0, 2)
    agrees(device, image, 1, 2, "linear", "torchvision", turned, within=2e-7)


# Floats run from 0 to 1, and sides up to 71. The float16 bound is one step of that type.
BOUNDS = {
    "opencv": {"uint16": 1, "int16": 1, "float16": 2**-10, "float32": 5e-7},
    "pillow": {"uint16": 2, "float16": 2**-10, "float32": 5e-7},
    "torchvision": {"uint16": 1, "int16": 1, "float16": 2**-10, "float32": 1e-5},
}
FILTERS = {
    "opencv": ["nearest", "linear", "area", "cubic", "lanczos"],
    "pillow": list(oracles.PILLOW_FILTERS),
    "torchvision": list(oracles.TORCHVISION_FILTERS),
}


@pytest.mark.parametrize(("like", "dtype"), [(k, dtype) for k in BOUNDS for dtype in BOUNDS[k]])
@given(data=st.data(), width=two_or_more, height=sides)
def test_other_types_stay_within_their_bound(device, without_ipp, like, dtype, data, width, height):
    image = data.draw(images(dtype=dtype))
    for filter in FILTERS[like]:
        if like == "torchvision" and filter == "lanczos" and not oracles.torchvision_has_lanczos():
            continue
        if dtype == "float16" or like == "torchvision":
            # None has float16, and torchvision lets 16-bit overshoot wrap around where we clamp.
            wide = oracles.resize(like, image.astype(np.float32), width, height, filter)
            if image.dtype.kind != "f":
                wide = np.clip(np.rint(wide), np.iinfo(dtype).min, np.iinfo(dtype).max)
            expected = wide.astype(dtype)
        else:
            expected = oracles.resize(like, image, width, height, filter)
        within = 0 if filter.startswith("nearest") else BOUNDS[like][dtype]
        agrees(device, image, width, height, filter, like, expected, within)


@given(w=sides, h=sides, shorter=st.integers(1, 40), extra=st.none() | st.integers(1, 30))
def test_the_shorter_side_is_chosen_as_torchvision_does(device, w, h, shorter, extra):
    max_size = extra and shorter + extra
    assume(not max_size or max_size * shorter >= shorter * max(w, h) // min(w, h))
    image = noise(h, w, 3)
    functional = oracles.torchvision_functions("torchvision")
    expected = functional.resize(oracles.to_torch(image), [shorter], max_size=max_size)
    result = px.resize(on(device, image), shorter=shorter, max_size=max_size, like="torchvision")
    same(result, oracles.from_torch(expected))


def test_one_given_side_keeps_the_aspect_ratio():
    image = noise(48, 65, 3)
    assert px.resize(image, width=20).shape == (14, 20, 3)
    assert px.resize(image, height=20).shape == (20, 27, 3)
    assert px.resize(image, longer=100).shape == (73, 100, 3)


@pytest.mark.parametrize(
    ("row", "filter", "like", "expected"),
    [
        ([200, 0, 100, 50], "cubic", "opencv", [221, 151, 35, 3, 76, 99, 65, 45]),
        ([200, 0, 100, 50], "cubic", "pillow", [218, 160, 37, 7, 79, 96, 62, 46]),
        ([200, 0, 100, 50], "lanczos", "opencv", [227, 149, 30, 3, 71, 108, 73, 37]),
        ([200, 0, 100, 50], "lanczos", "pillow", [230, 156, 40, 0, 72, 103, 66, 40]),
        ([0, 100, 200, 40], "linear", "opencv", [50, 120]),
        ([0, 100, 200, 40], "linear", "opencv", [0, 25, 75, 125, 175, 160, 80, 40]),
        ([255, 0, 0, 0, 255, 0, 0, 0], "linear", "opencv", [0, 0]),
        ([255, 0, 0, 0, 255, 0, 0, 0], "area", "opencv", [64, 64]),
        ([255, 0, 0, 0, 255, 0, 0, 0], "linear", "pillow", [73, 46]),
    ],
)
def test_known_rows(device, row, filter, like, expected):
    agrees(device, np.uint8([row]), len(expected), 1, filter, like, np.uint8([expected]))


@pytest.mark.parametrize(("width", "height"), [(320, 240), (300, 225)])
def test_a_flat_copy_of_the_result_is_the_picture(device, width, height):
    image = noise(960, 1280, 3)
    result = px.resize(on(device, image), width=width, height=height)
    assert result.strides == (3 * width, 3, 1)
    flat = result.reshape(-1).numpy()
    same(flat.reshape(height, width, 3), cv2.resize(image, (width, height)))


@pytest.mark.parametrize(
    ("like", "filter"), [("opencv", "linear"), ("pillow", "linear"), ("pillow", "lanczos")]
)
def test_a_photo(device, photos, like, filter):
    photo = px.load(photos[0]).numpy()
    agrees(device, photo, 768, 512, filter, like)
    result = px.resize(on(device, photo), shorter=256, filter=filter, like=like)
    same(result, oracles.resize(like, photo, result.width, result.height, filter))
    assert min(result.width, result.height) == 256


@given(seed=seeds, count=st.integers(1, 3), width=sides, height=sides)
def test_every_layout_gives_the_same_pixels(device, seed, count, width, height):
    batch = noise(count, 13, 17, 3, seed=seed)
    expected = np.stack([oracles.opencv_resize(image, width, height) for image in batch])
    for layout, view in [
        ("NHWC", lambda x: x),
        ("NCHW", lambda x: x.transpose(0, 3, 1, 2)),
        ("NHW", lambda x: x[..., 0]),
        ("CHW", lambda x: x[0].transpose(2, 0, 1)),
        ("HW", lambda x: x[0, ..., 0]),
    ]:
        result = px.resize(on(device, view(batch), layout), width=width, height=height)
        assert result.layout == layout
        same(result, view(expected))


def test_tables_stay_right_when_their_cache_fills_up(device):
    """Each width's table takes a tenth of a GPU's cache: they fit, replace it, and exceed it."""
    rows = {width: noise(1, width, 1, seed=width) for width in range(2, 18)}
    for widths in ([2, 3, 2, 4], [4, 5, 6, 5], [2, *range(7, 13)], [7, 3], range(2, 18), [3, 17]):
        result = px.resize([on(device, rows[width]) for width in widths], width=100_000, height=1)
        same(result, np.stack([oracles.opencv_resize(rows[width], 100_000, 1) for width in widths]))
