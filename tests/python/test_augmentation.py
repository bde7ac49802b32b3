"""gaussian_noise, composite and erase."""

import math

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import pillow_composite
from support import check, images, noise, on, same, seeds

import pixloom as px


def deviates(device, *shape, **how):
    zeros = on(device, np.zeros(shape, np.float32))
    return np.asarray(px.gaussian_noise(zeros, sigma=1, clip=False, **how)).astype(np.float64)


def is_uncorrelated(a, b):
    return abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 4.5 / math.sqrt(a.size)


def test_noise_is_normal_out_to_its_tails(device):
    z = deviates(device, 1024, 1024, 4)
    edges = np.array([-np.inf, *np.arange(-4.5, 4.6, 0.125), np.inf])
    expected = z.size * np.diff([0.5 * math.erfc(-edge / math.sqrt(2)) for edge in edges])
    found = np.bincount(np.searchsorted(edges, z.ravel()) - 1, minlength=len(expected))
    freedom = len(expected) - 1
    assert ((found - expected) ** 2 / expected).sum() < freedom + 4 * math.sqrt(2 * freedom)
    assert np.abs(z.mean((0, 1))).max() < 4 / 1024
    assert np.abs(z.var((0, 1)) - 1).max() < 4 * math.sqrt(2) / 1024
    assert 4.6 < np.abs(z).max() < 6.67


def test_noise_is_independent_across_places_channels_images_and_seeds(device):
    z = deviates(device, 2, 200, 200, 4)
    steps = px.Pipeline().gaussian_noise(sigma=1, clip=False)
    other_call = np.asarray(steps(on(device, np.zeros(z.shape, np.float32)), seed=1))
    other_step = deviates(device, *z.shape, seed=1)
    pairs = [(z[0], z[1]), (z[:, 1:], z[:, :-1]), (z[:, :, 1:], z[:, :, :-1])]
    pairs += [(z[..., i], z[..., j]) for i in range(4) for j in range(i)]
    pairs += [(z, other_call), (z, other_step), (other_call, other_step)]
    for a, b in pairs:
        assert is_uncorrelated(a, b)
        assert is_uncorrelated(a**2, b**2)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(("channels", "source"), [(1, "gray"), (3, "rgb")])
def test_noise_before_a_step_that_adds_alpha(device, dtype, channels, source):
    image = on(device, noise(5, 150, channels, dtype=dtype))
    how = {"sigma": 0.9, "per_channel": True, "seed": 3}
    expected = px.convert_color(px.gaussian_noise(image, **how), source, "bgra")
    steps = px.Pipeline().gaussian_noise(**how).convert_color(source, "bgra")
    check(device, lambda: steps(image), np.asarray(expected))


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "float16", "float32", "float64"])
@pytest.mark.parametrize("per_channel", [True, False])
def test_noise_is_the_same_on_every_back_end_and_type(device, dtype, per_channel):
    batch = noise(2, 7, 150, 3, dtype=dtype)
    z = deviates("cpu", 2, 9, 160, 4, seed=5)[:, :7, :150, : 3 if per_channel else 1]
    real = np.float64 if dtype in ("int32", "float64") else np.float32
    sigma = np.array([0.25, 30], real)
    expected = batch.astype(real) + (real(0.125) + sigma[:, None, None, None] * z.astype(real))
    if batch.dtype.kind == "f":
        expected = expected.clip(0, 1)
    else:
        expected = np.rint(expected).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    how = {"sigma": on(device, sigma), "mean": 0.125, "per_channel": per_channel, "seed": 5}
    check(device, lambda: px.gaussian_noise(on(device, batch), **how), expected.astype(dtype))
    listed = px.gaussian_noise([on(device, batch[0, :3]), on(device, batch[1, :, :9])], **how)
    same(listed[1], expected[1, :, :9].astype(dtype))


@given(images(), seeds)
def test_composite_equals_pillow(device, image, seed):
    background = noise(*image.shape, seed=seed)[::-1]
    mask = noise(*image.shape[:2], seed=seed // 2)
    expected = pillow_composite(image, background, mask)
    check(device, lambda: px.composite(image, background, mask, device=device), expected)


@pytest.mark.sanitizer
@pytest.mark.parametrize("width", [152, 151])
@pytest.mark.parametrize(("channels", "alpha"), [(1, 0), (1, 1), (3, 0), (3, 1), (4, 0)])
def test_composite_of_batches_and_lists(device, width, channels, alpha):
    batch, backgrounds = (noise(2, 19, width, channels, seed=seed) for seed in (0, 1))
    mask = noise(19, width, seed=2)
    expected = np.stack([pillow_composite(batch[n], backgrounds[n], mask) for n in range(2)])
    expected = np.pad(expected, [(0, 0)] * 3 + [(0, alpha)], constant_values=255)
    sides = on(device, backgrounds), on(device, mask)
    check(device, lambda: px.composite(on(device, batch), *sides, add_alpha=bool(alpha)), expected)

    def pieces(a, b):
        return [on(device, a)[:5, 1:], on(device, b)[:, :150]]

    sides = pieces(*backgrounds), pieces(mask, mask)
    results = px.composite(pieces(*batch), *sides, add_alpha=bool(alpha))
    same(results[0], expected[0, :5, 1:])
    same(results[1], expected[1, :, :150])


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float16", "float32"])
@pytest.mark.parametrize("mask_type", ["uint8", "uint16", "float32"])
def test_composite_of_other_types(device, dtype, mask_type):
    image, background = (noise(3, 9, 70, dtype=dtype, seed=seed) for seed in (0, 1))
    mask = noise(9, 70, dtype=mask_type, seed=2)
    white = 1 if mask_type == "float32" else np.iinfo(mask_type).max
    mask[0], mask[1] = 0, white
    planar = [px.wrap(array, "CHW") for array in (image, background)]
    result = np.asarray(px.composite(*planar, mask))
    exact = background + (image.astype(np.float64) - background) * (mask / white)
    assert np.abs(result - exact).max() <= {"float32": 2e-7, "float16": 2.5e-4}.get(dtype, 0.51)
    same(result[:, 0], background[:, 0])
    same(result[:, 1], image[:, 1])
    check(device, lambda: px.composite(*planar, mask, device=device), result)


def test_what_the_mask_hides_may_be_anything(device):
    image = np.array([[np.nan, 0.25, np.inf]], np.float32)
    background = np.array([[0.5, np.nan, 0.75]], np.float32)
    mask = np.array([[0, 255, 0]], np.uint8)
    expected = np.array([[0.5, 0.25, 0.75]], np.float32)
    check(device, lambda: px.composite(image, background, mask, device=device), expected)


def test_added_alpha_is_in_the_tag():
    image = px.convert_color(noise(3, 4, 3), "rgb", "bgr")
    assert px.composite(image, image, noise(3, 4), add_alpha=True).color == "bgra"


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64", "float64"])
@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_the_last_rectangle_shows(device, dtype, layout):
    rng = np.random.default_rng(0)
    pictures = [noise(h, w, 3, dtype=dtype) for h, w in [(70, 160), (1, 1), (31, 45)]]
    count = 70
    corners = rng.integers(-9, 60, (count, 2)).astype(np.int32)
    sizes = rng.integers(0, 70, (count, 3)).astype(np.int32) % [70, 30, 8]
    indices, fills = rng.integers(0, 3, count), rng.integers(0, 99, (count, 3))
    expected = [picture.copy() for picture in pictures]
    for (x, y), (w, h, mask), n, fill in zip(corners, sizes, indices, fills, strict=True):
        for c in (c for c in range(3) if mask >> c & 1):
            expected[n][max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0), c] = fill[c]
    tensors = [px.to_layout(on(device, picture), layout) for picture in pictures]
    for place in [np.asarray, lambda array: on(device, array)]:
        at, size = place(corners), place(sizes)
        how = {"x": at[:, 0], "y": at[:, 1], "width": size[:, 0], "height": size[:, 1]}
        how |= {"channel_mask": size[:, 2], "image": place(indices), "fill": place(fills)}
        for result, picture in zip(px.erase(tensors, **how), expected, strict=True):
            same(px.to_layout(result, "HWC"), picture)


@given(images(channels=(3,)), st.integers(0, 9), st.integers(0, 80))
def test_erase_equals_torchvision(device, image, corner, side):
    erase = oracles.torchvision_functions("torchvision").erase
    fill = oracles.to_torch(np.array([[[1, 2, 3]]], np.uint8))
    expected = oracles.from_torch(erase(oracles.to_torch(image), corner, 2, side, 40, fill))
    how = {"x": 2, "y": corner, "width": 40, "height": side, "fill": (1, 2, 3), "device": device}
    check(device, lambda: px.erase(image, **how), expected)


def test_one_rectangle_for_each_image_or_none_at_all(device):
    batch = noise(3, 8, 9, 1)
    expected = batch.copy()
    for n in range(3):
        expected[n, 1:3, n : n + 4] = 255
    how = {"y": 1, "width": 4, "height": 2, "fill": 1e9}
    check(device, lambda: px.erase(on(device, batch), x=[0, 1, 2], **how), expected)
    none = np.zeros(0, np.int32)
    check(device, lambda: px.erase(on(device, batch), x=none, image=none, **how), batch)


@pytest.mark.sanitizer
@pytest.mark.parametrize(("dtype", "white"), [("uint8", 255), ("int16", 32767), ("float32", 1)])
def test_random_fill_is_uniform_and_seeded(device, dtype, white):
    batch = np.zeros((2, 101, 100, 3), dtype)
    how = {"x": 0, "y": 1, "width": 100, "height": 100, "random": True}
    result = np.asarray(px.erase(batch, **how))
    assert not result[:, 0].any()
    filled = result[:, 1:] / white
    assert 0 <= filled.min() < 0.001
    assert 0.999 < filled.max() <= 1
    assert abs(filled.mean() - 0.5) < 0.005
    assert abs(filled.var() - 1 / 12) < 0.002
    assert is_uncorrelated(filled[0], filled[1])
    assert is_uncorrelated(filled[..., 0], filled[..., 1])
    assert is_uncorrelated(filled, np.asarray(px.erase(batch, **how, seed=1))[:, 1:])
    same(px.erase(on(device, batch), **how), result)
    planar = px.erase(px.to_layout(on(device, batch), "CHW"), **how)
    same(planar, result.transpose(0, 3, 1, 2))


@pytest.mark.sanitizer
def test_wild_rectangles_on_the_device_are_left_out(gpu):
    batch = noise(2, 9, 37, 3)
    wild = on(gpu, np.array([np.nan, -np.inf, np.inf, -1e30, 1e30], np.float32))
    tame = {"x": 1, "y": 1, "width": 3, "height": 3, "image": 0}
    for name in ["x", "y", "image"]:
        same(px.erase(on(gpu, batch), **{**tame, name: wild}), batch)
    expected = batch.copy()
    expected[0, 1:, 1:] = 0
    same(px.erase(on(gpu, batch), **{**tame, "width": wild, "height": wild}), expected)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"width": -1}, "width = -1 is less than 0"),
        ({"x": 0.5}, "x = 0.5 is not a whole number"),
        ({"x": [0, 1], "y": [0, 1, 2]}, "y is for 3 rectangles but x is for 2"),
        ({"x": [0, 1, 2]}, "there are 3 rectangles for 2 images"),
        ({"image": [0, 2]}, "image has the index 2, but the call has 2 images"),
        ({"fill": [1, 2]}, "fill has the shape .* for 2 channels"),
    ],
)
def test_bad_rectangles_are_explained_and_nothing_is_written(how, message):
    out = np.zeros((2, 4, 5, 3), np.uint8)
    with pytest.raises(px.InvalidArgument, match=f"erase: {message}"):
        px.erase(noise(*out.shape), **{"x": 0, "y": 0, "width": 1, "height": 1, **how}, out=out)
    assert not out.any()


@pytest.mark.parametrize(
    ("background", "mask", "message"),
    [
        (noise(4, 6, 3), noise(4, 5), r"background of image 0 is \(4, 6, 3\) uint8 but must be"),
        (noise(4, 5, 3, dtype="int8"), noise(4, 5), r"int8 but must be \(4, 5, 3\) uint8"),
        (noise(4, 5, 3), noise(4, 5, 3), r"mask of image 0 .* must be \(4, 5, 1\)"),
        (noise(4, 5, 3), [noise(4, 5), noise(3, 5)], "mask of image 1"),
        (noise(4, 5, 3), noise(4, 5, dtype="float64"), "the mask is float64"),
        (noise(3, 4, 5, 3), noise(4, 5), "background is for 3 images, but the call has 2"),
    ],
)
def test_sides_that_do_not_fit_are_explained(background, mask, message):
    with pytest.raises(px.InvalidArgument, match=f"composite: .*{message}"):
        px.composite(noise(2, 4, 5, 3), background, mask)
