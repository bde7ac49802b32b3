"""find_homography against cv2.findHomography, and the chain from features to a warp."""

import runpy
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, check_fields, noise, on, same, seeds

import pixloom as px

METHODS = ["ransac", "least_squares"]
CORNERS = np.array([[0, 0], [1000, 0], [1000, 700], [0, 700]], np.float32)


def mapped(matrix, points):
    return cv2.perspectiveTransform(points[None].astype(np.float64), np.asarray(matrix))[0]


def errors(matrix, source, target):
    return np.linalg.norm(mapped(matrix, source) - target, axis=1)


def rms(matrix, source, target):
    return np.sqrt(np.mean(errors(matrix, source, target) ** 2))


def scene(count, seed=0, sigma=0.0, outliers=0.0):
    """Points, their noisy targets, which of those are good, and the true matrix."""
    rng = np.random.default_rng(seed)
    moved = CORNERS + rng.uniform(-150, 150, (4, 2)).astype(np.float32)
    truth = cv2.getPerspectiveTransform(CORNERS, moved)
    source = rng.uniform(0, (1000, 700), (count, 2)).astype(np.float32)
    source[:4] = CORNERS[:count]
    target = mapped(truth, source) + rng.normal(0, sigma, (count, 2))
    good = rng.permutation(count) >= outliers * count
    target[~good] = rng.uniform(0, (1000, 700), ((~good).sum(), 2))
    return source, target.astype(np.float32), good, truth


def fit(device, *points, **how):
    """The result as arrays. The GPU and every instruction set must give the same bits."""
    expected = [np.asarray(one) for one in px.find_homography(*points, device="cpu", **how)]
    check_fields(device, lambda: px.find_homography(*points, device=device, **how), expected)
    return px.Homography(*expected)


@given(count=st.one_of(st.integers(4, 9), st.integers(4, 400)), seed=seeds, sigma=st.floats(0, 9))
def test_least_squares_is_as_good_as_opencv(device, count, seed, sigma):
    source, target, _, _ = scene(count, seed, sigma)
    theirs, _ = cv2.findHomography(source, target, 0)
    matrix, inliers, used = fit(device, source, target, method="least_squares")
    assert rms(matrix, source, target) <= rms(theirs, source, target) * (1 + 1e-6) + 1e-6
    assert np.abs(mapped(matrix, CORNERS) - mapped(theirs, CORNERS)).max() < 0.01
    assert matrix[2, 2] == 1 and inliers.all() and used == count


@pytest.mark.parametrize("outliers", [0, 0.3, 0.6, 0.75])
def test_ransac_is_as_good_as_opencv(device, outliers):
    ours, theirs = [], []
    for seed in range(4):
        source, target, good, truth = scene(300, seed, 0.7, outliers)
        matrix, inliers, count = fit(device, source, target, seed=seed)
        distances = errors(matrix, source, target)
        clear = np.abs(distances - 3) > 0.01
        same(inliers[clear], (distances < 3).astype(np.uint8)[clear])
        assert count == inliers.sum() and inliers[good].mean() > 0.98 and inliers[~good].sum() < 3
        exact = mapped(truth, source)
        ours.append(rms(matrix, source, exact))
        theirs.append(rms(cv2.findHomography(source, target, cv2.RANSAC, 3)[0], source, exact))
    assert max(ours) < 0.5 and np.mean(ours) <= 1.05 * np.mean(theirs)


def test_the_seed_the_iterations_and_the_confidence_count(device):
    source, target, good, _ = scene(100, 1, 0.3, 0.85)

    def counts(**how):
        return [fit(device, source, target, seed=seed, **how).count for seed in range(3)]

    assert max(counts(iterations=1)) < good.sum() / 2
    assert min(counts(confidence=0)) < good.sum() / 2
    assert fit(device, source, target, iterations=5000).count == good.sum()
    # In a large batch, a GPU's block takes several groups of samples.
    batch = np.broadcast_to(source, (64, 100, 2))
    last = fit(device, batch, target, count=[0] * 63 + [100], iterations=5000, confidence=1)
    assert last.count[-1] == good.sum()
    one, other = (fit(device, source, target, iterations=9, seed=seed) for seed in (1, 2))
    assert (one.matrix != other.matrix).any()


@pytest.mark.parametrize("method", METHODS)
def test_mirrors_and_any_scale_and_place(device, method):
    source, target, _, _ = scene(40, 3)
    for scale, shift in [(1e-3, 0), (1e4, 0), (1, 3e4), ([-1, 1], 0)]:
        size = np.abs(scale).max()
        a, b = source * size + shift, target * scale - shift
        matrix, _, count = fit(device, a, b, method=method, threshold=3 * size)
        assert count == 40 and errors(matrix, a, b).max() < 0.01 * size


@pytest.mark.parametrize("method", METHODS)
def test_the_origin_may_map_to_infinity(device, method):
    source = np.array([[x, y] for x in (1, 2, 4) for y in (1, 2, 3)], np.float32)
    target = np.stack([1 / source[:, 0], source[:, 1] / source[:, 0]], 1)
    matrix = fit(device, source, target, method=method).matrix
    assert errors(matrix, source, target).max() < 1e-9 and np.abs(matrix).max() < 10


@pytest.mark.sanitizer
@pytest.mark.parametrize("method", METHODS)
def test_degenerate_points_give_zeros(device, method):
    spread = scene(12)[0]
    line = np.linspace((3, 7), (911, 433), 12, dtype=np.float32)
    almost = np.concatenate([line[:-1], [[5, 600]]])
    cases = [
        (line, spread),
        (spread, line),
        (line, line),
        (almost, almost),
        (line / 99 + 2000, line / 77 + 1000),
        (spread * 0 + 5, spread),
        (spread, spread * 0),
        (spread * np.nan, spread),
        (spread[[0, 1, 2] * 4], spread[[0, 1, 2] * 4]),
        (spread, spread),
    ]
    source, target = (np.stack(side) for side in zip(*cases, strict=True))
    count = [12] * (len(cases) - 1) + [3]
    found = fit(device, source, target, count=count, method=method, iterations=100)
    assert not any(one.any() for one in found)
    for empty in (spread[:0], spread[:3], source[:0]):
        found = fit(device, empty, empty, method=method)
        assert found.inliers.shape == empty.shape[:-1] and not any(one.any() for one in found)


@pytest.mark.sanitizer
@pytest.mark.parametrize("method", METHODS)
def test_a_batch_equals_its_sets(device, method):
    scenes = [scene(150, seed, 0.5, 0.4 * (method == "ransac")) for seed in range(3)]
    source, target = (np.stack([one[side] for one in scenes]) for side in (0, 1))
    counts = np.array([999, 31, 129], np.int32)
    found = fit(device, source, target, count=on(device, counts), method=method, iterations=300)
    for i, n in enumerate(counts):
        one = fit("cpu", source[i, :n], target[i, :n], method=method, iterations=300)
        same(found.matrix[i], one.matrix)
        same(found.inliers[i, :n], one.inliers)
        assert found.count[i] == one.count == found.inliers[i].sum() > 10
    shared = fit(device, source[0], target[[1, 0]], method=method, iterations=300)
    same(shared.matrix[1], found.matrix[0])


@pytest.mark.sanitizer
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_pairs_and_what_is_left_out(device, method, dtype):
    source, target, _, _ = scene(1100, 5, 0.5)
    order = np.random.default_rng(0).permutation(1100)
    pairs = np.stack([order, np.arange(1100)], 1).astype(dtype)
    shuffled = target[order]
    pairs[[3, 50, 1050], [0, 1, 0]] = -1, 1100, np.iinfo(dtype).max
    shuffled[[7, 9], [0, 1]] = np.nan, -np.inf
    usable = ~np.isin(np.arange(1100), [3, 50, 1050, 7, 9, 1098, 1099])
    found = fit(device, source, shuffled, pairs=pairs, count=1098, method=method)
    expected = fit("cpu", source[order][usable], shuffled[usable], method=method)
    same(found.matrix, expected.matrix)
    same(found.inliers, usable.astype(np.uint8))


def test_huge_outliers_do_no_harm(device):
    source, target, _, _ = scene(50, 2)
    source[5], target[9] = 3e38, -3e38
    matrix, inliers, _ = fit(device, source, target)
    assert np.flatnonzero(inliers == 0).tolist() == [5, 9]
    assert errors(matrix, source[10:], target[10:]).max() < 0.01


def test_types_strides_and_out(device):
    source, target = (np.round(side) for side in scene(30, 4)[:2])
    expected = fit(device, source, target)
    same(fit(device, source.astype("i2"), np.asfortranarray(target, "f8")).matrix, expected.matrix)
    same(fit(device, source.tolist(), target.tolist()).matrix, expected.matrix)
    out = np.zeros((3, 3), np.float32).T
    px.find_homography(source, target, dtype="float32", out=[out], device=device)
    same(out, expected.matrix.astype(np.float32))


@pytest.mark.sanitizer
def test_the_chain_is_captured_in_a_graph(gpu, torch, torch_on_gpu):
    def inputs(seed):
        source, target, _, _ = scene(90, seed, 0.5, 0.3)
        query = noise(90, 32, seed=seed)
        count = np.array(70 + seed, np.int32)
        return [source, target[::-1].copy(), query, query[::-1].copy(), count, noise(60, 80, 3)]

    def work(source, target, query, train, count, image):
        matches = px.match_descriptors(query, train, norm="hamming", ratio=0.8, query_count=count)
        found = px.find_homography(source, target, pairs=matches.pairs, count=matches.count)
        return found.matrix, px.warp_perspective(image, found.matrix)

    held = [torch.from_numpy(one).to(gpu) for one in inputs(0)]
    work(*held)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = [torch.from_dlpack(one) for one in work(*held)]
    for seed in (1, 2):
        for tensor, fresh in zip(held, inputs(seed), strict=True):
            tensor.copy_(torch.from_numpy(fresh))
        graph.replay()
        for actual, expected in zip(results, work(*inputs(seed)), strict=True):
            same(actual.cpu(), expected)


def test_real_matches(device, photos):
    corners = CORNERS * 0.4
    ours, theirs = [], []
    for seed, path in enumerate(photos[:3]):
        moved = corners + np.random.default_rng(seed).uniform(-40, 40, (4, 2)).astype(np.float32)
        truth = cv2.getPerspectiveTransform(corners, moved)
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        image = cv2.resize(image, (400, 280), interpolation=cv2.INTER_AREA)
        a, b = px.sift(image), px.sift(cv2.warpPerspective(image, truth, (400, 280)))
        counts = {"query_count": a.count, "train_count": b.count}
        pairs = px.match_descriptors(a.descriptors, b.descriptors, **counts).pairs
        matrix = fit(device, a.points, b.points, pairs=pairs).matrix
        i, j = np.asarray(pairs)[: np.asarray(a.count)].T
        source, target = np.asarray(a.points)[i], np.asarray(b.points)[j]
        ours.append(rms(matrix, corners, moved))
        theirs.append(rms(cv2.findHomography(source, target, cv2.RANSAC)[0], corners, moved))
    assert max(ours) < 1.5 and np.mean(ours) <= 1.2 * np.mean(theirs)


def test_the_stitching_example(device, tmp_path, monkeypatch, capsys):
    example = runpy.run_path(str(ROOT / "examples/stitch.py"))

    def panorama(*files):
        output = str(tmp_path / "panorama.png")
        monkeypatch.setattr(sys, "argv", ["stitch.py", *files, "-o", output, "--device", device])
        example["main"]()
        assert f"agree on {device}" in capsys.readouterr().out
        return np.asarray(px.load(output)).astype(int)

    # The first view starts at row 60 of the scene, and ends at column 520.
    whole = np.asarray(example["made_up_scene"]())
    assert np.abs(panorama()[20:320, 520:830] - whole[80:380, 520:830]).mean() < 6

    files = [str(tmp_path / name) for name in ("right.png", "left.png", "blank.png")]
    for path, view in zip(files, [whole[200:, 90:300], whole[200:, :210], whole * 0], strict=True):
        px.save(path, view[:160])
    joined = panorama(*files[:2])
    assert 300 <= joined.shape[1] <= 301
    assert (
        min(
            np.abs(joined[i : i + 160, -300:] - whole[200:360, :300]).mean()
            for i in range(len(joined) - 159)
        )
        < 2
    )
    with pytest.raises(SystemExit, match="do not seem to overlap"):
        panorama(files[0], files[2])


POINTS = scene(6)[0]


def test_empty_lists_have_no_homography(device):
    for points, pairs in [([], None), (POINTS, [])]:
        matrix, inliers, count = px.find_homography(points, points, pairs=pairs, device=device)
        assert not matrix.numpy().any() and inliers.shape == (0,) and int(count) == 0


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        (r"source has the shape \(2, 6\) but must be \(P, 2\)", {"source": POINTS.T}),
        ("source has 6 points but target has 5", {"target": POINTS[1:]}),
        (r"reshape OpenCV's \(P, 1, 2\)", {"source": POINTS[:, None], "target": POINTS[:, None]}),
        ("pairs is float32 but must be int32 or int64", {"pairs": POINTS}),
        ("pairs has 3 sets but source has 1", {"source": POINTS[None], "pairs": noise(3, 4, 2)}),
        (r"count has the shape \(2\)", {"count": [4, 5]}),
        ("ransac, least_squares", {"method": "lmeds"}),
        ("threshold is 0 but must be above 0", {"threshold": 0}),
        ("iterations is 2000000 but must be from 1 to 1048576", {"iterations": 2_000_000}),
        ("confidence is 99 but must be from 0 to 1", {"confidence": 99}),
        ("dtype is int32 but must be float64 or float32", {"dtype": "int32"}),
    ],
)
def test_misuse(message, arguments):
    with pytest.raises(ValueError, match=f"find_homography: .*{message}"):
        px.find_homography(**{"source": POINTS, "target": POINTS, **arguments})
