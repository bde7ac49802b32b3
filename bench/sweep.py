"""Seeded random resize pipelines on the GPU, to find the cases that fall far below the floor.

A case is large enough to fill the GPU if it must move `FILLS` bytes, which is more than an H100's
cache holds and takes it 20 microseconds. Only those enter the summary.
"""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from random import Random
from typing import Any, TypeVar

import numpy as np

import pixloom as px
from bench.measure import Run, attempt
from bench.workloads import Size, taps

_T = TypeVar("_T")

COUNT = 150
FILLS = 60_000_000
_SOURCE_ROOM, _TARGET_ROOM = 6 << 30, 2 << 30
_CALLS = 11
_GOLDEN = (math.sqrt(5) - 1) / 2

_FILTERS = {
    "opencv linear": 30,
    "pillow linear": 20,
    "pillow cubic": 16,
    "opencv area": 12,
    "opencv cubic": 12,
    "opencv nearest": 10,
}
# Bands of source pixels for each output pixel along an axis.
_RATIOS = {(1 / 8, 1 / 2): 10, (1 / 2, 1): 14, (1, 2): 26, (2, 8): 32, (8, 50): 18}
_MEAN, _STD = (0.485, 0.456, 0.406, 0.5), (0.229, 0.224, 0.225, 0.25)


@dataclass(frozen=True)
class Case:
    number: int
    filter: str
    channels: int
    planar: bool
    # uint8 is stored HWC. Floats are normalised, and stored CHW.
    dtype: str
    sizes: tuple[Size, ...]
    output: Size
    # Whether the images are a list, each in memory of its own.
    is_list: bool
    # Whether each call has another output size, so that none of its tables is in the cache.
    changing: bool
    # "packed", "aligned" to 256 bytes, or "odd": 1 to 31 bytes after each row and before the first.
    rows: str

    @property
    def ratio(self) -> float:
        pixels = statistics.fmean(width * height for width, height in self.sizes)
        return math.sqrt(pixels / math.prod(self.output))

    @property
    def _gap(self) -> int:
        return 1 + 2 * (self.number % 16) if self.rows == "odd" else 0

    @property
    def _pixel(self) -> int:
        return 1 if self.planar else self.channels

    def pitch(self, width: int) -> int:
        row = width * self._pixel
        return -(-row // 256) * 256 if self.rows == "aligned" else row + self._gap

    def span(self, size: Size) -> int:
        """The bytes that one image takes up."""
        return self.pitch(size[0]) * size[1] * (self.channels // self._pixel)

    @cached_property
    def floor_bytes(self) -> int:
        read = {size: self._read(size) for size in set(self.sizes)}
        result = math.prod(self.output) * self.channels * np.dtype(self.dtype).itemsize
        return sum(read[size] + result for size in self.sizes)

    def _read(self, size: Size) -> int:
        """The bytes of the 32-byte sectors that the result depends on.

        Over all alignments, a needed byte adds its distance from the one before, up to a sector.
        """
        _, _, along, extent = _needed(self.filter, size[0], self.output[0], self._pixel)
        rows, neighbours, _, _ = _needed(self.filter, size[1], self.output[1], 1)
        turn = min(self.pitch(size[0]) - extent, 32)
        plane = rows * along + neighbours * turn + (rows - neighbours) * 32
        return plane * (self.channels // self._pixel)

    def pipeline(self) -> px.Pipeline:
        like, filter = self.filter.split()
        width, height = self.output
        steps = px.Pipeline().resize(width=width, height=height, filter=filter, like=like)
        if self.dtype == "uint8":
            return steps.to_layout("HWC")
        mean, std = _MEAN[: self.channels], _STD[: self.channels]
        return steps.normalize(mean=mean, std=std, dtype=self.dtype).to_layout("CHW")

    def inputs(self, noise: Any) -> px.Tensor | list[px.Tensor]:
        """Views of a PyTorch tensor of bytes."""

        def view(size: Size, start: int, batch: int | None) -> px.Tensor:
            (width, height), pitch = size, self.pitch(size[0])
            axes = {
                "N": (batch, self.span(size)),
                "H": (height, pitch),
                "W": (width, self._pixel),
                "C": (self.channels, pitch * height if self.planar else 1),
            }
            layout = ("N" if batch else "") + ("CHW" if self.planar else "HWC")
            shape, strides = zip(*(axes[axis] for axis in layout), strict=True)
            return px.wrap(noise.as_strided(shape, strides, start + self._gap), layout)

        if not self.is_list:
            return view(self.sizes[0], 0, len(self.sizes))
        images, start = [], 0
        for size in self.sizes:
            images.append(view(size, start, None))
            start += (self.span(size) // 512 + 2) * 512
        return images

    def out(self, room: Any) -> px.Tensor:
        import torch

        (width, height), count = self.output, len(self.sizes)
        typed = room.view(getattr(torch, self.dtype))[: count * self.channels * height * width]
        if self.dtype == "uint8":
            return px.wrap(typed.view(count, height, width, self.channels), "NHWC")
        return px.wrap(typed.view(count, self.channels, height, width), "NCHW")

    def __str__(self) -> str:
        width, height = (round(statistics.fmean(side)) for side in zip(*self.sizes, strict=True))
        source = f"{len(self.sizes)} x {'~' * self.is_list}{width}x{height}x{self.channels}"
        target = f"{'~' * self.changing}{self.output[0]}x{self.output[1]}"
        return (
            f"{self.number:3} {self.filter:14} {source:>21} {'CHW' if self.planar else 'HWC'} "
            f"{self.rows:7} to {target:>10} {self.dtype:7} ratio {self.ratio:5.2f}"
        )


@cache
def _needed(filter: str, length: int, outputs: int, pixel: int) -> tuple[int, int, int, int]:
    """Of the inputs that an axis needs: how many, and how many follow another directly.

    Then the sum of the distances between their bytes, each up to a sector, and without that bound.
    """
    if filter.startswith("pillow") or filter.endswith("area") or outputs >= length:
        return length, length - 1, length * pixel - 1, length * pixel - 1
    if filter.endswith("nearest"):
        inputs = np.arange(outputs) * length // outputs
    else:
        inputs = taps(length, outputs, range(outputs), 2 if filter.endswith("cubic") else 1)
    gaps = np.diff(inputs)
    within = len(inputs) * (pixel - 1)
    between = (gaps - 1) * pixel + 1
    return (
        len(inputs),
        int((gaps == 1).sum()),
        within + int(between.clip(max=32).sum()),
        within + int(between.sum()),
    )


def case(number: int) -> Case:
    """The same on every machine. Nothing here knows which kernel a case gets."""
    random = Random(number)

    def pick(weights: dict[_T, int]) -> _T:
        return random.choices(list(weights), list(weights.values()))[0]

    def between(low: float, high: float) -> float:
        return math.exp(random.uniform(math.log(low), math.log(high)))

    filter = pick(_FILTERS)
    shrinks = filter.endswith("area")
    low, high = pick({band: n for band, n in _RATIOS.items() if band[0] >= 1 or not shrinks})
    ratio = low * (high / low) ** (number * _GOLDEN % 1)  # spread evenly, so that the ends occur
    # The width of the larger side, such that the smaller has some 64 pixels.
    wide = between(max(256, 64 * max(ratio, 1 / ratio)), 4096)
    tall = wide / between(0.7, 1.9)

    def size(scale: float, stretch: float) -> Size:
        unit = pick({1: 1, 16: 1})  # half of all sizes are round
        width, height = (round(side * scale / unit) * unit for side in (wide, tall * stretch))
        return max(width, 16), max(height, 16)

    source = size(min(ratio, 1), 1)
    output = size(min(1 / ratio, 1), between(0.8, 1.25) if pick({True: 1, False: 2}) else 1)
    is_list = pick({True: 3, False: 7})

    def another() -> Size:
        width, height = (round(side * between(0.7, 1.4)) if is_list else side for side in source)
        if shrinks:
            return max(width, output[0] + _CALLS), max(height, output[1] + _CALLS)
        return width, height

    channels = pick({3: 64, 1: 18, 4: 18})
    one = Case(
        number,
        filter,
        channels,
        planar=channels > 1 and pick({True: 1, False: 4}),
        dtype=pick({"uint8": 40, "float32": 35, "float16": 25}),
        sizes=(source,),
        output=output,
        is_list=is_list,
        changing=pick({True: 15, False: 85}),
        rows=pick({"packed": 60, "aligned": 15, "odd": 25}),
    )
    moved = between(1.5 * FILLS, 8 * FILLS) if pick({True: 92, False: 8}) else between(1e6, FILLS)
    count = min(round(moved / one.floor_bytes), 1024, _SOURCE_ROOM // 2 // one.span(source))
    return replace(one, sizes=tuple(another() for _ in range(max(count, 1))))


def cases() -> list[Case]:
    return [case(number) for number in range(COUNT)]


def memory(device: str = "cuda") -> tuple[Any, Any]:
    """Noise for any case's inputs, and room for its result."""
    import torch

    noise = torch.empty(_SOURCE_ROOM, dtype=torch.uint8, device=device)
    torch.manual_seed(0)
    for part in noise.split(1 << 30):
        part.random_()
    return noise, torch.empty(_TARGET_ROOM, dtype=torch.uint8, device=device)


def calls(case: Case, noise: Any, room: Any) -> list[Run]:
    """Checks the last image against the CPU back end, and gives the calls to time in turn."""
    images, pipeline, out = case.inputs(noise), case.pipeline(), case.out(room)
    room[: out.nbytes].zero_()
    pipeline(images, out=out)
    last = len(case.sizes) - 1
    expected = pipeline(images[last].to("cpu"), device="cpu").numpy()
    if not np.array_equal(out[last].numpy(), expected):
        raise AssertionError("the GPU's result differs from the CPU's")
    if not case.changing:
        return [partial(pipeline, images, out=out)] * _CALLS
    runs: list[Run] = []
    corner = images[last].region(x=0, y=0, width=2, height=2)
    for growth in (n * sign for n in range(1, _CALLS // 2 + 2) for sign in (1, -1)):
        other = replace(case, output=(case.output[0] + growth, case.output[1] + growth))
        steps = other.pipeline()
        steps(corner)  # plans the pipeline, but builds none of the call's tables
        runs.append(partial(steps, images, out=other.out(room)))
    return runs[:_CALLS]


def _time(case: Case, noise: Any, room: Any) -> float:
    from bench import gpu

    first, *rest = calls(case, noise, room)
    once = gpu.seconds_once(first)
    # A slow case is run less often, so that it does not hold up the rest.
    return once * 1e6 if once > 0.02 else gpu.intervals(rest[: max(int(0.02 / once), 3)])


@dataclass(frozen=True)
class Result:
    case: Case
    floor: float
    microseconds: float

    @property
    def share(self) -> float:
        return self.floor / self.microseconds

    def __str__(self) -> str:
        small = "" if self.case.floor_bytes >= FILLS else " (small)"
        times = f"floor {self.floor:5.1f}, took {self.microseconds:7.1f}"
        return f"{self.case}: {times} {self.share:4.0%}{small}"


def run(numbers: Sequence[int] = range(COUNT), verbose: bool = False) -> list[Result]:
    from bench import gpu

    bandwidth = gpu.copy_bandwidth()
    noise, room = memory()
    results = []
    for one in map(case, numbers):
        with attempt(f"sweep {one}"):
            results.append(Result(one, one.floor_bytes / bandwidth, _time(one, noise, room)))
            if verbose:
                print(results[-1], flush=True)
    return results


def _band(case: Case) -> str:
    names = ["up 2 to 8", "up 1 to 2", "down 1 to 2", "down 2 to 8", "down 8 to 50"]
    return names[sum(case.ratio >= low for low, _ in list(_RATIOS)[1:])]


_GROUPS: dict[str, Callable[[Case], object]] = {
    "all": lambda case: "",
    "filter": lambda case: case.filter,
    "channels": lambda case: case.channels,
    "input": lambda case: "CHW" if case.planar else "HWC",
    "rows": lambda case: case.rows,
    "output": lambda case: case.dtype + (" HWC" if case.dtype == "uint8" else " CHW"),
    "ratio": _band,
    "batch": lambda case: "mixed sizes" if case.is_list else "uniform",
    "sizes": lambda case: "new in each call" if case.changing else "as before",
}


def summary(results: list[Result]) -> Iterator[str]:
    large = [result for result in results if result.case.floor_bytes >= FILLS]
    yield f"\nGPU sweep: share of the floor, in the {len(large)} of {len(results)} cases that move"
    yield f"{FILLS // 10**6} MB or more\n"
    yield "| cases | count | median | worst | under 30% |"
    yield "|---|--:|--:|--:|--:|"
    for title, key in _GROUPS.items():
        for value in sorted({str(key(result.case)) for result in large}):
            shares = [result.share for result in large if str(key(result.case)) == value]
            cells = [f"{title} {value}".strip(), len(shares), f"{statistics.median(shares):.0%}"]
            cells += [f"{min(shares):.0%}", sum(share < 0.3 for share in shares)]
            yield "| " + " | ".join(map(str, cells)) + " |"
    yield "\nThe worst (~ marks sizes that vary):"
    yield from map(str, sorted(large, key=lambda result: result.share)[:5])
