"""match_descriptors against cv2.BFMatcher."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles.results import opencv_matches
from support import check_fields, noise, on, same, seeds

import pixloom as px

KINDS = [
    ("uint8", "hamming"),
    ("uint8", "l1"),
    ("uint8", "l2"),
    ("uint32", "hamming"),
    ("uint32", "l1"),
    ("uint32", "l2"),
    ("float32", "l1"),
    ("float32", "l2"),
]
OPTIONS = [
    {},
    {"k": 2},
    {"k": 3},
    {"k": 64},
    {"cross_check": True},
    {"ratio": 0.9},
    {"ratio": 1, "cross_check": True},
]


def descriptors(*shape, dtype, norm, seed=0, levels=256):
    """Whole numbers, whose sums OpenCV has exactly in any order. Few levels make many ties."""
    if norm == "hamming" and levels == 256:
        return noise(*shape, dtype=dtype, seed=seed)
    return np.random.default_rng(seed).integers(0, levels, shape).astype(dtype)


def holds(device, query, train, **how):
    run = lambda: px.match_descriptors(query, train, device=device, **how)  # noqa: E731
    check_fields(device, run, opencv_matches(query, train, **how))


@pytest.mark.sanitizer
@pytest.mark.parametrize(("dtype", "norm"), KINDS)
def test_each_kind_equals_opencv(device, dtype, norm):
    length = {"uint8": 128 if norm == "l2" else 61, "uint32": 8, "float32": 37}[dtype]
    query = descriptors(131, length, dtype=dtype, norm=norm, seed=1)
    train = descriptors(150, length, dtype=dtype, norm=norm, seed=2)
    holds(device, query, train, norm=norm, k=2)
    holds(device, query[:9], train, norm=norm, k=37)
    holds(device, query[:40], train[:70], norm=norm, ratio=0.99, cross_check=True)


@given(
    kind=st.sampled_from(KINDS),
    how=st.sampled_from(OPTIONS),
    queries=st.integers(0, 70),
    rows=st.integers(0, 200),
    length=st.one_of(st.integers(1, 9), st.integers(1, 70)),
    levels=st.sampled_from([2, 256]),
    seed=seeds,
)
def test_any_sizes_strides_and_ties(device, kind, how, queries, rows, length, levels, seed):
    dtype, norm = kind
    both = descriptors(queries + rows, length + 1, dtype=dtype, norm=norm, seed=seed, levels=levels)
    holds(device, both[:queries, 1:], both[queries:, :-1][::-1], norm=norm, **how)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_sums_with_the_same_root_tie(device, k):
    # The sums fall by 1 from row to row, near 2^24, where about four have each float32 root.
    query = np.zeros((3, 384), np.uint8)
    train = np.tril(np.ones((128, 384), np.uint8))[::-1].copy()
    train[:, 128:] = 255
    for rows in (64, 126, 127, 128):
        holds(device, query, train[:rows], k=k)
    assert opencv_matches(query, train[:126], k=2)[0][:2, 1].tolist() != [125, 124]


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_the_longest_descriptors_do_not_overflow(device, norm):
    train = np.full((64, 32768), 255, np.uint8)
    train[40, :9999] = 0
    ones = np.array([32768 - 9999, 32768])
    sums = (ones * (255**2 if norm == "l2" else 255)).astype(np.float32)
    found = px.match_descriptors(0 * train[:1], train, norm=norm, k=2, device=device)
    same(found.pairs, np.array([[0, 40], [0, 0]], np.int32))
    same(found.distances, np.sqrt(sums) if norm == "l2" else sums)


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_fractions_are_close_to_opencv_and_the_same_everywhere(device, norm):
    query, train = noise(50, 128, dtype="float32"), noise(90, 128, dtype="float32", seed=1)
    pairs, distances, _ = opencv_matches(query, train, norm, k=3)
    found = [np.asarray(one) for one in px.match_descriptors(query, train, norm=norm, k=3)]
    same(found[0], pairs)
    np.testing.assert_allclose(found[1], distances, rtol=2e-6)
    check_fields(
        device, lambda: px.match_descriptors(query, train, norm=norm, k=3, device=device), found
    )


def test_real_descriptors(device, photos):
    image = cv2.resize(cv2.imread(str(photos[0]), cv2.IMREAD_GRAYSCALE), (400, 300))
    views = [image, cv2.warpAffine(image, cv2.getRotationMatrix2D((200, 150), 9, 1), (400, 300))]
    for finder, norm in [(cv2.SIFT_create(200), "l2"), (cv2.ORB_create(200), "hamming")]:
        a, b = (finder.detectAndCompute(view, None)[1].astype(np.uint8) for view in views)
        assert opencv_matches(a, b, norm, ratio=0.8)[2] > 20
        holds(device, a, b, norm=norm, ratio=0.8)
        holds(device, a, b, norm=norm, cross_check=True)


@pytest.mark.sanitizer
@pytest.mark.parametrize("how", [{"k": 2}, {"k": 5}, {"cross_check": True}])
@pytest.mark.parametrize("shared", [None, "query", "train"])
def test_batches_with_counts(device, how, shared):
    sets = {"query": noise(5, 21, 19, seed=1), "train": noise(5, 70, 19, seed=2)}
    given = dict(sets)
    if shared:
        given[shared] = sets[shared][0]
        sets[shared] = [given[shared]] * 5
    queries, rows = np.array([21, 0, 7, 99, 5], np.int32), np.array([70, 9, -3, 1, 65])
    each = [
        opencv_matches(a[:m], b[: max(n, 0)], rows=21 * how.get("k", 1), **how)
        for a, b, m, n in zip(sets["query"], sets["train"], queries, rows, strict=True)
    ]
    counts = {"query_count": on(device, queries), "train_count": on(device, rows)}
    expected = [np.stack(part) for part in zip(*each, strict=True)]
    check_fields(device, lambda: px.match_descriptors(**given, **counts, **how), expected)


@pytest.mark.parametrize(
    ("length", "norm"), [(8, "hamming"), (16, "hamming"), (32, "hamming"), (2100, "l2"), (5, "l1")]
)
def test_a_block_of_a_large_batch_takes_several_tiles(gpu, length, norm):
    # Only the last set is in use, which keeps the work small.
    query, train = noise(3, length, seed=1) // 4, noise(200, length, seed=2) // 4
    counts = np.zeros(1024, np.int32)
    counts[-1] = 3
    batch = np.broadcast_to(query, (1024, 3, length))
    found = px.match_descriptors(batch, train, norm=norm, k=2, query_count=counts, device=gpu)
    for actual, expected in zip(found, opencv_matches(query, train, norm, k=2), strict=True):
        same(np.asarray(actual)[-1], expected)


def test_many_queries_and_many_neighbors(device):
    # So many that the GPU takes the train set in parts, though few are in use.
    query, train = noise(70000, 4, seed=1), noise(600, 4, seed=2)
    found = px.match_descriptors(query, train, k=3, query_count=9, max_count=30, device=device)
    for actual, expected in zip(found, opencv_matches(query[:9], train, k=3, rows=30), strict=True):
        same(actual, expected)
    holds(device, query[:1100], train[:50], ratio=0.9)


@pytest.mark.parametrize("how", [{"k": 3}, {"cross_check": True}])
@pytest.mark.parametrize("rows", [0, 4, 100])
def test_max_count(device, how, rows):
    query, train = noise(20, 8, seed=1), noise(30, 8, seed=2)
    run = lambda: px.match_descriptors(query, train, max_count=rows, device=device, **how)  # noqa: E731
    check_fields(device, run, opencv_matches(query, train, rows=rows, **how))


@pytest.mark.sanitizer
def test_nan_counts_as_infinity(device):
    query = np.array([[0], [np.nan]], np.float32)
    train = np.array([[-np.nan], [np.inf], [2]], np.float32)
    for k in (2, 3):
        pairs = np.array([[[0, 2], [0, 0], [0, 1]], [[1, 0], [1, 1], [1, 2]]], np.int32)
        distances = np.array([2] + [np.inf] * (2 * k - 1), np.float32)
        expected = pairs[:, :k].reshape(-1, 2), distances, np.array(2 * k, np.int32)
        check_fields(
            device, lambda k=k: px.match_descriptors(query, train, k=k, device=device), expected
        )
    found = px.match_descriptors(query, train, ratio=0.5, device=device)
    assert np.asarray(found.pairs).tolist() == [[0, 2], [-1, -1]]


def test_an_empty_batch(device):
    found = px.match_descriptors(noise(0, 5, 8), noise(7, 8), k=2, device=device)
    assert [one.shape for one in found] == [(0, 10, 2), (0, 10), (0,)]


def test_out(device):
    query, train = noise(9, 16, seed=1), noise(11, 16, seed=2)
    pairs, count = np.zeros((2, 9), np.int32).T, np.zeros((), np.int32)
    found = px.match_descriptors(query, train, out=[pairs, None, count], device=device)
    for actual, expected in zip(
        (pairs, found.distances, count), opencv_matches(query, train), strict=True
    ):
        same(actual, expected)


BYTES = noise(5, 8)


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        (r"query has the shape \(8\) but must be \(Q, D\)", {"query": BYTES[0]}),
        ("query is int16 but must be uint8, uint32 or float32", {"query": BYTES.astype("i2")}),
        ("train are 7 of uint8 but those of query are 8", {"train": BYTES[:, 1:]}),
        ("train has 3 sets but query has 2", {"query": noise(2, 5, 8), "train": noise(3, 5, 8)}),
        (
            "hamming needs",
            {"query": BYTES.view("f4"), "train": BYTES.view("f4"), "norm": "hamming"},
        ),
        ("0 elements of uint8 but must have 1 to", {"query": noise(5, 0), "train": noise(5, 0)}),
        ("1 to 32768", {"query": noise(1, 32769), "train": noise(1, 32769)}),
        ("at most 16777216", {"train": np.broadcast_to(BYTES[0], (2**24 + 1, 8))}),
        ("hamming, l1, l2", {"norm": "cosine"}),
        ("k is 65 but must be from 1 to 64", {"k": 65}),
        ("k is 2 but must be 1 with cross_check", {"k": 2, "cross_check": True}),
        ("k is 2 but must be 1 with ratio", {"k": 2, "ratio": 0.8}),
        ("ratio is nan but must be above 0", {"ratio": float("nan")}),
        ("max_count is -1", {"max_count": -1}),
        ("query_count is float64 but must be int32 or int64", {"query_count": 2.5}),
        (r"train_count has the shape \(2\)", {"train_count": [1, 2]}),
        ("out for pairs", {"out": [np.zeros((4, 2), np.int32)]}),
    ],
)
def test_misuse(message, arguments):
    with pytest.raises(ValueError, match=f"match_descriptors: .*{message}"):
        px.match_descriptors(**{"query": BYTES, "train": BYTES, **arguments})
