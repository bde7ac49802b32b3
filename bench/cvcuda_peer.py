"""CV-CUDA's routes through the pipelines and the single operators, if its package is installed.

Every route is run, with its outputs, intermediates and batches made beforehand. The fastest one
whose result is close to Pixloom's counts.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from types import SimpleNamespace
from typing import Any

import cvcuda
import numpy as np
import torch

from bench import gpu
from bench.measure import Row, Run, attempt
from bench.operators import TURN, Operator
from bench.workloads import IMAGENET, SCALE, Workload

NAME = "CV-CUDA " + ".".join(cvcuda.__version__.split(".")[:2])

# Makes the buffers that it needs, and gives the calls to time.
Route = Callable[[], list[Run]]
_LINEAR, _NEAREST = cvcuda.Interp.LINEAR, cvcuda.Interp.NEAREST


def _shared(tensor: Any) -> Any:
    """The stream -1 says that there is nothing to wait for, as all work here is on one stream."""
    interface = {**tensor.__cuda_array_interface__, "version": 3, "stream": -1}
    return SimpleNamespace(owner=tensor, __cuda_array_interface__=interface)


def _wrap(tensor: Any, layout: str = "NHWC") -> Any:
    return cvcuda.as_tensor(_shared(tensor), layout)


def _batch(images: Any) -> Any:
    return cvcuda.as_images([_shared(image) for image in images], cvcuda.Format.RGB8)


def _buffer(count: int, size: tuple[int, int]) -> Any:
    return torch.empty((count, size[1], size[0], 3), dtype=torch.uint8, device="cuda")


def _normalize(target: Any, source: Any, statistics: Any) -> Run:
    mean, std = statistics
    base, scale = [255 * value for value in mean], [1 / 255 / value for value in std]
    return lambda: cvcuda.normalize_into(target, source, base, scale)


def _fill_bars(work: Workload, out: Any) -> list[Run]:
    """CV-CUDA has no fill, so PyTorch writes them, 16 bytes a thread."""
    wide, top = out.view(torch.complex128), -work.offset[1]
    value = np.full(4, 114 * SCALE, np.float32).view(np.complex128).item()
    return [partial(bar.fill_, value) for bar in (wide[:, :, :top], wide[:, :, -top:])]


def _linear_routes(work: Workload, frames: Any, out: Any) -> Iterator[tuple[str, Route]]:
    count, top = len(frames), -work.offset[1]
    first: list[Run] = []
    if work.color == "nv12":
        rgb, code = _buffer(count, work.sizes[0]), cvcuda.ColorConversion.YUV2RGB_NV12
        first = [partial(cvcuda.cvtcolor_into, _wrap(rgb), _wrap(frames), code)]
        frames = rgb
    if work.crop:
        x, y, width, height = work.crop
        frames = frames[:, y : y + height, x : x + width]
    source = _batch(frames) if work.ragged else _wrap(frames)
    order = cvcuda.ChannelManip.REVERSE if work.color == "bgr" else cvcuda.ChannelManip.NO_OP
    scale, layout = (float(SCALE), "NCHW") if work.floats else (1.0, "NHWC")

    def fused(target: Any, images: Any, size: tuple[int, int], interp: Any) -> Run:
        operator, into = cvcuda.resize_crop_convert_reformat_into, _wrap(target, layout)
        return lambda: operator(into, images, size, interp, (0, 0), manip=order, scale=scale)

    def at_once() -> list[Run]:
        if top == 0:
            return [*first, fused(out, source, work.resized, _LINEAR)]
        return [fused(out[:, :, top:-top], source, work.resized, _LINEAR), *_fill_bars(work, out)]

    def apart() -> list[Run]:
        small = _buffer(count, work.resized) if work.floats else out
        target = _batch(small) if work.ragged else _wrap(small)
        calls: list[Run] = [*first, partial(cvcuda.resize_into, target, source, _LINEAR)]
        if top > 0:
            small = _buffer(count, work.output)
            border = (_wrap(small), target, cvcuda.Border.CONSTANT, [114.0] * 3)
            calls.append(partial(cvcuda.copymakeborder_into, *border, top=top, left=0))
        if work.floats:
            calls.append(fused(out, _wrap(small), work.output, _NEAREST))
        return calls

    yield "resize_crop_convert_reformat", at_once
    yield "resize, then the rest", apart


def _antialiased_routes(work: Workload, frames: Any, out: Any) -> Iterator[tuple[str, Route]]:
    """Each resizer, followed by each way to crop, normalize and reformat its result."""
    count, source, target = len(frames), _wrap(frames), _wrap(out, "NCHW")
    interp = cvcuda.Interp.CUBIC if work.filter == "cubic" else _LINEAR
    whole, centre = _buffer(count, work.resized), _buffer(count, work.output)
    (x, y), (width, height) = work.offset, work.output
    across, down = (side / to for side, to in zip(work.sizes[0], work.resized, strict=True))
    region = (y * down, x * across, (y + height) * down, (x + width) * across)
    to_whole, to_centre = _wrap(whole), _wrap(centre)
    resizers: dict[str, Run] = {
        "pillowresize": lambda: cvcuda.pillowresize_into(
            to_whole, source, cvcuda.Format.RGB8, interp
        ),
        "tvresize": lambda: cvcuda.tvresize_into(to_whole, source, interp, True),
        "hq_resize": lambda: cvcuda.hq_resize_into(
            to_centre, source, antialias=True, roi=region, interpolation=interp
        ),
    }

    def in_one(small: Any, x: int, y: int) -> list[Run]:
        def constant(values: Any, layout: str = "NHWC") -> Any:
            return _wrap(torch.from_numpy(values).cuda(), layout)

        mean, std = np.array(work.statistics, np.float32).reshape(2, 1, 1, 1, 3)
        boxes = constant(np.tile(np.array([x, y, width, height], np.int32), (count, 1, 1, 1)))
        no_flips = constant(np.full((count, 1), 2, np.int32), "NC")
        rest = (boxes, no_flips, constant(mean * 255), constant(1 / (std * 255)))
        return [partial(cvcuda.crop_flip_normalize_reformat_into, target, _batch(small), *rest)]

    def floats_first(small: Any, x: int, y: int) -> list[Run]:
        how = (_wrap(small), (small.shape[2], small.shape[1]), _NEAREST, (x, y))
        convert = partial(cvcuda.resize_crop_convert_reformat_into, target, *how)
        return [convert, _normalize(target, target, work.statistics)]

    def planes_first(small: Any, x: int, y: int) -> list[Run]:
        planes = _wrap(torch.empty_like(out, dtype=torch.uint8), "NCHW")
        cropped = _wrap(small[:, y : y + height, x : x + width])
        reformat = partial(cvcuda.reformat_into, planes, cropped)
        return [reformat, _normalize(target, planes, work.statistics)]

    def route(resizer: str, ending: Callable[[Any, int, int], list[Run]]) -> list[Run]:
        rest = ending(centre, 0, 0) if resizer == "hq_resize" else ending(whole, x, y)
        return [resizers[resizer], *rest]

    endings = {
        "crop_flip_normalize_reformat": in_one,
        "resize_crop_convert_reformat, normalize": floats_first,
        "reformat, normalize": planes_first,
    }
    for resizer, (name, ending) in product(resizers, endings.items()):
        yield f"{resizer}, {name}", partial(route, resizer, ending)


def _operator_calls(name: str, frames: Any, out: Any) -> Iterator[tuple[str, Run]]:
    source, target = _wrap(frames), _wrap(out, "NCHW" if name == "to NCHW" else "NHWC")
    mirror, replicate = cvcuda.Border.REFLECT101, cvcuda.Border.REPLICATE

    def call(operator: str, *arguments: Any, **keywords: Any) -> tuple[str, Run]:
        into = getattr(cvcuda, f"{operator}_into")
        return operator, partial(into, target, source, *arguments, **keywords)

    match name.split():
        case ["linear" | "cubic" | "area" as kind, *_]:
            interp = getattr(cvcuda.Interp, kind.upper())
            yield call("resize", interp)
            if kind != "area":
                yield call("tvresize", interp, False)
            if kind == "linear":
                yield call("hq_resize", interpolation=interp)
                size = (out.shape[2], out.shape[1])
                yield call("resize_crop_convert_reformat", size, interp, (0, 0))
        case ["bgr", "to", color]:
            yield call("cvtcolor", getattr(cvcuda.ColorConversion, f"BGR2{color.upper()}"))
            if color == "rgb":
                yield call("channelreorder", [2, 1, 0])
        case ["nv12", "to", "rgb"]:
            yield call("cvtcolor", cvcuda.ColorConversion.YUV2RGB_NV12)
        case ["to", "float32"]:
            yield call("convertto")
        case ["normalize", "float32"]:
            yield "normalize", _normalize(target, source, IMAGENET)
        case ["to", "NCHW"]:
            yield call("reformat")
        case ["flip"]:
            yield call("flip", 1)
        case ["pad", "reflect101"]:
            yield call("copymakeborder", mirror, top=16, left=16)
        case ["warp", "affine"]:
            yield call("warp_affine", TURN.astype(np.float32), int(_LINEAR))
        case ["gaussian", sides]:
            side, sigma = (5, 1.2) if sides == "5x5" else (15, 3.0)
            yield call("gaussian", (side, side), (sigma, sigma), mirror)
        case ["box", "7x7"]:
            yield call("averageblur", (7, 7), (-1, -1), mirror)
        case ["median", sides]:
            yield call("median_blur", (int(sides[0]),) * 2)
        case ["dilate", "5x5"]:
            for border in (cvcuda.Border.CONSTANT, replicate):
                window = (cvcuda.MorphologyType.DILATE, (5, 5), (-1, -1))
                yield call("morphology", *window, border=border)
        case ["bilateral"]:
            yield call("bilateral_filter", 5, 50.0, 50.0, mirror)


def _fastest(
    row: Callable[[str, float, float], Row],
    routes: Iterator[tuple[str, Route]],
    out: Any,
    timer: Callable[[Run], float],
    levels: float,
) -> Row:
    """`out` holds the right result, from which a route may be off by `levels` on average."""
    expected = out[[0, -1]].float()
    level = float(expected.max() - expected.min()) / 255
    found = []
    for name, route in routes:
        try:
            run = partial(_run_all, route())
            out.zero_()
            run()
            error = (out[[0, -1]].float() - expected).abs() / level
            if not error.mean() < levels:
                wrong = f"off by {float(error.mean()):.1f} levels on average"
                raise AssertionError(f"{wrong}, in {timer(run):.1f}")
            found.append(row(NAME, timer(run), float((error > 0.25).float().mean())))
            print(f"  {name}: {found[-1].microseconds:.1f}, {found[-1].differing:.2%} differ")
        except Exception as refusal:  # another route may do the job
            print(f"  {name}: left out, {str(refusal)[:200]}")
    if not found:
        raise AssertionError("no route does the job")
    return min(found, key=lambda one: one.microseconds)


def _run_all(calls: list[Run]) -> None:
    for call in calls:
        call()


def run(workloads: list[Workload], operators: list[Operator]) -> Iterator[Row]:
    for work in workloads:
        print(f"{NAME}, {work.name}:")
        with attempt(f"{NAME} on {work.name}"):
            frames = gpu.inputs(work)
            out = torch.from_dlpack(work.pipeline()(frames))
            maker = _antialiased_routes if work.like == "pillow" else _linear_routes
            row = partial(Row, "GPU", work.name)
            yield _fastest(row, maker(work, frames, out), out, gpu.timer_for(work), levels=1)
    for operator in operators:
        print(f"{NAME}, {operator.name}:")
        with attempt(f"{NAME} on {operator.name}"):
            frames = operator.gpu_inputs()
            out = torch.from_dlpack(operator.pipeline()(frames))
            calls = _operator_calls(operator.name, frames, out)
            routes = ((name, [call].copy) for name, call in calls)
            row = partial(Row, "GPU operators", operator.name)
            # Its filters need not be OpenCV's, and on noise a small difference counts for much.
            yield _fastest(row, routes, out, gpu.event_time, levels=16)
