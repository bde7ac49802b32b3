"""The workloads on the CPU. Peers share out the images among processes, as a DataLoader does."""

import math
import multiprocessing
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import cv2
import numpy as np

import pixloom as px
from bench import cpu_peers
from bench.measure import CORES, Row, attempt, check, host_time, narrower_simd, threads_named
from bench.workloads import Array, Workload

# How long one timed pass of a peer should take.
_PASS_SECONDS = 0.08


def _shared_time(task: Callable[[int], object], count: int, workers: int, rounds: int) -> float:
    """The time for `task(0)` to `task(count - 1)`. Threads would wait for Python's lock.

    Processes do that `rounds` times between barriers, so that those do not count.
    """

    def share(first: int) -> None:
        for index in range(first, count, workers):
            task(index)

    if workers == 1 or count == 1:
        return host_time(partial(share, 0), 0.1, 3)
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(workers + 1, timeout=20)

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
        return host_time(lambda: (barrier.wait(), barrier.wait()), 0.1, 3) / rounds
    finally:
        barrier.abort()
        for process in processes:
            process.join()


def _bandwidth(workers: int) -> float:
    """Bytes read and written in a microsecond by a large copy."""
    source = np.ones((workers, (512 << 20) // workers), np.uint8)
    target = np.empty_like(source)
    copy = _shared_time(lambda i: np.copyto(target[i], source[i]), workers, workers, 4)
    return 2 * source.nbytes / copy


def _peer_time(
    name: str, peer: cpu_peers.Peer, work: Workload, images: list[Array] | Array, workers: int
) -> tuple[float, float]:
    """Microseconds an image, and the share of values that differ."""
    expected = work.expected(images[-1])
    last, sample = peer.adopt(images[-1]), np.zeros_like(expected, order="C")
    own = peer.run(last, sample)
    differing = check(name, sample if own is None else np.asarray(own), expected, peer.levels)
    start = time.perf_counter()
    peer.run(last, sample)
    each = math.ceil(_PASS_SECONDS / (time.perf_counter() - start))
    # A slow peer gets only part of the batch, which if anything helps it to stay in the cache.
    count = min(each * workers, len(images))
    adopted = [peer.adopt(image) for image in images[:count]]
    # Not yet touched, so that each process gets pages of its own, and huge ones like ours.
    out = np.empty((count, *sample.shape), sample.dtype)
    rounds = each * workers // count
    total = _shared_time(lambda i: peer.run(adopted[i], out[i]), count, workers, rounds)
    return total / count, differing


def _our_time(work: Workload, images: list[Array] | Array, out: Array) -> float:
    ours = partial(work.pipeline(), images, out=out)
    out[[0, -1]] = 0
    microseconds = host_time(ours, 0.15, 3)
    for end in (0, -1):
        check("pixloom", out[end], work.expected(images[end]))
    return microseconds / len(images)


def run(workloads: list[Workload], peers: bool) -> Iterator[Row]:
    bandwidths = {threads: _bandwidth(threads) for threads in sorted({1, CORES})}
    for work in workloads:
        images, out, count = work.inputs(), work.empty_output(), len(work.sizes)
        floor_bytes = work.floor_bytes() / count
        for threads, bandwidth in bandwidths.items():
            row = partial(Row, f"CPU, {threads_named(threads)}", work.name)
            px.set_num_threads(threads)
            cv2.setNumThreads(threads if count == 1 else 1)
            yield row("floor", floor_bytes / bandwidth)
            with attempt(f"{work.name} on the CPU"):
                yield row("pixloom", _our_time(work, images, out))
                for name in narrower_simd():
                    yield row(name, _our_time(work, images, out))
            for name, make in cpu_peers.makers(work) if peers else ():
                with attempt(f"{name} on {work.name}"):
                    yield row(name, *_peer_time(name, make(work), work, images, threads))
    px.set_num_threads(0)


def run_scaling(workloads: list[Workload]) -> Iterator[Row]:
    counts = sorted({CORES, *(1 << power for power in range(CORES.bit_length()))})
    for work in workloads:
        if len(work.sizes) == 1:
            continue
        images, out = work.inputs(), work.empty_output()
        for threads in counts:
            px.set_num_threads(threads)
            with attempt(f"{work.name} on {threads_named(threads)}"):
                microseconds = _our_time(work, images, out)
                yield Row("CPU scaling", work.name, threads_named(threads), microseconds)
    px.set_num_threads(0)
