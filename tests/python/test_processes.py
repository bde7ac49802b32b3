"""Threads, workers, start and exit, and memory over time and at its limits."""

import os
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from support import noise, not_under_asan, on, python, resident_bytes, same, threads

import pixloom as px


@pytest.fixture
def roomy_device(device):
    if device == "cpu" and os.environ.get("PIXLOOM_TEST_HUGE") != "1":
        pytest.skip("needs gigabytes; set PIXLOOM_TEST_HUGE=1")
    yield device
    if device != "cpu":
        px.trim_memory()


def test_import_loads_no_framework_and_no_driver(device):
    printed = python(f"""
        import sys
        image = np.arange(105, dtype=np.uint8).reshape(5, 7, 3)
        px.resize(image, width=3, height=3)
        print("libcuda.so" in open("/proc/self/maps").read())
        print((px.wrap(image).to({device!r}).numpy() == image).all())
        print([name for name in ("torch", "cupy", "jax", "PIL") if name in sys.modules])
    """)
    assert printed.split() == ["False", "True", "[]"]


def test_a_hidden_gpu_is_an_error_that_leaves_the_cpu_working():
    printed = python(
        """
        image = np.zeros((4, 4), np.uint8)
        try:
            px.flip(image, "both", device="cuda")
        except px.DeviceError as error:
            print(error)
        print(px.cuda_device_count(), px.flip(image, "both", device="auto").device)
        """,
        CUDA_VISIBLE_DEVICES="",
    )
    assert printed.startswith("cuda:0 is not available: ")
    assert printed.endswith("0 cpu")


def test_exit_with_work_and_threads_in_flight(device):
    printed = python(f"""
        import threading
        image = np.zeros((300, 400, 3), np.uint8)
        running = threading.Semaphore(0)

        def spin():
            while True:
                source = px.wrap(px.wrap(image.copy()).to({device!r}).__dlpack__())
                px.resize(source, width=99, height=77)
                running.release()

        for _ in range(3):
            threading.Thread(target=spin, daemon=True).start()
        for _ in range(20):
            running.acquire()
        kept = px.flip(image, "both", device={device!r})
        capsule, view = kept.__dlpack__(), px.wrap(image).numpy()
        print("done")
    """)
    assert printed == "done"


def test_the_gil_is_released_during_work():
    image = noise(300, 400, 3)
    in_call, overlapped = False, False
    stop = threading.Event()

    def watch():
        nonlocal overlapped
        while not stop.wait(0.0002):
            overlapped = overlapped or in_call

    # With this interval the watcher runs only when the main thread lets go by itself.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        in_call = True
        for _ in range(2000):
            px.resize(image, width=500, height=500, filter="lanczos")
            if overlapped:
                break
    finally:
        in_call = False
        stop.set()
        watcher.join()
        sys.setswitchinterval(interval)
    assert overlapped


def test_many_threads_give_the_single_thread_results(device):
    rounds = 10 if device == "cpu" else 10_000
    pictures = [noise(480, 640, 3, seed=seed) for seed in range(16)]
    steps = px.Pipeline().resize(width=224, height=224)

    def work(index):
        expected = cv2.resize(pictures[index], (224, 224))
        source = on(device, pictures[index])
        stream = px.Stream() if device != "cpu" and index % 2 else None
        for i in range(rounds):
            result = steps(source, stream=stream)
            if i % (rounds // 10) == 0:
                same(result, expected)
                same(steps(pictures[index].copy(), device=device, stream=stream), expected)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))


class Pictures:
    def __init__(self, steps):
        self.steps = steps

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.steps(noise(500, 600, 3, seed=index))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_dataloader_workers(device, torch, start):
    pictures = Pictures(px.presets.imagenet())
    with threads(3):  # a forked worker inherits the pool, but not its threads
        expected = [pictures[i].to(device) for i in range(4)]
        loader = torch.utils.data.DataLoader(
            pictures, 2, num_workers=1, collate_fn=list, multiprocessing_context=start, timeout=120
        )
        results = [tensor for batch in loader for tensor in batch]
    for result, wanted in zip(results, expected, strict=True):
        assert (result.layout, result.color) == ("CHW", "rgb")
        same(result, wanted)


def test_the_thread_count_and_the_instruction_set_can_be_chosen():
    try:
        px.set_num_threads(5)
        px.set_simd_target("reference")
        assert (px.num_threads(), px.simd_target()) == (5, "reference")
    finally:
        px.set_num_threads(0)
        px.set_simd_target("")
    assert px.simd_target() == px.simd_targets()[0]


@not_under_asan
def test_wrapping_frames_leaks_nothing(device, torch):
    frame = torch.zeros((1080, 1920, 3), dtype=torch.uint8, device=device)
    luma, chroma = noise(1080, 1920), noise(540, 1920)

    def churn(count):
        for _ in range(count):
            px.Image("nv12", [luma, chroma])
            px.wrap(frame)[0].__dlpack__()

    churn(2000)
    before = resident_bytes()
    churn(100_000)
    assert resident_bytes() - before < 1_500_000  # 16 bytes lost a round would exceed it
    alive = [weakref.ref(owner) for owner in (frame, luma, chroma)]
    frame = luma = chroma = None
    px.synchronize(device)
    assert [owner() is None for owner in alive] == [True] * 3


@not_under_asan
def test_crops_of_random_sizes_leave_memory_flat(device):
    frame = on(device, noise(1080, 1920, 3))
    sizes = np.random.default_rng(0).integers(1, [1921, 1081], (10_000, 2))
    if device == "cpu":
        sizes = sizes[:2000] // [1, 16] + [0, 1]
        in_use = resident_bytes
    else:
        px.trim_memory()
        in_use = lambda: px.memory_stats().reserved  # noqa: E731
    start = highest = in_use()
    for i, (width, height) in enumerate(sizes):
        px.crop(frame, width=width, height=height)
        if i % 50 == 0:
            highest = max(highest, in_use())
    # Kept, the crops would take 15 GB on the GPU and 190 MB on the CPU.
    assert highest - start <= (16 if device == "cpu" else 128) * 2**20


def test_results_lent_to_unknown_consumers_are_freed_in_time(gpu):
    frame = on(gpu, noise(1080, 1920, 3))
    px.trim_memory()
    start = px.memory_stats().used
    for _ in range(300):
        px.flip(frame, "both").__dlpack__(stream=-1)
        assert px.memory_stats().used - start < 300 * 2**20
    px.trim_memory()
    assert px.memory_stats().used - start < frame.nbytes


def test_a_batch_of_100000(device):
    batch = noise(100_000, 4, 6, 1)
    tensor = on(device, batch)
    expected = batch[:, ::2, ::2]
    same(px.resize(tensor, width=3, height=2, filter="nearest"), expected)
    same(px.resize(list(tensor), width=3, height=2, filter="nearest"), expected)


def test_an_image_over_2_gib_is_resized_to_its_last_row(roomy_device):
    rows = noise(30_000, 1, 3) // 2
    columns = noise(1, 30_000, 3, seed=1) // 2
    image = rows + columns
    # With 30 inputs to an output, the linear filter reads the two in the middle.
    middle = np.sort(np.r_[14:30_000:30, 15:30_000:30])
    expected = cv2.resize(rows[middle] + columns[:, middle], (1000, 1000))
    same(px.resize(on(roomy_device, image), width=1000, height=1000), expected)


def test_a_result_over_4_gib(roomy_device):
    frames = noise(180, 27, 48, 3)
    steps = px.Pipeline().resize(width=1920, height=1080).normalize().to_layout("CHW")
    batch = steps(on(roomy_device, frames))
    assert batch.nbytes > 2**32
    small = px.resize(batch, width=48, height=27, filter="nearest")
    for index in (0, 87, 173, 179):
        same(batch[index], steps(frames[index]))
        same(small[index], batch[index, :, ::40, ::40])


def test_running_out_of_memory_leaves_the_library_working(device):
    image = on(device, noise(8, 8, 4))
    with pytest.raises(MemoryError, match="cannot allocate") as caught:
        px.Tensor.empty(2**48, device=device)
    assert isinstance(caught.value, px.OutOfMemory)
    with pytest.raises(px.OutOfMemory):
        px.pad_to(image, width=2**23, height=2**23)
    same(px.flip(px.flip(image, "both"), "both"), image)


def test_the_pool_has_a_limit_and_can_be_trimmed(gpu):
    px.trim_memory()
    before = px.memory_stats()
    block = px.Tensor.empty(200 * 2**20, device=gpu)
    assert px.memory_stats().used >= before.used + block.nbytes
    del block
    px.trim_memory()
    assert px.memory_stats().reserved < before.reserved + 100 * 2**20
    try:
        px.set_pool_limit(2**20)
        assert px.memory_stats().limit == 2**20
    finally:
        px.set_pool_limit(before.limit)
