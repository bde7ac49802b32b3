"""PIL images as input. Pillow does not share its memory, so the pixels are copied."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_TAGS = {"L": "gray", "RGB": "rgb", "RGBA": "rgba"}


def pixels(image: Any) -> tuple[NDArray[Any], str]:
    """The image as a read-only array, and its colour tag."""
    if image.mode.startswith(("I", "F")):
        # Gray of more than 8 bits. Operators take no int32, and float32 holds 24 bits exactly.
        dtype = np.uint16 if image.mode.startswith("I;16") else np.float32
        array = np.asarray(image).astype(dtype, copy=False)
        array.flags.writeable = False
        return array, "gray"
    if image.mode == "La":
        image = image.convert("LA")
    if image.mode == "1":
        image = image.convert("L")
    if image.mode not in _TAGS:
        image = image.convert("RGBA" if _has_alpha(image) else "RGB")
    return np.asarray(image), _TAGS[image.mode]


def _has_alpha(image: Any) -> bool:
    if image.mode == "P":
        image.load()  # the palette is read with the pixels
        return "transparency" in image.info or getattr(image.palette, "mode", "") == "RGBA"
    return image.mode in ("LA", "PA", "RGBa")
