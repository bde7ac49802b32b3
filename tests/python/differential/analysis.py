"""The functions that are no steps."""

import cv2
import numpy as np
import oracles
from oracles import results as found

from differential.draw import ALL, USUAL, function, is_float, storage
from differential.memory import Loose
from differential.verdict import Near, magnitude, near

WITHOUT_OUT = {"find_contours", "nms"}  # the data decide their results' sizes
CPU_ONLY = {"find_contours"}
# The last bits of these sums differ between planar and interleaved images.
DEPENDS_ON_LAYOUT = {"mean_std": lambda d, values: Near(values, 1e-14 * largest(d))}
INTEGERS = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "int64")


def largest(d):
    return max(
        float(np.abs(np.nan_to_num(a.astype(float), False, 0, 0, 0)).max()) for a in d.images
    )


def measuring(d, measure):
    """The arguments, and an oracle from `measure(plane, mask)`, which gives each result."""
    masks = d.beside(lambda h, w: d.pixels((h, w, 1), "uint8") & 0x81) if d.chance(0.4) else None

    def oracle(results):
        rows = [
            measure(np.ascontiguousarray(image[..., c]), masks and masks.values[i][..., 0])
            for i, image in enumerate(d.images)
            for c in range(d.channels)
        ]
        pairs = zip(zip(*rows, strict=True), results, strict=True)
        return [np.array(each, result.dtype).reshape(result.shape) for each, result in pairs]

    return {"images": d.input(), "mask": masks and masks.given}, oracle


def shown(plane, mask):
    return plane.ravel() if mask is None else plane[mask != 0]


@function(USUAL)
def histogram(d):
    bins, start = d.choice([1, 3, 256, d.randint(1, 1000)]), d.choice([0, d.level() / 2, -9])
    limits = start, start + d.choice([d.white + 1, d.level() + 0.25])

    def measure(plane, mask):
        source = plane
        if d.dtype not in ("uint8", "uint16"):  # OpenCV has no rule for NaN or huge floats
            source = np.nan_to_num(plane.astype(np.float32), nan=-99).clip(-99, 1e6)
        return [cv2.calcHist([source], [0], mask, [bins], limits).ravel()]

    how, oracle = measuring(d, measure)
    return how | {"bins": bins, "range": limits}, oracle


# Extremes of bfloat16 are no images, so `cast` cannot read them.
@function(tuple(dtype for dtype in ALL if dtype != "bfloat16"))
def min_max(d):
    capacity = d.choice([None, None, 1, 5, 70])

    def measure(plane, mask):
        counts = (plane == plane) & (True if mask is None else mask != 0)
        values = [plane[counts].min(), plane[counts].max()] if counts.any() else [0, 0]
        places, ties = np.full((2, capacity or 1, 2), -1), []
        for side, value in enumerate(values):
            at = np.argwhere(counts & (plane == value))[:, ::-1]
            places[side, : len(at)] = at[: capacity or 1]
            ties.append(len(at))
        return [*values, *places, *(ties if capacity else [])]

    how, oracle = measuring(d, measure)
    return how | {"capacity": capacity}, oracle


@function(ALL, weight=1)
def count_nonzero(d):
    return measuring(d, lambda plane, mask: [np.count_nonzero(shown(plane, mask))])


@function(ALL)
def mean_std(d):
    def measure(plane, mask):
        values = shown(plane, mask).astype(np.longdouble)
        return [values.mean(), values.std()] if len(values) else [0, 0]

    how, oracle = measuring(d, measure)
    return how, lambda results: [Near(each, 1e-13 * largest(d)) for each in oracle(results)]


@function(ALL, weight=1)
def image_area(d):
    areas = np.int64([image.shape[0] * image.shape[1] for image in d.images])
    return {"images": d.input()}, lambda results: [areas.reshape(results[0].shape)]


def stacked(d, arrays):
    return arrays if d.form == "list" else [np.stack(arrays)] if d.form == "stack" else arrays[:1]


@function(ALL, weight=1)
def split_channels(d):
    parts = [stacked(d, [image[..., c] for image in d.images]) for c in range(d.channels)]
    return {"images": d.input()}, lambda results: [one for part in parts for one in part]


@function(ALL, weight=1)
def merge_channels(d):
    image, cut = d.images[0], d.randint(1, d.channels)
    parts = [d.loose(part, d.dtype) for part in (image[..., :cut], image[..., cut:]) if part.size]
    return {"parts": parts}, lambda results: [image]


@function(tuple(dtype for dtype in USUAL if dtype != "bfloat16"), weight=1)
def resize_volume(d):
    sizes = [d.randint(1, 12 if d.is_small else 40) for _ in range(6)]
    volume = d.pixels((*sizes[:3], d.choice([1, 2, 3, 9])), d.dtype)
    how = dict(zip(("depth", "height", "width"), sizes[3:], strict=True))
    how["filter"] = d.choice(["linear", "cubic", "lanczos"])

    def oracle(results):
        exact = oracles.pillow_volume(volume.astype(np.float32), sizes[3:], how["filter"])
        return [near(exact, d.dtype, 1e-5 * magnitude(volume, 1))]

    return {"volume": Loose(volume), **how}, oracle


def speckle(d):
    share = d.choice([0.1, 0.42, 0.6, 0.97])
    for i, image in enumerate(d.images):
        grain = d.pixels(image.shape, "float32")
        d.images[i] = ((grain < share) * (1 + (grain * 99).astype(int) % 3)).astype(image.dtype)


@function(("uint8",), (1,), large=False)
def find_contours(d):
    d.form, d.images = "single", d.images[:1]
    speckle(d)
    how = {"mode": d.choice(list(found.CONTOUR_MODES)), "simplify": d.chance(0.5)}

    def oracle(results):
        points, offsets, hierarchy = found.contours_of(d.images[0][..., 0], **how)
        return [points, offsets, hierarchy, np.zeros(len(hierarchy), np.int32)]

    return {"images": d.input(), **how}, oracle


@function(INTEGERS, (1,), weight=3, large=False)
def connected_components(d):
    speckle(d)
    room = d.choice([1, 5, 12])
    how = {
        "connectivity": d.choice([4, 8]),
        "by_value": d.chance(0.3),
        "background": d.randint(0, 1),
    }
    arguments = {"images": d.input(), "max_count": room, **how}
    if d.chance(0.15):
        arguments |= {"min_area": d.randint(1, 9), "count_removed": d.chance(0.5)}
        return arguments | {"sequential": d.chance(0.5), "background_label": d.randint(-1, 3)}, None

    def oracle(results):
        labels = [found.expected_labels(image[..., 0], **how) for image in d.images]
        counts = np.int32([each.max() for each in labels])
        stats = zip(*(found.measured(each, room) for each in labels), strict=True)
        expected = [*stacked(d, labels), counts, *map(np.array, stats)]
        return [each.reshape(result.shape) for each, result in zip(expected, results, strict=True)]

    return arguments, oracle


@function(("float32", "float64"), (1,), names=["nms", "nms_padded", "dominant_boxes"], large=False)
def suppression(d):
    count = d.randint(0, d.choice([9, 70, 150]) if d.is_small else 1200)
    whole = d.chance(0.5)
    boxes, scores = found.scene(count, side=60, dtype=d.dtype, whole=whole, seed=d.randrange(2**32))
    how = {"iou": d.real(0, 1, 0.5, 1 / 3, 0.2)}
    how |= d.some(0.4, classes=d.numpy.integers(0, 3, count), min_score=d.randint(-8, 8) / 8)
    if d.name != "dominant_boxes":
        how |= d.some(0.4, max_count=d.randint(1, 40))

    def oracle(results):
        if d.name == "dominant_boxes":
            return [found.dominant(boxes, scores, **how)]
        kept = found.greedy(boxes, scores, **how)
        if d.name == "nms":
            return [kept]
        padded = np.full(how.get("max_count", count), -1)
        padded[: len(kept)] = kept
        return [padded, np.array(len(kept), np.int32)]

    arrays = {"boxes": boxes, "scores": scores, **how}
    arrays = {name: Loose(v) if isinstance(v, np.ndarray) else v for name, v in arrays.items()}
    return arrays | {"box_format": "xyxy"}, oracle


@function(("uint8", "int16", "int32", "float32", "float64"), (1,), weight=1)
def min_area_rect(d):
    points = d.numpy.uniform(0, d.choice([4, 30, 255]), (d.randint(1, d.choice([5, 99])), 2))
    points = points.astype(np.float32).astype(d.dtype)

    def oracle(results):
        found.check_rect(points, *results)
        return [Near(result, 0) for result in results]

    return {"points": Loose(points)}, oracle


@function(("uint8", "uint32", "float32"), (1,))
def match_descriptors(d):
    norm = d.choice(["l1", "l2"] if is_float(d.dtype) else ["l1", "l2", "hamming"])
    length, levels = d.choice([1, 32, 128, d.randint(1, 70)]), d.choice([2, 256])
    most = 40 if d.is_small else 300
    query, train = (
        d.numpy.integers(0, levels, (d.randint(0, most), length)).astype(storage(d.dtype))
        for _ in "qt"
    )
    options = [{}, {"k": d.randint(1, 9)}, {"cross_check": True}, {"ratio": d.randint(4, 8) / 8}]
    how = {"norm": norm, **d.choice(options)}
    arguments = {"query": Loose(query), "train": Loose(train), **how}
    return arguments, lambda results: found.opencv_matches(query, train, **how)


@function(("float32",), (1,), weight=1)
def find_homography(d):
    count = d.randint(0, 40)
    source = d.numpy.uniform(0, 200, (count, 2))
    target = source @ d.numpy.normal(size=(2, 2)) + d.numpy.normal(size=(count, 2)) * d.choice(
        [0, 1]
    )
    target[d.numpy.random(count) < d.choice([0, 0.3])] *= -1
    how = {"method": d.choice(["ransac", "least_squares"]), "iterations": d.randint(1, 200)}
    return {"source": Loose(source), "target": Loose(target), "seed": d.randrange(99), **how}, None


@function(("uint8",), (1,), weight=1, large=False)
def sift(d):
    how = {"max_count": d.randint(1, 40), "layers": d.randint(1, 4)}
    how["upscale"] = d.is_small and d.chance(0.5)
    how["precise_upscale"] = how["upscale"] and d.chance(0.5)
    return {"images": d.input(), "contrast_threshold": d.choice([0, 0.04]), **how}, None
