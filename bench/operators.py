"""Single operators on 32 frames of 1080p, beside OpenCV on the CPU and NPP on a GPU."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any

import cv2
import numpy as np

import pixloom as px
from bench.measure import CORES, Row, attempt, host_time, narrower_simd, threads_named
from bench.workloads import IMAGENET, Array, noise

FRAMES = 32
TURN = cv2.getRotationMatrix2D((959.5, 539.5), 15, 1)
_MEAN, _STD = IMAGENET


@dataclass(frozen=True)
class Operator:
    name: str
    step: Callable[[px.Pipeline], px.Pipeline]
    # Writes the result for one frame into the second array.
    opencv: Callable[[Any, Any], object]
    # How far apart the two may be, as docs/operators.md says.
    bound: float = 0
    shape: tuple[int, ...] = (1080, 1920, 3)
    dtype: str = "uint8"

    def pipeline(self) -> px.Pipeline:
        return self.step(px.Pipeline())

    def gpu_inputs(self) -> Any:
        import torch

        from bench import gpu

        torch.manual_seed(0)
        return gpu.noise(FRAMES, *self.shape).to(getattr(torch, self.dtype))

    def check(self, frame: Array, result: Array) -> None:
        expected = np.zeros_like(result)
        self.opencv(frame, expected)
        if not np.abs(result.astype(np.float32) - expected).max() <= self.bound:
            raise AssertionError(f"{self.name} differs from OpenCV by more than {self.bound}")


def _resize(name: str, width: int, height: int, filter: str, **rest: Any) -> Operator:
    flag = getattr(cv2, f"INTER_{filter.upper()}")
    return Operator(
        name,
        lambda p: p.resize(width=width, height=height, filter=filter),
        lambda a, out: cv2.resize(a, (width, height), out, interpolation=flag),
        **rest,
    )


def _convert(source: str, target: str, code: int, **rest: Any) -> Operator:
    return Operator(
        f"{source} to {target}",
        lambda p: p.convert_color(source, target),
        lambda a, out: cv2.cvtColor(a, code, out),
        **rest,
    )


def _gaussian(size: int, sigma: float) -> Operator:
    return Operator(
        f"gaussian {size}x{size}",
        lambda p: p.gaussian_blur(size=size, sigma=sigma),
        lambda a, out: cv2.GaussianBlur(a, (size, size), sigma, out),
    )


def _median(size: int) -> Operator:
    return Operator(
        f"median {size}x{size}",
        lambda p: p.median_blur(size=size),
        lambda a, out: cv2.medianBlur(a, size, out),
    )


_NORMALIZE = np.c_[np.diag(1 / 255 / np.array(_STD)), -np.array(_MEAN) / _STD]

OPERATORS = [
    _resize("linear to 720p", 1280, 720, "linear"),
    _resize("linear from 720p", 1920, 1080, "linear", shape=(720, 1280, 3)),
    _resize("cubic to 720p", 1280, 720, "cubic", bound=1),
    _resize("area to 700x394", 700, 394, "area"),
    _convert("bgr", "rgb", cv2.COLOR_BGR2RGB),
    _convert("bgr", "gray", cv2.COLOR_BGR2GRAY),
    _convert("bgr", "hsv", cv2.COLOR_BGR2HSV),
    _convert("nv12", "rgb", cv2.COLOR_YUV2RGB_NV12, shape=(1620, 1920, 1)),
    # Python cannot reach `convertTo`, whose work this is.
    Operator("to float32", lambda p: p.cast("float32"), lambda a, out: np.copyto(out, a)),
    Operator(
        "normalize float32",
        lambda p: p.normalize(mean=_MEAN, std=_STD),
        lambda a, out: cv2.transform(a, _NORMALIZE, out),
        bound=1e-5,
        dtype="float32",
    ),
    Operator("to NCHW", lambda p: p.to_layout("CHW"), lambda a, out: cv2.split(a, list(out))),
    Operator("flip", lambda p: p.flip("horizontal"), lambda a, out: cv2.flip(a, 1, out)),
    Operator(
        "pad reflect101",
        lambda p: p.pad(top=16, bottom=16, left=16, right=16, border="reflect101"),
        lambda a, out: cv2.copyMakeBorder(a, 16, 16, 16, 16, cv2.BORDER_REFLECT_101, out),
    ),
    Operator(
        "warp affine",
        lambda p: p.warp_affine(TURN),
        lambda a, out: cv2.warpAffine(a, TURN, (1920, 1080), out),
        # OpenCV 5 does not round positions to 1/32 of a pixel, which on noise moves a value so far.
        bound=0 if cv2.__version__.startswith("4.") else 8,
    ),
    _gaussian(5, 1.2),
    _gaussian(15, 3),
    Operator("box 7x7", lambda p: p.box_blur(size=7), lambda a, out: cv2.blur(a, (7, 7), out)),
    _median(3),
    _median(5),
    Operator(
        "dilate 5x5",
        lambda p: p.dilate(size=5),
        lambda a, out: cv2.dilate(a, np.ones((5, 5), np.uint8), out),
    ),
    Operator(
        "bilateral",
        lambda p: p.bilateral_filter(size=5, sigma_color=50, sigma_space=50),
        lambda a, out: cv2.bilateralFilter(a, 5, 50, 50, out),
        bound=1,
    ),
]


def _contest(operator: Operator, frames: Array, room: Array, peers: bool) -> Iterator[Row]:
    pipeline = operator.pipeline()
    sample = pipeline(frames[-1]).numpy()
    operator.check(frames[-1], sample)
    out = room[: FRAMES * sample.nbytes].view(sample.dtype).reshape(FRAMES, *sample.shape)
    for threads in sorted({1, CORES}):
        # Few threads take a few frames in each run, and the next ones in the next, so that those
        # are no more in the cache than a whole batch would be.
        count = 4 if threads == 1 else FRAMES
        turns = cycle(zip(*(np.split(a, FRAMES // count) for a in (frames, out)), strict=True))
        timed = partial(_time_in_turns, turns, count)
        row = partial(Row, f"CPU operators, {threads_named(threads)}", operator.name)
        px.set_num_threads(threads)
        yield row("pixloom", timed(lambda a, to: pipeline(a, out=to)))
        for name in narrower_simd() if threads == 1 else ():
            yield row(name, timed(lambda a, to: pipeline(a, out=to)))
        if peers:
            with ThreadPoolExecutor(threads) as pool:
                each = pool.map if threads > 1 else map
                yield row("opencv", timed(partial(_with_opencv, each, operator)))


def _time_in_turns(
    turns: Iterator[tuple[Array, ...]], count: int, run: Callable[[Array, Array], object]
) -> float:
    return host_time(lambda: run(*next(turns)), 0.05, 3) / count


def _with_opencv(each: Callable[..., Any], operator: Operator, frames: Array, out: Array) -> None:
    list(each(operator.opencv, frames, out))


def run_on_cpu(operators: list[Operator], peers: bool) -> Iterator[Row]:
    """OpenCV gets a frame for each thread at a time, which is faster than its own threads."""
    cv2.setNumThreads(1)
    most = FRAMES * 1080 * 1920 * 3
    source, room = noise((most,)), np.ones(4 * most, np.uint8)
    for operator in operators:
        with attempt(f"{operator.name} on the CPU"):
            frames = source[: FRAMES * math.prod(operator.shape)].reshape(FRAMES, *operator.shape)
            yield from _contest(operator, frames.astype(operator.dtype, copy=False), room, peers)
    px.set_num_threads(0)


def run_on_gpu(operators: list[Operator], peers: bool) -> Iterator[Row]:
    import torch

    from bench import gpu, npp

    for operator in operators:
        row = partial(Row, "GPU operators", operator.name)
        with attempt(f"{operator.name} on the GPU"):
            frames, pipeline = operator.gpu_inputs(), operator.pipeline()
            ends = frames[[0, -1]].cpu().numpy()
            expected = pipeline(ends).numpy()
            operator.check(ends[0], expected[0])
            out = torch.from_dlpack(pipeline(frames))
            if not np.array_equal(out[[0, -1]].cpu().numpy(), expected):
                raise AssertionError("the GPU's result differs from the CPU's")
            yield row("floor", (frames.nbytes + out.nbytes) / gpu.copy_bandwidth())
            ours = partial(pipeline, px.wrap(frames), out=px.wrap(out))
            yield row("pixloom", gpu.event_time(ours))
            if peer := npp.peer(operator.name, frames, out) if peers else None:
                yield row("NPP", gpu.event_time(peer, 10))
