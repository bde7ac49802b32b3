"""The order of GPU work between libraries.

Each test makes one side slow, and runs twice. The control hides the memory's owner from Pixloom, or
the consumer from it, and must see stale data: that shows that the race is real.
"""

import contextlib
import threading

import numpy as np
import pytest
from racing import CYCLES, SHAPE, CuPy, Torch, hidden, races, sevens, stall, values
from support import CudaArray, OnlyDLPack, noise, same

import pixloom as px


@pytest.fixture(params=["torch", "cupy"])
def fw(request, gpu, torch):
    fw = Torch(torch) if request.param == "torch" else CuPy(request.getfixturevalue("cupy"), torch)
    yield fw
    px.synchronize()


@pytest.mark.parametrize(
    "use",
    [
        lambda x, other: px.flip(x, "both"),
        lambda x, other: px.flip([x], "both")[0],
        lambda x, other: px.flip(x, "both", stream=other),
        lambda x, other: px.flip(x, "both", stream=other.handle),
        lambda x, other: px.flip(x, "both", device="cpu"),
        lambda x, other: px.wrap(x).numpy(),
        lambda x, other: px.wrap(x)[1:].clone(stream=other),
        lambda x, other: px.flip(px.Image("gray", [px.wrap(x)[..., 0]]), "both", stream=other),
    ],
    ids=["call", "list", "stream", "handle", "cpu", "numpy", "clone", "image"],
)
@pytest.mark.parametrize("wrapped_earlier", [False, True])
def test_input_from_a_slow_side_stream(fw, use, wrapped_earlier):
    def scenario(ordered, cycles):
        side, other = fw.stream(), px.Stream()
        source = fw.zeros()
        given = (px.wrap(source) if wrapped_earlier else source) if ordered else hidden(fw, source)
        fw.synchronize()
        with fw.using(side):
            fw.stall(cycles)
            fw.fill(source, 7)
            result = use(given, other)
        fw.synchronize()
        return result

    races(scenario)


def test_a_wrapped_tensor_remembers_the_stream_it_came_from(fw):
    def scenario(ordered, cycles):
        side = fw.stream()
        source = fw.zeros()
        fw.synchronize()
        with fw.using(side):
            fw.stall(cycles)
            fw.fill(source, 7)
            tensor = px.wrap(source) if ordered else hidden(fw, source)
        return px.flip(tensor, "both")

    races(scenario)


@pytest.mark.parametrize("protocol", ["dlpack", "cuda_array_interface"])
def test_other_producers_are_asked_for_their_stream(fw, protocol):
    def scenario(ordered, cycles):
        side, other = fw.stream(), px.Stream()
        source = fw.zeros()
        fw.synchronize()
        with fw.using(side):
            fw.stall(cycles)
            fw.fill(source, 7)
            if not ordered:
                given = hidden(fw, source)
            elif protocol == "dlpack":
                given = OnlyDLPack(source)
            else:
                given = CudaArray(fw.address(source), SHAPE, owner=source, stream=fw.handle(side))
            return px.flip(given, "both", stream=other)

    races(scenario)


@pytest.mark.parametrize("protocol", ["dlpack", "cuda_array_interface"])
def test_a_consumer_on_a_side_stream_waits_for_the_result(fw, torch, protocol):
    def scenario(ordered, cycles):
        side, slow = fw.stream(), px.Stream()
        source, seen = sevens(), fw.zeros()
        result = px.wrap(np.zeros(SHAPE, np.uint8)).to("cuda")
        px.synchronize()
        stall(torch, slow, cycles)
        px.flip(source, "both", out=result, stream=slow)
        with fw.using(side):
            if ordered and protocol == "dlpack":
                theirs = fw.take(result)
            else:
                theirs = fw.alias(
                    result.__cuda_array_interface__["data"][0] if ordered else result.address
                )
            fw.copy(theirs, seen)
        fw.synchronize()
        return seen

    races(scenario)


def test_the_owner_of_out_waits_for_a_call_on_another_stream(fw, torch):
    def scenario(ordered, cycles):
        side, slow = fw.stream(), px.Stream()
        source, out, seen = sevens(), fw.zeros(), fw.zeros()
        # This owner names the slow stream itself, so nothing is added to order it.
        alias = CudaArray(fw.address(out), SHAPE, owner=out, stream=slow.handle)
        px.synchronize()
        stall(torch, slow, cycles)
        with fw.using(side):
            px.flip(source, "both", out=out if ordered else alias, stream=slow)
            fw.copy(out, seen)
        fw.synchronize()
        return seen

    races(scenario)


def test_the_owner_of_the_input_does_not_overwrite_it_early(fw, torch):
    def scenario(ordered, cycles):
        side, slow = fw.stream(), px.Stream()
        source = fw.zeros()
        fw.fill(source, 7)
        px.synchronize()
        stall(torch, slow, cycles)
        with fw.using(side):
            result = px.flip(source if ordered else hidden(fw, source), "both", stream=slow)
            fw.fill(source, 1)
        return result

    races(scenario)


def test_a_reused_out_waits_for_its_slow_consumer(fw):
    def scenario(ordered, cycles):
        side, own = fw.stream(), px.Stream()
        out, seen = sevens(), fw.zeros()
        blank = px.wrap(np.zeros(SHAPE, np.uint8)).to("cuda")
        px.synchronize()
        with fw.using(side):
            theirs = fw.take(out) if ordered else fw.alias(out.address)
            fw.stall(cycles)
            fw.copy(theirs, seen)
            px.flip(blank, "both", out=out, stream=own)
        fw.synchronize()
        return seen

    races(scenario)


@pytest.mark.parametrize("way", ["same stream", "stream of its own", "unknown", "interface"])
def test_a_dropped_result_is_not_reused_under_a_slow_consumer(fw, way):
    def scenario(ordered, cycles):
        side, own = fw.stream(), px.Stream()
        source, seen = sevens(), fw.zeros()
        blank = px.wrap(np.zeros(SHAPE, np.uint8)).to("cuda")
        px.synchronize()
        result = px.flip(source, "both", stream=own)
        px.synchronize()
        held = None
        with contextlib.nullcontext() if way == "stream of its own" else fw.using(side):
            if ordered and way == "unknown":
                held = result.__dlpack__(stream=-1)
            elif ordered and way == "interface":
                held = result.__cuda_array_interface__
            takes = ordered and held is None
            theirs = fw.take(result) if takes else fw.alias(result.address)
        with fw.using(side):
            fw.stall(cycles)
            fw.copy(theirs, seen)
            del result, theirs, held
        # Enough of them to fill every hole of that size in the pool.
        successors = [px.flip(blank, "both", stream=own) for _ in range(300)]
        fw.synchronize()
        del successors
        return seen

    # Blocks from earlier tests keep parts of the pool, whose holes would take all the successors.
    px.trim_memory()
    stats = px.memory_stats("cuda")
    room = (stats.reserved - stats.used) // np.prod(SHAPE)
    ballast = [px.Tensor.empty(SHAPE, device="cuda") for _ in range(room)]
    races(scenario)
    del ballast


def test_a_consumers_stream_may_be_gone_before_the_tensor(gpu, cupy):
    with cupy.cuda.Stream(non_blocking=True):
        theirs = cupy.from_dlpack(sevens())
    stream = px.Stream()
    capsule = sevens().__dlpack__(stream=stream.handle)
    del stream
    assert values(theirs) == {7}
    del theirs, capsule
    px.trim_memory()
    assert values(px.flip(sevens(), "both")) == {7}


def test_a_dropped_input_is_not_reused_under_a_slow_call(gpu, torch):
    def scenario(ordered, cycles):
        slow = px.Stream()
        source = torch.full(SHAPE, 7, dtype=torch.uint8, device=gpu)
        address = source.data_ptr()
        px.synchronize()
        stall(torch, slow, cycles)
        given = CudaArray(address, SHAPE, owner=source if ordered else None)
        result = px.flip(given, "both", stream=slow)
        del source, given
        successors = [torch.zeros(SHAPE, dtype=torch.uint8, device=gpu) for _ in range(50)]
        torch.cuda.synchronize()
        del successors
        return result

    races(scenario)


def test_jax_waits_for_a_slow_result(gpu, torch, jax):
    read = jax.jit(lambda x: x & 127)

    def scenario(ordered, cycles):
        slow = px.Stream()
        source = sevens()
        result = px.wrap(np.zeros(SHAPE, np.uint8)).to("cuda")
        alias = px.wrap(CudaArray(result.address, SHAPE, owner=result))
        px.synchronize()
        stall(torch, slow, cycles)
        px.flip(source, "both", out=result, stream=slow)
        return np.array(read(jax.dlpack.from_dlpack(result if ordered else alias)))

    races(scenario)


def test_a_slow_jax_producer_is_waited_for(gpu, jax):
    @jax.jit
    def slowly(matrix):
        # A power of the identity, at about a teraflop a step.
        for _ in range(24):
            matrix = jax.numpy.matmul(matrix, matrix, precision="highest")
        return jax.numpy.full(SHAPE, 7 * matrix[0, 0]).astype("uint8") + matrix[0, 1].astype(
            "uint8"
        )

    identity = jax.numpy.eye(8192)
    for _ in range(2):
        source = slowly(identity)
        was_pending = not source.is_ready()
        result = px.flip(source, "both", stream=px.Stream())
        assert values(result) == {7}
    # JAX gives out no address before the work is done, so this stands in for a control.
    assert was_pending


def test_a_video_batch_on_a_side_stream(gpu, torch):
    frames = torch.zeros((8, 1080, 1920, 3), dtype=torch.uint8, device=gpu)
    alias = px.wrap(CudaArray(frames.data_ptr(), frames.shape, owner=frames))

    def scenario(ordered, cycles):
        frames.zero_()
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(cycles)
            frames.fill_(7)
            flipped = torch.from_dlpack(px.flip(frames if ordered else alias, "horizontal"))
            return flipped.sum().div(frames.numel(), rounding_mode="floor").reshape(1).cpu()

    races(scenario)


def test_gpu_work_is_only_queued(gpu, torch):
    source = torch.zeros(SHAPE, dtype=torch.uint8, device=gpu)
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        for cycles in (1, CYCLES):
            px.synchronize()
            torch.cuda._sleep(cycles)
            torch.from_dlpack(px.presets.imagenet()(source))
        assert not side.query()


@pytest.mark.sanitizer
@pytest.mark.parametrize("with_out", [False, True])
def test_calls_are_captured_in_a_pytorch_graph(gpu, torch, with_out):
    sources = [torch.zeros((h, 50, 3), dtype=torch.uint8, device=gpu) for h in (40, 61)]
    boxes = torch.zeros((3, 4), device=gpu)
    first = px.Pipeline().resize(width=32, height=24, like="pillow")
    second = px.Pipeline().normalize().to_layout("CHW")
    out = torch.empty((2, 3, 24, 32), device=gpu) if with_out else None
    how = {"box_format": "xywh", "width": 8, "height": 6}

    def work():
        batch = torch.from_dlpack(second(first(sources), out=out)) * 2
        return batch, torch.from_dlpack(px.crop_resize(sources[0], boxes, **how))

    earlier = work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        del earlier  # memory may be let go of during a capture
        batch, patches = work()
    px.trim_memory()
    for seed in (1, 2):
        fresh = [noise(*source.shape, seed=seed) for source in sources]
        fresh_boxes = noise(3, 4, seed=seed) % 20 + 1
        for source, image in zip(sources, fresh, strict=True):
            source.copy_(torch.from_numpy(image))
        boxes.copy_(torch.from_numpy(fresh_boxes))
        graph.replay()
        same(batch.cpu(), second(first(fresh)).numpy() * 2)
        same(patches.cpu(), px.crop_resize(fresh[0], fresh_boxes, **how))


def test_each_thread_has_its_own_current_stream(device):
    # Without a GPU, addresses that are never used stand in for streams.
    streams = [px.Stream.borrow(id(i)) if device == "cpu" else px.Stream() for i in (1, 2, 3)]
    inside = threading.Barrier(2, timeout=60)
    seen = {}

    def enter(index):
        first = px.Stream.current().handle
        with streams[index]:
            inside.wait()
            seen[index] = first, px.Stream.current()
            inside.wait()

    with streams[2] as entered:
        threads = [threading.Thread(target=enter, args=(i,)) for i in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        with streams[0]:
            assert px.Stream.current() == streams[0] != entered
        assert px.Stream.current() == entered
    assert seen == {0: (0, streams[0]), 1: (0, streams[1])}
    assert px.Stream.current().handle == 0


def test_work_goes_to_the_current_stream(gpu, torch):
    def scenario(ordered, cycles):
        slow, other = px.Stream(), px.Stream()
        source = torch.zeros(SHAPE, dtype=torch.uint8, device=gpu)
        alias = px.wrap(CudaArray(source.data_ptr(), SHAPE, owner=source))
        px.synchronize()
        with torch.cuda.stream(torch.cuda.ExternalStream(slow.handle)):
            torch.cuda._sleep(cycles)
            source.fill_(7)
        with slow if ordered else other:
            return px.flip(alias, "both")

    races(scenario)


def test_other_libraries_streams_are_taken(fw):
    stream = fw.stream()
    assert px.Stream.borrow(stream).handle == fw.handle(stream)
    assert values(px.flip(sevens(stream), "both", stream=stream)) == {7}
