"""Ready pipelines. Each converts to RGB by the image's colour tag and ends in float32 CHW."""

from pixloom._core import Pipeline, preset

__all__ = ["by_name", "clip", "imagenet", "yolo"]


def imagenet() -> Pipeline:
    """torchvision's `Resize(256)`, `CenterCrop(224)`, `ToTensor` and `Normalize` on PIL images."""
    return preset("imagenet")


def clip() -> Pipeline:
    """The Pillow-based CLIP processor: cubic to a shorter side of 224, the centre, CLIP's means."""
    return preset("clip")


def yolo() -> Pipeline:
    """A 640 by 640 letterbox with OpenCV's linear filter and a fill of 114, divided by 255."""
    return preset("yolo")


def by_name(name: str) -> Pipeline:
    """The preset called `name`."""
    return preset(name)
