"""What a GPU call costs the host: the time until it returns, with the GPU idle before it."""

import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch

import pixloom as px
from bench import gpu
from bench.measure import Row, Run, attempt
from bench.workloads import LATENCY, RAGGED, Workload

_row = partial(Row, "GPU calls")


def _submission(runs: Sequence[Run]) -> float:
    synchronize = px.Stream.current().synchronize
    times = []
    for run in runs:
        synchronize()
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def _both_ways(work: Workload, frames: Any, count: int) -> dict[str, float]:
    pipeline = work.pipeline()
    out = torch.from_dlpack(pipeline(frames))
    wrapped, into = gpu.wrapped(frames), px.wrap(out)
    return {
        "wrapped": _submission([lambda: pipeline(wrapped, out=into)] * count),
        "PyTorch tensors": _submission([lambda: pipeline(frames, out=out)] * count),
    }


def _with_new_tables(frames: Any) -> float:
    """Each call has another output size, and so has to build some 500 tables."""
    runs: list[Run] = []
    wrapped = gpu.wrapped(frames)
    room = torch.empty(len(frames) * 3 * 256 * 256, device="cuda")
    for side in range(225, 250):
        pipeline = replace(RAGGED, resized=(side, side), output=(side, side)).pipeline()
        pipeline(wrapped[0].region(x=0, y=0, width=2, height=2))  # plans it
        out = room[: len(frames) * 3 * side * side].view(-1, 3, side, side)
        runs.append(partial(pipeline, wrapped, out=px.wrap(out)))
    return _submission(runs)


def run() -> Iterator[Row]:
    with attempt("calls on one image"):
        frames = gpu.inputs(LATENCY)
        one = _both_ways(LATENCY, frames, 2000)
        yield from (_row("one image", *entry) for entry in one.items())
        # An empty batch takes the same way through the bindings, and is checked and planned too.
        # Importing an empty tensor may be cheaper, so that cost is taken from the real call.
        bound = _both_ways(LATENCY, frames[:0], 2000)["wrapped"]
        for name, microseconds in one.items():
            yield _row("of which Python, at most", name, bound + microseconds - one["wrapped"])
    with attempt("calls on a list"):
        frames = gpu.inputs(RAGGED)
        name = f"{len(frames)} mixed sizes"
        yield from (_row(name, *entry) for entry in _both_ways(RAGGED, frames, 100).items())
        yield _row(f"{name}, all tables new", "wrapped", _with_new_tables(frames))
