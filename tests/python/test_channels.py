"""The operators that move and mix channels, and JPEG distortion."""

import cv2
import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import jpeg_round_trip
from PIL import Image
from support import check, images, noise, on, same

import pixloom as px

ALL_TYPES = ["uint8", "int16", "float16", "float32", "uint32", "int32", "int64", "float64"]


def reordered(image, order):
    return np.where(np.array(order) < 0, np.zeros(1, image.dtype), image[..., np.maximum(order, 0)])


@pytest.mark.parametrize("dtype", ALL_TYPES)
@given(data=st.data())
def test_reorder_channels(device, dtype, data):
    image = data.draw(images(dtype=dtype))
    order = data.draw(st.lists(st.integers(-2, image.shape[2] - 1), min_size=1, max_size=4))
    tensor = on(device, image)
    check(device, lambda: px.reorder_channels(tensor, order), reordered(image, order))


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_each_image_has_its_own_order(device, dtype):
    batch = noise(3, 5, 70, 3, dtype=dtype)
    orders = np.int32([[2, 1, 0, -1], [0, 0, 0, 0], [-5, 2, 1, 1]])
    expected = np.stack([reordered(*pair) for pair in zip(batch, orders, strict=True)])
    tensor = on(device, batch)
    for given_orders in [orders, on(device, orders)]:
        check(device, lambda: px.reorder_channels(tensor, given_orders), expected)  # noqa: B023


@pytest.mark.parametrize("dtype", ALL_TYPES[-4:])
def test_wide_types_change_order_and_gain_alpha(device, dtype):
    image = noise(3, 21, 3, dtype=dtype)
    opaque = np.full((3, 21, 1), 1 if dtype == "float64" else np.iinfo(dtype).max, dtype)
    tensor = on(device, image)
    expected = np.dstack([image[..., ::-1], opaque])
    check(device, lambda: px.convert_color(tensor, "bgr", "rgba"), expected)


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_split_and_merge(device, dtype, channels):
    batch = noise(2, 5, 70, channels, dtype=dtype)
    planar = on(device, batch.transpose(0, 3, 1, 2).copy(), "NCHW")
    for tensor, image in [(on(device, batch[0]), batch[0]), (planar, batch)]:
        parts = px.split_channels(tensor)
        assert len(parts) == channels
        for c, part in enumerate(parts):
            assert (part.is_packed, part.device) == (True, device)
            same(part, image[..., c])
        check(device, lambda: px.merge_channels(parts), image)  # noqa: B023
    mixed = [batch[0], batch[1, :3, 1:]]
    lists = px.split_channels([on(device, one) for one in mixed])
    same(lists[-1][1], mixed[1][..., -1])
    for merged, image in zip(px.merge_channels(lists), mixed, strict=True):
        same(merged, image)


def test_split_and_merge_with_out(device):
    image = noise(5, 7, 4)
    outs = [on(device, np.zeros((5, 7), np.uint8)) for _ in range(4)]
    with pytest.raises(px.InvalidArgument, match=r"out is \(4, 7\)"):
        px.split_channels(image, out=[*outs[:3], outs[3][1:]])
    assert not outs[0].numpy().any()
    px.split_channels(image, out=outs)
    out = on(device, np.zeros_like(image))
    px.merge_channels([on(device, image[..., :3]), outs[3]], out=out)
    same(out, image)
    assert px.merge_channels(px.split_channels(noise(0, 5, 7, 3))).shape == (0, 5, 7, 3)


MATRICES = np.random.default_rng(0).uniform(-0.5, 1, (3, 3, 4)).astype(np.float32) * [1, 1, 1, 20]


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    ("dtype", "within"),
    [("uint8", 1), ("uint16", 1), ("int16", 1), ("float32", 4e-6), ("int32", 1)],
)
def test_color_twist_is_opencvs_transform(device, dtype, within, channels):
    image = noise(9, 150, channels, dtype=dtype)
    if dtype == "int32":
        image //= 4
    tensor = on(device, image)
    for matrix in [MATRICES[0], MATRICES[1, :, :3]]:
        expected = np.dstack([cv2.transform(image[..., :3].copy(), matrix), image[..., 3:]])
        check(device, lambda: px.color_twist(tensor, matrix), expected, within)  # noqa: B023


@pytest.mark.parametrize("like", ["opencv", "pillow"])
@pytest.mark.usefixtures("without_ipp")
def test_alpha_of_every_pair_of_bytes(device, like):
    value, alpha = np.mgrid[:256, :256].astype(np.uint8)
    image = np.dstack([value, 255 - value, value.T, alpha])
    if like == "pillow":
        multiplied = np.asarray(Image.fromarray(image).convert("RGBa"))
        divided = np.asarray(Image.frombytes("RGBa", (256, 256), image.tobytes()).convert("RGBA"))
    else:
        multiplied = cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA)
        divided = cv2.cvtColor(image, cv2.COLOR_mRGBA2RGBA)
    for channels in [[0, 1, 2, 3], [0, 3]]:
        tensor = on(device, image[..., channels])
        check(device, lambda: px.premultiply_alpha(tensor, like=like), multiplied[..., channels])  # noqa: B023
        check(device, lambda: px.unpremultiply_alpha(tensor, like=like), divided[..., channels])  # noqa: B023


@pytest.mark.parametrize(("dtype", "opaque", "within"), [("uint16", 65535, 1), ("float32", 1, 0)])
def test_alpha_of_other_types(device, dtype, opaque, within):
    image = noise(5, 70, 4, dtype=dtype)
    image[0, :, 3] = 0
    color, alpha = image[..., :3].astype(np.float64), image[..., 3:] / np.float64(opaque)
    divided = np.divide(color, alpha, out=np.zeros_like(color), where=alpha != 0)
    tensor = on(device, image)
    for run, exact in [(px.premultiply_alpha, color * alpha), (px.unpremultiply_alpha, divided)]:
        rounded = exact if opaque == 1 else np.rint(exact).clip(0, opaque)
        expected = np.dstack([rounded.astype(dtype), image[..., 3:]])
        check(device, lambda: run(tensor), expected, within)  # noqa: B023


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize(
    ("name", "factors"),
    [("adjust_hue", [-0.5, -0.13, 0, 1 / 3, 0.5]), ("adjust_saturation", [0, 0.3, 1, 1.7, 9])],
)
def test_adjustments_equal_torchvision(device, name, factors, dtype):
    image = noise(70, 150, 3, dtype=dtype)
    image = np.maximum(image, 0) if dtype == "int16" else image
    image[0], image[1, :, 1], image[2, :, 2] = image[0, :, :1], image[1, :, 0], image[2, :, 1]
    reference = getattr(oracles.torchvision_functions("torchvision"), name)
    adjust = getattr(px, name)
    tensor = on(device, image)
    for factor in factors:
        expected = oracles.from_torch(reference(oracles.to_torch(image), factor))
        check(device, lambda: adjust(tensor, factor), expected)  # noqa: B023
    alpha = image[..., :1]
    tagged = on(device, np.dstack([image[..., ::-1], alpha])).with_color("bgra")
    check(device, lambda: adjust(tagged, factor), np.dstack([expected[..., ::-1], alpha]))
    same(adjust(alpha, factor), alpha)


@given(image=images((1, 3), width=st.integers(1, 9) | st.integers(1, 150)), q=st.integers(1, 100))
def test_jpeg_distortion_equals_libjpeg(device, image, q):
    tensor = on(device, image)
    check(device, lambda: px.jpeg_distortion(tensor, q), jpeg_round_trip(image, q))


def test_jpeg_distortion_of_a_photo_at_every_quality(device, photos):
    photo = px.load(photos[0]).numpy()
    batch = np.stack([photo[:38, i : i + 45] for i in range(100)])
    expected = np.stack([jpeg_round_trip(one, i + 1) for i, one in enumerate(batch)])
    same(px.jpeg_distortion(on(device, batch), np.arange(1, 101)), expected)
    bgr = on(device, photo[..., ::-1]).with_color("bgr")
    same(px.jpeg_distortion(bgr, 30), jpeg_round_trip(photo, 30)[..., ::-1])


PER_IMAGE = {
    "reorder_channels": np.int32([[2, 0, 1], [1, 1, -1], [0, 2, 1]]),
    "color_twist": MATRICES,
    "adjust_hue": np.float64([-0.3, 0, 0.41]),
    "adjust_saturation": np.float32([0, 0.5, 2]),
    "jpeg_distortion": np.int32([5, 50, 100]),
}


@pytest.mark.sanitizer
@pytest.mark.parametrize("name", PER_IMAGE)
def test_each_image_has_its_own_argument_inside_a_chain(device, name):
    mixed = [noise(70, 150, 3), noise(1, 1, 3), noise(3, 19, 5).transpose(1, 2, 0)]
    before = px.Pipeline().pad(left=3, fill=(200, 9, 70))
    after = px.Pipeline().letterbox(width=33, height=20).normalize().to_layout("CHW")
    values = PER_IMAGE[name]
    pairs = zip(mixed, values, strict=True)
    expected = np.stack([after(getattr(px, name)(before(one), value)) for one, value in pairs])
    tensors = [on(device, one) for one in mixed]
    on_host = getattr(before, name)(values).then(after)
    on_device = getattr(before, name)(on(device, values)).then(after)
    for steps in [on_host, on_device, px.Pipeline.from_json(on_host.to_json())]:
        check(device, lambda: steps(tensors), expected)  # noqa: B023


@pytest.mark.sanitizer
@pytest.mark.parametrize(
    ("name", "wild", "meant"),
    [
        ("reorder_channels", [[np.nan, 3, 1], [1e30, -np.inf, 2]], [[-1, -1, 1], [-1, -1, 2]]),
        ("adjust_hue", [np.nan, -7.25], [0, -0.25]),
        ("adjust_saturation", [np.nan, -3], [0, 0]),
        ("jpeg_distortion", [np.nan, 1e9], [1, 100]),
    ],
)
def test_any_value_on_the_gpu_has_a_meaning(gpu, name, wild, meant):
    batch, run = noise(2, 9, 20, 3), getattr(px, name)
    same(run(on(gpu, batch), on(gpu, np.float32(wild))), run(batch, meant))


RGB = noise(4, 4, 3)
MISUSES = {
    "order has 3 but image 0 has 3 channels": lambda: px.reorder_channels(RGB, [3]),
    "with C from 1 to 4": lambda: px.reorder_channels(RGB, [0] * 5),
    r"must be \(3, 4\) or \(3, 3\)": lambda: px.color_twist(RGB, np.eye(4)),
    "premultiply_alpha: .*3 channels": lambda: px.premultiply_alpha(RGB),
    "must be opencv or pillow": lambda: px.unpremultiply_alpha(RGB, like="torchvision"),
    "0.6 is not between -0.5 and 0.5": lambda: px.adjust_hue(RGB, 0.6),
    "-1 is less than 0": lambda: px.adjust_saturation(RGB, -1),
    "is hsv; convert_color it": lambda: px.adjust_hue(px.wrap(RGB, color="hsv"), 0.1),
    "quality = 0 is not between 1 and 100": lambda: px.jpeg_distortion(RGB, 0),
    "jpeg_distortion: .*uint8": lambda: px.jpeg_distortion(RGB.astype(np.float32), 50),
    "the parts have 6 channels": lambda: px.merge_channels([RGB, RGB]),
    "may differ only in their channels": lambda: px.merge_channels([RGB, RGB[1:, :, 0]]),
    "there are no parts": lambda: px.merge_channels([]),
    "out must be a list of 3": lambda: px.split_channels(RGB, out=RGB.copy()),
}


@pytest.mark.parametrize("message", MISUSES)
def test_messages(message):
    with pytest.raises(px.InvalidArgument, match=message):
        MISUSES[message]()
