"""Shared by the tests.

PIXLOOM_REQUIRE_CUDA=1   a missing GPU, framework or test image is a failure, not a skip
PIXLOOM_TEST_IMAGES=dir  holds photos/
PIXLOOM_TEST_SCALE=x     the property tests run x times as many cases
PIXLOOM_TEST_HUGE=1      the tests that need gigabytes also run on the CPU
"""

import contextlib
import importlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import pixloom as px

ROOT = Path(__file__).resolve().parents[2]
SCALE = float(os.environ.get("PIXLOOM_TEST_SCALE", "1"))
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)

not_under_asan = pytest.mark.skipif(
    "libasan" in os.environ.get("LD_PRELOAD", ""),
    reason="ASan keeps freed memory, maps most addresses, handles crashes and forks its locks",
)

seeds = st.integers(0, 2**32 - 1)
sides = st.one_of(st.integers(1, 9), st.integers(1, 70))


def missing(what):
    if os.environ.get("PIXLOOM_REQUIRE_CUDA") == "1":
        pytest.fail(f"{what}, and PIXLOOM_REQUIRE_CUDA is set")
    pytest.skip(what)


def optional(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        missing(f"{name} is not installed")


def noise(*shape, dtype="uint8", seed=0):
    """Integers over their whole range, or floats from 0 to 1."""
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return rng.random(shape, np.float32).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


@st.composite
def images(draw, channels=(1, 2, 3, 4), dtype="uint8", width=sides, height=sides):
    """HWC noise: packed, pitched, planar, or running backwards."""
    h, w, c = draw(height), draw(width), draw(st.sampled_from(channels))
    seed = draw(seeds)
    match draw(st.sampled_from(["packed", "pitched", "planar", "backwards"])):
        case "packed":
            return noise(h, w, c, dtype=dtype, seed=seed)
        case "pitched":
            return noise(h, w + 3, c, dtype=dtype, seed=seed)[:, 1:-2]
        case "planar":
            return noise(c, h, w, dtype=dtype, seed=seed).transpose(1, 2, 0)
        case _:
            return noise(h, w, c, dtype=dtype, seed=seed)[::-1, ::-1, ::-1]


def on(device, array, layout=None):
    return px.wrap(array, layout).to(device)


def on_with_gaps(device, array):
    """On the device with the same gaps between its rows, and as far from an aligned address."""
    if array is None or device == "cpu":
        return array
    if array.flags.c_contiguous:
        return on(device, array)
    padding = [(0, 0), (1, 2)] + [(0, 0)] * (array.ndim - 2)
    return on(device, np.pad(array, padding))[:, 1:-2]


def same(actual, expected, within=0, note=""):
    """Shape, dtype and values must agree. On failure, says where they first do not."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), note
    if np.array_equal(actual, expected):
        return
    error = np.abs(actual.astype(np.float64) - expected)
    wrong = np.argwhere(~(error <= within))
    if len(wrong):
        at = tuple(wrong[0].tolist())
        raise AssertionError(
            f"{note} {len(wrong)} of {actual.size} values differ, by up to {error.max()}; "
            f"at {at} is {actual[at]}, not {expected[at]}"
        )


@contextlib.contextmanager
def simd(target):
    px.set_simd_target(target)
    try:
        yield
    finally:
        px.set_simd_target("")


@contextlib.contextmanager
def threads(count):
    px.set_num_threads(count)
    try:
        yield
    finally:
        px.set_num_threads(0)


def each_target(device):
    """A loop whose body runs once for a GPU, or for the CPU with every instruction set."""
    for target in px.simd_targets() if device == "cpu" else [""]:
        with simd(target):
            yield target


def definition(run):
    """What the scalar code gives on the CPU."""
    with simd("reference"):
        return run().numpy()


def check(device, run, expected, within=0):
    """`run()` must give `expected` on the GPU, or on the CPU with every instruction set."""
    for target in each_target(device):
        result = run()
        assert result.device == device
        assert result.is_packed
        same(result, expected, within, f"{device} {target}:")


def check_fields(device, run, expected):
    """The same for the tensors of a named tuple."""
    for target in each_target(device):
        found = run()
        for name, actual, wanted in zip(found._fields, found, expected, strict=True):
            assert actual.device == device
            same(actual, wanted, note=f"{name}, {device} {target}:")


def python(code, **environment):
    """Runs a program in a new interpreter. It must end cleanly. Returns what it printed."""
    paths = [str(Path(px.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
    result = subprocess.run(
        [sys.executable, "-c", "import numpy as np, pixloom as px\n" + textwrap.dedent(code)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths)), **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class CudaArray:
    """Nothing but a `__cuda_array_interface__`."""

    def __init__(self, address, shape, typestr="|u1", owner=None, **entries):
        self.owner = owner
        self.__cuda_array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": tuple(shape),
            "typestr": typestr,
            **entries,
        }


class OnlyDLPack:
    """Hides every other protocol of an array."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__
