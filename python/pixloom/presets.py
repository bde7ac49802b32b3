"""Ready pipelines. Each converts to RGB by the image's colour tag and ends in float32 CHW."""

from pixloom import _core

__all__ = ["by_name", "clip", "imagenet", "yolo"]


def imagenet() -> _core.Pipeline:
    """torchvision's `Resize(256)`, `CenterCrop(224)`, `ToTensor` and `Normalize` on PIL images."""
    return _core.preset("imagenet")


def clip() -> _core.Pipeline:
    """The Pillow-based CLIP processor: cubic to a shorter side of 224, the centre, CLIP's means."""
    return _core.preset("clip")


def yolo() -> _core.Pipeline:
    """A 640 by 640 letterbox with OpenCV's linear filter and a fill of 114, divided by 255."""
    return _core.preset("yolo")


def by_name(name: str) -> _core.Pipeline:
    """The preset called `name`."""
    return _core.preset(name)
