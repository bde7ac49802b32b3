"""The workloads on the CPU. Peers share out the images among processes, as a DataLoader does."""

import importlib.util
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import cv2
import numpy as np

import pixloom as px
from bench.measure import Row, check, host_time
from bench.workloads import SCALE, Array, Workload

# Writes one image's result. Returns nothing, or a result of its own that stands in for that.
Peer = Callable[[Array, Array], object]

_TABLE = np.arange(256, dtype=np.float32) * SCALE
# Python cannot reach `convertTo`, and which stand-in is the fastest depends on the processor.
_TO_FLOAT: list[Peer] = [
    lambda plane, out: np.multiply(plane, SCALE, out=out),
    lambda plane, out: cv2.LUT(plane, _TABLE, out),
    lambda plane, out: cv2.addWeighted(plane, float(SCALE), plane, 0, 0, out, cv2.CV_32F),
]


def _opencv(work: Workload) -> Peer:
    """OpenCV with every buffer reused, and no pass that can be avoided."""
    plane = np.zeros(work.resized[::-1], np.uint8)
    scratch = plane.astype(np.float32)
    to_float = min(_TO_FLOAT, key=lambda way: host_time(partial(way, plane, scratch), 0.02))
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
        planes = kept["planes"] = cv2.split(small, kept.get("planes"))
        out[:, :top] = out[:, bottom:] = _TABLE[114]
        for source, target in zip(
            planes[::-1] if work.color == "bgr" else planes, out, strict=True
        ):
            to_float(source, target[top:bottom])

    return run


def _torchvision(work: Workload) -> Peer:
    import torch

    from bench.torch_peer import transform

    torch.set_num_threads(1)
    run = transform(work)
    return lambda image, _: run(torch.from_numpy(image)[None])[0]


def _peers(work: Workload) -> Iterator[tuple[str, Peer]]:
    if work.like == "opencv":
        yield "opencv", _opencv(work)
    else:
        yield "pillow", lambda image, _: work.expected(image)
    if work.color != "nv12" and importlib.util.find_spec("torchvision"):  # it has no NV12
        yield "torchvision", _torchvision(work)


def _shared_time(task: Callable[[int], object], count: int, workers: int) -> float:
    """The time for `task(0)` to `task(count - 1)`. Threads would wait for Python's lock."""

    def share(first: int) -> None:
        for index in range(first, count, workers):
            task(index)

    if workers == 1 or count == 1:
        return host_time(partial(share, 0), least=3)
    rounds = 4  # between barriers, so that those do not count
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(workers + 1, timeout=120)

    def serve(first: int) -> None:
        with suppress(threading.BrokenBarrierError):
            while True:
                barrier.wait()
                for _ in range(rounds):
                    share(first)
                barrier.wait()

    processes = [context.Process(target=serve, args=[first]) for first in range(workers)]
    for process in processes:
        process.start()
    try:
        return host_time(lambda: (barrier.wait(), barrier.wait()), least=3) / rounds
    finally:
        barrier.abort()
        for process in processes:
            process.join()


def _bandwidth(workers: int) -> float:
    """Bytes read and written in a microsecond by a large copy."""
    source = np.ones((workers, (512 << 20) // workers), np.uint8)
    target = np.empty_like(source)
    return (
        2
        * source.nbytes
        / _shared_time(lambda i: np.copyto(target[i], source[i]), workers, workers)
    )


def _contest(work: Workload, workers: int, peers: bool) -> Iterator[tuple[str, float, float]]:
    images, out = work.inputs(), work.empty_output()
    expected = work.expected(images[-1])
    ours = partial(work.pipeline(), images, out=out)
    ours()
    check("pixloom", out[0], work.expected(images[0]))
    check("pixloom", out[-1], expected)
    yield "pixloom", host_time(ours), 0
    for name, peer in _peers(work) if peers else ():
        # Not yet touched, so that each process gets pages of its own, and huge ones like ours.
        out = np.empty_like(out)
        sample = np.zeros_like(expected, order="C")
        own = peer(images[-1], sample)
        differing = check(name, sample if own is None else np.asarray(own), expected)
        task = partial(lambda run, targets, i: run(images[i], targets[i]), peer, out)
        yield name, _shared_time(task, len(images), workers), differing


def run(workloads: list[Workload], peers: bool) -> Iterator[Row]:
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        setting = f"CPU, {threads} thread" + "s" * (threads > 1)
        px.set_num_threads(threads)
        bandwidth = _bandwidth(threads)
        for work in workloads:
            count = len(work.sizes)
            cv2.setNumThreads(threads if count == 1 else 1)
            yield Row(setting, work.name, "floor", work.floor_bytes() / bandwidth / count)
            for name, time, differing in _contest(work, threads, peers):
                yield Row(setting, work.name, name, time / count, differing)
    px.set_num_threads(0)
