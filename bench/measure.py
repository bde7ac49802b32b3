"""Checking and timing one contender."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

import pixloom as px
from bench.workloads import Array

Run = Callable[[], object]
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Row:
    """One figure: `microseconds` for a whole batch on a GPU, and for one image on the CPU."""

    setting: str
    workload: str
    contender: str
    microseconds: float
    differing: float = 0.0


failures: list[str] = []


@contextmanager
def attempt(what: str) -> Iterator[None]:
    """Reports a failure and goes on, so that one does not cost the other figures."""
    try:
        yield
    except Exception as error:
        failures.append(what)
        print(f"FAILED {what}: {type(error).__name__}: {str(error)[:400]}", flush=True)


def check(contender: str, result: Array, expected: Array, levels: float = 1) -> float:
    """Returns the share of values that differ. Pixloom may have none; a peer must be close."""
    if result.shape != expected.shape:
        raise AssertionError(f"{contender} gave the shape {result.shape}, not {expected.shape}")
    if contender == "pixloom":
        if not np.array_equal(result, expected):
            raise AssertionError("Pixloom's result differs from the reference")
        return 0.0
    level = (float(expected.max()) - float(expected.min())) / 255
    error = np.abs(result.astype(np.float32) - expected)
    if not error.mean() < levels * level:
        raise AssertionError(f"{contender} is off by {error.mean() / level:.1f} levels on average")
    return float((error > level / 4).mean())


def host_time(run: Run, seconds: float = 0.3, least: int = 5) -> float:
    """The median of the host's clock after a warm-up, in microseconds.

    It runs for `seconds` and at least `least` times, unless fewer runs take half a second.
    """
    run()
    times: list[float] = []
    total = 0.0
    while total < seconds or (len(times) < least and total < 0.5):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
        total += times[-1]
    return statistics.median(times) * 1e6


def threads_named(count: int) -> str:
    return f"{count} thread" + "s" * (count > 1)


def narrower_simd() -> Iterator[str]:
    """If Pixloom uses a wider instruction set than AVX2, names a column while it uses AVX2."""
    chosen, targets = px.simd_target(), px.simd_targets()
    if "AVX2" in targets and targets.index(chosen) < targets.index("AVX2"):
        px.set_simd_target("AVX2")
        try:
            yield "pixloom, AVX2"
        finally:
            px.set_simd_target(chosen)
