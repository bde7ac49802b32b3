"""The workloads in torchvision's transforms v2, on either device."""

from collections.abc import Callable
from typing import Any

import torch
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

from bench.workloads import Workload


def _decode_nv12(frames: Any) -> Any:
    height = frames.shape[1] * 2 // 3
    luma = (frames[:, :height, :, 0].float() - 16).clamp(min=0) * 1.164
    chroma = frames[:, height:, :, 0].unflatten(2, (-1, 2)).float() - 128
    u, v = chroma.repeat_interleave(2, 1).repeat_interleave(2, 2).unbind(3)
    rgb = torch.stack([luma + 1.596 * v, luma - 0.813 * v - 0.391 * u, luma + 2.018 * u], 1)
    return rgb.round().clamp(0, 255).to(torch.uint8)


def transform(work: Workload) -> Callable[[Any], Any]:
    """From NHWC bytes to the workload's result."""
    mode = InterpolationMode.BICUBIC if work.filter == "cubic" else InterpolationMode.BILINEAR
    (x, y), (width, height) = work.offset, work.output

    def run(frames: Any) -> Any:
        images = _decode_nv12(frames) if work.color == "nv12" else frames.permute(0, 3, 1, 2)
        if work.crop:
            images = functional.crop(images, work.crop[1], work.crop[0], work.crop[3], work.crop[2])
        size = list(work.resized[::-1])
        images = functional.resize(images, size, mode, antialias=work.like == "pillow")
        if y < 0:
            images = functional.pad(images, [0, -y, 0, height - work.resized[1] + y], fill=114)
        else:
            images = functional.crop(images, y, x, height, width)
        if work.color == "bgr":
            images = images.flip(1)
        if not work.floats:
            return images.permute(0, 2, 3, 1).contiguous()
        images = functional.to_dtype(images.contiguous(), torch.float32, scale=True)
        if work.statistics:
            images = functional.normalize(images, *map(list, work.statistics), inplace=True)
        return images

    return run
