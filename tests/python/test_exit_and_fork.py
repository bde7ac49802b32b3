"""The interpreter ends, is interrupted or forks while the library is at work."""

import pytest
from support import noise, not_under_asan, python

import pixloom as px

# What a thread does over and over while the main one leaves. Most run Python inside a call.
LOOPS = {
    "a loader": "list(px.Loader([path] * 50, steps, batch_size=2, device=device))",
    "a loader's generator": "list(px.Loader(slowly(path), device=device))",
    "a path object": "px.load(SlowPath())",
    "a DLPack producer": "steps(SlowProducer(), device=device)",
    "a PIL image": "steps(slow_picture, device=device)",
    "numbers": "px.adjust_gamma(image, SlowArray(), device=device)",
    "text": "px.draw(image, px.Drawing().text('Text', (0, 0)), device=device)",
}


@pytest.fixture
def prelude(tmp_path, device):
    px.save(tmp_path / "a.png", noise(60, 80, 3))
    return f"""
        import itertools, os, signal, sys, threading, time, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        path, device = {str(tmp_path / "a.png")!r}, {device!r}
        image = px.load(path).numpy()
        steps = px.Pipeline().resize(width=300, height=300).gaussian_blur(size=5)
        px.set_num_threads(3)
    """


@pytest.mark.parametrize("loop", LOOPS)
def test_exit_while_daemon_threads_are_inside_calls(prelude, loop):
    printed = python(f"""{prelude}
        def pause(value):
            time.sleep(0.002)
            return value

        def slowly(path):
            return (pause(path) for _ in range(9))

        class SlowPath:
            __fspath__ = lambda self: pause(path)

        class SlowArray:
            __array__ = lambda self, dtype=None, copy=None: pause(np.array(2.0))

        class SlowProducer:
            __dlpack_device__ = lambda self: pause((1, 0))
            __dlpack__ = lambda self, **how: pause(image).__dlpack__(**how)

        if {"PIL" in loop}:
            import PIL.Image
            slow_picture = PIL.Image.open(path)
            slow_picture.tobytes = lambda *_: pause(image.tobytes())

        running = threading.Semaphore(0)

        def spin():
            while True:
                {LOOPS[loop]}
                running.release()

        # Keeps the process alive after Python has begun to end threads that ask for the GIL.
        class Lingering:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        sys.modules["lingering"] = Lingering()
        for _ in range(3):
            threading.Thread(target=spin, daemon=True).start()
        for _ in range(4):
            assert running.acquire(timeout=100)
        print("done")
    """)
    assert printed == "done"


def test_exit_with_everything_left_open(prelude, tmp_path):
    printed = python(f"""{prelude}
        epoch = iter(px.Loader(itertools.repeat(path), steps, batch_size=2, device=device))
        batch = next(epoch).images
        capsules = [batch.__dlpack__(), batch.__dlpack__(max_version=(1, 0))]
        borrowed = px.wrap(image.copy().__dlpack__())
        queued = [steps(borrowed, device=device) for _ in range(20)]
        cycle = [epoch, capsules, memoryview(borrowed), px.Stream.borrow(0).__enter__()]
        cycle.append(cycle)
        unfinished = px.NpyWriter(path + ".npy")
        unfinished.append(batch)
        print("done")
    """)
    assert printed == "done"
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


@pytest.mark.parametrize(
    "work",
    [
        "while True: steps(image, device=device)",
        "for batch in px.Loader(itertools.repeat(path), steps, device=device): pass",
        "for batch in px.Loader(itertools.repeat('absent.png'), skip_bad=True): pass",
    ],
    ids=["calls", "a loader", "a loader of bad files"],
)
def test_ctrl_c_gets_through_and_leaves_the_library_working(prelude, work):
    printed = python(f"""{prelude}
        warnings.simplefilter("ignore")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        before = steps(image, device=device).numpy()
        try:
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            {work}
        except KeyboardInterrupt:
            print((steps(image, device=device).numpy() == before).all())
    """)
    assert printed == "True"


@pytest.mark.parametrize(
    "call",
    [
        lambda value: px.crop(noise(4, 4), width=value, height=1),
        lambda value: px.pad(noise(4, 4), fill=value),
        lambda value: px.adjust_gamma(noise(4, 4), value),
        lambda value: px.nms(value, [], box_format="xyxy"),
        lambda value: px.load(value),
    ],
)
def test_ctrl_c_inside_an_argument_is_not_taken_for_a_wrong_type(call):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    methods = ["__index__", "__float__", "__array__", "__fspath__", "__dlpack__"]
    with pytest.raises(KeyboardInterrupt):
        call(type("Value", (), dict.fromkeys([*methods, "__dlpack_device__"], interrupt))())


@not_under_asan
def test_children_forked_among_busy_threads_have_a_working_cpu(prelude):
    printed = python(f"""{prelude}
        def results():
            drawn = px.draw(image, px.Drawing().text("Text", (0, 0)))
            (batch,) = px.Loader([path] * 3, steps)
            return [np.asarray(one).tobytes() for one in (steps(image), drawn, batch.images)]

        def spin():
            while True:
                results()

        expected = results()
        steps(image, device=device).synchronize()
        for _ in range(2):
            threading.Thread(target=spin, daemon=True).start()
        for _ in range(10):
            if (child := os.fork()) == 0:
                signal.alarm(200)
                os._exit(0 if results() == expected else 1)
            print(os.waitpid(child, 0)[1])
    """)
    assert printed.split() == ["0"] * 10


def test_a_child_may_exit_normally_with_its_parents_objects(prelude, tmp_path):
    printed = python(f"""{prelude}
        epoch = iter(px.Loader(itertools.repeat(path), steps, batch_size=2, device=device))
        writer = px.NpyWriter(path + ".npy")
        writer.append(next(epoch).images)
        queued = steps(image, device=device)
        if (child := os.fork()) == 0:
            signal.alarm(200)
            sys.exit(0)
        print(os.waitpid(child, 0)[1])
        writer.append(next(epoch).images)
        writer.finish()
        print((np.load(path + ".npy") == queued.numpy()).all())
    """)
    assert printed.split() == ["0", "True"]


def test_a_child_of_a_process_that_used_the_gpu_is_told_to_spawn(gpu):
    printed = python("""
        import os, signal, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        image = np.arange(64, dtype=np.uint8).reshape(8, 8)
        there = px.wrap(image).to("cuda")
        if (child := os.fork()) == 0:
            signal.alarm(200)
            for call in (lambda: px.invert(image, device="cuda"), there.numpy, px.Stream):
                try:
                    call()
                except px.DeviceError as error:
                    print("spawn" in str(error) or error)
            print((px.invert(image).numpy() == ~image).all(), flush=True)
            os._exit(0)
        print(os.waitpid(child, 0)[1], (px.invert(there).numpy() == ~image).all())
    """)
    assert printed.split() == ["True"] * 4 + ["0", "True"]
