"""Statistics, post-processing, drawing and features. Each module here lists its `CASES`."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2

import pixloom as px
from bench.measure import Row, Run, attempt, host_time


@dataclass(frozen=True)
class Case:
    """Each function makes its inputs, and returns the call on the whole batch that is timed."""

    name: str
    # Takes the device. It first checks its result against the peer's.
    pixloom: Callable[[str], Run]
    peer: Callable[[], Run]
    peer_name: str = "opencv"
    # The share of the batch that one call of `peer`, and of `pixloom` on the CPU, works on.
    cpu_share: float = 1
    gpu_peer: Callable[[], Run] | None = None
    gpu_peer_name: str = "NPP"
    on_gpu: bool = True


def cases() -> list[Case]:
    names = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    return [case for name in names for case in importlib.import_module(name).CASES]


def _on_one_thread(case: Case, run: Run) -> float:
    return host_time(run, 0.04, 3) / case.cpu_share


def _contest(case: Case, devices: list[str], peers: bool) -> Iterator[Row]:
    peer = _on_one_thread(case, case.peer()) if peers else None
    if "cpu" in devices:
        setting = "CPU analyses, 1 thread"
        px.set_num_threads(1)
        yield Row(setting, case.name, "pixloom", _on_one_thread(case, case.pixloom("cpu")))
        px.set_num_threads(0)
        if peer:
            yield Row(setting, case.name, case.peer_name, peer)
    if "cuda" in devices and case.on_gpu:
        from bench import gpu

        setting = "GPU analyses"
        yield Row(setting, case.name, "pixloom", gpu.event_time(case.pixloom("cuda"), 10))
        if peer:
            yield Row(setting, case.name, "one CPU thread", peer)
        if peers and case.gpu_peer:
            theirs = gpu.event_time(case.gpu_peer(), 3)
            yield Row(setting, case.name, case.gpu_peer_name, theirs)


def run(chosen: list[Case], devices: list[str], peers: bool) -> Iterator[Row]:
    cv2.setNumThreads(1)
    for case in chosen:
        with attempt(case.name):
            yield from _contest(case, devices, peers)
