"""What the stream tests need to stage a race: PyTorch and CuPy behind one interface."""

import numpy as np
from support import CudaArray

import pixloom as px

SHAPE = (64, 64, 3)
# About a quarter of a second, which the host's part of each test stays far below.
CYCLES = 400_000_000


class Torch:
    def __init__(self, torch):
        self.torch = torch
        self.stream = torch.cuda.Stream
        self.using = torch.cuda.stream
        self.synchronize = torch.cuda.synchronize
        self.take = torch.from_dlpack

    def zeros(self, shape=SHAPE):
        return self.torch.zeros(shape, dtype=self.torch.uint8, device="cuda")

    def stall(self, cycles=CYCLES):
        self.torch.cuda._sleep(cycles)

    def fill(self, array, value):
        array.fill_(value)

    def copy(self, source, target):
        target.copy_(source)

    def address(self, array):
        return array.data_ptr()

    def handle(self, stream):
        return stream.cuda_stream

    def alias(self, address):
        return self.torch.as_tensor(CudaArray(address, SHAPE), device="cuda")


class CuPy:
    """Its streams are destroyed when dropped. Uses no kernel that CuPy would have to compile."""

    def __init__(self, cupy, torch):
        self.cupy = cupy
        self.torch = torch
        self.synchronize = cupy.cuda.runtime.deviceSynchronize
        self.take = cupy.from_dlpack

    def stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def using(self, stream):
        return stream

    def zeros(self, shape=SHAPE):
        return self.cupy.zeros(shape, "uint8")

    def stall(self, cycles=CYCLES):
        handle = self.cupy.cuda.get_current_stream().ptr
        with self.torch.cuda.stream(self.torch.cuda.ExternalStream(handle)):
            self.torch.cuda._sleep(cycles)

    def fill(self, array, value):
        array.data.memset_async(value, array.nbytes, self.cupy.cuda.get_current_stream())

    def copy(self, source, target):
        stream = self.cupy.cuda.get_current_stream()
        target.data.copy_from_device_async(source.data, source.nbytes, stream)

    def address(self, array):
        return array.data.ptr

    def handle(self, stream):
        return stream.ptr

    def alias(self, address):
        return self.cupy.asarray(CudaArray(address, SHAPE))


def races(scenario):
    """`scenario(ordered, cycles)` returns what was read: 7, but not in the control."""
    # Loading a kernel or growing a pool may wait for the whole GPU, which would hide the race.
    for ordered in (True, False):
        scenario(ordered, 1)
        px.synchronize()
    # So do two streams that happen to share a hardware queue. Each attempt makes new ones.
    stale = any(values(scenario(False, CYCLES)) != {7} for _ in range(4))
    assert stale, "the control saw no stale data"
    px.synchronize()
    assert values(scenario(True, CYCLES)) == {7}


def values(array):
    px.synchronize()
    return set(np.unique(px.wrap(array).numpy()).tolist())


def hidden(fw, array):
    """The same memory, from a producer that says nothing about streams."""
    return px.wrap(CudaArray(fw.address(array), array.shape, owner=array, stream=None))


def sevens(stream=None):
    return px.wrap(np.full(SHAPE, 7, np.uint8)).to("cuda", stream=stream)


def stall(torch, stream, cycles):
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.handle)):
        torch.cuda._sleep(cycles)
