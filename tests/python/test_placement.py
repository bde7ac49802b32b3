"""Crops, pads, flips, letterbox, crop_resize, and where they put things."""

import math
import pickle

import cv2
import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import BORDERS
from support import MEAN, STD, check, images, noise, on, same, sides

import pixloom as px

any_images = st.sampled_from(["uint8", "uint16", "float32"]).flatmap(lambda t: images(dtype=t))
margins = st.integers(0, 25)


@given(image=any_images, data=st.data())
def test_crop_is_a_packed_slice(device, image, data):
    h, w, _ = image.shape
    x, y = data.draw(st.integers(0, w - 1)), data.draw(st.integers(0, h - 1))
    width, height = data.draw(st.integers(1, w - x)), data.draw(st.integers(1, h - y))
    tensor = on(device, image)
    expected = image[y : y + height, x : x + width]
    check(device, lambda: px.crop(tensor, x=x, y=y, width=width, height=height), expected)
    same(tensor.region(x=x, y=y, width=width, height=height), expected)


def test_a_crop_suits_a_consumer_that_expects_packed_rows(device):
    image = noise(480, 640, 3)
    result = px.crop(on(device, image), x=3, y=7, width=101, height=50)
    assert result.reshape(-1).numpy().tobytes() == image[7:57, 3:104].tobytes()


def test_center_crop_rounds_as_its_reference(device):
    functional = oracles.torchvision_functions("torchvision")
    image = noise(12, 13, 3)
    tensor = on(device, image)
    for side in range(1, 13):
        x, y = (13 - side) // 2, (12 - side) // 2
        same(px.center_crop(tensor, width=side, height=side), image[y : y + side, x : x + side])
        expected = oracles.from_torch(functional.center_crop(oracles.to_torch(image), [side, side]))
        same(px.center_crop(tensor, width=side, height=side, like="torchvision"), expected)


@pytest.mark.parametrize("border", BORDERS)
@given(image=any_images, top=margins, bottom=margins, left=margins, right=margins)
def test_pad_equals_opencv(device, border, image, top, bottom, left, right):
    fill = (1, 300, 3.5, -4)[: image.shape[2]]
    expected = cv2.copyMakeBorder(
        image.copy(), top, bottom, left, right, BORDERS[border], None, fill
    )
    tensor = on(device, image)
    how = {"top": top, "bottom": bottom, "left": left, "right": right, "border": border}
    check(device, lambda: px.pad(tensor, fill=fill, **how), oracles.with_channels(expected))


@pytest.mark.sanitizer
def test_pad_to(device):
    image = noise(5, 8, 3)
    tensor = on(device, image)
    same(px.pad_to(tensor, multiple=4), np.pad(image, [(0, 3), (0, 0), (0, 0)]))
    same(
        px.pad_to(tensor, width=11, height=9, anchor="center", fill=7),
        np.pad(image, [(2, 2), (1, 2), (0, 0)], constant_values=7),
    )


@given(image=any_images)
def test_flip_equals_opencv(device, image):
    tensor = on(device, image)
    for direction, code in [("horizontal", 1), ("vertical", 0), ("both", -1)]:
        expected = oracles.with_channels(cv2.flip(image.copy(), code))
        check(device, lambda: px.flip(tensor, direction), expected)  # noqa: B023


@given(image=any_images)
def test_to_layout_is_a_packed_transpose(device, image):
    tensor = on(device, image)
    check(device, lambda: px.to_layout(tensor, "CHW"), image.transpose(2, 0, 1))
    check(device, lambda: px.to_layout(tensor.permute("CHW"), "NHWC"), image[None])


@given(image=images(), width=sides, height=sides)
def test_letterbox_equals_opencv(device, image, width, height):
    expected = oracles.opencv_letterbox(image, width, height, 114)
    tensor = on(device, image)
    check(device, lambda: px.letterbox(tensor, width=width, height=height), expected)


@pytest.mark.sanitizer
def test_letterbox_says_where_the_picture_went(device):
    image = noise(720, 1280, 3)
    steps = px.Pipeline().letterbox(width=640, height=640)
    margin = [(140, 140), (0, 0), (0, 0)]
    same(
        steps(on(device, image)), np.pad(cv2.resize(image, (640, 360)), margin, constant_values=114)
    )
    geometry = pickle.loads(pickle.dumps(steps.geometry(width=1280, height=720)))
    assert repr(geometry) == (
        "Geometry(width=640, height=640, scale_x=0.5, scale_y=0.5, offset_x=0, offset_y=140)"
    )
    assert geometry.to_output((1280, 720)).tolist() == [640, 500]
    detections = on(device, np.float32([[0, 140, 640, 500], [10, 150, 20, 170]]))
    assert geometry.to_input(detections, "xyxy").tolist() == [[0, 0, 1280, 720], [20, 20, 40, 60]]
    assert geometry.to_input([10, 150, 10, 20], box_format="xywh").tolist() == [20, 20, 20, 40]
    assert geometry.to_input([], "xyxy").shape == (0, 4)
    with pytest.raises(ValueError, match="box_format"):
        geometry.to_input([1, 2, 3, 4])


def test_geometry_follows_a_marked_patch(device):
    steps = (
        px.Pipeline()
        .crop(x=3, y=2, width=20, height=16)
        .flip("horizontal")
        .resize(width=60, height=32, filter="nearest")
        .pad(left=5, top=1)
    )
    image = np.zeros((21, 30), np.uint8)
    image[4:9, 7:10] = 1
    rows, columns = np.nonzero(steps(on(device, image)).numpy())
    found = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert steps.geometry(width=30, height=21).to_output([7, 4, 10, 9], "xyxy").tolist() == found


def cut(image, box, like, filter, width, height):
    x0, y0 = (max(math.floor(value), 0) for value in box[:2])
    x1, y1 = (max(math.ceil(value), 0) for value in box[2:])
    patch = image[y0:y1, x0:x1]
    if patch.size == 0:
        return np.full((height, width, image.shape[2]), 9, image.dtype)
    return oracles.resize(like, patch, width, height, filter)


coordinates = st.integers(-20, 200).map(lambda quarters: quarters / 4)
extents = st.integers(1, 160).map(lambda quarters: quarters / 4)


@pytest.mark.parametrize(
    ("like", "filter"),
    [("opencv", "linear"), ("opencv", "area"), ("pillow", "cubic"), ("torchvision", "linear")],
)
@given(
    sized=st.lists(st.tuples(coordinates, coordinates, extents, extents), min_size=1, max_size=4),
    channels=st.integers(1, 4),
    width=st.integers(1, 20),
)
def test_crop_resize_equals_slicing_and_resizing(device, like, filter, sized, channels, width):
    image = noise(40, 45, channels)
    corners = [(x, y, x + w, y + h) for x, y, w, h in sized]
    expected = np.stack([cut(image, box, like, filter, width, 8) for box in corners])
    tensor = on(device, image)
    how = {"width": width, "height": 8, "like": like, "filter": filter, "fill": 9}
    check(device, lambda: px.crop_resize(tensor, sized, box_format="xywh", **how), expected)
    beside_it = on(device, np.float32(corners))
    same(px.crop_resize(tensor, beside_it, box_format="xyxy", **how), expected)


@pytest.mark.sanitizer
def test_boxes_that_make_no_sense_give_fill(device):
    boxes = np.float32([[5, 5, 5, 9], [9, 9, 2, 2], [np.nan, 0, 4, 4], [0, 0, np.inf, 4]])
    for given_boxes in (boxes, on(device, boxes)):
        result = px.crop_resize(
            on(device, noise(12, 12, 3)), given_boxes, box_format="xyxy", width=3, height=2, fill=9
        )
        same(result, np.full((4, 2, 3, 3), 9, np.uint8))


@pytest.mark.sanitizer
def test_a_detectors_boxes_become_a_classifiers_batch(device):
    image = noise(1080, 1920, 3)
    rng = np.random.default_rng(0)
    boxes = np.hstack([rng.integers(0, 700, (17, 2)), rng.integers(2, 380, (17, 2))])
    boxes[:2] = [(5, 6, 1, 1), (1820, 1000, 100, 80)]
    patches = np.stack(
        [cv2.resize(image[y : y + h, x : x + w], (224, 224)) for x, y, w, h in boxes]
    )
    expected = (patches * np.float32(1 / 255) - np.float32(MEAN)) / np.float32(STD)
    steps = (
        px.Pipeline()
        .crop_resize(box_format="xywh", width=224, height=224)
        .normalize(mean=MEAN, std=STD)
        .to_layout("CHW")
    )
    frame = on(device, image)
    same(steps(frame, on(device, boxes)), expected.transpose(0, 3, 1, 2))
    assert steps(frame, []).shape == (0, 3, 224, 224)
    assert steps(frame, on(device, boxes[:0])).shape == (0, 3, 224, 224)
