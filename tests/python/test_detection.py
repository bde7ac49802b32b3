"""Non-maximum suppression, against torchvision. Outlines are in test_outlines.py."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles.results import dominant, greedy, scene
from support import check, on, same, seeds

import pixloom as px


def moved(device, how):
    return {k: on(device, v) if isinstance(v, np.ndarray) else v for k, v in how.items()}


def nms(device, boxes, scores, function=px.nms, box_format="xyxy", **how):
    boxes, scores = on(device, boxes), on(device, scores)
    return function(boxes, scores, box_format=box_format, **moved(device, how))


def check_batch(device, boxes, scores, count=None, classes=None, **how):
    kept = nms(device, boxes, scores, px.nms_padded, count=count, classes=classes, **how)
    expected = np.full((len(boxes), how.get("max_count", scores.shape[1])), -1)
    for i, row in enumerate(expected):
        some = i, slice(None if count is None else count[i])
        labels = None if classes is None else classes[some]
        found = greedy(boxes[some], scores[some], classes=labels, **how)
        row[: len(found)] = found
    assert kept.indices.device == kept.count.device == device
    same(kept.indices, expected)
    same(kept.count, (expected >= 0).sum(1, dtype=np.int32))


@given(
    count=st.one_of(st.integers(0, 70), st.integers(0, 400)),
    iou=st.sampled_from([0, 0.1, 0.2, 0.25, 1 / 3, 0.5, 0.6, 0.7, 1]),
    dtype=st.sampled_from(["float32", "float64"]),
    whole=st.booleans(),
    seed=seeds,
)
def test_nms_is_torchvisions(device, torch, count, iou, dtype, whole, seed):
    from torchvision import ops

    boxes, scores = scene(count, side=60, dtype=dtype, whole=whole, seed=seed)
    expected = ops.nms(torch.tensor(boxes), torch.tensor(scores), iou).numpy()
    check(device, lambda: nms(device, boxes, scores, iou=iou), expected)


def test_classes_are_batched_nms(device, torch):
    from torchvision import ops

    boxes, scores = scene(1200, side=100)
    classes = np.random.default_rng(0).integers(0, 5, 1200)
    expected = ops.batched_nms(*map(torch.tensor, (boxes, scores, classes)), 0.4).numpy()
    signed = classes.astype(np.float32)
    signed[(classes == 0) & (scores > 0)] = -0.0
    for labels in (classes.astype(np.uint8), classes + 2**62, classes << 32, signed):
        same(nms(device, boxes, scores, iou=0.4, classes=labels), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_limit_is_met_to_the_last_bit(device, torch, dtype):
    from torchvision import ops

    rng = np.random.default_rng(0)
    for scale in (1, 1e-21, 1e18, 1, 1, 1):  # areas that underflow, and sums that overflow
        boxes = ((np.array([0, 0, 9, 9]) + rng.uniform(0, 5, (2, 4))) * scale).astype(dtype)
        scores = np.array([2, 1], dtype)
        exact = ops.box_iou(torch.tensor(boxes), torch.tensor(boxes))[0, 1].item()
        for iou in (exact, np.nextafter(exact, 0), np.nextafter(exact, 1)):
            expected = greedy(boxes, scores, iou)
            assert scale != 1 or len(expected) == (1 if iou < exact else 2)
            check(device, lambda: nms(device, boxes, scores, iou=iou), expected)  # noqa: B023


@pytest.mark.parametrize(
    ("lists", "length", "dtype", "how"),
    [
        (3, 100, "float32", {}),
        (2, 50, "float32", {"max_count": 64}),
        (2, 2500, "float32", {"max_count": 40}),
        (1, 2500, "float32", {"max_count": 1000, "iou": 0.1}),
        (2, 2500, "float32", {"max_count": 300, "min_score": 1}),
        (2, 1300, "float32", {}),
        (1, 2500, "float32", {"max_count": 1030, "iou": 0.9}),
        (1, 33000, "float32", {"max_count": 200, "min_score": 2}),
        (3, 70, "float64", {"min_score": 0}),
        (2, 1100, "float64", {"max_count": 20}),
    ],
)
@pytest.mark.parametrize("whole", [False, pytest.param(True, marks=pytest.mark.sanitizer)])
def test_batches_on_each_route(device, lists, length, dtype, how, whole):
    boxes, scores = scene(lists, length, dtype=dtype, whole=whole)
    if whole:
        how = {**how, "classes": np.random.default_rng(0).integers(0, 3, scores.shape)}
        how["count"] = np.array([length - 7, 0, length][:lists], np.int32)
    check_batch(device, boxes, scores, **how)


@pytest.mark.parametrize("max_count", [None, 1000])
def test_long_lists(device, max_count):
    how = {"max_count": max_count} if max_count else {}
    check_batch(device, *scene(1, 6000, side=600), iou=0.2, **how)
    # Each box falls only if the one before it stays, and all scores are equal.
    chain = np.array([0, 0, 10, 10], np.float32) + np.arange(2100)[:, None] * np.float32([3, 0] * 2)
    kept = nms(device, chain.astype(np.float32), np.ones(2100, np.float32), **how)
    same(kept, np.arange(0, 2100, 2)[:max_count])


@pytest.mark.parametrize("scale", [1e-20, 1, 1e15])
def test_boxes_of_all_sizes_and_places(device, scale):
    rng = np.random.default_rng(0)
    center = rng.uniform(-500, 500, (1500, 2))
    size = 3 * np.exp(rng.exponential(1, (1500, 1))) * rng.uniform(1, 2, (1500, 2))
    boxes = (np.hstack([center - size, center + size]) * scale).astype(np.float32)
    scores = rng.random(1500, np.float32)
    for iou in (0, 0.3):
        same(nms(device, boxes, scores, iou=iou), greedy(boxes, scores, iou))


@pytest.mark.parametrize("count", [pytest.param(300, marks=pytest.mark.sanitizer), 1100])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_odd_numbers_are_torchvisions_too(device, count, dtype):
    boxes, scores = scene(count, side=50, dtype=dtype)
    rng = np.random.default_rng(1)
    odd = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 3e38, -3e38, 1e-40]
    boxes.flat[rng.integers(0, boxes.size, 150)] = rng.choice(odd, 150)
    scores[rng.integers(0, count, 60)] = rng.choice(odd, 60)
    boxes[::9] = boxes[::9, [2, 3, 0, 1]]
    for how in ({}, {"iou": 0}, {"min_score": -np.inf}, {"min_score": 0}):
        expected = greedy(boxes, scores, **how)
        check(device, lambda: nms(device, boxes, scores, **how), expected)  # noqa: B023
        assert np.isnan(scores[expected[0]]) == ("min_score" not in how)


def test_formats_types_and_strides(device, torch):
    from torchvision.ops import box_convert

    boxes, scores = scene(200, side=60)
    corners = box_convert(torch.tensor(boxes), "xywh", "xyxy").numpy()
    same(nms(device, boxes, scores, box_format="xywh"), greedy(corners, scores))
    for dtype in ("float16", "int8", "int16", "int32", "int64"):
        few, rough = boxes.astype(dtype), (scores * 20).astype(dtype)
        same(nms(device, few, rough), greedy(few.astype(np.float32), rough.astype(np.float32)))
    close = 1 + scores.astype(np.float64) * 1e-12
    same(nms(device, boxes, close), greedy(boxes, scores))
    # A detector's output: a row for each coordinate, then the scores.
    head = on(device, np.vstack([boxes.T, scores]).copy())
    kept = px.nms(head[:4].permute((1, 0))[::-1], head[4][::-1], box_format="xyxy")
    same(kept, greedy(boxes[::-1], scores[::-1]))
    kept = px.nms([[0, 0, 4, 4], [0, 0, 4, 5]], [0.1, 0.2], box_format="xywh", device=device)
    assert (kept.device, kept.numpy().tolist()) == (device, [1])


@given(
    count=st.integers(1, 300),
    iou=st.sampled_from([0, 0.25, 0.5, 0.7]),
    dtype=st.sampled_from(["float32", "float64"]),
    whole=st.booleans(),
    seed=seeds,
)
def test_dominant_boxes_follow_from_all_overlaps(device, count, iou, dtype, whole, seed):
    boxes, scores = scene(count, side=60, dtype=dtype, whole=whole, seed=seed)
    expected = dominant(boxes, scores, iou)
    check(device, lambda: nms(device, boxes, scores, px.dominant_boxes, iou=iou), expected)


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_dominant_boxes_of_a_batch(device, dtype):
    boxes, scores = scene(3, 600, dtype=dtype, whole=True)
    boxes[:, 5, 0] = scores[:, 6] = np.nan
    classes, counts = np.arange(1800).reshape(3, -1) % 2, np.array([600, 0, 333])
    expected = np.zeros((3, 600), np.uint8)
    for i, n in enumerate(counts):
        expected[i, :n] = dominant(boxes[i, :n], scores[i, :n], 0.3, classes[i, :n], -1)
    how = {"iou": 0.3, "classes": classes, "count": counts, "min_score": -1}
    same(nms(device, boxes, scores, px.dominant_boxes, **how), expected)


def test_empty_inputs(device):
    same(px.nms([], [], box_format="xyxy", device=device), np.zeros(0, np.int64))
    same(nms(device, *scene(9), max_count=0), np.zeros(0, np.int64))
    same(nms(device, *scene(9), min_score=99), np.zeros(0, np.int64))
    for dtype in ("float32", "float64"):
        for shape in ((0, 5), (2, 0)):
            check_batch(device, *scene(*shape, dtype=dtype), max_count=3)
            assert nms(device, *scene(*shape, dtype=dtype), px.dominant_boxes).shape == shape


def test_results_go_to_out(device):
    boxes, scores = scene(50, side=30)
    expected = greedy(boxes, scores)
    out = on(device, np.zeros(100, np.int64))[::2]
    same(nms(device, boxes, scores, out=out), expected)
    same(out, np.pad(expected, (0, 50 - len(expected)), constant_values=-1))
    count = np.zeros((), np.int32)
    kept = nms(device, boxes, scores, px.nms_padded, count=20, out=[None, count])
    assert kept.indices.shape == (50,) and count == len(greedy(boxes[:20], scores[:20]))


@pytest.mark.sanitizer
def test_counts_on_the_gpu_are_clamped(gpu):
    boxes, scores = scene(2, 40)
    kept = nms(gpu, boxes, scores, px.nms_padded, count=np.array([-5, 2**40]))
    assert kept.count.numpy().tolist() == [0, len(greedy(boxes[1], scores[1]))]


@pytest.mark.parametrize("max_count", [100, 1500])
def test_a_graph_captures_the_padded_form(gpu, torch, torch_on_gpu, max_count):
    boxes, scores = (torch.tensor(part, device=gpu) for part in scene(1500))

    def work():
        kept = px.nms_padded(boxes, scores, box_format="xyxy", max_count=max_count)
        return torch.from_dlpack(kept.indices)

    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        indices = work()
        with pytest.raises(ValueError, match="use nms_padded"):
            px.nms(boxes, scores, box_format="xyxy")
    for seed in (1, 2):
        fresh = scene(1500, seed=seed)
        boxes.copy_(torch.tensor(fresh[0]))
        scores.copy_(torch.tensor(fresh[1]))
        graph.replay()
        same(indices[indices >= 0].cpu(), greedy(*fresh, max_count=max_count))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"box_format": None}, "box_format is required"),
        ({"box_format": "cxcywh"}, "use one of xywh, xyxy"),
        ({"iou": 1.5}, "iou is 1.5 but must be between 0 and 1"),
        ({"iou": np.nan}, "iou is nan"),
        ({"min_score": np.nan}, "min_score is nan"),
        ({"max_count": -1}, "max_count is -1"),
        ({"boxes": np.zeros((2, 3, 5))}, r"shape \(2, 3, 5\) but must be \(K, 4\) or"),
        ({"scores": np.zeros(3)}, r"scores has the shape \(3\) but must be \(2, 3\)"),
        ({"classes": [1, 2]}, r"classes has the shape \(2\)"),
        ({"count": [1]}, r"count has the shape \(1\) but must be \(2\)"),
        ({"count": [1, 4]}, r"count\[1\] is 4 but must be between 0 and 3"),
        ({"count": [1.0, 2.0]}, "count is float64 but must be integers"),
        ({"out": [np.zeros((2, 3), np.int32)]}, r"must be \(2, 3\) int64"),
        (
            {"boxes": np.broadcast_to(0.0, (2**23, 4)), "scores": np.broadcast_to(0.0, 2**23)},
            "8388608 boxes, but at most 4194304",
        ),
    ],
)
def test_bad_arguments_are_named(change, message):
    good = {"boxes": np.zeros((2, 3, 4)), "scores": np.zeros((2, 3)), "box_format": "xyxy"}
    with pytest.raises(ValueError, match=f"nms_padded: .*{message}"):
        px.nms_padded(**{**good, **change})


def test_nms_points_batches_to_the_padded_form():
    with pytest.raises(ValueError, match="nms_padded takes a batch"):
        px.nms(*scene(2, 3), box_format="xyxy")
