"""The workloads on a GPU. PyTorch holds the memory and lends its CUDA events."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch

import pixloom as px
from bench.measure import Row, Run, attempt, check, host_time
from bench.workloads import Workload


def intervals(runs: Sequence[Run]) -> float:
    """The median time from call to call in a stream, in microseconds. A slow host counts too."""
    events = [torch.cuda.Event(enable_timing=True) for _ in runs]
    stream = torch.cuda.current_stream()
    for event in events:
        event.record(stream)  # the first time creates it
    for run, event in zip(runs, events, strict=True):
        run()
        event.record(stream)
    torch.cuda.synchronize()
    times: list[float] = [start.elapsed_time(end) for start, end in pairwise(events)]
    return 1e3 * statistics.median(times)


def seconds_once(run: Run) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    run()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def event_time(run: Run, count: int = 40) -> float:
    """The median of `count` intervals after a warm-up, or of as few as 3 if the call is slow."""
    run()
    count = min(count, max(int(0.04 / seconds_once(run)), 3))
    for _ in range(count // 8):
        run()
    return intervals([run] * (count + 1))


def _synchronised(run: Run) -> float:
    synchronize = px.Stream.current().synchronize

    def call() -> None:
        run()
        synchronize()

    return host_time(call, 0.1)


def timer_for(work: Workload) -> Callable[[Run], float]:
    return _synchronised if len(work.sizes) == 1 else event_time


def noise(*shape: int) -> Any:
    return torch.randint(0, 256, shape, dtype=torch.uint8, device="cuda")


def inputs(work: Workload) -> Any:
    """Seeded random bytes: a list if the sizes differ, else one tensor."""
    torch.manual_seed(7)
    if work.ragged:
        return [noise(*work.shape(size)) for size in work.sizes]
    return noise(len(work.sizes), *work.shape(work.sizes[0]))


def wrapped(frames: Any) -> Any:
    return [px.wrap(frame) for frame in frames] if isinstance(frames, list) else px.wrap(frames)


@cache
def copy_bandwidth() -> float:
    """Bytes read and written in a microsecond by a large copy."""
    source = noise(1 << 30)
    return 2 * len(source) / event_time(partial(torch.empty_like(source).copy_, source))


def _peers(work: Workload, frames: Any, compiled: bool) -> Iterator[tuple[str, Run]]:
    from bench.torch_peer import transform

    eager = transform(work)
    if work.ragged:  # compiling for each of 256 sizes would take an hour
        yield "torchvision", lambda: torch.cat([eager(frame[None]) for frame in frames])
        return
    yield "torchvision", partial(eager, frames)
    if compiled:
        torch.compiler.reset()
        yield "torch.compile", partial(torch.compile(eager), frames)


def run(workloads: list[Workload], peers: bool, compiled: bool) -> Iterator[Row]:
    for work in workloads:
        frames, pipeline, timer = inputs(work), work.pipeline(), timer_for(work)
        ends = np.stack([work.expected(frames[end].cpu().numpy()) for end in (0, -1)])
        row = partial(Row, "GPU", work.name)
        yield row("floor", work.floor_bytes() / copy_bandwidth())
        with attempt(f"{work.name} on the GPU"):
            expected = torch.from_dlpack(pipeline(frames, device="cpu").to("cuda"))
            out = torch.zeros_like(expected)
            ours = partial(pipeline, wrapped(frames), out=px.wrap(out))
            ours()
            check("pixloom", out[[0, -1]].cpu().numpy(), ends)
            if not torch.equal(out, expected):
                raise AssertionError("the GPU's result differs from the CPU's")
            yield row("pixloom", timer(ours))
        for name, peer in _peers(work, frames, compiled) if peers else ():
            with attempt(f"{name} on {work.name}"):
                result: Any = peer()
                yield row(name, timer(peer), check(name, result[[0, -1]].cpu().numpy(), ends))


def run_from_host(work: Workload) -> Iterator[Row]:
    """From pageable host memory to a result on the GPU, beside a plain copy and then the kernel."""
    images = np.asarray(work.inputs())
    pipeline = work.pipeline()
    expected = torch.from_dlpack(pipeline(images).to("cuda"))
    frames = torch.from_numpy(images).cuda()
    out = torch.empty_like(expected)

    def copy_first() -> None:
        frames.copy_(torch.from_numpy(images))
        pipeline(frames, out=out)

    contenders: dict[str, Run] = {
        "pixloom": partial(pipeline, images, out=out),
        "copy, then kernel": copy_first,
    }
    for name, contender in contenders.items():
        out.zero_()
        contender()
        if not torch.equal(out, expected):
            raise AssertionError(f"the result of {name} differs from the CPU's")
        yield Row("GPU, from the host", work.name, name, _synchronised(contender))
