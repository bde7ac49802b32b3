"""Histograms, extremes, counts and moments, against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import by_channel, opencv_clahe
from support import check, each_target, images, noise, on, on_with_gaps, same, threads

import pixloom as px

pytestmark = pytest.mark.usefixtures("without_ipp")

INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64"]
TYPES = [*INTEGERS, "float16", "float32", "float64"]
# Work is cut into parts of 24576 pixels, and this has one and a bit.
LARGE = (131, 203)


def planes(image):
    return [np.ascontiguousarray(image[..., c]) for c in range(image.shape[-1])]


def mask_for(image, seed=1):
    """Random, but for a stretch that is hidden and one that is shown."""
    mask = noise(*image.shape[:2], seed=seed) & 0x81
    mask[: len(mask) // 4] = 0
    mask[len(mask) // 4 : len(mask) // 2] = 2
    return mask


def calc_hist(image, mask, bins, limits):
    return np.stack(
        [
            cv2.calcHist([plane], [0], mask, [bins], list(limits)).ravel().astype(np.int64)
            for plane in planes(image)
        ]
    )


def check_extremes(device, image, mask, capacity):
    shown = (image == image) & (True if mask is None else mask[..., None] != 0)
    channels, room = image.shape[-1], 1 if capacity is None else capacity
    values = np.zeros((2, channels), image.dtype)
    places = np.full((2, channels, room, 2), -1, np.int32)
    counts = np.zeros((2, channels), np.int64)
    for c in np.flatnonzero(shown.any(axis=(0, 1))):
        for side, extreme in enumerate((np.min, np.max)):
            values[side, c] = extreme(image[..., c][shown[..., c]])
            ties = np.argwhere(shown[..., c] & (image[..., c] == values[side, c]))[:, ::-1]
            places[side, c, : len(ties)], counts[side, c] = ties[:room], len(ties)
    for target in each_target(device):
        found = px.min_max(
            on_with_gaps(device, image), mask=on_with_gaps(device, mask), capacity=capacity
        )
        same(np.stack(found[:2]), values, note=target)
        if capacity is None:
            same(np.stack(found[2:4]), places[:, :, 0], note=target)
            assert found[4:] == (None, None)
        else:
            same(np.stack(found[2:4]), places, note=target)
            same(np.stack(found[4:]), counts, note=target)


def check_counts_and_moments(device, image, mask):
    values = image.reshape(-1, image.shape[-1]) if mask is None else image[mask != 0]
    source, shown = on_with_gaps(device, image), on_with_gaps(device, mask)
    nonzero = np.count_nonzero(values, axis=0).astype(np.int64)
    check(device, lambda: px.count_nonzero(source, mask=shown), nonzero)
    moments = np.stack(px.mean_std(image, mask=mask))
    exact = values.astype(np.longdouble) if len(values) else np.zeros((1, image.shape[-1]))
    expected = np.stack([exact.mean(axis=0), exact.std(axis=0)]).astype(np.float64)
    same(moments, expected, 1e-14 * float(np.abs(exact).max()))
    for target in each_target(device):
        same(np.stack(px.mean_std(source, mask=shown)), moments, note=target)


@given(image=images(), masked=st.booleans())
def test_histograms_of_bytes_equal_opencv(device, image, masked):
    mask = mask_for(image) if masked else None
    expected = calc_hist(image, mask, 256, (0, 256))
    same(px.histogram(on_with_gaps(device, image), mask=on_with_gaps(device, mask)), expected)


@given(
    data=st.data(),
    dtype=st.sampled_from(["uint8", "uint16", "float32"]),
    bins=st.sampled_from([1, 3, 10, 100, 256, 1000, 20000]),
    start=st.integers(-3, 7),
    length=st.integers(1, 13),
    masked=st.booleans(),
)
def test_bins_and_ranges_equal_opencv(device, data, dtype, bins, start, length, masked):
    image = data.draw(images(dtype=dtype))
    white = {"uint8": 250, "uint16": 65000, "float32": 1}[dtype]
    if dtype == "float32":
        image = np.round(image * 200) / np.float32(200)  # many lie on the edges of bins
    if dtype == "uint8":
        bins = min(bins, 1000)
    limits = (start * white / 10, (start + length) * white / 10)
    mask = mask_for(image) if masked else None
    source, shown = on_with_gaps(device, image), on_with_gaps(device, mask)
    expected = calc_hist(image, mask, bins, limits)
    check(device, lambda: px.histogram(source, mask=shown, bins=bins, range=limits), expected)


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", TYPES)
def test_histograms_of_any_type_equal_numpy(device, dtype):
    image = (noise(*LARGE, 2).astype(np.int64) - (0 if dtype[0] == "u" else 128)).astype(dtype)
    if dtype[0] == "f":
        image[0, :3] = [[np.nan], [np.inf], [-np.inf]]
    inside = [plane[plane < 108].astype(np.float64) for plane in planes(image)]
    expected = np.stack([np.histogram(values, 32, (-20, 108))[0] for values in inside])
    source = on(device, image)
    check(device, lambda: px.histogram(source, bins=32, range=(-20, 108)), expected)
    mask = mask_for(image)
    for bins, start, end in [(8, 3, 35), (5, 3, 38)]:
        expected = calc_hist(image.astype(np.float32), mask, bins, (start, end))
        same(px.histogram(source, mask=mask, bins=bins, range=(start, end)), expected)


@pytest.mark.sanitizer
@pytest.mark.parametrize(("dtype", "bins"), [("int8", 256), ("uint16", 65536), ("int16", 256)])
def test_the_default_range_is_that_of_the_type(device, dtype, bins):
    image = noise(40, 50, dtype=dtype)
    image[5:25] = np.iinfo(dtype).max
    levels = image.astype(np.int64).ravel() - np.iinfo(dtype).min
    expected = np.bincount(levels * bins >> np.iinfo(dtype).bits, minlength=bins)
    same(px.histogram(on(device, image), bins=bins), expected)


@given(
    data=st.data(),
    dtype=st.sampled_from(TYPES),
    masked=st.booleans(),
    capacity=st.sampled_from([None, 0, 1, 5, 300]),
    levels=st.sampled_from([0, 1, 3, 50]),
)
def test_measurements_of_any_type_equal_numpy(device, data, dtype, masked, capacity, levels):
    image = data.draw(images(dtype=dtype))
    if levels:
        image[...] = (noise(*image.shape) % levels).astype(np.int64) - levels // 2
    mask = mask_for(image) if masked else None
    check_extremes(device, image, mask, capacity)
    check_counts_and_moments(device, image, mask)


@pytest.mark.sanitizer
@pytest.mark.parametrize(
    ("dtype", "channels"),
    [
        *(("uint8", channels) for channels in (1, 2, 3, 4)),
        *[("int8", 1), ("int16", 3), ("float32", 1), ("float64", 2)],
    ],
)
@pytest.mark.parametrize("plain", [True, False])
def test_images_of_several_parts(device, dtype, channels, plain):
    image = noise(LARGE[0], LARGE[1] + 1, channels, dtype=dtype)
    image = image if plain else image[:, 1:]
    mask = None if plain else mask_for(image)
    check_extremes(device, image, mask, 400 if plain else None)
    check_counts_and_moments(device, image, mask)
    if dtype == "uint8":
        expected = calc_hist(image, mask, 256, (0, 256))
        same(px.histogram(on_with_gaps(device, image), mask=on_with_gaps(device, mask)), expected)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_an_image_of_more_parts_than_a_warp_has_lanes(device, dtype):
    image = (noise(811, 1024, 1, dtype=dtype) / 2 + 1).astype(dtype)
    image[[3, 400, 810], [5, 1023, 1000]] = 0
    image[809, 7] = 200
    check_extremes(device, image, None, 4)
    check_counts_and_moments(device, image, None)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "float32", "float64"])
@pytest.mark.parametrize("masked", [False, True])
def test_measurements_equal_opencv(device, dtype, masked):
    image = (noise(67, 45) // 4).astype(dtype)
    mask = mask_for(image) if masked else None
    source = on(device, image)
    found = px.min_max(source, mask=mask)
    least, most, *places = cv2.minMaxLoc(image, mask)
    assert [np.asarray(one).tolist() for one in found[:4]] == [least, most, *map(list, places)]
    same(
        np.stack(px.mean_std(source, mask=mask)), np.ravel(cv2.meanStdDev(image, mask=mask)), 1e-12
    )
    assert np.asarray(px.count_nonzero(source)) == cv2.countNonZero(image)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_nan_infinity_and_negative_zero(device, dtype):
    image = np.zeros((3, 21, 4), dtype)
    image[..., 0] = np.nan
    image[0, :2, 1] = [-np.nan, -0.0]
    image[1, 3:6, 2] = [np.inf, np.nan, -np.inf]
    image[0, 0, 3] = np.inf
    for capacity in (None, 70):
        check_extremes(device, image, None, capacity)
    source = on(device, image)
    same(px.count_nonzero(source), np.array([63, 1, 3, 1]))
    mean, std = px.mean_std(source)
    np.testing.assert_array_equal(mean, [np.nan, np.nan, np.nan, np.inf])
    assert np.isnan(std).all()
    finite = np.isfinite(image[..., 1:]).all(axis=2).view(np.uint8)
    check_counts_and_moments(device, np.ascontiguousarray(image[..., 1:]), finite)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_extremes_of_either_sign(device, dtype):
    image = noise(20, 33, 4, dtype=dtype) + np.array([1, -2, -0.5, -0.5], dtype)
    image[11, 7, 3] = -np.nan
    check_extremes(device, image, None, None)


@pytest.mark.parametrize("count", [600, 2100])
def test_long_batches(device, count):
    batch = noise(count, 2, 600)
    source = on(device, batch, "NHW")
    same(px.count_nonzero(source), np.count_nonzero(batch, axis=(1, 2)))
    same(px.mean_std(source).mean, batch.mean(axis=(1, 2)))
    y, x = np.divmod(batch.reshape(count, -1).argmax(axis=1), 600)
    same(px.min_max(source).max_location, np.stack([x, y], axis=1).astype(np.int32))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_flat_images_at_the_ends_of_their_type(device, dtype):
    image = np.empty((5, 100, 2), dtype)
    image[:] = np.iinfo(dtype).min, np.iinfo(dtype).max
    check_extremes(device, image, None, None)
    same(np.stack(px.mean_std(on(device, image))), np.array([image[0, 0], [0, 0]], np.float64))


def test_bfloat16_is_measured_as_its_values(device):
    source = px.cast(on(device, noise(20, 33, 3, dtype="float32") - 0.5), "bfloat16")
    image = np.asarray(px.cast(source, "float32"))
    found = px.min_max(source)
    same(px.cast(found.min.reshape((1, 3)), "float32"), image.min(axis=(0, 1))[None])
    same(found.max_location, px.min_max(image).max_location)
    same(np.stack(px.mean_std(source)), np.stack(px.mean_std(image)))
    same(px.histogram(source, bins=8, range=(-1, 1)), calc_hist(image, None, 8, (-1, 1)))


def test_a_large_mean_does_not_drown_the_deviation(device):
    image = 1e12 + noise(*LARGE).astype(np.float64) / 256
    mask = mask_for(image)
    image[mask == 0] = -1e300
    std = px.mean_std(on(device, image), mask=mask).std
    same(std, np.std(image[mask != 0] - 1e12), 1e-14)


def test_a_mask_that_hides_everything(device):
    for dtype in ("uint8", "float32"):
        image, mask = noise(9, 20, 3, dtype=dtype), np.zeros((9, 20), np.uint8)
        check_extremes(device, image, mask, None)
        check_extremes(device, image, mask, 2)
        check_counts_and_moments(device, image, mask)
        same(px.histogram(on(device, image), mask=mask, range=(0, 256)), np.zeros((3, 256), int))


MEASURES = {
    "histogram": lambda *a, **k: [px.histogram(*a, **k)],
    "count_nonzero": lambda *a, **k: [px.count_nonzero(*a, **k)],
    "min_max": lambda *a, **k: px.min_max(*a, capacity=3, **k),
    "mean_std": px.mean_std,
}


@pytest.mark.sanitizer
@pytest.mark.parametrize("name", MEASURES)
def test_batches_lists_and_planes_equal_single_images(device, name):
    measure = MEASURES[name]

    def agree(given, mask, singles, masks):
        expected = [measure(one, mask=own) for one, own in zip(singles, masks, strict=True)]
        for i, result in enumerate(measure(given, mask=mask)):
            assert (result.device, result.is_packed) == (device, True)
            same(result, np.stack([one[i] for one in expected]))

    batch, masks = noise(3, 17, 23, 3), noise(3, 17, 23, 1, seed=1) & 1
    planar = on(device, batch.transpose(0, 3, 1, 2).copy(), "NCHW")
    agree(on(device, batch), None, batch, [None] * 3)
    agree(on(device, batch), masks[0], batch, [masks[0]] * 3)
    agree(planar, on(device, masks), batch, masks)
    agree([planar[0], on(device, batch[1])], None, batch[:2], [None] * 2)
    mixed = [noise(h, w, seed=w) for h, w in [(1, 1), LARGE, (40, 7), (3, 90)]]
    own = [mask_for(one) for one in mixed]
    agree([on(device, one) for one in mixed], own, mixed, own)


def test_results_have_the_dimensions_of_the_images(device):
    for layout, shape, outer in [
        ("HW", (4, 5), ()),
        ("HWC", (4, 5, 1), (1,)),
        ("CHW", (3, 4, 5), (3,)),
        ("NHW", (2, 4, 5), (2,)),
        ("NHWC", (2, 4, 5, 3), (2, 3)),
        ("NHWC", (0, 4, 5, 3), (0, 3)),
    ]:
        source = on(device, noise(*shape), layout)
        assert px.histogram(source, bins=7).shape == (*outer, 7)
        assert px.count_nonzero(source).shape == px.mean_std(source).std.shape == outer
        assert px.min_max(source).min_location.shape == (*outer, 2)
        assert px.min_max(source, capacity=6).max_location.shape == (*outer, 6, 2)
        same(px.image_area(source), np.full(shape[:1] if layout[0] == "N" else (), 20))
    assert px.histogram([], device=device).shape == (0, 256)
    assert px.image_area([], device=device).shape == (0,)


@pytest.mark.sanitizer
def test_areas_of_mixed_sizes(device):
    huge = np.broadcast_to(np.uint8(0), (100_000, 70_000))
    areas = px.image_area([noise(3, 5), huge, noise(1, 1)], device=device)
    assert areas.device == device
    same(areas, np.array([15, 7 * 10**9, 1]))


def test_results_go_to_out(device):
    image = noise(2, 9, 11, 3)
    counts = np.full((2, 3, 512), 7, np.int64)
    px.histogram(image, out=counts[..., ::2], device=device)
    same(counts[..., ::2], px.histogram(image))
    assert (counts[..., 1::2] == 7).all()
    used = on(device, np.full((2, 3, 256), 7, np.int64))
    px.histogram(image, out=used)
    same(used, px.histogram(image))
    most = on(device, np.zeros((2, 3), np.uint8))
    same(px.min_max(image, out=[None, most]).min, image.min(axis=(1, 2)))
    same(most, image.max(axis=(1, 2)))


@pytest.mark.parametrize("count", [1, 33, 129])
def test_results_that_share_a_block_are_apart_and_outlive_each_other(device, count):
    image = noise(count, 2, 3, 1, dtype="float32")
    found = px.min_max(on(device, image), capacity=1)
    expected = [one.numpy().copy() for one in found]
    same(expected[0], image.min(axis=(1, 2)))
    same(expected[1], image.max(axis=(1, 2)))
    for k in range(len(found)):
        kept = px.min_max(on(device, image), capacity=1)[k]
        px.min_max(on(device, image + 1), capacity=1)
        same(kept, expected[k])


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_counts_replace_what_out_held(device, dtype):
    image = noise(2, 170, 160, 3, dtype=dtype)
    image[:, ::3, :, 1] = 0
    used = on(device, np.full((2, 3), 7, np.int64))
    px.count_nonzero(on(device, image), out=used)
    same(used, np.count_nonzero(image, axis=(1, 2)))


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
@pytest.mark.parametrize("first", [0, 24_575, 24_576, 73_727, 73_728, 159_998])
def test_extremes_of_bytes_are_found_anywhere(device, dtype, first):
    image = np.full((400, 400), 9, dtype)
    image.flat[[first, -1]] = 100
    image.flat[first + 1] = 3
    found = px.min_max(on(device, image))
    assert (int(found.min), int(found.max)) == (3, 100)
    assert tuple(found.max_location.numpy()) == divmod(first, 400)[::-1]
    assert tuple(found.min_location.numpy()) == divmod(first + 1, 400)[::-1]


def test_moments_do_not_depend_on_the_threads():
    image = noise(700, 500, 3, dtype="float32")
    with threads(1):
        alone = np.stack(px.mean_std(image))
    with threads(5):
        same(np.stack(px.mean_std(image)), alone)


def test_measurements_are_captured_in_a_cuda_graph(gpu, torch, torch_on_gpu):
    def everything(batch):
        results = [one for measure in MEASURES.values() for one in measure(batch)]
        return [*results, px.equalize(batch), px.clahe(batch)]

    frames = torch.zeros((2, 40, 50, 3), dtype=torch.uint8, device=gpu)
    everything(frames)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = [torch.from_dlpack(one) for one in everything(frames)]
    for seed in range(2):
        batch = noise(2, 40, 50, 3, seed=seed)
        frames.copy_(torch.from_numpy(batch))
        graph.replay()
        for result, expected in zip(results, everything(batch), strict=True):
            same(result.cpu().numpy(), expected)


def test_photographs_equal_opencv(device, photos):
    for path in photos[:2]:
        image = np.asarray(px.load(path))[:480, :640]
        source = on(device, image)
        same(px.equalize(source), by_channel(cv2.equalizeHist, image))
        same(px.clahe(source, clip_limit=2), opencv_clahe(image, 2))
        same(px.histogram(source), calc_hist(image, None, 256, (0, 256)))


GRAY = np.zeros((4, 6), np.uint8)
REAL = GRAY.astype(np.float32)
VAST = np.broadcast_to(np.uint8(0), (2**16, 2**16))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: px.histogram(GRAY, bins=0), "histogram: bins is 0 but must be between 1 and"),
        (lambda: px.histogram(GRAY, bins=2**20 + 1), "bins is 1048577"),
        (lambda: px.histogram(REAL), "float32, which needs a range"),
        (
            lambda: px.histogram(GRAY, range=(3, 3)),
            r"range is \(3, 3\) but must be finite and rise",
        ),
        (lambda: px.histogram(GRAY, range=(4, 3)), "must be finite and rise"),
        (lambda: px.histogram(GRAY, range=(0, np.inf)), "must be finite and rise"),
        (lambda: px.histogram(GRAY, range=(np.nan, 1)), "must be finite and rise"),
        (lambda: px.histogram(GRAY, out=np.zeros(256, np.int32)), r"must be \(256\) int64"),
        (lambda: px.mean_std(GRAY, mask=REAL), "mask has 1 channel of float32 but must have 1 of"),
        (lambda: px.mean_std(GRAY, mask=GRAY.T), "mask of image 0 is 4x6 but must be 6x4"),
        (lambda: px.mean_std([GRAY, GRAY.T], mask=GRAY), "mask of image 1 is 6x4 but must be 4x6"),
        (lambda: px.count_nonzero([GRAY] * 3, mask=[GRAY] * 2), "2 masks for 3 images"),
        (lambda: px.count_nonzero([GRAY, REAL]), "item 1 of the list has"),
        (lambda: px.min_max(GRAY, capacity=-1), "min_max: capacity is -1"),
        (lambda: px.equalize(REAL), "equalize: .*float32"),
        (lambda: px.clahe(REAL), "clahe: .*float32"),
        (lambda: px.clahe(GRAY, tiles_x=257), "clahe: tiles_x = 257"),
        (lambda: px.clahe(GRAY, clip_limit=-1), "clahe: clip_limit = -1"),
        (lambda: px.clahe(GRAY.astype(np.uint16), tiles_x=200), "uint16 allows at most 1024"),
        (lambda: px.clahe(VAST, tiles_x=1, tiles_y=1), r"at most 2\^30 pixels"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
