"""equalize and clahe, against OpenCV, Pillow and torchvision."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import by_channel, opencv_clahe
from PIL import Image, ImageOps
from support import check, images, noise, on, on_with_gaps, optional, same, seeds

import pixloom as px

pytestmark = pytest.mark.usefixtures("without_ipp")


def toned(image, seed):
    """With a histogram that is narrow or lopsided."""
    rng = np.random.default_rng(seed)
    white = np.iinfo(image.dtype).max
    span = rng.choice([0, 0.01, 0.2, 1]) * white
    image[...] = (image / white) ** rng.choice([1, 4]) * span + rng.random() * (white - span)
    return image


@given(image=images(), seed=seeds)
def test_equalize_equals_opencv(device, image, seed):
    source = on_with_gaps(device, toned(image, seed))
    check(device, lambda: px.equalize(source), by_channel(cv2.equalizeHist, image))


@given(image=images(channels=(1, 3)), seed=seeds)
def test_equalize_equals_pillow_and_torchvision(device, torch, image, seed):
    source = on_with_gaps(device, toned(image, seed))
    expected = by_channel(lambda plane: ImageOps.equalize(Image.fromarray(plane)), image)
    same(px.equalize(source, like="pillow"), expected)
    functional = optional("torchvision.transforms.v2.functional")
    expected = functional.equalize(torch.from_numpy(image.copy()).permute(2, 0, 1))
    same(px.equalize(source, like="torchvision"), expected.permute(1, 2, 0).numpy())


@given(
    image=images(),
    seed=seeds,
    clip_limit=st.sampled_from([0, 0.1, 2, 40, 1000]),
    tiles_x=st.sampled_from([1, 2, 3, 8]),
    tiles_y=st.sampled_from([1, 2, 5]),
)
def test_clahe_equals_opencv(device, image, seed, clip_limit, tiles_x, tiles_y):
    how = {"clip_limit": clip_limit, "tiles_x": tiles_x, "tiles_y": tiles_y}
    source = on_with_gaps(device, toned(image, seed))
    check(device, lambda: px.clahe(source, **how), opencv_clahe(image, **how))


@pytest.mark.sanitizer
@pytest.mark.parametrize(
    ("dtype", "shape", "clip_limit"),
    [
        ("uint8", (64, 600, 1), 2),
        ("uint8", (37, 50, 2), 0),
        ("uint8", (70, 180, 3), 3.5),
        ("uint8", (1, 2, 4), 40),
        ("uint16", (90, 300, 1), 40),
        ("uint16", (33, 29, 3), 0),
        ("uint16", (2, 1, 1), 2),
    ],
)
def test_clahe_of_both_types(device, dtype, shape, clip_limit):
    image = noise(*shape, dtype=dtype)
    image[: shape[0] // 2] //= 100
    how = {"clip_limit": clip_limit, "tiles_x": 3, "tiles_y": 2}
    source = on(device, image)
    check(device, lambda: px.clahe(source, **how), opencv_clahe(image, **how))


@pytest.mark.sanitizer
@pytest.mark.parametrize("name", ["equalize", "clahe"])
def test_equalisers_in_pipelines(device, name):
    step = (
        px.Pipeline().equalize()
        if name == "equalize"
        else px.Pipeline().clahe(tiles_x=2, tiles_y=2)
    )

    def oracle(image):
        return (
            by_channel(cv2.equalizeHist, image)
            if name == "equalize"
            else opencv_clahe(image, 40, 2, 2)
        )

    mixed = [noise(h, w, 3, seed=w) // (w // 9) for h, w in [(30, 41), (64, 20), (9, 77)]]
    chain = px.Pipeline().flip("horizontal").then(step).invert()
    for result, image in zip(chain([on(device, one) for one in mixed]), mixed, strict=True):
        same(result, 255 - oracle(image[:, ::-1]))
    batch = np.stack([mixed[0], mixed[0] // 3 + 9])
    expected = np.stack([oracle(image) for image in batch])
    same(step(on(device, batch)), expected)
    planar = on(device, batch.transpose(0, 3, 1, 2).copy(), "NCHW")
    same(px.Pipeline.from_json(step.to_json())(planar), expected.transpose(0, 3, 1, 2))


def test_clahe_of_more_images_than_fit_its_memory_at_once(device):
    batch = noise(6, 24, 40, 1, dtype="uint16")
    same(px.clahe(on(device, batch)), np.stack([opencv_clahe(image) for image in batch]))
