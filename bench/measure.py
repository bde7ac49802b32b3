"""Checking and timing one contender."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from bench.workloads import Array

Run = Callable[[], object]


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


def check(contender: str, result: Array, expected: Array) -> float:
    """Returns the share of values that differ. Pixloom may have none; a peer must be close."""
    if result.shape != expected.shape:
        raise AssertionError(f"{contender} gave the shape {result.shape}, not {expected.shape}")
    if contender == "pixloom":
        if not np.array_equal(result, expected):
            raise AssertionError("Pixloom's result differs from the reference")
        return 0.0
    level = (float(expected.max()) - float(expected.min())) / 255
    error = np.abs(result.astype(np.float32) - expected)
    if not error.mean() < level:
        raise AssertionError(f"{contender} is off by {error.mean() / level:.1f} levels on average")
    return float((error > level / 4).mean())


def host_time(run: Run, seconds: float = 0.3, least: int = 5) -> float:
    """The median of the host's clock over at least `least` runs, in microseconds."""
    run()
    times: list[float] = []
    while len(times) < least or sum(times) < seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6
