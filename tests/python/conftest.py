import os
from importlib.util import find_spec
from pathlib import Path

# Before JAX starts: it would otherwise take most of the GPU.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# Streams that share a hardware queue cannot race, and the stream tests need them to.
os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")

import hypothesis
import pytest

pytest.register_assert_rewrite("racing", "support")
import support  # noqa: E402

import pixloom as px  # noqa: E402

hypothesis.settings.register_profile(
    "pixloom",
    max_examples=max(1, round(40 * support.SCALE)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("pixloom")


def pytest_addoption(parser):
    parser.addoption("--share", default="0/1", metavar="I/N", help="run every Nth test, from I on")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU; set from a test's fixtures")
    config.addinivalue_line("markers", "sanitizer: small enough for compute-sanitizer's racecheck")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        device = item.callspec.params.get("device") if hasattr(item, "callspec") else None
        if device == "cuda" or "gpu" in item.fixturenames:
            item.add_marker("gpu")
        elif device == "cpu":
            item.own_markers = [mark for mark in item.own_markers if mark.name != "sanitizer"]
    yield
    first, step = map(int, config.getoption("--share", "0/1").split("/"))
    items[:] = items[first::step]


@pytest.fixture(scope="session")
def gpu():
    if px.cuda_device_count() == 0:
        support.missing("there is no GPU")
    return "cuda:0"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture
def without_ipp():
    """Intel's library, which some builds of OpenCV call, has other roundings, scales and ties."""
    import cv2

    before = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    yield
    cv2.ipp.setUseIPP(before)


@pytest.fixture(scope="session")
def torch():
    import torch

    torch.set_num_threads(1)
    return torch


@pytest.fixture(scope="session")
def torch_on_gpu(gpu, torch):
    if not torch.cuda.is_available():
        support.missing("PyTorch has no GPU")


@pytest.fixture(scope="session")
def cupy(gpu):
    return support.optional("cupy")


@pytest.fixture(scope="session")
def jax():
    return support.optional("jax")


@pytest.fixture(scope="session")
def photos():
    folder = os.environ.get("PIXLOOM_TEST_IMAGES")
    paths = sorted(Path(folder, "photos").glob("*.*")) if folder else []
    if not paths:
        support.missing("PIXLOOM_TEST_IMAGES names no folder with photos/")
    return paths


@pytest.fixture(scope="session")
def font():
    places = [os.environ.get("PIXLOOM_TEST_FONT", "")]
    if spec := find_spec("matplotlib"):
        places.append(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf")
    places += Path("/usr/share/fonts").rglob("DejaVuSans.ttf")
    for place in places:
        if Path(place).is_file():
            return str(place)
    return support.missing("there is no DejaVuSans.ttf; set PIXLOOM_TEST_FONT")
