"""The oracles of the functions that give no pictures."""

import cv2
import networkx
import numpy as np
from support import same

CONTOUR_MODES = {
    "external": cv2.RETR_EXTERNAL,
    "list": cv2.RETR_LIST,
    "ccomp": cv2.RETR_CCOMP,
    "tree": cv2.RETR_TREE,
}
NORMS = {"hamming": cv2.NORM_HAMMING, "l1": cv2.NORM_L1, "l2": cv2.NORM_L2}


def scene(*shape, side=200, dtype="float32", whole=False, seed=0):
    """xyxy boxes and scores. `whole` gives many equal scores, boxes and overlaps."""
    rng = np.random.default_rng(seed)
    corner, size = rng.uniform(-side / 4, side, (*shape, 2)), rng.uniform(4, 40, (*shape, 2))
    scores = rng.normal(size=shape)
    if whole:
        corner, size, scores = (corner // 8), (size // 8), scores.round()
    return np.concatenate([corner, corner + size], -1).astype(dtype), scores.astype(dtype)


def greedy(boxes, scores, iou=0.5, classes=None, min_score=None, max_count=None):
    """torchvision, a class at a time: its batched_nms may move the boxes, or mix up ties."""
    import torch
    from torchvision.ops import nms

    torch.set_num_threads(1)
    wanted = np.ones(len(scores), bool) if min_score is None else scores >= min_score
    classes = np.zeros(len(scores)) if classes is None else classes
    kept = np.zeros(len(scores), bool)
    for one in np.unique(classes):
        some = np.flatnonzero(wanted & (classes == one))
        kept[some[nms(torch.tensor(boxes[some]), torch.tensor(scores[some]), iou).numpy()]] = True
    order = torch.tensor(scores.copy()).sort(descending=True, stable=True).indices.numpy()
    return order[kept[order]][:max_count]


def dominant(boxes, scores, iou=0.5, classes=None, min_score=-np.inf):
    import torch
    from torchvision.ops import box_area, box_iou

    both = torch.tensor(boxes)
    rivals = box_iou(both, both).double().numpy() > iou
    if classes is not None:
        rivals &= classes[:, None] == classes
    area = box_area(both).numpy()
    better = (scores > scores[:, None]) | ((scores == scores[:, None]) & (area > area[:, None]))
    return ((scores >= min_score) & ~(rivals & better).any(1)).astype(np.uint8)


def contours_of(mask, mode="tree", simplify=True):
    """OpenCV's points, offsets and hierarchy."""
    method = cv2.CHAIN_APPROX_SIMPLE if simplify else cv2.CHAIN_APPROX_NONE
    found, hierarchy = cv2.findContours(np.ascontiguousarray(mask), CONTOUR_MODES[mode], method)
    points = [np.zeros((0, 2), np.int32), *(one.reshape(-1, 2) for one in found)]
    hierarchy = hierarchy.reshape(-1, 4) if len(found) else np.zeros((0, 4), np.int32)
    return np.concatenate(points), np.cumsum([len(p) for p in points], dtype=np.int32), hierarchy


def check_rect(points, rect, corners):
    """It is a rectangle in the stated form, holds the points, and has OpenCV's area."""
    if len(points) == 0:
        assert not rect.any() and not corners.any()
        return
    x, y, width, height, angle = rect.tolist()
    slack = 1e-6 * np.abs(corners).max()
    assert -45 <= angle <= 45
    same(corners, cv2.boxPoints(((x, y), (width, height), angle)), slack)
    local = (points @ [1, 1j] - complex(x, y)) * np.exp(-1j * np.radians(angle))
    assert np.abs(local.real).max() <= width / 2 + slack
    assert np.abs(local.imag).max() <= height / 2 + slack
    _, (w, h), _ = cv2.minAreaRect(points.astype(np.float32))
    assert abs(width * height - w * h) <= 1e-5 * max(w, h) ** 2


def in_raster_order(labels):
    """Renames 1, 2, ... by their first pixels. Returns the old name of each new one too."""
    names, firsts = np.unique(labels, return_index=True)
    order = names[np.argsort(firsts)]
    order = order[order != 0]
    table = np.zeros(labels.max() + 1, np.int32)
    table[order] = np.arange(1, len(order) + 1)
    return table[labels], order


def label_mask(mask, connectivity):
    """NetworkX, which PyTorch needs, joins a volume's slices."""
    if connectivity != 6:
        return cv2.connectedComponents(mask.astype(np.uint8), connectivity=connectivity)[1]
    labels = np.zeros(mask.shape, np.int32)
    for z, one in enumerate(mask):
        labels[z] = np.where(one, label_mask(one, 4) + labels.max(), 0)
    both = mask[1:] & mask[:-1]
    graph = networkx.Graph(zip(labels[1:][both].tolist(), labels[:-1][both].tolist(), strict=True))
    table = np.arange(labels.max() + 1)
    for region in networkx.connected_components(graph):
        table[list(region)] = min(region)
    return table[labels]


def expected_labels(image, connectivity, by_value=False, background=0):
    masks = [image != background]
    if by_value:
        masks = [image == value for value in np.unique(image) if value != background]
    labels = np.zeros(image.shape, np.int32)
    for mask in masks:
        labels[mask] = label_mask(mask, connectivity)[mask] + labels.max()
    return in_raster_order(labels)[0]


def measured(labels, capacity):
    """`stats` and `centroids` of labels that count from 1."""
    stats = np.zeros((capacity, 2 * labels.ndim + 3), np.int32)
    centroids = np.zeros((capacity, labels.ndim))
    for i in range(min(capacity, labels.max())):
        at = np.argwhere(labels == i + 1)[:, ::-1]
        stats[i] = i + 1, *at.min(0), *(np.ptp(at, axis=0) + 1), len(at), 0
        centroids[i] = at.sum(0) / len(at)
    return stats, centroids


def opencv_matches(query, train, norm="l2", k=1, cross_check=False, ratio=None, rows=None):
    """What BFMatcher finds, in the form of Pixloom's result."""
    query, train = np.ascontiguousarray(query), np.ascontiguousarray(train)
    if query.dtype == np.uint32:
        query, train = (
            one.view(np.uint8) if norm == "hamming" else one.astype(np.float32)
            for one in (query, train)
        )
    found = []
    if len(query) and len(train):
        lists = cv2.BFMatcher(NORMS[norm]).knnMatch(query, train, k=2 if ratio else k)
        if ratio:
            lists = [[a] for a, *b in lists if b and a.distance < ratio * b[0].distance]
        found = [match for one in lists for match in one]
        if cross_check:
            mutual = cv2.BFMatcher(NORMS[norm], crossCheck=True).match(query, train)
            kept = {match.queryIdx for match in found}
            found = [match for match in mutual if match.queryIdx in kept]
    rows = len(query) * k if rows is None else rows
    found = found[:rows]
    pairs, distances = np.full((rows, 2), -1, np.int32), np.zeros(rows, np.float32)
    for i, match in enumerate(found):
        pairs[i], distances[i] = (match.queryIdx, match.trainIdx), match.distance
    return pairs, distances, np.array(len(found), np.int32)
