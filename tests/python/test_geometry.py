"""Where `Pipeline.geometry` says that warps put points and boxes."""

import pickle

import cv2
import numpy as np
import pytest
from support import on
from warping import AFFINE, PERSPECTIVE, places

import pixloom as px


@pytest.mark.parametrize(
    "warp",
    [
        px.Pipeline().warp_affine(AFFINE, fill=np.float32(-1e9), like="opencv5"),
        px.Pipeline().warp_perspective(PERSPECTIVE, fill=-1e9, like="opencv5", inverse=True),
        px.Pipeline().rotate(25, scale=1.5, expand=True, fill=-1e9, like="opencv5"),
        px.Pipeline().turn(),
        px.Pipeline().transpose(),
        px.Pipeline().reframe(x=3, top=2, flip_code=1, fill=-1e9),
    ],
    ids=lambda warp: repr(warp).split(".")[1].split("(")[0],
)
def test_it_agrees_with_where_the_pixels_go(warp):
    pipeline = px.Pipeline().flip("horizontal").then(warp).pad(left=3, fill=-1e9)
    centres = places(70, 40, np.eye(2, 3)) + 0.5
    # OpenCV 5 rounds the places of two channels.
    shown = pipeline(np.dstack([centres, centres])).numpy()[..., :2]
    geometry = pickle.loads(pickle.dumps(pipeline.geometry(width=70, height=40)))
    outputs = places(geometry.width, geometry.height, np.eye(2, 3)) + 0.5
    inside = shown[..., 0] > 0
    assert inside.mean() > 0.3
    assert np.allclose(geometry.to_input(outputs)[inside], shown[inside], atol=1e-3)
    assert np.allclose(geometry.to_output(shown[inside]), outputs[inside], atol=1e-3)
    by_matrix = cv2.perspectiveTransform(shown[inside][None], geometry.matrix)[0]
    assert np.allclose(by_matrix, outputs[inside], atol=1e-3)


def test_a_box_becomes_the_one_around_its_corners():
    geometry = px.Pipeline().rotate(45).geometry(width=100, height=100)
    reach = 10 * 2**0.5
    expected = [50 - reach, 50 - reach, 2 * reach, 2 * reach]
    assert np.allclose(geometry.to_output([40, 40, 20, 20], "xywh"), expected)
    assert np.isnan(geometry.scale_x)
    assert px.Pipeline().turn(2).geometry(width=8, height=4).scale_x == -1


def test_arguments_for_each_image_need_the_image():
    pipeline = px.Pipeline().reframe(x=[1, 5])
    assert pipeline.geometry(width=9, height=9, image=1).offset_x == -5
    with pytest.raises(ValueError, match="reframe moves each image differently"):
        pipeline.geometry(width=9, height=9)
    with pytest.raises(ValueError, match="is for 2 images, so there is no image 2"):
        pipeline.geometry(width=9, height=9, image=2)


def test_it_refuses_what_has_no_matrix():
    with pytest.raises(ValueError, match="remap moves each pixel differently"):
        px.Pipeline().remap(places(4, 4)).geometry(width=9, height=9)
    with pytest.raises(ValueError, match="the matrix of warp_affine has no inverse"):
        px.Pipeline().warp_affine(np.ones((2, 3))).geometry(width=9, height=9)


def test_it_refuses_arguments_on_a_gpu(gpu):
    with pytest.raises(ValueError, match="the angle of rotate is on a GPU"):
        px.Pipeline().rotate(on(gpu, np.ones(1))).geometry(width=9, height=9)


def test_a_pickle_of_scales_and_offsets_opens():
    geometry = px.Geometry.__new__(px.Geometry)
    geometry.__setstate__((640, 640, 0.5, 0.5, 0.0, 140.0))
    assert geometry.matrix.tolist() == [[0.5, 0, 0], [0, 0.5, 140], [0, 0, 1]]
