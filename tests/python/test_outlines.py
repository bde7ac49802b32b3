"""Contours and least rectangles, against OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles.results import CONTOUR_MODES, check_rect, contours_of
from support import check, on, same, seeds, sides

import pixloom as px


def check_contours(mask):
    for mode in CONTOUR_MODES:
        for simplify in (False, True):
            found = px.find_contours(mask, mode=mode, simplify=simplify)
            for actual, expected in zip(found, contours_of(mask, mode, simplify), strict=False):
                same(actual, expected, note=f"{mode} {simplify}:")


def speckles(height, width, density=0.6, grain=1, seed=0):
    rng = np.random.default_rng(seed)
    mask = (rng.random((height, width)) < density) * rng.integers(1, 256, (height, width), np.uint8)
    return mask.repeat(grain, 0).repeat(grain, 1)


@given(sides, sides, st.sampled_from([0, 0.1, 0.4, 0.6, 0.9, 1]), st.integers(1, 3), seeds)
def test_contours_are_opencvs(height, width, density, grain, seed):
    check_contours(speckles(height, width, density, grain, seed)[::-1])


@pytest.mark.parametrize("width", [55, 56, 57, 63, 64, 65, 120, 131])
def test_contours_at_the_ends_of_words(width):
    mask = speckles(9, width)
    check_contours(mask)
    check("cpu", lambda: px.find_contours(mask).points, contours_of(mask)[0])


def test_contours_nest_deeply():
    y, x = np.abs(np.mgrid[-290:291, -290:291])
    check_contours((np.maximum(x, y) % 2).astype(np.uint8))
    check_contours(((x + y)[200:400, 180:420] % 3 == 0).astype(np.uint8))


def test_contours_of_a_photograph(photos):
    gray = px.load(photos[0], color="gray").numpy()[:600, :800, 0]
    check_contours((gray > np.median(gray)).astype(np.uint8))


def test_a_square_with_a_hole(device):
    mask = np.zeros((10, 10), np.uint8)
    mask[2:8, 2:8] = 1
    mask[4:6, 4:6] = 0
    found = px.find_contours(on(device, mask))
    assert {part.device for part in found} == {"cpu"}
    outer, _hole = found.split()
    assert outer.numpy().tolist() == [[2, 2], [2, 7], [7, 7], [7, 2]]
    assert found.hierarchy.numpy().tolist() == [[-1, -1, 1, -1], [-1, -1, -1, 0]]


def test_contours_of_a_batch_follow_each_other():
    masks = [speckles(20, 30), np.zeros((3, 3), np.uint8), speckles(41, 17, seed=1)[:, ::2]]
    stack = np.stack([speckles(12, 14, seed=seed) for seed in range(3)])
    for given_masks, each in ((masks, masks), (stack[..., None], stack)):
        points, offsets, hierarchy, image = (x.numpy() for x in px.find_contours(given_masks))
        first = 0
        for i, mask in enumerate(each):
            own_points, own_offsets, links = contours_of(mask)
            end = first + len(links)
            assert (image[first:end] == i).all()
            same(offsets[first : end + 1], own_offsets + offsets[first])
            same(points[offsets[first] : offsets[end]], own_points)
            same(hierarchy[first:end], np.where(links < 0, links, links + first))
            first = end
        assert first == len(image)
    assert [part.shape for part in px.find_contours([])] == [(0, 2), (1,), (0, 4), (0,)]


def rects(device, points, **how):
    found = px.min_area_rect(on(device, points), **{k: on(device, v) for k, v in how.items()})
    assert found.rects.device == found.corners.device == device
    for actual, expected in zip(found, px.min_area_rect(points, **how), strict=True):
        same(actual, expected)
    return found.rects.numpy(), found.corners.numpy()


@given(
    most=st.one_of(st.integers(0, 6), st.integers(0, 200)),
    spread=st.sampled_from([2, 5, 100, 30000]),
    dtype=st.sampled_from(["int16", "uint16", "int32", "int64", "float32"]),
    seed=seeds,
)
def test_rects_have_opencvs_area(device, most, spread, dtype, seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0 if dtype[0] == "u" else -spread, spread, (3, most, 2)).astype(dtype)
    counts = np.array([most, *rng.integers(0, most + 1, 2)])
    for one, count, *found in zip(
        points, counts, *rects(device, points, count=counts), strict=True
    ):
        check_rect(one[:count], *found)


def test_corners_are_opencvs(device):
    rng = np.random.default_rng(0)
    points = (rng.uniform(-50, 50, (20, 60, 2)) @ rng.normal(size=(20, 2, 2))).astype(np.float32)
    for one, corners in zip(points, rects(device, points)[1], strict=True):
        theirs = cv2.boxPoints(cv2.minAreaRect(one))
        assert min(np.abs(np.roll(theirs, k, 0) - corners).max() for k in range(4)) < 1e-3


@pytest.mark.sanitizer
@pytest.mark.parametrize("count", [40, 3000])
def test_every_point_may_be_on_the_hull(device, count):
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, count)
    points = np.stack([300 * np.cos(angles), 100 * np.sin(angles + 0.4)], -1)
    check_rect(points, *rects(device, points))


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        (np.zeros((0, 2)), [0, 0, 0, 0, 0]),
        ([[3, -4]] * 3, [3, -4, 0, 0, 0]),
        ([[0, 0], [5, 0], [2, 0]], [2.5, 0, 5, 0, 0]),
        ([[1, 0], [1, 6]], [1, 3, 0, 6, 0]),
        ([[0, 0], [1, 1], [3, 3], [2, 2]], [1.5, 1.5, 18**0.5, 0, 45]),
        ([[0, 3], [3, 0]], [1.5, 1.5, 0, 18**0.5, 45]),
        ([[1, 2], [9, 2], [5, 2], [9, 5], [1, 5], [1, 3]], [5, 3.5, 8, 3, 0]),
        ([[0, 0], [8, 6], [5, 10], [-3, 4]], [2.5, 5, 10, 5, np.degrees(np.arctan(0.75))]),
        ([[np.nan, 9], [0, 0], [4, np.inf], [4, 0], [1e300, 0]], [2, 0, 4, 0, 0]),
        ([[np.nan, np.nan]], [0, 0, 0, 0, 0]),
        ([[-(2**31), 0], [2**31, 0], [2**31, 8], [-(2**31), 8]], [0, 4, 2**32, 8, 0]),
        ([[0, 0], [0, 2.0**-100]], [0, 2.0**-101, 0, 2.0**-100, 0]),
    ],
)
def test_plain_and_degenerate_rects(device, points, expected):
    same(rects(device, np.array(points))[0], np.array(expected, np.float32))


@pytest.mark.sanitizer
def test_contours_feed_rects(device):
    found = px.find_contours(speckles(14, 20, 0.45, 3), simplify=False)
    results = rects(device, found.points.numpy(), offsets=found.offsets.numpy())
    for points, *rect in zip(found.split(), *results, strict=True):
        check_rect(points.numpy(), *rect)
    none = px.find_contours(np.zeros((4, 4), np.uint8))
    assert px.min_area_rect(none.points, offsets=none.offsets, device=device).rects.shape == (0, 5)


def test_rects_take_any_strides_and_out(device):
    planes = np.random.default_rng(0).integers(0, 99, (2, 30, 4), np.int32)
    expected = px.min_area_rect(planes.T[:, ::-1].copy())
    out = np.zeros((4, 10), np.float32)[:, ::2]
    found = px.min_area_rect(on(device, planes).permute((2, 1, 0))[:, ::-1], out=[out])
    same(out, expected.rects)
    same(found.corners, expected.corners)


@pytest.mark.sanitizer
def test_bad_offsets_on_the_gpu_stay_in_bounds(gpu):
    points = np.random.default_rng(0).integers(0, 99, (50, 2), np.int32)
    found = px.min_area_rect(on(gpu, points), offsets=on(gpu, np.array([-7, 99, 0, 50, 0, 2**40])))
    whole = px.min_area_rect(points).rects.numpy()
    # The three sets overlap, and there is room for one.
    assert sorted(found.rects.numpy().tolist()) == [[0] * 5] * 4 + [whole.tolist()]


@pytest.mark.parametrize(
    ("shape", "how", "message"),
    [
        ((4, 3), {}, r"shape \(4, 3\) but must be \(P, 2\) or \(N, P, 2\)"),
        ((2, 4, 2), {"count": [4, -1]}, r"count\[1\] is -1 but must be between 0 and 4"),
        ((4, 2), {"offsets": [0, 3, 2]}, r"offsets\[2\] is 2 but must be between 3 and 4"),
        ((4, 2), {"offsets": [0, 4], "count": [4]}, "only one is allowed"),
        ((1, 4, 2), {"offsets": [0, 4]}, r"with offsets must be \(P, 2\)"),
        ((5, 1, 2), {}, r"reshape OpenCV's \(P, 1, 2\)"),
        ((2**30, 2), {}, "at most 536870912"),
    ],
)
def test_bad_points_are_named(shape, how, message):
    with pytest.raises(ValueError, match=f"min_area_rect: .*{message}"):
        px.min_area_rect(np.broadcast_to(0, shape), **how)


def test_bad_masks_are_named():
    mask = np.zeros((4, 4), np.uint8)
    for image, how, message in [
        (mask.astype(np.float32), {}, "1 channels of float32 but must have 1 of uint8"),
        (np.dstack([mask] * 3), {}, "3 channels"),
        (mask, {"mode": "all"}, "use one of external, list, ccomp, tree"),
        (mask, {"device": "cuda:0"}, "runs on the CPU only"),
        (np.broadcast_to(np.uint8(0), (30000, 30000)), {}, "at most 536870912 pixels"),
    ]:
        with pytest.raises(ValueError, match=f"find_contours: .*{message}"):
            px.find_contours(image, **how)
