"""The workloads in other libraries on the CPU, an image at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np
from PIL import Image

from bench.measure import host_time
from bench.workloads import SCALE, Array, Workload


@dataclass(frozen=True)
class Peer:
    # Writes one image's result. Returns nothing, or a result of its own that stands in for that.
    run: Callable[[Any, Array], object]
    # Puts an image into the library's own container, which is not timed.
    adopt: Callable[[Array], object] = lambda image: image
    # How far off it may be on average.
    levels: float = 1


def _to_planes(work: Workload) -> Callable[[Array, Array], None]:
    """From interleaved bytes to normalised planes, with every buffer reused."""
    mean, std = np.array(work.statistics or ((0, 0, 0), (1, 1, 1)), np.float32)
    tables = (np.arange(256, dtype=np.float32) * SCALE - mean[:, None]) / std[:, None]
    scales, shifts = (SCALE / std).tolist(), (-mean / std).tolist()
    # Python cannot reach `convertTo`, and which stand-in is the fastest depends on the processor.
    ways: list[Callable[[int, Array, Array], object]] = [
        lambda c, plane, out: cv2.LUT(plane, tables[c], out),
        lambda c, plane, out: cv2.addWeighted(
            plane, scales[c], plane, 0, shifts[c], out, cv2.CV_32F
        ),
    ]
    if not work.statistics:
        ways.append(lambda _, plane, out: np.multiply(plane, SCALE, out=out))
    plane = np.zeros(work.output[::-1], np.uint8)
    scratch = plane.astype(np.float32)
    to_float = min(ways, key=lambda way: host_time(partial(way, 0, plane, scratch), 0.005))
    planes: Any = None

    def run(image: Array, out: Array) -> None:
        nonlocal planes
        planes = cv2.split(image, planes)
        for c in range(3):
            to_float(c, planes[2 - c if work.color == "bgr" else c], out[c])

    return run


def _opencv(work: Workload) -> Peer:
    """With every buffer reused, and no pass that can be avoided."""
    to_planes = _to_planes(work)
    kept: dict[str, Any] = {}
    top = -min(work.offset[1], 0)
    bottom = top + work.resized[1]

    def run(image: Array, out: Array) -> None:
        if work.crop:
            x, y, width, height = work.crop
            image = image[y : y + height, x : x + width]
        if work.color == "nv12":
            image = kept["rgb"] = cv2.cvtColor(image, cv2.COLOR_YUV2RGB_NV12, kept.get("rgb"))
        if not work.floats:
            cv2.resize(image, work.resized, out)
            return
        small = kept["small"] = cv2.resize(image, work.resized, kept.get("small"))
        out[:, :top] = out[:, bottom:] = 114 * SCALE
        to_planes(small, out[:, top:bottom])

    return Peer(run)


def _pillow(work: Workload) -> Peer:
    """The code that people write."""
    return Peer(lambda image, _: work.expected(image))


def _torchvision(work: Workload) -> Peer:
    import torch

    from bench.torch_peer import transform

    torch.set_num_threads(1)
    run = transform(work)
    return Peer(lambda image, _: run(torch.from_numpy(image)[None])[0])


def _pic_scale(work: Workload) -> Peer:
    """It takes only PIL images, and has no region, so it resizes them whole."""
    from pic_scale import Plan, Resampling

    kind = Resampling.CATMULL_ROM if work.filter == "cubic" else Resampling.BILINEAR
    plan, to_planes = Plan(work.sizes[0], work.resized, kind, "RGB", workers=1), _to_planes(work)
    (x, y), (width, height) = work.offset, work.output

    def run(image: Any, out: Array) -> None:
        to_planes(np.asarray(plan.resize(image))[y : y + height, x : x + width], out)

    # Its linear filter smooths less than Pillow's at small ratios, which on noise is 5 levels.
    return Peer(run, Image.fromarray, levels=8 if work.filter == "linear" else 1)


def _cykooz(work: Workload) -> Peer:
    """It resizes only the region that the crop keeps."""
    import cykooz_resizer as library

    filters, rgb = library.FilterType, library.PixelType.U8x3
    kind = filters.catmull_rom if work.filter == "cubic" else filters.bilinear
    (x, y), (width, height) = work.offset, work.output
    across, down = (side / to for side, to in zip(work.sizes[0], work.resized, strict=True))
    region = library.CropBox(x * across, y * down, width * across, height * down)
    options = library.ResizeOptions(library.ResizeAlg.convolution(kind), crop_box=region)
    resizer, small = library.Resizer(), library.ImageData(width, height, rgb)
    to_planes = _to_planes(work)

    def run(image: Any, out: Array) -> None:
        resizer.resize(image, small, options)
        to_planes(np.frombuffer(small.get_buffer(), np.uint8).reshape(height, width, 3), out)

    return Peer(run, lambda image: library.ImageData(*work.sizes[0], rgb, image.tobytes()))


def makers(work: Workload) -> Iterator[tuple[str, Callable[[Workload], Peer]]]:
    """Of the peers that are installed and can do the work."""
    antialiased = work.like == "pillow"
    yield ("pillow", _pillow) if antialiased else ("opencv", _opencv)
    if work.color != "nv12" and find_spec("torchvision"):
        yield "torchvision", _torchvision
    if antialiased and find_spec("pic_scale"):
        yield "pic-scale", _pic_scale
    if antialiased and find_spec("cykooz_resizer"):
        yield "cykooz.resizer", _cykooz
