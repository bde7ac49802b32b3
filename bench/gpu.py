"""The workloads on a GPU. PyTorch holds the memory and lends its CUDA events."""

import statistics
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch

import pixloom as px
from bench.measure import Row, Run, check, host_time
from bench.torch_peer import transform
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


def event_time(run: Run, count: int = 40) -> float:
    for _ in range(5):
        run()
    return intervals([run] * (count + 1))


def _synchronised(run: Run) -> float:
    synchronize = px.Stream.current().synchronize

    def call() -> None:
        run()
        synchronize()

    return host_time(call)


def _peers(work: Workload, frames: Any, compiled: bool) -> Iterator[tuple[str, Run]]:
    eager = transform(work)
    if work.ragged:  # compiling for each of 256 sizes would take an hour
        yield "torchvision", lambda: torch.cat([eager(frame[None]) for frame in frames])
        return
    yield "torchvision", partial(eager, frames)
    if compiled:
        torch.compiler.reset()
        yield "torch.compile", partial(torch.compile(eager), frames)


@cache
def copy_bandwidth() -> float:
    """Bytes read and written in a microsecond by a large copy."""
    source = torch.randint(0, 256, (1 << 30,), dtype=torch.uint8, device="cuda")
    return 2 * len(source) / event_time(partial(torch.empty_like(source).copy_, source))


def run(workloads: list[Workload], peers: bool, compiled: bool) -> Iterator[Row]:
    bandwidth = copy_bandwidth()
    for work in workloads:
        images = work.inputs()
        ends = np.stack([work.expected(images[0]), work.expected(images[-1])])
        if isinstance(images, list):
            frames: Any = [torch.from_numpy(image).cuda() for image in images]
            wrapped: Any = [px.wrap(frame) for frame in frames]
        else:
            frames = torch.from_numpy(images).cuda()
            wrapped = px.wrap(frames)
        out = torch.from_numpy(work.empty_output()).cuda()
        timer = _synchronised if len(images) == 1 else event_time
        row = partial(Row, "GPU", work.name)

        yield row("floor", work.floor_bytes() / bandwidth)
        ours = partial(work.pipeline(), wrapped, out=px.wrap(out))
        ours()
        check("pixloom", out.cpu().numpy(), np.asarray(work.pipeline()(images)))
        check("pixloom", out[[0, -1]].cpu().numpy(), ends)
        yield row("pixloom", timer(ours))
        for name, peer in _peers(work, frames, compiled) if peers else ():
            result: Any = peer()
            yield row(name, timer(peer), check(name, result[[0, -1]].cpu().numpy(), ends))


def run_from_host(work: Workload) -> Iterator[Row]:
    """From pageable host memory to a result on the GPU, beside a plain copy and then the kernel."""
    images = np.asarray(work.inputs())
    pipeline = work.pipeline()
    expected = pipeline(images).numpy()
    frames = torch.from_numpy(images).cuda()
    out = torch.from_numpy(work.empty_output()).cuda()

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
        differing = check(name, out.cpu().numpy(), expected)
        yield Row("GPU, from the host", work.name, name, _synchronised(contender), differing)
