"""Colour conversions, normalize and cast, against the real libraries."""

import cv2
import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import planes_of
from support import MEAN, STD, check, images, noise, on, same, seeds

import pixloom as px

COLORS = {"gray": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
YUV = ["nv12", "nv21", "i420", "yuyv", "uyvy"]
EVERY_BYTE = np.repeat(np.arange(256, dtype=np.uint8), 3).reshape(4, 64, 3)
halves = st.integers(1, 35)


def opencv_code(name):
    return getattr(cv2, f"COLOR_{name}".upper())


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("source", COLORS)
def test_conversions_equal_opencv(device, source, dtype):
    image = noise(19, 67, COLORS[source], dtype=dtype)
    for target in sorted(set(COLORS) - {source}):
        expected = oracles.with_channels(cv2.cvtColor(image, opencv_code(f"{source}2{target}")))
        within = 1.2e-7 if (target, dtype) == ("gray", "float32") else 0  # OpenCV may fuse
        tensor = on(device, image)
        check(device, lambda: px.convert_color(tensor, source, target), expected, within)  # noqa: B023
        assert px.convert_color(tensor, source, target).color == target


@pytest.mark.parametrize("like", ["opencv", "pillow", "torchvision", "torchvision_v1"])
def test_each_reference_has_its_own_gray(device, like):
    image = noise(300, 301, 3)
    if like == "opencv":
        expected = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    elif like == "pillow":
        expected = np.asarray(oracles.to_pil(image).convert("L"))
    else:
        functional = oracles.torchvision_functions(like)
        expected = oracles.from_torch(functional.rgb_to_grayscale(oracles.to_torch(image)))
    tensor = on(device, image)
    expected = oracles.with_channels(expected)
    check(device, lambda: px.convert_color(tensor, "rgb", "gray", like=like), expected)


def test_the_tag_is_the_default_source():
    image = noise(3, 5, 3)
    tagged = px.wrap(image, color="bgr")
    same(tagged, image)
    same(px.convert_color(tagged, target="rgb"), image[..., ::-1])
    same(px.convert_color(tagged, "rgb", "rgb"), image)
    same(px.convert_color(image, target="rgb"), image)


def frame(format, width, height, seed=0):
    packed = format in ("yuyv", "uyvy")
    return noise(*((height, width, 2) if packed else (height * 3 // 2, width)), seed=seed)


@pytest.mark.parametrize("format", YUV)
@given(w=halves, h=halves, seed=seeds, target=st.sampled_from(["rgb", "bgr", "rgba", "bgra"]))
def test_yuv_equals_opencv(device, format, w, h, seed, target):
    data = frame(format, 2 * w, 2 * h, seed)
    expected = cv2.cvtColor(data, opencv_code(f"YUV2{target}_{format}"))
    tensor = on(device, data)
    check(device, lambda: px.convert_color(tensor, format, target), expected)
    image = px.Image(format, planes_of(format, data)).to(device)
    check(device, lambda: px.convert_color(image, target=target), expected)


def upsampled(data):
    """Y, U and V for each pixel of an NV12 frame."""
    luma, chroma = planes_of("nv12", data)
    chroma = chroma.reshape(len(chroma), -1, 2).repeat(2, axis=0).repeat(2, axis=1)
    return np.dstack([luma, chroma])


def test_full_range_equals_opencvs_ycrcb(device):
    data = frame("nv12", 200, 150)
    expected = cv2.cvtColor(upsampled(data)[..., [0, 2, 1]].copy(), cv2.COLOR_YCrCb2RGB)
    tensor = on(device, data)
    check(device, lambda: px.convert_color(tensor, "nv12", "rgb", range="full"), expected)


@pytest.mark.parametrize("range", ["limited", "full"])
@pytest.mark.parametrize(
    ("matrix", "red", "blue"),
    [("bt601", 0.299, 0.114), ("bt709", 0.2126, 0.0722), ("bt2020", 0.2627, 0.0593)],
)
def test_each_matrix_inverts_the_standards_own(device, matrix, red, blue, range):
    luma = np.array([red, 1 - red - blue, blue])
    forward = [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    data = frame("nv12", 100, 80)
    yuv = upsampled(data) - [0.0, 128, 128]
    if range == "limited":
        yuv[..., 0] = np.maximum(yuv[..., 0] - 16, 0)
        yuv *= [255 / 219, 255 / 224, 255 / 224]
    exact = np.clip(yuv @ np.linalg.inv(forward).T, 0, 255)
    image = px.Image("nv12", planes_of("nv12", data), matrix, range).to(device)
    result = px.convert_color(image, target="rgb").numpy()
    # Half a level from rounding; BT.601 has OpenCV's constants, which have three decimals.
    assert np.abs(result - exact).max() <= (0.7 if matrix == "bt601" else 0.501)
    same(px.convert_color(on(device, data), "nv12", "rgb", matrix=matrix, range=range), result)


@pytest.mark.parametrize(
    ("yuv", "range", "rgb"),
    [
        ((16, 128, 128), "full", (16, 16, 16)),
        ((235, 128, 128), "full", (235, 235, 235)),
        ((81, 90, 240), "full", (238, 14, 14)),
        ((16, 128, 128), "limited", (0, 0, 0)),
        ((235, 128, 128), "limited", (255, 255, 255)),
        ((81, 90, 240), "limited", (254, 0, 0)),
        ((96, 137, 120), "limited", (80, 96, 111)),
    ],
)
def test_known_colours(device, yuv, range, rgb):
    data = on(device, np.uint8([[yuv[0]] * 2, [yuv[0]] * 2, yuv[1:]]))
    expected = np.full((2, 2, 3), rgb, np.uint8)
    check(device, lambda: px.convert_color(data, "nv12", "rgb", range=range), expected)


@pytest.mark.sanitizer
def test_a_decoders_pitched_planes(device):
    luma = on(device, np.full((1080, 2048), 81, np.uint8))[:, :1920]
    chroma = on(device, np.tile(np.uint8([90, 240]), (540, 1024)))[:, :1920]
    image = px.Image("nv12", [luma, chroma])
    assert [plane.address for plane in image.planes] == [luma.address, chroma.address]
    assert repr(image) == f"Image(1920x1080 nv12 bt601 limited, {device})"
    same(px.convert_color(image, target="rgb"), np.full((1080, 1920, 3), (254, 0, 0), np.uint8))


def test_separate_colour_planes(device):
    planes = noise(3, 9, 11)
    image = px.Image("bgr", list(planes)).to(device)
    check(device, lambda: px.convert_color(image, target="rgb"), np.dstack(planes[::-1]))


statistics = st.tuples(*[st.floats(0.0625, 1, width=32)] * 3)


@pytest.mark.parametrize("like", ["torchvision", "torchvision_v1", "pillow"])
@given(mean=statistics | st.just(MEAN), std=statistics | st.just(STD))
def test_normalize_equals_torchvision(device, torch, like, mean, std):
    functional = oracles.torchvision_functions(like)
    if like == "torchvision":
        unit = functional.to_dtype(oracles.to_torch(EVERY_BYTE), torch.float32, scale=True)
    else:
        unit = functional.to_tensor(oracles.to_pil(EVERY_BYTE))
    expected = functional.normalize(unit, mean, std).permute(1, 2, 0)
    tensor = on(device, EVERY_BYTE)
    how = {"mean": mean, "std": std, "like": like}
    check(device, lambda: px.normalize(tensor, **how), expected.numpy())
    check(device, lambda: px.normalize(tensor, dtype="float16", **how), expected.half().numpy())
    brain = px.normalize(tensor, dtype=torch.bfloat16, **how).to("cpu")
    assert torch.equal(torch.from_dlpack(brain), expected.bfloat16())


@given(mean=st.tuples(*[st.floats(0, 255)] * 3), scale=st.floats(0.001, 2))
def test_normalize_equals_opencvs_blob(device, mean, scale):
    expected = cv2.dnn.blobFromImage(EVERY_BYTE, scale, mean=mean, swapRB=False)
    steps = px.Pipeline().normalize(scale=scale, mean=mean, like="opencv").to_layout("NCHW")
    tensor = on(device, EVERY_BYTE)
    check(device, lambda: steps(tensor), expected)


def test_float16_is_computed_wide_and_rounded_once(device):
    pixel = on(device, np.uint8([[[0, 128, 255]]]))
    expected = np.float16([[[-2.1171875, 0.2052001953125, 2.640625]]])
    check(device, lambda: px.normalize(pixel, mean=MEAN, std=STD, dtype=np.float16), expected)


PIXEL_TYPES = ["uint8", "int8", "uint16", "int16", "float16", "float32"]


@pytest.mark.parametrize("source", PIXEL_TYPES)
@given(
    data=st.data(),
    target=st.sampled_from(PIXEL_TYPES),
    scale=st.sampled_from([1, 0.5, -3, 1 / 255, 255, 7e4]),
    offset=st.sampled_from([0, 0.5, -100]),
)
def test_cast_rounds_and_saturates(device, source, data, target, scale, offset):
    image = data.draw(images(dtype=source))
    wide = image.astype(np.float32) * np.float32(scale) + np.float32(offset)
    if np.dtype(target).kind != "f":
        wide = np.clip(np.rint(wide), np.iinfo(target).min, np.iinfo(target).max)
    with np.errstate(over="ignore"):
        expected = wide.astype(target)
    tensor = on(device, image)
    check(device, lambda: px.cast(tensor, target, scale=scale, offset=offset), expected)


def test_cast_of_halves_and_of_what_is_no_number(device):
    row = on(device, np.float32([[0.5, 1.5, 2.5, -1, 300, np.nan, np.inf, -np.inf]]))
    check(device, lambda: px.cast(row, "uint8"), np.uint8([[0, 2, 2, 0, 255, 0, 255, 0]]))
