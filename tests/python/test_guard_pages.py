"""No operator touches a byte before or behind the memory that it is given.

Each array that goes in or comes out begins or ends at a page that may not be touched, so a vector
load or store that leaves it kills the process. The widths lie around those of every vector.
"""

import ctypes
import itertools
import mmap
import random

import numpy as np
import pytest
from support import SCALE, noise

import pixloom as px

WIDTHS = (1, 2, 3, 5, 7, 9, 15, 16, 17, 21, 31, 32, 33, 43, 63, 64, 65, 127, 129, 257)
# bfloat16, which NumPy lacks, moves as float16 does.
DTYPES = ("uint8", "int8", "uint16", "int16", "int32", "int64", "float16", "float32", "float64")


class Fences:
    """Copies arrays against guard pages."""

    ROOM = 1 << 20
    STRIDE = ROOM + 16 * mmap.PAGESIZE

    def __init__(self, count=16):
        self.memory = np.frombuffer(mmap.mmap(-1, (count + 1) * self.STRIDE), np.uint8)
        for start in range(self.ROOM, len(self.memory), self.STRIDE):
            page = ctypes.c_void_p(self.memory.ctypes.data + start)
            assert (
                ctypes.CDLL(None).mprotect(page, ctypes.c_size_t(self.STRIDE - self.ROOM), 0) == 0
            )
        self.begin(at_end=True, order="packed")

    def begin(self, at_end, order):
        self.at_end, self.order, self.used = at_end, order, 0

    def __call__(self, array):
        array = np.asarray(array)
        self.used += 1
        start = self.used * self.STRIDE + (self.ROOM - array.nbytes if self.at_end else 0)
        flat = self.memory[start : start + array.nbytes].view(array.dtype)
        if self.order == "planar" and array.ndim == 3:
            copy = flat.reshape(array.shape[2], *array.shape[:2]).transpose(1, 2, 0)
        elif self.order == "backwards" and array.ndim >= 2:
            copy = flat.reshape(array.shape)[::-1, ::-1]
        else:
            copy = flat.reshape(array.shape)
        copy[...] = array
        return copy


def each(**choices):
    """Every combination of the arguments that are lists."""
    lists = [value if isinstance(value, list) else [value] for value in choices.values()]
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*lists)]


# An argument that is a function gets the image, and gives what goes against a guard page too.
def twin(image):
    return image[::-1].copy()


def specks(image):
    return noise(*image.shape[:2], seed=1) // 200


def places(image):
    """They reach past every edge."""
    return (noise(*image.shape[:2], 2, dtype="float32") * 1.4 - 0.2) * image.shape[1::-1]


def floats(image):
    return places(image).astype("float32")


def scaled(factor):
    return lambda image: max(1, int(image.shape[1] * factor))


WIDTH, HALF = scaled(1), scaled(0.5)
FILTERS = ["nearest", "linear", "cubic", "lanczos"]
BORDERS = ["constant", "replicate", "reflect101"]
WARP = {"filter": FILTERS, "border": BORDERS[:2], "like": ["opencv", "opencv5"]}
SIGMAS = {"size": [3, 9], "sigma_color": 40, "sigma_space": 3}
SHAPES = each(size=[3, 5, 15], shape=["rectangle", "ellipse"])
WHOLE = {"boxes": np.array([[-1, -1, 999, 99], [0, 0, 1, 1]]), "box_format": "xywh"}
SPACES = ["gray", "bgr", "rgba", "yuv", "ycrcb", "xyz", "lab", "hsv", "hls", "nv12", "i420", "yuyv"]
SCALES = [scaled(0.13), HALF, scaled(0.8), WIDTH, scaled(2), scaled(2.3)]
TYPES = [None, "int16", "float32"]

# The arguments with which each operator takes its different kernels.
OPERATORS = {
    "resize": each(width=SCALES, height=[2, 7], filter=[*FILTERS, "area"])
    + each(width=SCALES, height=3, filter=FILTERS[:3], like=["pillow", "torchvision"]),
    "letterbox": each(width=WIDTH, height=5),
    "crop_resize": each(**WHOLE, width=[HALF, WIDTH], height=3, like=["opencv", "pillow"]),
    "random_resized_crop": each(width=WIDTH, height=3, min_scale=0.9),
    "crop": each(width=WIDTH, height=lambda image: len(image)),
    "center_crop": each(width=scaled(1.2), height=7, fill=1),
    "pad": each(left=[0, 3], right=[0, 2], top=1, border=BORDERS),
    "pad_to": each(multiple=3),
    "flip": each(direction=["horizontal", "vertical"]),
    "to_layout": each(layout=["CHW", "HWC"]),
    "normalize": each(mean=0.4, dtype=["float32", "float16"]),
    "standardize": each(mean=[9, twin], std=2),
    "cast": each(dtype=list(DTYPES), scale=[1, 1.5]),
    "warp_affine": each(matrix=[np.eye(2, 3), np.array([[0.9, 0.02, 1.5], [0, 1, -0.5]])], **WARP),
    "warp_perspective": each(matrix=np.array([[1, 0.1, 0], [0, 1, 0.4], [1e-4, 0, 1]]), **WARP),
    "remap": each(map=floats, **WARP)
    + each(map=lambda a: floats(a)[..., 0], map_y=lambda a: floats(a)[..., 1])
    + each(map=floats, width=HALF, height=3),
    "rotate": each(angle=[1, 180], filter=FILTERS[:3]),
    "turn": each(quarters=[1, 2, 3]),
    "transpose": [{}],
    "reframe": each(x=[-1, 1], flip_code=1, border=BORDERS),
    "gaussian_blur": each(size=[3, 5, 7, 21], border=BORDERS),
    "box_blur": each(size=[3, 5, 21]),
    "median_blur": each(size=[3, 5, 9]),
    "convolve": each(kernel=[np.ones((3, 3)) / 9, np.ones((1, 7))], dtype=TYPES)
    + each(kernels=lambda _: noise(3, 3, dtype="float32")),
    "convolve_separable": each(kernel_x=np.ones(5) / 5, dtype=TYPES),
    "laplacian": each(size=[1, 5], dtype=TYPES),
    "sobel": each(dx=1, size=[3, 7], dtype=TYPES),
    "bilateral_filter": each(**SIGMAS),
    "joint_bilateral_filter": each(guide=twin, **SIGMAS),
    **dict.fromkeys(["erode", "dilate", "opening", "closing"], SHAPES),
    "adjust_sharpness": each(factor=1.7),
    "adaptive_threshold": each(size=5, method=["mean", "gaussian"]),
    "convert_color": each(source="rgb", target=SPACES)
    + each(source=[*SPACES, "p010", "bayer_rggb"], target=["rgb", "bgra"]),
    "reorder_channels": each(order=[(0,), (0, -1, 0), (2, 1, 0), (3, 2, 1, 0)]),
    "color_twist": each(matrix=np.ones((3, 4)) / 3),
    **dict.fromkeys(["premultiply_alpha", "unpremultiply_alpha"], each(like=["opencv", "pillow"])),
    **dict.fromkeys(
        ["adjust_hue", "adjust_saturation", "adjust_brightness", "adjust_contrast"],
        each(factor=0.3),
    ),
    "jpeg_distortion": each(quality=40),
    "brightness_contrast": each(contrast=1.3),
    "adjust_gamma": each(gamma=1.3),
    **{name: [{}] for name in ["auto_contrast", "invert", "equalize", "image_area"]},
    "posterize": each(bits=3),
    "solarize": each(threshold=0.5),
    "lookup": each(table=[np.arange(256), np.ones((256, 3))]),
    "threshold": each(level=0.5, method=["fixed", "otsu"]),
    "composite": each(background=twin, mask=[specks, lambda a: floats(a)[..., 0]]),
    "erase": each(x=1, y=0, width=999, height=99, random=[False, True]),
    "gaussian_noise": each(sigma=3),
    "clahe": each(tiles_x=[1, 3], tiles_y=1),
    "canny": each(low=100, high=300, size=[3, 5], l2_gradient=[False, True]),
    "inpaint": each(mask=specks, radius=2),
    "draw_boxes": each(**WHOLE, fill_opacity=[0.5, 1]),
    "draw_points": each(points=np.zeros((1, 2)), radius=300),
    "draw_masks": each(labels=specks),
    "blur_boxes": each(**WHOLE, size=5),
    "draw": each(drawings=px.Drawing().circle((0, 0), radius=300, fill=(1, 2, 3, 99))),
    "histogram": each(mask=[None, specks], bins=[256, 9], range=(0, 256)),
    "min_max": each(mask=[None, specks], capacity=[None, 3]),
    **dict.fromkeys(["count_nonzero", "mean_std"], each(mask=[None, specks])),
    "connected_components": each(connectivity=[4, 8], low=100, max_count=[0, 5])
    + each(by_value=True, min_area=2, keep=specks),
    "find_contours": [{}],
    "sift": each(max_count=5, upscale=[False, True]),
    "resize_volume": each(width=[HALF, scaled(2)], height=3, filter=FILTERS[:3]),
    "split_channels": [{}],
    "preview": [{}],
}


def rows(image, count):
    """As many rows as the image is wide."""
    return np.resize(image, (image.shape[1], count))


def scores(boxes):
    return noise(len(boxes), dtype="float32")


RANKED = each(scores=scores, box_format="xywh", classes=[None, lambda a: noise(len(a)) % 2])
# For each function that takes no picture: what it takes instead, and its arguments.
OTHERS = {
    **dict.fromkeys(["nms", "nms_padded", "dominant_boxes"], (lambda a: rows(a, 4), RANKED)),
    "min_area_rect": (lambda a: rows(a, 2), [{}]),
    "find_homography": (lambda a: rows(a, 2), each(target=twin, iterations=9)),
    "match_descriptors": (
        lambda a: a[..., 0],
        each(train=twin, norm=["hamming", "l1", "l2"], cross_check=[False, True]),
    ),
    "merge_channels": (lambda a: a, [{}]),
}


def arrays_in(result):
    parts = result if isinstance(result, tuple | list) else [result]
    return [None if part is None else np.asarray(part) for part in parts]


def call(name, image, arguments, place, **out):
    given = {key: value(image) if callable(value) else value for key, value in arguments.items()}
    for key, value in arguments.items():
        if callable(value) and isinstance(given[key], np.ndarray):
            given[key] = place(given[key])
    first = [place(part) for part in np.moveaxis(image, 2, 0)] if name == "merge_channels" else None
    return arrays_in(getattr(px, name)(first or place(image), **given, **out))


def check(fences, name, image, arguments, order):
    """False if the operator does not take such an image."""
    try:
        expected = call(name, image, arguments, np.asarray)
    except px.InvalidArgument:
        return False
    for target, at_end in itertools.product(px.simd_targets(), (True, False)):
        px.set_simd_target(target)
        fences.begin(at_end, order)
        # Its `out` has room for all boxes.
        room = [np.zeros(len(image), "int64")] if name == "nms" else expected
        outs = [None if part is None else fences(np.zeros_like(part)) for part in room]
        out = {"out": outs if len(outs) > 1 or name == "split_channels" else outs[0]}
        found = call(name, image, arguments, fences, **({} if name in NO_OUT else out))
        for actual, right in zip(found, expected, strict=True):
            assert actual is right or actual.tobytes() == right.tobytes(), (
                f"{target} {order} {image.shape} {image.dtype} {arguments}"
            )
    return True


NO_OUT = {"find_contours", "preview"}


@pytest.fixture(scope="module")
def fences():
    yield Fences()
    px.set_simd_target("")


def test_every_operator_is_tested():
    with_out = {name for name in px.__all__ if " out: " in (getattr(px, name).__doc__ or "")}
    assert with_out | NO_OUT == set(OPERATORS | OTHERS)


@pytest.mark.parametrize("name", OPERATORS | OTHERS)
def test_an_operator_stays_within_its_arrays(fences, name):
    prepare, variants = OTHERS.get(name) or (np.asarray, OPERATORS[name])
    rng = random.Random(name)
    for arguments in variants:
        # An operator's variants share about 16 images, but each has two at least.
        wanted = max(1, round(SCALE * max(2, 16 / len(variants))))
        for _ in range(500 * wanted):
            shape = rng.choice((1, 2, 3, 6)), rng.choice(WIDTHS), rng.choice((1, 2, 3, 3, 4))
            dtype = rng.choice(rng.choice((("uint8",), ("uint8", "float32"), DTYPES)))
            if name == "sift":
                shape = 17, *shape[1:]
            if arguments.get("source") == "p010":
                shape, dtype = (3, shape[1], 1), "uint16"
            order = rng.choice(("packed", "packed", "planar", "backwards"))
            wanted -= check(fences, name, prepare(noise(*shape, dtype=dtype)), arguments, order)
            if wanted == 0:
                break
        assert wanted == 0, f"too few images suit {arguments}"


@pytest.mark.parametrize("format", ["nv12", "i420", "p010", "yuyv", "rgb"])
def test_planes_that_lie_apart_are_read_no_further(fences, format):
    for width, at_end in itertools.product(WIDTHS, (True, False)):
        blank = px.Image.empty(
            format, width=width + (width % 2 if format == "yuyv" else 0), height=3
        )
        planes = [noise(*plane.shape, dtype=plane.dtype) for plane in blank.planes]
        fences.begin(at_end, "packed")
        guarded = px.Image(format, [fences(plane) for plane in planes])
        decoded = px.Pipeline().convert_color(target="bgr")
        for steps in (decoded, decoded.resize(width=9, height=2).normalize().to_layout("CHW")):
            expected = steps(px.Image(format, planes)).numpy()
            for target in px.simd_targets():
                px.set_simd_target(target)
                assert np.array_equal(steps(guarded), expected)


def test_copies_and_encoders_stay_within_their_arrays(fences):
    orders = ("packed", "planar", "backwards")
    for width, channels, at_end in itertools.product(WIDTHS, (1, 3, 4), (True, False)):
        image = noise(2, width, channels)
        fences.begin(at_end, orders[width % 3])
        source = fences(image)
        for fences.order in orders:
            target = fences(image * 0)
            px.copy(source, target)
            assert np.array_equal(target, image)
        for format in ("png", "tif", "npy") + (("jpg", "webp") if channels == 3 else ()):
            assert px.encode(source, format) == px.encode(image, format)
