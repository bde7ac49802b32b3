"""cast, standardize and brightness_contrast on every type, against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from support import check, noise, on, same

import pixloom as px

WIDE = ["int32", "uint32", "int64", "float64"]
TYPES = ["uint8", "int8", "uint16", "int16", "float16", "float32", *WIDE]


def saturate(values, dtype):
    if np.dtype(dtype).kind == "f":
        with np.errstate(over="ignore"):
            return values.astype("float64" if dtype == "float64" else "float32").astype(dtype)
    limits = np.iinfo(dtype)
    whole = np.rint(np.nan_to_num(values.astype(np.float64)))
    too_high = whole >= float(limits.max)
    result = np.where(too_high, 0, np.maximum(whole, limits.min)).astype(dtype)
    result[too_high] = limits.max
    return result


def spread(*shape, dtype):
    """Values of every magnitude that the type has."""
    values = noise(*shape, dtype=dtype)
    steps = noise(*shape, seed=1).astype(np.int64)
    if values.dtype.kind == "f":
        return ((values - 0.5) * 2.0 ** (steps % (15 if dtype == "float16" else 70))).astype(dtype)
    return values >> (steps % (8 * values.itemsize)).astype(dtype)


@pytest.mark.sanitizer
@pytest.mark.parametrize("source", TYPES)
def test_casts_with_a_wide_type_are_in_double(device, source):
    image = spread(5, 139, 3, dtype=source)
    tensor = on(device, image)
    for target in TYPES if source in WIDE else WIDE:
        for scale, offset in [(1, 0), (0.5, 0), (-1.1, 0.3)]:
            if (source, scale) != (target, 1):
                expected = saturate(image.astype(np.float64) * scale + offset, target)
                check(device, lambda: px.cast(tensor, target, scale=scale, offset=offset), expected)  # noqa: B023


@pytest.mark.parametrize("target", ["uint8", "int16", "int32", "uint32", "int64"])
def test_wide_casts_saturate_and_take_nan_as_zero(device, target):
    image = np.array([[np.nan, np.inf, -np.inf, 1e300, 2.5, 3.5, -0.4]])
    low, high = np.iinfo(target).min, np.iinfo(target).max
    expected = np.array([[0, high, low, high, 2, 4, 0]], target)
    check(device, lambda: px.cast(on(device, image), target), expected)


def test_a_wide_cast_takes_any_memory_and_joins_other_steps(device):
    planar = spread(3, 40, 67, dtype="int32")
    steps = px.Pipeline().flip("horizontal").cast("float64", scale=0.25).pad(top=1, fill=7)
    expected = np.pad(planar[:, ::2, ::-1] * 0.25, [(0, 0), (1, 0), (0, 0)], constant_values=7)
    check(device, lambda: steps(on(device, planar[:, ::2], "CHW")), expected)
    pictures = [spread(h, w, 2, dtype="uint32") for h, w in [(1, 1), (300, 257), (3, 9)]]
    for result, picture in zip(
        px.cast([on(device, p) for p in pictures], "float32"), pictures, strict=True
    ):
        same(result, picture.astype(np.float32))


SHAPES = [(), (3,), (2, 1, 1, 3), (2, 1, 1, 1), (131, 1), (6, 1, 1), (6, 131, 3), (2, 6, 131, 3)]


@pytest.mark.sanitizer
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("source", "target"),
    [("uint8", "float32"), ("uint8", "uint8"), ("float32", "float16"), ("int16", "int32")],
)
def test_standardize_broadcasts_as_numpy(device, shape, source, target):
    batch = noise(2, 6, 131, 3, dtype=source)
    rng = np.random.default_rng(1)
    mean = np.asarray(rng.uniform(0, 99, shape), np.float32)
    second = np.asarray(rng.uniform(0.5, 3, shape[-1:] if len(shape) == 2 else shape), np.float32)
    real = np.float64 if target in WIDE else np.float32
    tensor = on(device, batch)
    for name in ["factor", "std"]:
        s = second if name == "factor" else 1 / np.sqrt(second.astype(np.float64) ** 2 + 0.25)
        expected = (batch.astype(real) - mean) * s.astype(real) * real(1.7) + real(3)
        for place in [np.asarray, lambda array: on(device, array, "") if shape else array]:
            how = {"mean": place(mean), name: place(second), "epsilon": 0.25 * (name == "std")}
            steps = px.Pipeline().standardize(**how, scale=1.7, offset=3, dtype=target)
            check(device, lambda: steps(tensor), saturate(expected, target))  # noqa: B023
    assert px.Pipeline.from_json(steps.to_json()).to_json() == steps.to_json()


def test_standardize_keeps_the_type_and_joins_a_pass(device):
    planar = noise(2, 3, 9, 33, dtype="int16")
    mean = np.array([[[[1, 2, 3]]], [[[-4, 5, 6]]]], np.float32)
    steps = px.Pipeline().flip("vertical").standardize(mean=on(device, mean))
    tensor = on(device, planar, "NCHW")
    expected = saturate(planar[:, :, ::-1] - mean.transpose(0, 3, 1, 2), "int16")
    check(device, lambda: steps(tensor), expected)
    assert steps.explain(tensor).startswith("1 pass ")


@pytest.mark.sanitizer
@pytest.mark.parametrize(
    ("source", "center"),
    [("uint8", 128), ("uint16", 2**15), ("int16", 2**14), ("int32", 2**30), ("float32", 0.5)],
)
@pytest.mark.parametrize("target", [None, "uint8", "float32", "int32"])
def test_brightness_contrast_follows_its_formula(device, source, center, target):
    batch = noise(3, 7, 67, 2, dtype=source)
    x = batch.astype(np.float64)
    tensor = on(device, batch)
    brightness, contrast = np.array([0.5, 1, 1.3]), np.array([[1.7, 0.2]])
    exact = 3 + brightness[:, None, None, None] * (center + contrast * (x - center))
    expected = saturate(exact, target or source)
    how = {"brightness": on(device, brightness), "contrast": contrast, "offset": 3, "dtype": target}
    within = 2e-7 * np.abs(exact).max() if expected.dtype.kind == "f" else 1
    result = px.brightness_contrast(batch, **{**how, "brightness": brightness})
    same(result, expected, within)
    check(device, lambda: px.brightness_contrast(tensor, **how), result)
    # With such numbers nothing is rounded before the end.
    how = {"brightness": 0.5, "contrast": 2, "center": 10, "dtype": target}
    if source != "float32":
        expected = saturate(x - 5, target or source)
        check(device, lambda: px.brightness_contrast(tensor, **how), expected)


def test_a_contrast_near_one_does_not_cancel_against_the_center(device):
    black = on(device, np.zeros((1, 1, 1)))
    how = {"contrast": 1 + 2.0**-40, "center": 1e9 + 0.3}
    expected = np.full((1, 1, 1), -how["center"] * 2.0**-40)
    check(device, lambda: px.brightness_contrast(black, **how), expected)


def test_brightness_and_offset_are_opencvs_scale_and_shift(device):
    image = noise(40, 70, 3)
    expected = cv2.convertScaleAbs(image, alpha=1.25, beta=7)
    check(
        device,
        lambda: px.brightness_contrast(on(device, image), brightness=1.25, offset=7),
        expected,
    )


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"std": 1, "factor": 1}, "give std or factor, not both"),
        ({"factor": 1, "epsilon": 1}, "epsilon only goes with std"),
        ({"std": [1, 0, 1]}, "std has a 0"),
        ({"mean": [1, 2]}, r"mean has the shape \(2\), which is for 2 channels, but image 0 has 3"),
        ({"std": np.ones((4, 3))}, r"std has the shape \(4, 3\), .* against the \(4, 5, 3\)"),
        ({"mean": np.ones((2, 1, 1, 3))}, "mean is for 2 images, but the call has 1"),
    ],
)
def test_standardize_says_what_is_wrong(how, message):
    with pytest.raises(px.InvalidArgument, match=f"standardize: {message}"):
        px.standardize(noise(4, 5, 3), **how)
