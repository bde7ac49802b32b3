"""The real libraries, behind one way of calling them. Images are HWC NumPy arrays."""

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
    return from_torch(functional.resize(to_torch(image), [height, width], mode, antialias=True))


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
