"""From files to batches."""

import itertools
import os
import pickle
import signal
import threading
import time

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import MEAN, STD, noise, not_under_asan, python, resident_bytes, same

import pixloom as px

CORNER = px.Pipeline().crop(x=0, y=0, width=5, height=4)


def pillow(path, mode="RGB"):
    # Given its name, Pillow scrambles a gray TIFF that lies on its side.
    with open(path, "rb") as file:
        return np.atleast_3d(ImageOps.exif_transpose(Image.open(file)).convert(mode))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Of mixed formats, sizes, channels and orientations."""
    folder = tmp_path_factory.mktemp("files")
    paths = []
    for index in range(150):
        tags = Image.Exif()
        tags[0x112] = 1 + index % 8
        pixels = noise(5 + index % 31, 6 + index % 17, 3, seed=index)
        paths.append(folder / f"{index} 猫.{['jpg', 'png', 'webp', 'tif', 'bmp'][index % 5]}")
        Image.fromarray(pixels if index % 3 else pixels[..., 0]).save(paths[-1], exif=tags)
    return paths


@pytest.mark.parametrize(
    ("batch_size", "threads", "prefetch_bytes"),
    [(1, 1, 2**28), (7, 5, 2**28), (16, 3, 0), (64, 9, 500), (999, 2, 2**28)],
)
def test_batches_come_in_order(device, files, batch_size, threads, prefetch_bytes):
    options = {"batch_size": batch_size, "threads": threads, "prefetch_bytes": prefetch_bytes}
    loader = px.Loader(files, CORNER, device=device, **options)
    batches = list(loader)
    assert len(batches) == len(loader)
    for number, batch in enumerate(batches):
        assert batch.indices == list(range(len(files)))[number * batch_size :][:batch_size]
        assert batch.paths == [str(files[index]) for index in batch.indices]
        pictures = [pillow(path) for path in batch.paths]
        assert batch.heights == [picture.shape[0] for picture in pictures]
        assert batch.widths == [picture.shape[1] for picture in pictures]
        assert (batch.images.device, batch.images.layout) == (device, "NHWC")
        assert (batch.images.color, batch.images.is_packed) == ("rgb", True)
        same(batch.images.numpy(), np.stack([picture[:4, :5] for picture in pictures]))


@pytest.mark.parametrize("color", ["rgb", "bgr", "gray", "rgba", None])
@pytest.mark.parametrize("upright", [True, False])
def test_without_a_fixed_size_a_batch_is_a_list_of_what_load_gives(device, files, color, upright):
    for batch in px.Loader(files[:40], device=device, color=color, upright=upright):
        for path, image in zip(batch.paths, batch.images, strict=True):
            expected = px.load(path, color, upright=upright)
            assert (image.device, image.color, image.is_packed) == (device, expected.color, True)
            same(image.numpy(), expected)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int16", "float16", "bfloat16", "float32"])
@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_a_batch_is_what_the_pipeline_gives_for_its_files(device, files, dtype, layout):
    steps = px.Pipeline().resize(width=9, height=7).cast(dtype, scale=0.7).to_layout(layout)
    (batch,) = px.Loader(files[:20], steps, device=device)
    expected = steps([px.load(path) for path in files[:20]])
    assert (batch.images.dtype, batch.images.layout) == (expected.dtype, expected.layout)
    same(px.cast(batch.images, "float32").numpy(), px.cast(expected, "float32"))


def test_random_steps_draw_anew_for_each_file_and_pass_whatever_the_threads(device, files):
    steps = px.Pipeline().random_resized_crop(width=6, height=5)
    image = px.load(files[29])
    for threads in (1, 4):
        loader = px.Loader([files[29]] * 30, steps, device=device, seed=7, threads=threads)
        for seed in (7, 8):
            (batch,) = loader
            rows = batch.images.numpy()
            same(rows, np.stack([steps(image, seed=(seed << 32) + index) for index in range(30)]))
            assert len(np.unique(rows, axis=0)) > 20


def test_a_value_for_each_image_of_a_call_is_refused(device, files):
    steps = px.Pipeline().gaussian_blur(sigma=[1.0, 2.0], size=3)
    with pytest.raises(px.InvalidArgument, match="sigma"):
        list(px.Loader(files[:2], steps, batch_size=2, device=device))


def test_results_that_are_no_plain_pictures_are_stacked_as_they_are(device, files):
    for target in ("nv12", "yuyv", "hsv"):
        steps = px.Pipeline().resize(width=8, height=6).convert_color("rgb", target)
        (batch,) = px.Loader(files[:9], steps, device=device)
        assert batch.images.color == target
        same(batch.images.numpy(), steps([px.load(path) for path in files[:9]]))


def test_photographs_equal_pillow_through_a_preset(device, photos):
    def expected(path):
        image = Image.fromarray(pillow(path))
        width, height = (256 * side // min(image.size) for side in image.size)
        x, y = round((width - 224) / 2), round((height - 224) / 2)
        crop = np.asarray(image.resize((width, height), Image.BILINEAR))[y : y + 224, x : x + 224]
        return ((crop / np.float32(255) - np.float32(MEAN)) / np.float32(STD)).transpose(2, 0, 1)

    paths = [*photos, *sorted(photos[0].parents[1].glob("jpeg-exif/*"))]
    rows = np.stack([expected(path) for path in paths])
    for batch in px.Loader(
        paths * 3, px.presets.imagenet(), batch_size=8, device=device, threads=2
    ):
        same(batch.images.numpy(), rows[np.array(batch.indices) % len(paths)])


def test_a_picture_too_large_for_the_reused_memory(device, files, tmp_path):
    large = np.zeros((4100, 4100, 4), np.uint8)
    large[:4, :5] = noise(4, 5, 4)
    px.save(tmp_path / "large.tif", large)
    paths = [files[1], tmp_path / "large.tif", files[2]]
    (batch,) = px.Loader(paths, CORNER, device=device, color="rgba", threads=1)
    expected = [pillow(files[1], "RGBA"), large, pillow(files[2], "RGBA")]
    same(batch.images.numpy(), np.stack([picture[:4, :5] for picture in expected]))


@pytest.fixture
def with_bad_files(files, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(files[5].read_bytes()[:-30])
    (tmp_path / "phone.jpg").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0")
    Image.fromarray(noise(2, 2, 3)).save(tmp_path / "tiny.png")
    causes = {
        0: ("cut.jpg", "the file is truncated"),
        4: ("absent.jpg", "No such file"),
        5: ("phone.jpg", "its format is heic"),
        9: ("tiny.png", "crop: x + width = 5 exceeds the width 2"),
        14: ("cut.jpg", "the file is truncated"),
    }
    paths = files[:10]
    for index, (name, _) in causes.items():
        paths.insert(index, tmp_path / name)
    return paths, {i: f'load "{tmp_path / name}": {cause}' for i, (name, cause) in causes.items()}


def check_rest(loader, batches, paths, messages):
    good = [index for index in range(len(paths)) if index not in messages]
    assert [batch.indices for batch in batches] == [good[:4], good[4:8], good[8:]]
    rows = np.concatenate([batch.images.numpy() for batch in batches])
    same(rows, np.stack([pillow(paths[index])[:4, :5] for index in good]))
    assert [(f.index, f.path) for f in loader.failures] == [(i, str(paths[i])) for i in messages]
    assert all(f.message.startswith(messages[f.index]) for f in loader.failures)


def test_a_bad_file_raises_by_name_and_loses_no_other(device, with_bad_files):
    paths, messages = with_bad_files
    loader = px.Loader(paths, CORNER, batch_size=4, device=device)
    source, batches, errors = iter(loader), [], []
    while True:
        try:
            for batch in source:
                batches.append(batch)
            break
        except (px.IoError, px.InvalidArgument) as error:
            errors.append(str(error))
    assert errors == [failure.message for failure in loader.failures]
    check_rest(loader, batches, paths, messages)


def test_bad_files_are_skipped_if_asked(device, with_bad_files):
    paths, messages = with_bad_files
    loader = px.Loader(paths, CORNER, batch_size=4, device=device, skip_bad=True)
    for _ in range(2):
        with pytest.warns(RuntimeWarning) as warnings:
            batches = list(loader)
        check_rest(loader, batches, paths, messages)
        assert [str(w.message) for w in warnings] == [
            f"skipped a file: {f.message}" for f in loader.failures
        ]


@pytest.mark.filterwarnings("ignore:skipped a file")
def test_no_files_or_only_bad_ones_give_no_batch(files, tmp_path):
    assert list(px.Loader([], CORNER)) == []
    loader = px.Loader([tmp_path / "absent"] * 500, CORNER, batch_size=2, skip_bad=True, threads=1)
    assert list(loader) == []
    assert len(loader.failures) == 500


@not_under_asan
def test_an_endless_list_is_read_lazily_in_flat_memory(device, tmp_path):
    px.save(tmp_path / "a.npy", noise(200, 200, 3))
    taken = itertools.count()
    endless = (tmp_path / "a.npy" for _ in taken)
    source = iter(px.Loader(endless, batch_size=10, device=device, threads=2))

    def memory_after(batches):
        assert sum(len(batch.images) for batch in itertools.islice(source, batches)) == 10 * batches
        return resident_bytes() + (px.memory_stats(device).used if device != "cpu" else 0)

    before = memory_after(50)
    assert memory_after(300) - before < 60e6  # of 360 MB that went through
    assert next(taken) < 3500 + 100


def opened_soon(pipe, seconds):
    """A writer's end of the pipe, if a reader opens it in time."""
    for _ in range(round(100 * seconds)):
        try:
            return os.fdopen(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb")
        except OSError:
            time.sleep(0.01)
    return None


@pytest.mark.parametrize(("prefetch_bytes", "runs_ahead"), [(1, False), (2**20, True)])
def test_workers_run_ahead_only_as_far_as_memory_allows(
    files, tmp_path, prefetch_bytes, runs_ahead
):
    os.mkfifo(tmp_path / "pipe")
    paths = [*files[:8], tmp_path / "pipe"]
    source = iter(px.Loader(paths, batch_size=2, threads=1, prefetch_bytes=prefetch_bytes))
    next(source)
    writer = opened_soon(tmp_path / "pipe", 60 if runs_ahead else 0.3)
    if writer:
        writer.close()
    assert (writer is not None) == runs_ahead


def test_ctrl_c_ends_a_wait_and_loses_nothing(files, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    source = iter(px.Loader([files[0], tmp_path / "pipe"], CORNER))
    writers = []

    def interrupt():
        writers.append(opened_soon(tmp_path / "pipe", 60))
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        next(source)
    signal.signal(signal.SIGINT, before)
    with writers[0] as pipe:
        pipe.write(files[1].read_bytes())
    same(next(source).images, np.stack([pillow(path)[:4, :5] for path in files[:2]]))


def test_an_error_in_the_list_is_raised_and_keeps_the_files_before_it(files):
    def broken():
        yield from files[:3]
        raise KeyError("the index is broken")

    source = iter(px.Loader(broken()))
    with pytest.raises(KeyError, match="the index is broken"):
        next(source)
    assert next(source).indices == [0, 1, 2]


@not_under_asan
def test_forking_and_leaving_midway_hang_nothing(files):
    output = python(f"""
        import os, warnings
        warnings.simplefilter("ignore")
        loader = px.Loader([{str(files[0])!r}] * 9999, batch_size=2)
        begun = iter(loader)
        next(begun)
        if os.fork() == 0:
            try:
                next(begun)
            except px.InvalidArgument as error:
                print(error)
            del begun
            print(next(iter(loader)).indices, flush=True)
            os._exit(0)
        os.wait()
        print(next(begun).indices)
    """)
    assert "before this process was forked" in output
    assert output.splitlines()[1:] == ["[0, 1]", "[2, 3]"]


def test_a_loader_pickles(files):
    (batch,) = pickle.loads(pickle.dumps(px.Loader(files[:2], CORNER)))
    assert batch.images.shape == (2, 4, 5, 3)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"files": "photos"}, TypeError, "the one path 'photos'"),
        ({"files": [7]}, TypeError, "path is 7 but must be a string or a Path"),
        ({"pipeline": "imagenet"}, TypeError, "must be a Pipeline"),
        ({"batch_size": 0}, px.InvalidArgument, "batch_size is 0"),
        ({"batch_size": 2.5}, TypeError, "batch_size is 2.5"),
        ({"threads": -1}, px.InvalidArgument, "threads is -1"),
        ({"prefetch_bytes": -1}, px.InvalidArgument, "prefetch_bytes is -1"),
        ({"color": "nv12"}, px.InvalidArgument, "color is nv12"),
        ({"device": "cuda:99"}, px.DeviceError, "cuda:99"),
    ],
)
def test_wrong_arguments_are_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        list(px.Loader(**{"files": [], **arguments}))


def test_gpu_decode_changes_nothing_on_the_cpu(files):
    loader = px.Loader(files[:1], gpu_decode=True)
    assert loader.decoder == "libjpeg-turbo"
    same(next(iter(loader)).images[0], pillow(files[0]))


@pytest.mark.parametrize("color", ["rgb", "bgr"])
def test_nvjpeg_is_close_and_repeatable_and_leaves_the_rest_to_the_cpu(gpu, photos, color):
    paths = [*photos, *sorted(photos[0].parents[1].glob("jpeg*/*"))]
    passes = []
    for threads, order in ((1, paths), (6, paths[::-1])):
        loader = px.Loader(order, device=gpu, color=color, gpu_decode=True, threads=threads)
        passes.append(
            {p: i.numpy() for b in loader for p, i in zip(b.paths, b.images, strict=True)}
        )
    assert loader.decoder.startswith("nvJPEG")
    inexact = set()
    for path in paths:
        same(passes[0][str(path)], passes[1][str(path)], note=path)
        expected = pillow(path)[..., :: 1 if color == "rgb" else -1]
        error = np.abs(passes[0][str(path)] - expected.astype(int))
        assert error.mean() < 3, path
        inexact |= {path.name} if error.any() else set()
    assert {"flower.png.im_q85_420.jpg", "Landscape_6.jpg"} <= inexact
    assert not inexact & {"progressive_cat.jpg", "testimgari.jpg", "flower_small.cmyk.jpg"}


@pytest.mark.filterwarnings("ignore:skipped a file")
def test_nvjpeg_loses_no_file_to_a_bad_neighbour(gpu, photos, tmp_path):
    good = photos[0].parent / "rocket.jpg"
    data = good.read_bytes()
    (tmp_path / "cut.jpg").write_bytes(data[: len(data) // 2])
    (tmp_path / "holed.jpg").write_bytes(data[:20000] + data[60000:])
    paths = [good, good, tmp_path / "cut.jpg", good, tmp_path / "holed.jpg", good]
    loader = px.Loader(paths, device=gpu, gpu_decode=True, skip_bad=True, threads=1)
    (batch,) = loader
    assert loader.failures[0].message.endswith('cut.jpg": the file is truncated')
    images = dict(zip(batch.indices, batch.images, strict=True))
    for index in (1, 3, 5):
        same(images[index].numpy(), images[0].numpy())
