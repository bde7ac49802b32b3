"""The reference table of docs/operators.md: each operator is in it, and each row is true."""

import io
import itertools
import re

import cv2
import numpy as np
import pytest
from oracles import from_torch, opencv_letterbox, to_pil, to_torch
from PIL import Image
from support import ROOT, noise, on, same

import pixloom as px

TYPES = {
    "u8": "uint8",
    "s8": "int8",
    "u16": "uint16",
    "s16": "int16",
    "u32": "uint32",
    "s32": "int32",
    "s64": "int64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
}
HEIGHT, WIDTH = 24, 34
SIZE = {"width": 20, "height": 14}
AFFINE = np.array([[0.9, 0.2, 1.5], [-0.1, 1.1, -2]])
PERSPECTIVE = np.r_[AFFINE, [[0.002, 0.001, 1]]]
MAP = noise(HEIGHT, WIDTH, 2, dtype="float32") * 30
KERNEL = noise(3, 3, dtype="float32") / 4
TWIST = noise(3, 4, dtype="float32") / 2
TABLE = noise(256)
MASK = noise(HEIGHT, WIDTH)
SQUARE = np.ones((3, 3), np.uint8)
SIGMAS = {"size": 5, "sigma_color": 40, "sigma_space": 3}
BOX = {"boxes": [[2, 3, 9, 8]], "box_format": "xywh"}
RED = (200, 10, 20)
# OpenCV 5 samples warps in another way.
OPENCV_4_ONLY = {"warp_affine", "warp_perspective", "remap", "rotate"}


def tv(name, *arguments):
    def oracle(image):
        from torchvision.transforms.v2 import functional

        return from_torch(getattr(functional, name)(to_torch(image), *arguments))

    return oracle


def cv(name, *arguments):
    return lambda image: getattr(cv2, name)(image, *arguments)


def by_channel(function):
    return lambda image: cv2.merge([function(channel) for channel in cv2.split(image)])


def blurred_box(image):
    result = image.copy()
    result[3:11, 2:11] = cv2.blur(image, (5, 5))[3:11, 2:11]
    return result


def tinted(image):
    red, opacity = Image.new("RGB", (WIDTH, HEIGHT), RED), Image.fromarray(MASK % 2 * 102)
    return np.asarray(Image.composite(red, to_pil(image), opacity))


def jpeg(image):
    file = io.BytesIO()
    to_pil(image).save(file, "JPEG", quality=40, subsampling=2)
    return np.asarray(Image.open(file))


def rounded(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def like(image):
    """Another picture of its kind."""
    return px.flip(image, "vertical")


# For each operator: its usual arguments, or a function of the image that gives them, and the oracle
# for bytes. Those without one are random or only alike, and their own tests judge them.
CASES = {
    "resize": (SIZE, cv("resize", (20, 14))),
    "letterbox": (SIZE, lambda a: opencv_letterbox(a, 20, 14, 114)),
    "crop_resize": (
        {**SIZE, **BOX},
        lambda a: cv2.resize(a[3:11, 2:11], (20, 14)),
    ),
    "crop": ({"x": 1, **SIZE}, lambda a: a[:14, 1:21]),
    "center_crop": (SIZE, tv("center_crop", [14, 20])),
    "pad": ({"top": 2, "border": "wrap"}, cv("copyMakeBorder", 2, 0, 0, 0, cv2.BORDER_WRAP)),
    "pad_to": ({"multiple": 8}, cv("copyMakeBorder", 0, 0, 0, 6, cv2.BORDER_CONSTANT)),
    "flip": ({"direction": "both"}, cv("flip", -1)),
    "to_layout": ({"layout": "CHW"}, lambda a: a.transpose(2, 0, 1)),
    "normalize": ({}, lambda a: a * np.float32(1 / 255)),
    "standardize": ({"mean": 9, "std": 2}, lambda a: rounded((a - 9.0) / 2)),
    "cast": ({"dtype": "uint8", "scale": 1.5}, cv("convertScaleAbs", None, 1.5)),
    "warp_affine": ({"matrix": AFFINE}, cv("warpAffine", AFFINE, (WIDTH, HEIGHT))),
    "warp_perspective": (
        {"matrix": PERSPECTIVE},
        cv("warpPerspective", PERSPECTIVE, (WIDTH, HEIGHT)),
    ),
    "remap": ({"map": MAP}, cv("remap", MAP, None, cv2.INTER_LINEAR)),
    "rotate": (
        {"angle": 20},
        cv("warpAffine", cv2.getRotationMatrix2D((16.5, 11.5), 20, 1), (WIDTH, HEIGHT)),
    ),
    "turn": ({}, np.rot90),
    "transpose": ({}, lambda a: a.transpose(1, 0, 2)),
    "reframe": ({"flip_code": 1}, cv("flip", 1)),
    "random_resized_crop": (SIZE, None),
    "gaussian_blur": ({"size": 5, "sigma": 1.2}, cv("GaussianBlur", (5, 5), 1.2)),
    "box_blur": ({"size": 5}, cv("blur", (5, 5))),
    "median_blur": ({"size": 5}, cv("medianBlur", 5)),
    "convolve": ({"kernel": KERNEL}, cv("filter2D", -1, KERNEL)),
    "convolve_separable": (
        {"kernel_x": KERNEL[0], "kernel_y": KERNEL[1]},
        cv("sepFilter2D", -1, KERNEL[0], KERNEL[1]),
    ),
    "laplacian": ({}, cv("Laplacian", -1)),
    "sobel": ({"dx": 1}, cv("Sobel", -1, 1, 0)),
    "bilateral_filter": (SIGMAS, cv("bilateralFilter", 5, 40, 3)),
    "joint_bilateral_filter": (lambda a: {"guide": a, **SIGMAS}, cv("bilateralFilter", 5, 40, 3)),
    "erode": ({"size": 3}, cv("erode", SQUARE)),
    "dilate": ({"size": 3}, cv("dilate", SQUARE)),
    "opening": ({"size": 3}, cv("morphologyEx", cv2.MORPH_OPEN, SQUARE)),
    "closing": ({"size": 3}, cv("morphologyEx", cv2.MORPH_CLOSE, SQUARE)),
    "adjust_sharpness": ({"factor": 1.7}, tv("adjust_sharpness", 1.7)),
    "adaptive_threshold": (
        {"size": 5, "offset": 2},
        by_channel(cv("adaptiveThreshold", 255, 0, 0, 5, 2)),
    ),
    "convert_color": (
        lambda a: {"source": ["gray", "yuyv", "rgb", "rgba"][a.shape[2] - 1], "target": "bgr"},
        cv("cvtColor", cv2.COLOR_RGB2BGR),
    ),
    "reorder_channels": ({"order": [0, 0]}, lambda a: a[..., [0, 0]]),
    "color_twist": ({"matrix": TWIST}, cv("transform", TWIST)),
    "premultiply_alpha": ({}, cv("cvtColor", cv2.COLOR_RGBA2mRGBA)),
    "unpremultiply_alpha": ({}, cv("cvtColor", cv2.COLOR_mRGBA2RGBA)),
    "adjust_hue": ({"factor": 0.2}, tv("adjust_hue", 0.2)),
    "adjust_saturation": ({"factor": 1.4}, tv("adjust_saturation", 1.4)),
    "jpeg_distortion": ({"quality": 40}, jpeg),
    "brightness_contrast": ({"contrast": 1.3}, lambda a: rounded(128 + 1.3 * (a - 128.0))),
    "adjust_brightness": ({"factor": 1.3}, tv("adjust_brightness", 1.3)),
    "adjust_contrast": ({"factor": 1.3}, tv("adjust_contrast", 1.3)),
    "adjust_gamma": ({"gamma": 1.3}, tv("adjust_gamma", 1.3)),
    "auto_contrast": ({}, tv("autocontrast")),
    "invert": ({}, tv("invert")),
    "posterize": ({"bits": 3}, tv("posterize", 3)),
    "solarize": ({"threshold": 100}, tv("solarize", 100)),
    "lookup": (
        lambda a: {"table": np.resize(TABLE, 65536 if a.dtype == "uint16" else 256)},
        cv("LUT", TABLE),
    ),
    "threshold": ({"level": 99}, lambda a: cv2.threshold(a, 99, 255, cv2.THRESH_BINARY)[1]),
    "composite": (
        lambda a: {"background": like(a), "mask": MASK},
        lambda a: np.asarray(Image.composite(to_pil(a), to_pil(a[::-1]), Image.fromarray(MASK))),
    ),
    "erase": (
        {"x": 0, "y": 20, "width": WIDTH, "height": 4},
        lambda a: np.pad(a[:20], ((0, 4), (0, 0), (0, 0))),
    ),
    "gaussian_noise": ({"sigma": 3}, None),
    "equalize": ({}, by_channel(cv2.equalizeHist)),
    "clahe": ({"clip_limit": 3}, by_channel(cv2.createCLAHE(3).apply)),
    "canny": ({"low": 300, "high": 600}, cv("Canny", 300, 600)),
    "inpaint": ({"mask": MASK % 2}, None),
    "draw_boxes": (
        {**BOX, "colors": RED, "thickness": 1},
        lambda a: cv2.rectangle(a.copy(), (2, 3, 9, 8), RED),
    ),
    "draw_points": ({"points": [[2, 3]]}, None),
    "draw_masks": ({"labels": MASK % 2, "colors": RED, "opacity": 0.4}, tinted),
    "blur_boxes": ({**BOX, "size": 5}, blurred_box),
}

GRAY = noise(HEIGHT, WIDTH, 1)
SPECKS = GRAY // 160
BOXES = np.c_[noise(40, 2) // 8, noise(40, 2, seed=1) // 8 + 40]
SCORES = noise(40, dtype="float32")
RANKED = {"scores": SCORES, "box_format": "xyxy"}
POINTS = noise(9, 2) // 2


def greedy(boxes):
    import torch
    from torchvision.ops import nms

    return nms(torch.tensor(boxes).float(), torch.tensor(SCORES), 0.5).numpy()


def dominant(boxes):
    import torch
    from torchvision.ops import box_iou

    overlaps = box_iou(*[torch.tensor(boxes).float()] * 2).numpy() > 0.5
    return ~(overlaps & np.less.outer(SCORES, SCORES)).any(axis=1)


def contours(image):
    return np.concatenate(cv2.findContours(image, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)[0])


# For each function that is no step: an input of bytes, a call on it, and the oracle of that call.
FUNCTIONS = {
    "histogram": (
        GRAY,
        lambda a: px.histogram(a, bins=9, range=(3, 200)),
        lambda a: cv2.calcHist([a], [0], None, [9], [3, 200]),
    ),
    "min_max": (GRAY, lambda a: px.min_max(a).max_location, lambda a: cv2.minMaxLoc(a)[3]),
    "count_nonzero": (SPECKS, px.count_nonzero, cv2.countNonZero),
    "mean_std": (GRAY, lambda a: px.mean_std(a).std, lambda a: cv2.meanStdDev(a)[1]),
    "image_area": (GRAY, px.image_area, np.size),
    "connected_components": (
        SPECKS,
        lambda a: px.connected_components(a, connectivity=4).labels,
        lambda a: cv2.connectedComponents(a, connectivity=4)[1],
    ),
    "find_contours": (SPECKS, lambda a: px.find_contours(a).points, contours),
    "draw": (GRAY, lambda a: px.draw(a, px.Drawing().line((1, 2), (9, 7))), None),
    "sift": (GRAY, px.sift, None),
    "nms": (BOXES, lambda a: px.nms(a, **RANKED), greedy),
    "nms_padded": (
        BOXES,
        lambda a: px.nms_padded(a, **RANKED, max_count=3).indices,
        lambda a: greedy(a)[:3],
    ),
    "dominant_boxes": (BOXES, lambda a: px.dominant_boxes(a, **RANKED), dominant),
    "min_area_rect": (POINTS, px.min_area_rect, None),
    "match_descriptors": (
        MASK,
        lambda a: px.match_descriptors(a[:9], a[9:]).distances,
        lambda a: [match.distance for match in cv2.BFMatcher().match(a[:9], a[9:])],
    ),
    "find_homography": (POINTS, lambda a: px.find_homography(a, a), None),
}
# Their own tests hold the rows of these.
OTHERS = {"resize_volume", "split_channels", "merge_channels"}


def reference():
    return (ROOT / "docs/operators.md").read_text().split("## Reference")[1].split("\n## ")[0]


def table():
    rows = [line.split(" | ") for line in re.findall(r"^\| (`.*)", reference(), re.MULTILINE)]
    return {row[0].strip("` †"): row[1:] for row in rows}


def run(name, image):
    arguments = CASES[name][0]
    return getattr(px, name)(image, **(arguments(image) if callable(arguments) else arguments))


def takes(name, dtype, channels):
    """Arrays that are no pictures have no channels."""
    zeros = np.zeros((HEIGHT, WIDTH, channels), np.uint8) if channels else FUNCTIONS[name][0] * 0
    given = px.cast(zeros, dtype)
    try:
        run(name, given) if name in CASES else FUNCTIONS[name][1](given)
    except px.InvalidArgument:
        return False
    return True


def distance_of(name):
    """None if the row gives no number."""
    found = re.fullmatch(r"exact|within (\S+)", table()[name][3])
    return found and float(found[1] or 0)


def test_every_operator_has_a_row():
    builders = {name for name in px.__all__ if hasattr(px.Pipeline, name)}
    with pytest.raises(px.InvalidArgument, match="use one of") as caught:
        px.Pipeline.from_json('{"steps": [{"op": "?"}]}')
    assert builders == set(str(caught.value).split("use one of ")[1].split(", ")) == set(CASES)
    assert set(re.findall(r"`(\w+)` †", reference())) == set(FUNCTIONS) | OTHERS
    assert set(table()) == builders | set(FUNCTIONS) | OTHERS
    with_out = {name for name in px.__all__ if " out: " in getattr(px, name).__doc__}
    assert with_out | {"find_contours"} == set(table())
    for name, (*_, oracle) in (CASES | FUNCTIONS).items():
        assert oracle or distance_of(name) is None or name == "random_resized_crop", name


@pytest.mark.parametrize("name", CASES | FUNCTIONS)
def test_a_row_has_the_types_and_channels_that_are_taken(name):
    types, channels = table()[name][:2]
    every = itertools.product(TYPES, [0] if channels == "-" else range(1, 5))
    taken = [(short, count) for short, count in every if takes(name, TYPES[short], count)]
    assert {short for short, _ in taken} == set(TYPES if types == "all" else types.split())
    counts = {"1-4": "1, 2, 3, 4", "-": "0"}.get(channels, channels)
    assert ", ".join(sorted({str(count) for _, count in taken})) == counts


@pytest.mark.sanitizer
@pytest.mark.usefixtures("without_ipp")
@pytest.mark.parametrize("name", [name for name, (_, oracle) in CASES.items() if oracle])
def test_a_row_has_the_distance_from_the_oracle(device, name):
    image = noise(HEIGHT, WIDTH, 4 if table()[name][1] == "2, 4" else 3) // 5 * 4
    result = run(name, on(device, image)).numpy()
    if name in OPENCV_4_ONLY and not cv2.__version__.startswith("4."):
        same(result, run(name, image))
    else:
        same(result.squeeze(), CASES[name][1](image), distance_of(name))


@pytest.mark.usefixtures("without_ipp")
@pytest.mark.parametrize("name", [name for name, (*_, oracle) in FUNCTIONS.items() if oracle])
def test_a_function_has_the_distance_from_the_oracle(device, name):
    given, call, oracle = FUNCTIONS[name]
    found, expected = call(on(device, given)).numpy(), oracle(given)
    same(np.ravel(found).astype(float), np.ravel(expected).astype(float), distance_of(name))


def test_each_operator_of_cvcuda_has_a_native_name():
    text = (ROOT / "docs/from-cvcuda.md").read_text().split("## Operators")[1]
    theirs = set(re.findall(r"`([A-Z]\w+)`", "".join(re.findall(r"\n\|[^|]*", text))))
    assert len(theirs) == 65
    assert set(re.findall(r"`([a-z_]+)[`(]", text)) <= {*table(), "like", "out"}
