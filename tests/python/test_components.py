"""connected_components against OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles.results import expected_labels, in_raster_order, measured
from support import check, noise, on, same, seeds

import pixloom as px

INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64"]
widths = st.one_of(st.integers(1, 70), st.sampled_from([63, 64, 65, 128, 255, 256, 257, 290]))
heights = st.one_of(st.integers(1, 9), st.sampled_from([32, 33, 41]))


def speckles(*shape, share=0.5, seed=0):
    return (np.random.default_rng(seed).random(shape) < share).astype(np.uint8)


def patches(*shape, values=3, seed=0):
    """Classes in blocks of a few pixels, and some single ones."""
    rng = np.random.default_rng(seed)
    picture = rng.integers(0, values, shape)
    picture = picture[np.ix_(*(np.arange(side) // rng.integers(1, 7) for side in shape))]
    return np.where(rng.random(shape) < 0.05, rng.integers(0, values, shape), picture)


def agrees(found, labels, capacity, image=...):
    same(np.asarray(found.count)[image], np.int32(labels.max()))
    same(found.labels[image], labels)
    stats, centroids = measured(labels, capacity)
    same(found.stats[image], stats)
    same(found.centroids[image], centroids)


def agrees_with_opencv(device, mask, connectivity):
    count, labels, stats, centroids = cv2.connectedComponentsWithStats(
        mask, connectivity=connectivity
    )
    labels, order = in_raster_order(labels)
    image = on(device, mask)
    check(device, lambda: px.connected_components(image, connectivity=connectivity).labels, labels)
    found = px.connected_components(image, connectivity=connectivity, max_count=count)
    same(found.labels, labels)
    same(found.count, np.int32(count - 1))
    same(found.boxes[:-1], stats[order, :4])
    same(found.areas[:-1], stats[order, 4])
    same(found.centroids[:-1], centroids[order])
    assert not np.asarray(found.stats[-1]).any()
    assert not np.asarray(found.centroids[-1]).any()


@given(widths, heights, st.sampled_from([0.1, 0.42, 0.6, 0.97]), st.sampled_from([4, 8]), seeds)
def test_masks_match_opencv(device, width, height, share, connectivity, seed):
    mask = speckles(height, width, share=share, seed=seed) * noise(height, width, seed=seed)
    agrees_with_opencv(device, mask, connectivity)


def spiral(height, width):
    mask = np.zeros((height, width), np.uint8)
    for i in range(0, min(height, width) // 2 - 2, 2):
        right, bottom = width - 1 - i, height - 1 - i
        corners = [(max(i - 2, 0), i), (right, i), (right, bottom), (i, bottom), (i, i + 2)]
        cv2.polylines(mask, [np.array(corners)], False, 1)
    return mask


PATTERNS = {
    "empty": lambda y, x: x < 0,
    "full": lambda y, x: x >= 0,
    "checkers": lambda y, x: (x + y) % 2,
    "rising": lambda y, x: (x + y) % 3 == 0,
    "falling": lambda y, x: (x - y) % 3 == 0,
    "comb": lambda y, x: (x % 2 == 0) | (y == y.max()),
    "spiral": lambda y, x: spiral(*x.shape),
    "noise": lambda y, x: speckles(*x.shape, share=0.55),
    "blobs": lambda y, x: cv2.GaussianBlur(noise(*x.shape), (0, 0), 4) > 127,
}


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_regions_cross_tiles_and_bands(device, pattern, connectivity):
    shape = (530, 548) if device == "cpu" else (100, 548)
    mask = PATTERNS[pattern](*np.indices(shape)).astype(np.uint8)
    agrees_with_opencv(device, mask, connectivity)
    found = px.connected_components(
        on(device, mask), connectivity=connectivity, by_value=True, background=None
    )
    same(found.labels, expected_labels(mask, connectivity, True, None))


def test_a_thresholded_photograph(device, photos):
    gray = cv2.resize(cv2.imread(str(photos[0]), cv2.IMREAD_GRAYSCALE), (1920, 1080))
    agrees_with_opencv(device, (gray > np.median(gray)).astype(np.uint8), 8)


@given(
    widths,
    heights,
    st.sampled_from(INTEGERS),
    st.sampled_from([4, 6, 8]),
    st.sampled_from([(False, 0), (False, 1), (True, 0), (True, 2), (True, None)]),
    seeds,
)
def test_values_of_every_type(device, width, height, dtype, connectivity, rule, seed):
    shape = (1 + seed % 4, height, width) if connectivity == 6 else (height, width)
    by_value, which = rule
    # The last two differ only in their highest bit.
    limits = np.iinfo(dtype)
    values = np.array([0, limits.min or 1, 64, (limits.min or limits.max // 2 + 1) + 64], dtype)
    background = None if which is None else int(values[which])
    image = values[patches(*shape, values=4, seed=seed)]
    labels = expected_labels(image, connectivity, by_value, background)
    how = {"connectivity": connectivity, "by_value": by_value, "background": background}
    # Rows start anywhere, and may run backwards.
    padded = np.pad(image, [(0, 0)] * (image.ndim - 1) + [(seed % 5, 2)], constant_values=7)
    step = -1 if seed % 3 == 0 else 1
    view = on(device, padded[..., ::step, :].copy())[..., ::step, seed % 5 : -2]
    check(device, lambda: px.connected_components(view, **how).labels, labels)
    agrees(px.connected_components(view, max_count=9, **how), labels, 9)


@pytest.mark.sanitizer
@pytest.mark.parametrize("by_value", [False, True])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64"])
def test_batches_of_volumes(device, dtype, by_value):
    volumes = patches(2, 3, 35, 261).astype(dtype)
    found = px.connected_components(
        on(device, volumes), connectivity=6, by_value=by_value, max_count=20
    )
    assert found.labels.layout == "NDHW"
    for i, volume in enumerate(volumes):
        agrees(found, expected_labels(volume, 6, by_value), 20, i)


def test_a_volume_of_several_bands():
    volume = speckles(40, 60, 130, share=0.3)
    found = px.connected_components(volume[..., None].view(np.int8)[None], connectivity=6)
    same(found.labels[0, ..., 0], expected_labels(volume, 6))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "uint32", "int64"])
@pytest.mark.parametrize(
    ("low", "high"), [(3, None), (None, 2.5), (-1.5, 1), (4, 2), (-1e30, 1e30)]
)
def test_thresholds_make_ones_and_zeros(device, dtype, low, high):
    image = (patches(19, 70, values=9) - 3).astype(dtype)
    wide = image.astype(np.float64)
    inside = (wide >= (-np.inf if low is None else low)) & (wide <= (high or np.inf))
    for by_value, background in [(False, 0), (False, 1), (True, 1), (True, 5), (True, None)]:
        found = px.connected_components(
            on(device, image), low=low, high=high, by_value=by_value, background=background
        )
        same(found.labels, expected_labels(inside.astype(int), 8, by_value, background))


def test_a_background_that_the_type_lacks_matches_nothing(device):
    found = px.connected_components(on(device, np.eye(3, dtype=np.uint8)), background=256)
    same(found.labels, np.ones((3, 3), np.int32))


@pytest.mark.sanitizer
@pytest.mark.parametrize("connectivity", [4, 6, 8])
@pytest.mark.parametrize("count_removed", [False, True])
def test_islands_are_removed_unless_kept(device, connectivity, count_removed):
    shape = (3, 20, 70) if connectivity == 6 else (40, 300)
    masks = speckles(2, *shape, share=0.3)
    keep = speckles(*shape, share=0.05, seed=1) * 200
    least = np.array([3, 8])
    found = px.connected_components(
        on(device, masks, "NDHW" if connectivity == 6 else "NHW"),
        connectivity=connectivity,
        min_area=on(device, least),
        keep=on(device, keep),
        count_removed=count_removed,
        max_count=150,
    )
    for i, mask in enumerate(masks):
        labels = expected_labels(mask, connectivity)
        marks = (np.bincount(labels.ravel()) < least[i]).astype(int)
        marks[labels[keep != 0]] = 2
        shown = np.where(marks[labels] == 1, 0, labels)
        if not count_removed:
            shown, order = in_raster_order(shown)
            labels, marks = shown, marks[[0, *order]]
        stats, centroids = measured(labels, 150)
        stats[: labels.max(), -1] = marks[1:151]
        assert set(stats[:, -1]) == ({0, 1, 2} if count_removed else {0, 2})
        same(found.labels[i], shown)
        same(found.count[i], np.int32(labels.max()))
        same(found.stats[i], stats)
        same(found.centroids[i], centroids)


@pytest.mark.parametrize("background_label", [0, 2, -1])
def test_labels_avoid_that_of_the_background(device, background_label):
    mask = speckles(37, 45, share=0.4)
    mask[0, :4] = 1, 0, 1, 0
    mask[1, :4] = 0
    labels = expected_labels(mask, 4)
    numbers = [n for n in range(labels.max() + 1) if n != background_label]
    firsts = np.unique(labels, return_index=True)[1][1:]
    firsts[firsts == background_label] = mask.size
    for sequential, names in (True, numbers), (False, firsts):
        found = px.connected_components(
            on(device, mask),
            connectivity=4,
            sequential=sequential,
            background_label=background_label,
            max_count=5,
        )
        same(found.labels, np.array([background_label, *names], np.int32)[labels])
        same(found.stats[:, 0], np.array(names[:5], np.int32))


@pytest.mark.sanitizer
def test_lists_of_mixed_sizes_with_arguments_for_each(device):
    sizes = [(1, 1), (70, 9), (5, 600), (40, 260)]
    images = [patches(*size, seed=i).astype(np.uint8) for i, size in enumerate(sizes)]
    backgrounds = [0, 1, 2, 0]
    found = px.connected_components(
        [on(device, image) for image in images],
        by_value=True,
        background=backgrounds,
        max_count=12,
    )
    for i, image in enumerate(images):
        agrees(found, expected_labels(image, 8, True, backgrounds[i]), 12, i)


def test_results_go_to_out(device):
    masks = speckles(2, 9, 11, 1)
    labels = on(device, np.zeros((2, 9, 14, 1), np.uint32))[:, :, 1:12]
    stats = np.full((2, 4, 7), -1, np.int32)
    found = px.connected_components(masks, max_count=4, out=[labels, None, stats])
    assert found.count.device == device
    for i, mask in enumerate(masks[..., 0]):
        same(labels[i, ..., 0], expected_labels(mask, 8).astype(np.uint32))
        same(stats[i], measured(expected_labels(mask, 8), 4)[0])


def test_no_images_give_empty_results(device):
    found = px.connected_components(on(device, np.zeros((0, 4, 5, 1), np.uint8)), max_count=3)
    assert [one.shape for one in found] == [(0, 4, 5, 1), (0,), (0, 3, 7), (0, 3, 2)]
    found = px.connected_components([], device=device)
    assert (found.labels, found.count.shape, found.stats, found.centroids) == ([], (0,), None, None)


def test_nan_on_the_gpu_matches_nothing(gpu):
    mask, nan = on(gpu, np.eye(3, dtype=np.uint8)), on(gpu, np.array([np.nan]))
    assert not np.asarray(px.connected_components(mask, low=nan).labels).any()
    found = px.connected_components(mask, background=nan, min_area=nan, background_label=nan)
    same(found.labels, np.ones((3, 3), np.int32))


def test_a_graph_replays_edges_and_their_regions(gpu, torch, torch_on_gpu):
    image = torch.zeros(90, 300, dtype=torch.uint8, device="cuda")
    edges, labels = torch.empty_like(image), torch.empty_like(image, dtype=torch.int32)

    def run():
        px.canny(image, 20, 60, out=edges)
        px.connected_components(edges, min_area=1, max_count=8, out=labels)

    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run()
    for seed in range(2):
        picture = cv2.blur(noise(90, 300, seed=seed), (5, 5))
        image.copy_(torch.from_numpy(picture))
        graph.replay()
        same(labels.cpu(), expected_labels(np.asarray(px.canny(picture, 20, 60)), 8))


MASK = np.zeros((4, 5), np.uint8)


@pytest.mark.parametrize(
    ("image", "how", "message"),
    [
        (MASK, {"connectivity": 26}, "connectivity is 26 but must be 4 or 8"),
        (MASK, {"connectivity": 6}, "must be DHW or NDHW"),
        ([MASK], {"connectivity": 6}, "must be one tensor"),
        (MASK.astype(np.float32), {}, "is float32 but must be of integers"),
        (np.zeros((4, 5, 3), np.uint8), {}, "has 3 channels but must have 1"),
        (np.broadcast_to(MASK[:1, :1], (1 << 16, 1 << 15)), {}, r"fewer than 2\^31 pixels"),
        (MASK, {"background": None}, "set by_value"),
        (MASK, {"background": 0.5}, "background is 0.5 but must be a whole number"),
        (MASK, {"low": [1, 2]}, r"low has the shape \(2\)"),
        (MASK, {"high": float("nan")}, "high is nan"),
        (MASK, {"min_area": -1}, "min_area is -1"),
        (MASK, {"max_count": -1}, "max_count is -1"),
        (MASK, {"keep": MASK}, "without min_area"),
        (MASK, {"keep": MASK.T, "min_area": 2}, r"keep is \(5, 4\) but image 0 is \(4, 5\)"),
        (MASK, {"keep": [MASK, MASK], "min_area": 2}, "keep has 2 masks"),
        (MASK, {"keep": MASK.astype(np.int16), "min_area": 2}, "keep is int16"),
        (MASK, {"out": MASK.copy()}, "out for labels is .* but must be .* int32"),
    ],
)
def test_misuse_is_refused(image, how, message):
    with pytest.raises(ValueError, match=f"connected_components: .*{message}"):
        px.connected_components(image, **how)
