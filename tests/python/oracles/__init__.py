"""The real libraries, behind one way of calling them. Images are HWC NumPy arrays."""

import io

import cv2
import numpy as np
import PIL
import pytest
from PIL import Image

# The name of the installed OpenCV among the references.
OPENCV = "opencv" if cv2.__version__.startswith("4.") else "opencv5"
# Pillow resizes very tall images along y first from this version on.
PILLOW_TURNS_TALL_IMAGES = tuple(map(int, PIL.__version__.split(".")[:2])) >= (12, 2)

OPENCV_FILTERS = {
    "nearest": cv2.INTER_NEAREST,
    "nearest_exact": cv2.INTER_NEAREST_EXACT,
    "linear": cv2.INTER_LINEAR,
    "area": cv2.INTER_AREA,
    "cubic": cv2.INTER_CUBIC,
    "lanczos": cv2.INTER_LANCZOS4,
}
PILLOW_FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "nearest_exact": Image.Resampling.NEAREST,
    "box": Image.Resampling.BOX,
    "linear": Image.Resampling.BILINEAR,
    "hamming": Image.Resampling.HAMMING,
    "cubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}
TORCHVISION_FILTERS = {
    "nearest": "NEAREST",
    "nearest_exact": "NEAREST_EXACT",
    "linear": "BILINEAR",
    "cubic": "BICUBIC",
    "lanczos": "LANCZOS",
}
BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}
SHAPES = {"rectangle": cv2.MORPH_RECT, "ellipse": cv2.MORPH_ELLIPSE, "cross": cv2.MORPH_CROSS}
MORPHS = {
    "erode": cv2.MORPH_ERODE,
    "dilate": cv2.MORPH_DILATE,
    "opening": cv2.MORPH_OPEN,
    "closing": cv2.MORPH_CLOSE,
}
THRESHOLD_MODES = {
    "binary": cv2.THRESH_BINARY,
    "binary_inverse": cv2.THRESH_BINARY_INV,
    "truncate": cv2.THRESH_TRUNC,
    "to_zero": cv2.THRESH_TOZERO,
    "to_zero_inverse": cv2.THRESH_TOZERO_INV,
}
THRESHOLD_METHODS = {"otsu": cv2.THRESH_OTSU, "triangle": cv2.THRESH_TRIANGLE}
SPACES = {
    "hsv": ("2HSV", "HSV2{}"),
    "hsv_full": ("2HSV_FULL", "HSV2{}_FULL"),
    "hls": ("2HLS", "HLS2{}"),
    "hls_full": ("2HLS_FULL", "HLS2{}_FULL"),
    "lab": ("2Lab", "Lab2{}"),
    "xyz": ("2XYZ", "XYZ2{}"),
    "yuv": ("2YUV", "YUV2{}"),
    "ycrcb": ("2YCrCb", "YCrCb2{}"),
}
VIDEO = ["nv12", "nv21", "i420", "yv12", "yuyv", "uyvy", "yvyu"]
BAYER = ["bayer_rggb", "bayer_bggr", "bayer_grbg", "bayer_gbrg"]


def with_channels(array):
    return array if array.ndim == 3 else array[..., None]


def to_pil(image):
    return Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)


def to_torch(image):
    import torch

    return torch.from_numpy(image.copy()).permute(2, 0, 1)


def from_torch(tensor):
    return tensor.permute(1, 2, 0).numpy()


def torchvision_functions(like):
    if like == "torchvision":
        from torchvision.transforms.v2 import functional
    else:
        from torchvision.transforms import functional
    return functional


def opencv_resize(image, width, height, filter="linear"):
    interpolation = OPENCV_FILTERS[filter]
    return with_channels(cv2.resize(image.copy(), (width, height), interpolation=interpolation))


def pillow_resize(image, width, height, filter="linear"):
    if image.dtype != np.uint8 and image.shape[2] > 1:  # Pillow holds these one channel at a time
        planes = np.split(image, image.shape[2], axis=2)
        return np.dstack([pillow_resize(plane, width, height, filter) for plane in planes])
    resized = to_pil(image).resize((width, height), PILLOW_FILTERS[filter])
    return with_channels(np.asarray(resized))


def torchvision_has_lanczos():
    import torchvision

    return tuple(map(int, torchvision.__version__.split(".")[:2])) >= (0, 28)


def torchvision_resize(image, width, height, filter="linear", like="torchvision"):
    if filter == "lanczos" and not torchvision_has_lanczos():
        pytest.skip("Lanczos on tensors needs torchvision 0.28")
    functional = torchvision_functions(like)
    mode = functional.InterpolationMode[TORCHVISION_FILTERS[filter]]
    # For four interleaved channels PyTorch rounds these places in another way.
    source = to_torch(image).contiguous() if filter == "nearest_exact" else to_torch(image)
    return from_torch(functional.resize(source, [height, width], mode, antialias=True))


def resize(like, image, width, height, filter="linear"):
    if like.startswith("torchvision"):
        return torchvision_resize(image, width, height, filter, like)
    return (pillow_resize if like == "pillow" else opencv_resize)(image, width, height, filter)


def opencv_letterbox(image, width, height, fill):
    h, w, channels = image.shape
    ratio = min(width / w, height / h)
    w, h = max(round(w * ratio), 1), max(round(h * ratio), 1)
    left, top = (width - w) // 2, (height - h) // 2
    canvas = np.full((height, width, channels), fill, image.dtype)
    canvas[top : top + h, left : left + w] = opencv_resize(image, w, h)
    return canvas


def torchvision(name, image, *arguments):
    function = getattr(torchvision_functions("torchvision"), name.replace("auto_", "auto"))
    return from_torch(function(to_torch(image), *arguments))


def opencv_color(image, code):
    return with_channels(cv2.cvtColor(image.copy(), getattr(cv2, f"COLOR_{code}")))


def planes_of(format, data):
    if data.ndim == 3:
        return [data]
    height, width = data.shape[0] // 3 * 2, data.shape[1]
    if format not in ("i420", "yv12"):
        return [data[:height], data[height:]]
    return [data[:height], *data[height:].reshape(2, height // 2, width // 2)]


def jpeg_round_trip(image, quality):
    file = io.BytesIO()
    to_pil(image).save(file, "JPEG", quality=quality)
    return with_channels(np.asarray(Image.open(file)))


def pillow_composite(image, background, mask):
    result = Image.composite(to_pil(image), to_pil(background), Image.fromarray(mask))
    return with_channels(np.asarray(result))


def pillow_tint(image, labels, colors, opacity, background=0):
    """Pillow's `composite` of the labels' colours."""
    base = Image.fromarray(image.squeeze(2) if image.shape[2] == 1 else image)
    rows = (np.arange(base.height) * 2 + 1) * labels.shape[0] // (2 * base.height)
    columns = (np.arange(base.width) * 2 + 1) * labels.shape[1] // (2 * base.width)
    labels = labels[rows][:, columns].astype(np.int64)
    rgba = colors[labels % len(colors)]
    shown = (labels >= 0) & (labels < 2**31) & (labels != background)
    alpha = Image.fromarray(np.uint8(rgba[..., 3] * opacity + 0.5) * shown)
    inks = Image.fromarray(rgba[..., :3]).convert(base.mode)
    return np.asarray(Image.composite(inks, base, alpha)).reshape(image.shape)


def by_channel(function, image):
    planes = (np.ascontiguousarray(image[..., c]) for c in range(image.shape[-1]))
    return np.stack([function(plane) for plane in planes], axis=-1)


def opencv_clahe(image, clip_limit=40, tiles_x=8, tiles_y=8):
    return by_channel(cv2.createCLAHE(clip_limit, (tiles_x, tiles_y)).apply, image)


def opencv_encode(image, order, format):
    twin = {"nv12": "i420", "nv21": "yv12"}.get(format, format)  # OpenCV encodes only these
    frame = opencv_color(image, f"{order}2YUV_{twin}".upper())
    if twin != format:
        chroma = frame[len(image) :]
        chroma[...] = chroma.reshape(2, -1).T.reshape(chroma.shape)
    return frame


def opencv_warp(image, by, width, height, filter, border, fill, inverse=False):
    """`by` is a matrix or a map."""
    flags = OPENCV_FILTERS[filter] | (cv2.WARP_INVERSE_MAP if inverse else 0)
    outside = {"borderMode": BORDERS[border], "borderValue": fill}
    if by.ndim == 3:
        return with_channels(cv2.remap(image.copy(), by, None, flags, **outside))
    warp = cv2.warpAffine if len(by) == 2 else cv2.warpPerspective
    return with_channels(warp(image.copy(), by, (width, height), flags=flags, **outside))


def pillow_volume(volume, sizes, filter, region=None):
    """Resizes float DHWC, one axis at a time."""
    for axis in (2, 1, 0):
        lines = np.moveaxis(volume, axis, -1)
        flat = np.ascontiguousarray(lines.reshape(-1, lines.shape[-1], 1))
        box = region and (region[2 - axis], 0, region[5 - axis], len(flat))
        resized = to_pil(flat).resize((sizes[axis], len(flat)), PILLOW_FILTERS[filter], box)
        volume = np.moveaxis(np.asarray(resized).reshape(*lines.shape[:-1], -1), -1, axis)
    return volume


def bordered(image, top, bottom, left, right, border, fill):
    """OpenCV lacks some types, so it pads the pixels' numbers."""
    h, w, channels = image.shape
    numbers = np.arange(h * w, dtype=np.int32).reshape(h, w)
    numbers = cv2.copyMakeBorder(numbers, top, bottom, left, right, BORDERS[border], value=h * w)
    outside = np.resize(np.asarray(fill, image.dtype), (1, channels))
    return np.concatenate([image.reshape(-1, channels), outside]).take(numbers, 0)
