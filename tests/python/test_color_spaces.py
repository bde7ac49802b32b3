"""convert_color to and from colour spaces, video formats and Bayer patterns."""

import itertools

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import BAYER, SPACES, VIDEO, opencv_color
from support import check, definition, images, noise, on, same, seeds

import pixloom as px

STANDARDS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
even = st.integers(1, 80).map(lambda half: 2 * half)

pytestmark = pytest.mark.usefixtures("without_ipp")


def agreed(device, convert, image):
    """What the scalar definition gives, after holding every other back end to it."""
    expected = definition(lambda: convert(image))
    tensor = on(device, image)
    check(device, lambda: convert(tensor), expected)
    return expected


def converted(device, image, source, target, **how):
    return agreed(device, lambda x: px.convert_color(x, source, target, **how), image)


def colors():
    """Noise, and each mixture of a few levels, for the grays and the ties between channels."""
    levels = np.uint8([0, 1, 2, 64, 127, 128, 200, 253, 254, 255])
    grid = np.array(list(itertools.product(levels, repeat=3)))
    return np.concatenate([grid, noise(150 * 70 - len(grid), 3)]).reshape(70, 150, 3)


def hue_distance(a, b, turn):
    apart = np.abs(a.astype(np.float64) - b)
    apart[..., 0] = np.minimum(apart[..., 0], np.abs(turn - apart[..., 0]))
    return apart.max(axis=(0, 1))


@pytest.mark.sanitizer
@pytest.mark.parametrize("order", ["rgb", "bgr"])
@pytest.mark.parametrize("space", SPACES)
def test_bytes_equal_opencv(device, space, order):
    image = colors()
    there, back = SPACES[space]
    result = converted(device, image, order, space)
    expected = opencv_color(image, order.upper() + there)
    if space.startswith("hls"):  # OpenCV's own vector and scalar code differ
        assert hue_distance(result, expected, 180 if space == "hls" else 256).max() <= 1
    else:
        same(result, expected)
    within = 1 if space in ("hsv", "hsv_full", "hls_full") else 0
    same(
        converted(device, image, space, order),
        opencv_color(image, back.format(order.upper())),
        within,
    )


@pytest.mark.parametrize("space", ["hsv", "hsv_full"])
def test_hsv_divides_by_every_value_and_spread(device, space):
    high, low = np.mgrid[:256, :256].astype(np.uint8)
    image = np.dstack([low, high // 3 + low // 2, high])
    same(converted(device, image, "bgr", space), opencv_color(image, "BGR" + SPACES[space][0]))


@pytest.mark.parametrize("order", ["rgb", "bgr"])
@pytest.mark.parametrize("space", ["xyz", "yuv", "ycrcb"])
def test_uint16(device, space, order):
    image = noise(30, 150, 3, dtype="uint16")
    there, back = SPACES[space]
    same(converted(device, image, order, space), opencv_color(image, order.upper() + there))
    expected = opencv_color(image, back.format(order.upper()))
    same(converted(device, image, space, order), expected, 0 if space == "xyz" else 1)


@pytest.mark.parametrize("order", ["rgb", "bgr"])
@pytest.mark.parametrize("space", SPACES)
def test_floats(device, space, order):
    image = colors() / np.float32(255)
    there, back = SPACES[space]
    result = converted(device, image, order, space)
    expected = opencv_color(image, order.upper() + there)
    if space.startswith("h"):
        assert (hue_distance(result, expected, 360) <= [1e-4, 2e-5, 2e-5]).all()
    else:  # OpenCV interpolates Lab in a coarse table
        same(result, expected, 0.6 if space == "lab" else 3e-7)
    returned = converted(device, result, space, order)
    same(
        returned, opencv_color(result, back.format(order.upper())), 1e-4 if space == "lab" else 2e-6
    )
    half = image.astype(np.float16)
    wide = px.convert_color(half.astype(np.float32), order, space).numpy()
    same(converted(device, half, order, space), wide.astype(np.float16))


def test_float_lab_is_the_cie_formula(device):
    image = noise(40, 150, 3, dtype="float32") ** 3
    x = image.astype(np.float64)
    linear = np.where(x <= 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4)
    xyz = opencv_color(linear.astype(np.float32), "RGB2XYZ") / [0.950456, 1, 1.088754]
    fx, fy, fz = np.where(xyz > 216 / 24389, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29).T
    lab = np.array([116 * fy - 16, 500 * (fx - fy), 200 * (fy - fz)]).T
    same(converted(device, image, "rgb", "lab"), lab.astype(np.float32), 3e-4)


def test_the_chroma_offset_follows_the_dtype(device):
    pixels = np.uint8([[[255, 0, 0], [0, 0, 255], [128, 128, 128]]])
    expected = np.uint8([[[76, 91, 255], [29, 239, 103], [128, 128, 128]]])
    same(converted(device, pixels, "rgb", "yuv"), expected)
    gray = np.full((1, 1, 3), 0.25, np.float32)
    same(converted(device, gray, "rgb", "yuv"), np.float32([[[0.25, 0.5, 0.5]]]), 1e-7)


@pytest.mark.parametrize(
    ("yuv", "range", "rgb"),
    [
        ((96, 137, 120), None, (87, 97, 114)),
        ((96, 137, 120), "limited", (80, 96, 111)),
        ((81, 90, 240), "limited", (254, 0, 0)),
        ((81, 90, 240), "full", (238, 14, 14)),
    ],
)
def test_a_range_makes_yuv_digital(device, yuv, range, rgb):
    same(converted(device, np.uint8([[yuv]]), "yuv", "rgb", range=range), np.uint8([[rgb]]))
    if range:
        image = px.Image("yuv", [np.uint8([[value]]) for value in yuv], range=range).to(device)
        same(px.convert_color(image, target="rgb"), np.uint8([[rgb]]))


def standard(matrix, range, white, unit):
    """The matrix and the offsets from RGB of 0 to 1, with `unit` for a level of 8 bits."""
    red, blue = STANDARDS[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    rows = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    spans = np.array([white] * 3 if range == "full" else [219 * unit, 224 * unit, 224 * unit])
    return rows * spans[:, None], np.array([0 if range == "full" else 16, 128, 128]) * unit


def planes(data):
    """Y, U and V for each pixel of an NV12 or P010 frame."""
    height, width = len(data) // 3 * 2, data.shape[1]
    chroma = data[height:].reshape(-1, width // 2, 2).repeat(2, axis=0).repeat(2, axis=1)
    return np.dstack([data[:height].reshape(height, width), chroma])


def cell_means(image):
    means = image.reshape(len(image) // 2, 2, -1, 2, 3).mean(axis=(1, 3))
    return np.dstack([image[..., 0], means.repeat(2, axis=0).repeat(2, axis=1)[..., 1:]])


@pytest.mark.parametrize("range", ["limited", "full"])
@pytest.mark.parametrize("matrix", STANDARDS)
def test_encoding_follows_each_standard(device, matrix, range):
    image, how = colors(), {"matrix": matrix, "range": range}
    rows, offsets = standard(matrix, range, 255, 1)
    exact = (image / 255) @ rows.T + offsets
    # BT.601 has OpenCV's constants, and in full range its two roundings.
    within = 0.501 if matrix != "bt601" else 0.7 if range == "limited" else 0.95
    yuv = converted(device, image, "rgb", "yuv", **how)
    assert np.abs(yuv - exact.clip(0, 255)).max() <= within
    same(converted(device, image[..., ::-1], "bgr", "ycrcb", **how), yuv[..., [0, 2, 1]])
    nv12 = converted(device, image, "rgb", "nv12", average_chroma=True, **how)
    assert np.abs(planes(nv12) - cell_means(exact).clip(0, 255)).max() <= within
    decoded = converted(device, nv12, "nv12", "rgb", **how)
    same(converted(device, planes(nv12), "yuv", "rgb", **how), decoded)
    same(converted(device, planes(nv12)[..., [0, 2, 1]], "ycrcb", "rgb", **how), decoded)


@pytest.mark.sanitizer
@pytest.mark.parametrize("range", ["limited", "full"])
@pytest.mark.parametrize("matrix", STANDARDS)
def test_p010_keeps_its_bits(device, matrix, range):
    how = {"matrix": matrix, "range": range}
    rows, offsets = standard(matrix, range, 1023 * 64, 256)
    data = noise(30, 150, dtype="uint16") & 0xFFC0
    exact = ((planes(data) - offsets) @ np.linalg.inv(rows).T).clip(0, 1) * 65535
    rgb = converted(device, data, "p010", "rgb", **how)
    assert rgb.dtype == np.uint16
    assert np.abs(rgb - exact).max() <= 0.53
    surface = px.Image("p010", [data[:20, :149], data[20:]], **how).to(device)
    steps = px.Pipeline().convert_color(target="bgr").crop(x=3, y=1, width=146, height=19)
    check(device, lambda: steps(surface), rgb[1:, 3:149, ::-1])
    same(converted(device, data, "p010", "gray"), data[:20])

    encoded = converted(device, rgb, "rgb", "p010", average_chroma=True, **how)
    exact = cell_means((rgb / 65535) @ rows.T + offsets).clip(0, 1023 * 64)
    assert np.abs(planes(encoded) - exact).max() <= 32.05
    assert not (encoded & 63).any()


@pytest.mark.parametrize("format", VIDEO)
@given(image=images((3, 4), width=even, height=even.filter(lambda side: side < 24)), seed=seeds)
def test_video_formats_equal_opencv(device, format, image, seed):
    order = ["rgb", "bgr"][seed % 2] + "a" * (image.shape[2] - 3)
    expected = oracles.opencv_encode(image, order, format)
    tensor = on(device, image)
    check(device, lambda: px.convert_color(tensor, order, format), expected)
    data = noise(*expected.shape, seed=seed)
    same(
        converted(device, data, format, order), opencv_color(data, f"YUV2{order}_{format}".upper())
    )


@pytest.mark.sanitizer
@pytest.mark.parametrize("format", VIDEO)
def test_encoding_into_pitched_memory_and_back(device, format):
    batch = noise(2, 6, 70, 3)
    packed = np.stack([px.convert_color(one, "rgb", format).numpy() for one in batch])
    whole = on(device, np.full((2, packed.shape[1], 75, packed.shape[3]), 7, np.uint8))
    out = px.convert_color(on(device, batch), "rgb", format, out=whole[:, :, :70])
    assert out.color == format
    same(whole, np.pad(packed, [(0, 0), (0, 0), (0, 5), (0, 0)], constant_values=7))
    steps = px.Pipeline().to_layout("HWC").convert_color(format, "rgb")
    same(steps(whole[:, :, :70]), px.convert_color(packed, format, "rgb"))


def test_yv12_planes_have_v_first(device):
    data = noise(6, 8)
    image = px.Image("yv12", [data[:4], data[4].reshape(2, 4), data[5].reshape(2, 4)]).to(device)
    check(device, lambda: px.convert_color(image, target="rgb"), opencv_color(data, "YUV2RGB_YV12"))
    assert px.Image.empty("p010", width=4, height=2).dtype == "uint16"


def test_one_yuv_becomes_another_without_loss(device):
    data = noise(30, 150, 1)
    for format in [*VIDEO, "yuv", "ycrcb"]:
        other = converted(device, data, "nv12", format, range="limited")
        same(converted(device, other, format, "nv12", range="limited"), data, note=format)
    same(converted(device, data, "nv12", "yuv", range="limited"), planes(data))
    deep = noise(6, 70, 1, dtype="uint16") & 0xFFC0
    same(converted(device, deep, "p010", "p010"), deep)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("pattern", BAYER)
@given(data=st.data(), target=st.sampled_from(["rgb", "bgr", "rgba", "gray"]))
def test_demosaicing_equals_opencv(device, pattern, dtype, data, target):
    image = data.draw(images((1,), dtype, st.integers(3, 150), st.integers(3, 9)))
    expected = opencv_color(image, f"Bayer{pattern[6:].upper()}2{target.upper()}")
    tensor = on(device, image)
    check(device, lambda: px.convert_color(tensor, pattern, target), expected)


@pytest.mark.sanitizer
def test_bayer_names_are_the_top_left_cell(device):
    raw = on(device, np.tile(np.uint8([[200, 100], [100, 50]]), (540, 720)))
    for pattern, bgr in [("bayer_bggr", (200, 100, 50)), ("bayer_rggb", (50, 100, 200))]:
        same(px.convert_color(raw, pattern, "bgr"), np.full((1080, 1440, 3), bgr, np.uint8))
    image = noise(5, 71, 3, dtype="uint16")
    for pattern in BAYER:
        cell = np.reshape(["bgr".index(letter) for letter in pattern[6:]], (2, 2, 1))
        expected = np.take_along_axis(image, np.tile(cell, (3, 36, 1))[:5, :71], 2)
        same(converted(device, image, "bgr", pattern), expected)


def test_any_colour_becomes_any_other(device):
    """A flat picture survives each pair, but for roundings; gray also survives being gray."""
    names = ["gray", "rgb", "bgr", "rgba", "bgra", *SPACES, *VIDEO, "p010", *BAYER]
    for source, target in itertools.product(names, repeat=2):
        pair = {source, target}
        if "gray" in pair and pair & {*VIDEO, "p010"}:
            continue  # that is luma, without its range stretched
        rgb = np.full((4, 6, 3), 120 if "gray" in pair else (160, 120, 90), np.uint8)
        steps = px.Pipeline().convert_color("rgb", source).convert_color(target=target)
        result = steps(on(device, rgb))
        assert result.color == target
        back = px.convert_color(result, target="rgb").numpy()
        back = back / (257 if back.dtype == np.uint16 else 1)
        assert np.abs(back - rgb).max() <= 4, (source, target)


@pytest.mark.sanitizer
@pytest.mark.parametrize("space", [*SPACES, "nv12", "uyvy", "p010", "bayer_grbg"])
def test_fused_equals_unfused(device, space):
    parts = [
        px.Pipeline().pad(left=2, top=4, fill=(9, 200, 77)),
        px.Pipeline().convert_color("bgr", space),
        px.Pipeline().convert_color(target="rgba"),
        px.Pipeline().letterbox(width=40, height=30),
        px.Pipeline().convert_color(target="ycrcb"),
        px.Pipeline().normalize().to_layout("CHW"),
    ]
    whole = px.Pipeline()
    expected = mixed = [noise(6, 70, 3), noise(38, 4, 3), noise(3, 2, 2).transpose(1, 2, 0)]
    for part in parts:
        whole = whole.then(part)
        expected = [part(one) for one in expected]
    whole = px.Pipeline.from_json(whole.to_json())
    tensors = [on(device, one) for one in mixed]
    check(device, lambda: whole(tensors), np.stack([one.numpy() for one in expected]))


@pytest.mark.sanitizer
@pytest.mark.parametrize(
    ("source", "target"), [("p010", "rgb"), ("nv21", "yuv"), ("yvyu", "ycrcb"), ("yv12", "hsv")]
)
def test_decoding_joins_any_sampler(device, source, target):
    data = noise(20, 70, 2) if source == "yvyu" else noise(30, 70)
    data = noise(30, 70, dtype="uint16") if source == "p010" else data
    decode = px.Pipeline().convert_color(source, target, range="limited")
    tensor = on(device, data)
    for more in [
        px.Pipeline().flip("both").pad(left=3, top=1, border="reflect"),
        px.Pipeline().resize(width=33, height=7),
        px.Pipeline().resize(width=90, height=11, filter="cubic"),
        px.Pipeline().warp_affine([[0.9, 0.2, 1], [-0.1, 1, 3]], width=60, height=25),
    ]:
        check(device, lambda: decode.then(more)(tensor), more(decode(data)))  # noqa: B023


def test_a_conversion_joins_the_pass():
    steps = px.Pipeline().convert_color(target="hsv").resize(width=9, height=9).normalize()
    for image in [noise(4, 6, 3), px.Image.empty("p010", width=6, height=4)]:
        assert steps.explain(image).startswith("1 pass")
    assert px.Pipeline().convert_color("bgr", "nv12").explain(noise(4, 6, 3)).startswith("1 pass")


@pytest.mark.parametrize("color", ["hsv", "lab", "yv12", "bayer_gbrg"])
def test_files_and_presets_honour_the_tag(color):
    tagged = px.convert_color(noise(8, 12, 3), "rgb", color)
    rgb = px.convert_color(tagged, target="rgb")
    same(px.decode(px.encode(tagged, "png")), rgb)
    same(px.presets.yolo()(tagged), px.presets.yolo()(rgb))


def test_a_part_of_a_pattern_has_no_tag():
    raw = px.wrap(noise(6, 6), color="bayer_rggb")
    assert (raw[1:].color, px.cast(raw, "uint16").color) == (None, "bayer_rggb")


@pytest.mark.parametrize(
    ("message", "image", "source", "target"),
    [
        ("nv12 needs an even width and height but image 0 is 4x3", noise(3, 4, 3), "rgb", "nv12"),
        ("yuyv needs an even width but image 0 is 3x4", noise(4, 3, 3), "rgb", "yuyv"),
        ("needs at least 3x3 pixels", noise(2, 8), "bayer_rggb", "rgb"),
        ("p010 must be uint16 but image 0 is uint8", noise(3, 2), "p010", "rgb"),
        ("i420 must be uint8", noise(2, 2, 3, dtype="float32"), "rgb", "i420"),
        (
            "hsv must be one of uint8, float16, bfloat16, float32 but image 0 is uint16",
            noise(2, 2, 3, dtype="uint16"),
            "rgb",
            "hsv",
        ),
    ],
)
def test_messages(message, image, source, target):
    with pytest.raises(px.InvalidArgument, match=message):
        px.convert_color(image, source, target)


def test_what_must_be_converted_first():
    with pytest.raises(px.InvalidArgument, match="bayer_rggb, whose pattern would not hold"):
        px.flip(px.wrap(noise(4, 4), color="bayer_rggb"), "horizontal")
    with pytest.raises(px.InvalidArgument, match="is yuv; convert_color it"):
        px.flip(px.Image.empty("yuv", width=4, height=4), "horizontal")
