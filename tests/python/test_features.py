"""SIFT, against OpenCV's."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import images, noise, on, same, simd, threads

import pixloom as px

OPENCV_NAMES = {
    "layers": "nOctaveLayers",
    "contrast_threshold": "contrastThreshold",
    "edge_threshold": "edgeThreshold",
    "sigma": "sigma",
    "precise_upscale": "enable_precise_upscale",
}


def clouds(height, width, seed=0):
    """Texture at several scales."""
    rng = np.random.default_rng(seed)
    total = np.zeros((height, width), np.float32)
    for cell in (3, 6, 13, 29):
        coarse = rng.standard_normal((height // cell + 2, width // cell + 2), np.float32)
        total += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return np.clip(128 + 30 * total, 0, 255).astype(np.uint8)


def arrays(features):
    return px.Features(*(tensor.numpy() for tensor in features))


def used(features):
    """The keypoints of one image."""
    *parts, count = arrays(features)
    return px.Features(*(part[:count] for part in parts), count)


def same_features(actual, expected, note=""):
    for name, ours, theirs in zip(px.Features._fields, actual, expected, strict=True):
        same(ours, theirs, note=f"{note} {name}:")


def opencv_sift(**how):
    defaults = {"layers": 3, "contrast_threshold": 0.04, "edge_threshold": 10, "sigma": 1.6}
    how = {**defaults, "precise_upscale": False, **how}
    return cv2.SIFT_create(nfeatures=0, **{OPENCV_NAMES[name]: how[name] for name in how})


def opencv(image, **how):
    found, descriptors = opencv_sift(**how).detectAndCompute(image, None)
    packed = np.array([point.octave for point in found])
    return px.Features(
        np.array([point.pt for point in found]),
        np.array([point.size for point in found]),
        np.array([point.angle for point in found]),
        np.array([point.response for point in found]),
        packed.astype(np.int8),
        (packed >> 8 & 255) + (packed >> 16) / 255 - 0.5,
        descriptors,
        len(found),
    )


def twins(ours, theirs):
    """The indices of keypoints within 0.02 pixels, 0.02 of size and 0.2 degrees of each other."""

    def signature(features):
        turn = np.radians(features.angles)
        parts = [features.points, features.sizes, 5.73 * np.cos(turn), 5.73 * np.sin(turn)]
        return np.column_stack(parts).astype(np.float32)

    matches = cv2.BFMatcher(cv2.NORM_L2, True).match(signature(ours), signature(theirs))
    return np.array([(m.queryIdx, m.trainIdx) for m in matches if m.distance < 0.02]).T


def check_reproduces(ours, theirs):
    assert theirs.count > 30
    a, b = twins(ours, theirs)
    assert len(a) >= 0.98 * max(ours.count, theirs.count)
    same(ours.octaves[a], theirs.octaves[b].astype(np.int32))
    assert np.abs(ours.layers[a] - theirs.layers[b]).max() < 0.02
    assert np.abs(ours.responses[a] - theirs.responses[b]).max() < 1e-5
    error = np.abs(ours.descriptors[a] - theirs.descriptors[b]).max(axis=1)
    assert (error <= 1).mean() >= 0.99


@pytest.fixture(scope="module")
def grays(photos):
    """The middle of each photograph."""
    whole = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in photos]
    return [
        np.ascontiguousarray(gray[max(h // 2 - 150, 0) :, max(w // 2 - 200, 0) :][:300, :401])
        for gray in whole
        for h, w in [gray.shape]
    ]


def test_reproduces_opencv_on_photographs(device, grays):
    for gray in grays:
        check_reproduces(used(px.sift(on(device, gray))), opencv(gray))


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"precise_upscale": True},
        {"layers": 1, "contrast_threshold": 0.02},
        {"layers": 2, "sigma": 1.2},
        {"layers": 11, "edge_threshold": 4},
        {"sigma": 3.1, "contrast_threshold": 0},
        {"contrast_threshold": 0.11, "edge_threshold": 30},
    ],
    ids=str,
)
def test_reproduces_opencv_with_other_arguments(device, how):
    image = clouds(131, 173)
    check_reproduces(used(px.sift(on(device, image), **how)), opencv(image, **how))


def test_without_upscale_it_describes_as_opencv_does(device):
    # OpenCV always upscales to detect, but not to describe keypoints that are all of octave 0 on.
    image = clouds(150, 190)
    ours = used(px.sift(on(device, image), upscale=False))
    assert ours.count > 50 and ours.octaves.min() == 0
    points = [
        cv2.KeyPoint(*point, size, angle, 0, octave | round(layer) << 8)
        for point, size, angle, _, octave, layer in zip(
            *(part.tolist() for part in ours[:6]), strict=True
        )
    ]
    assert np.abs(ours.descriptors - opencv_sift().compute(image, points)[1]).max() <= 1


@pytest.mark.parametrize("how", [{"upscale": False}, {"precise_upscale": True}, {}], ids=str)
def test_a_blob_is_found_where_it_is(device, how):
    y, x = np.mgrid[:70, :90]
    image = np.round(220 * np.exp(-((x - 40.3) ** 2 + (y - 31.6) ** 2) / 32)).astype(np.uint8)
    found = used(px.sift(on(device, image), **how))
    shift = 0 if how else 0.25
    assert np.abs(found.points[0] - (40.3 + shift, 31.6 + shift)).max() < 0.05
    # A difference of Gaussians is named after the sharper of the two.
    assert found.sizes[0] == pytest.approx(2 * 4 / 2 ** (1 / 6), rel=0.03)


def scores(first, second, matrix):
    """How many keypoints come back within 2 pixels, and how many are matched to such a one."""
    moved = cv2.perspectiveTransform(first.points[None].astype(np.float64), matrix)[0]
    near = np.linalg.norm(moved[:, None] - second.points, axis=2) < 2
    pairs = cv2.BFMatcher().knnMatch(
        *(f.descriptors.astype(np.float32) for f in (first, second)), 2
    )
    right = sum(near[a.queryIdx, a.trainIdx] for a, b in pairs if a.distance < 0.8 * b.distance)
    return np.array([near.any(axis=1).sum(), right])


@pytest.mark.parametrize(("degrees", "scale", "tilt"), [(35, 0.8, 0), (160, 1.2, 6e-4)])
def test_repeats_and_matches_as_well_as_opencv(device, grays, degrees, scale, tilt):
    matrix = np.vstack([cv2.getRotationMatrix2D((200, 150), degrees, scale), [tilt, 0, 1]])
    ours = theirs = 0
    for gray in grays[:3]:
        pair = gray, cv2.warpPerspective(gray, matrix, (400, 300))
        ours += scores(*(used(px.sift(on(device, one))) for one in pair), matrix)
        theirs += scores(*map(opencv, pair), matrix)
    assert (theirs > 200).all()
    assert (ours >= 0.99 * theirs).all()


def check_everywhere(device, pictures, **how):
    """The scalar definition's bits, on the GPU or with every instruction set."""
    with simd("reference"):
        expected = arrays(px.sift(pictures, **how))
    for target in px.simd_targets()[:-1] if device == "cpu" else [""]:
        with simd(target):
            found = px.sift([on(device, picture) for picture in pictures], **how)
        assert all(tensor.device == device for tensor in found)
        same_features(arrays(found), expected, f"{device} {target}")
    return expected


@pytest.mark.sanitizer
@pytest.mark.parametrize(
    "how",
    [
        {"max_count": 300},
        {"max_count": 9, "upscale": False},
        {"max_count": 40, "layers": 1, "sigma": 3.4, "contrast_threshold": 0},
        {"max_count": 99, "layers": 16, "sigma": 1.3, "precise_upscale": True},
    ],
    ids=str,
)
def test_all_back_ends_give_the_same_bits(device, how):
    pictures = [clouds(35, 131), clouds(4, 40), clouds(57, 30, seed=1)[::-1, 1:]]
    assert check_everywhere(device, pictures, **how).count.sum() > 0


@pytest.mark.sanitizer
@pytest.mark.parametrize("max_count", [77, 2500])
def test_a_dense_pattern_with_equal_responses(device, max_count):
    # Far more keypoints than a photograph has, which the GPU does not list but only marks.
    y, x = np.mgrid[:80, :90]
    board = ((x // 3 + y // 3) % 2 * 255).astype(np.uint8)
    found = check_everywhere(device, [board], max_count=max_count, sigma=0.8, upscale=False)
    assert found.count[0] >= min(max_count, 2000)
    assert len(np.unique(found.responses)) < found.count[0] / 3


@settings(max_examples=15)
@given(
    st.lists(images(channels=(1,)), min_size=1, max_size=3),
    st.fixed_dictionaries(
        {
            "max_count": st.integers(1, 60),
            "layers": st.integers(1, 5),
            "contrast_threshold": st.sampled_from([0, 0.02]),
            "edge_threshold": st.sampled_from([10, 1e6]),
            "sigma": st.floats(0.1, 2.5),
            "upscale": st.booleans(),
        }
    ),
)
def test_any_size_and_strides(device, pictures, how):
    check_everywhere(device, pictures, **how)


def test_a_capacity_keeps_the_strongest(device):
    image = on(device, clouds(90, 120))
    everything = arrays(px.sift(image, max_count=2000))
    count = int(everything.count)
    assert 100 < count < 2000
    assert (np.diff(everything.responses) <= 0).all() and everything.responses[count - 1] > 0
    assert not any(part[count:].any() for part in everything[:-1])
    assert everything.angles.min() >= 0 and everything.angles.max() < 360
    # One of them cuts between two angles of one point.
    between = 1 + int(np.argmax(np.diff(everything.responses) == 0))
    for capacity in (0, 1, between, count - 1, count):
        expected = [part[:capacity] for part in everything[:-1]] + [np.int32(capacity)]
        same_features(arrays(px.sift(image, max_count=capacity)), expected)


def test_batches_equal_single_images(device):
    batch = np.stack([clouds(40, 50, seed) for seed in range(5)])
    singles = [arrays(px.sift(picture, max_count=80)) for picture in batch]
    expected = [np.stack(parts) for parts in zip(*singles, strict=True)]
    same_features(arrays(px.sift(on(device, batch, "NHW"), max_count=80)), expected)
    same_features(arrays(px.sift(batch[..., None], max_count=80, device=device)), expected)
    same_features(arrays(px.sift(list(batch), max_count=80, device=device)), expected)


def test_a_batch_that_takes_turns_with_the_memory(gpu):
    # At most 4096 images are searched together.
    few = np.stack([clouds(12, 12, seed) for seed in range(7)])[..., None]
    how = {"max_count": 2, "contrast_threshold": 0}
    expected = arrays(px.sift(few, **how))
    assert expected.count.any()
    order = np.arange(4100) % 7
    same_features(arrays(px.sift(few[order], device=gpu, **how)), [e[order] for e in expected])


def test_threads_change_nothing():
    pictures = [clouds(260, 300), clouds(100, 90)]
    with threads(1):
        alone = arrays(px.sift(pictures))
    with threads(5):
        same_features(arrays(px.sift(pictures)), alone)


def test_nothing_to_find(device):
    for image in (np.full((40, 40), 77, np.uint8), noise(1, 1), noise(5, 300)):
        found = arrays(px.sift(on(device, image), max_count=3))
        assert found.descriptors.shape == (3, 128) and not any(part.any() for part in found)
    for batch in ([], np.zeros((0, 20, 20, 1), np.uint8)):
        found = px.sift(batch, max_count=3, device=device)
        assert (found.points.shape, found.count.shape) == ((0, 3, 2), (0,))


def test_out_may_have_any_strides(device):
    image = clouds(40, 50)
    expected = arrays(px.sift(image, max_count=30))
    table = on(device, np.full((30, 4), -1, np.float32))
    found = px.sift(on(device, image), max_count=30, out=[table[:, :2], None, table[:, 3]])
    same_features(arrays(found), expected)
    untouched = np.full(30, -1, np.float32)
    same(table.numpy(), np.column_stack([expected.points, untouched, expected.angles]))


@pytest.fixture
def to_torch(gpu, torch, torch_on_gpu):
    return lambda array: torch.from_numpy(array).to(gpu)


def test_large_frames_take_turns_with_the_memory(to_torch):
    # Two of them fill it.
    frames = [clouds(1500, 2001 + seed, seed) for seed in range(3)]
    expected = arrays(px.sift(frames, max_count=20000))
    assert (expected.count == 20000).all()
    same_features(arrays(px.sift(list(map(to_torch, frames)), max_count=20000)), expected)


def test_is_captured_in_a_graph(to_torch, torch):
    source = to_torch(np.zeros((60, 70), np.uint8))
    px.sift(source, max_count=99)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        found = [torch.from_dlpack(part) for part in px.sift(source, max_count=99)]
    for seed in (1, 2):
        image = clouds(60, 70, seed)
        source.copy_(torch.from_numpy(image))
        graph.replay()
        same_features([part.cpu() for part in found], arrays(px.sift(image, max_count=99)))


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"images": noise(20, 20, 3)}, "has 3 channels but must have 1"),
        ({"images": noise(20, 20, dtype="float32")}, "is float32 but must be uint8"),
        ({"images": np.broadcast_to(np.uint8(0), (9000, 9000))}, "9000x9000 .* limit of 8 GiB"),
        ({"max_count": -1}, "max_count is -1 but must be between 0 and 1048576"),
        ({"max_count": 2**20 + 1}, "max_count is 1048577"),
        ({"layers": 0}, "layers is 0 but must be between 1 and 16"),
        ({"layers": 17}, "layers is 17"),
        ({"contrast_threshold": -0.5}, "contrast_threshold is -0.5"),
        ({"edge_threshold": float("nan")}, "edge_threshold is nan"),
        ({"sigma": 0}, "sigma is 0 but with 3 layers must be between 0.1 and 12.4"),
        ({"sigma": 3.5, "layers": 1}, "sigma is 3.5 but with 1 layers .* 3.4"),
        ({"upscale": False, "precise_upscale": True}, "precise_upscale needs upscale"),
        ({"out": [np.zeros((5, 2), np.float32)]}, r"out for points is \(5, 2\)"),
    ],
)
def test_bad_arguments(how, message):
    with pytest.raises(ValueError, match=f"sift: .*{message}"):
        px.sift(**{"images": noise(20, 20), **how})
