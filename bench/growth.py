"""How time and peak memory grow when one size is ten times as large.

Each size runs in a process of its own, since a peak cannot be reset. On the CPU, the time is that
of the process on one thread, and memory is resident. On a GPU, it is the time until the work is
done, and the pool's peak. Memory includes the inputs.
"""

import json
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import pixloom as px

Run = Callable[[], object]

# Caches make a large case slower than its size says, and a pool grows in steps.
_SLACK = 3
_LEAST_BYTES = 4 << 20


class _Inputs:
    """Random inputs on a device."""

    def __init__(self, device: str, folder: str) -> None:
        self.device = device
        self.folder = Path(folder)
        self.rng = np.random.default_rng(0)

    def there(self, array: Any) -> px.Tensor:
        return px.wrap(array).to(self.device)

    def noise(self, *shape: int) -> px.Tensor:
        return self.there(self.rng.integers(0, 256, shape, np.uint8))

    def picture(self, rows: int = 480, channels: int = 3) -> px.Tensor:
        """With blobs of the same size and density whatever its height."""
        coarse = self.noise(rows // 8, 80, channels)
        return px.resize(coarse, width=640, height=rows, filter="cubic")

    def mask(self, rows: int = 480) -> px.Tensor:
        return px.threshold(self.picture(rows, 1), 200)

    def points(self, count: int, side: float = 480) -> px.Tensor:
        return self.there(self.rng.random((count, 2), np.float32) * np.float32(side))

    def boxes(self, count: int) -> px.Tensor:
        return self.there((self.rng.random((count, 4)) * [600, 440, 40, 40]).astype(np.float32))


def _pixels(function: Callable[..., object], channels: int = 3, **how: object) -> Any:
    return lambda make, rows: partial(function, make.picture(rows, channels), **how)


def _window(function: Callable[..., object], **how: object) -> Any:
    return lambda make, size: partial(function, make.picture(), size=size | 1, **how)


def _resized(make: _Inputs, rows: int) -> Run:
    steps = px.Pipeline().resize(width=400, height=rows // 2, like="pillow").normalize()
    return partial(steps.to_layout("CHW"), make.picture(rows))


def _chain(count: int) -> px.Pipeline:
    pipeline = px.Pipeline()
    for _ in range(count // 2):
        pipeline = pipeline.box_blur(size=3).invert()
    return pipeline


def _json(make: _Inputs, count: int) -> Run:
    text = px.Pipeline().draw_points(make.rng.random((count, 2))).to_json()
    return lambda: px.Pipeline.from_json(text).to_json()


def _json_objects(make: _Inputs, count: int) -> Run:
    text = px.Pipeline().inpaint([np.zeros((2, 2), np.uint8)] * count).to_json()
    return partial(px.Pipeline.from_json, text)


def _recipe(make: _Inputs, count: int) -> Run:
    labels = {str(label): {"name": label} for label in range(count)}
    path = make.folder / "config.json"
    path.write_text(json.dumps({"model_type": "vit", "id2label": labels}))
    path.with_name("preprocessor_config.json").write_text("{}")
    return partial(px.Pipeline.from_huggingface, make.folder)


def _files(make: _Inputs, count: int) -> Run:
    px.save(make.folder / "a.jpg", make.picture(64))
    files = [make.folder / "a.jpg"] * count
    loader = px.Loader(files, px.Pipeline().resize(width=64, height=64), device=make.device)
    return lambda: sum(1 for _ in loader)


def _nms(make: _Inputs, count: int) -> Run:
    return partial(px.nms, make.boxes(count), make.points(count)[:, 0], box_format="xywh")


def _polygon(make: _Inputs, count: int) -> Run:
    turns = np.linspace(0, 2 * np.pi, count)
    outline = np.stack([np.cos(turns), np.sin(turns)], 1) * 200 + 240
    image = make.picture()
    return lambda: px.draw(image, px.Drawing().polygon(outline, color=(9, 9, 9), fill=(0, 0, 0)))


def _erase(make: _Inputs, count: int) -> Run:
    x, y = (make.there(make.rng.integers(0, 480, count)) for _ in range(2))
    return partial(px.erase, make.picture(), x=x, y=y, width=9, height=9, image=0)


def _text(make: _Inputs, count: int) -> Run:
    image = make.picture()
    return lambda: px.draw(image, px.Drawing().text("Some text\n" * (count // 10), (0, 0)))


class _Case(NamedTuple):
    usual: int
    build: Callable[[_Inputs, int], Run]
    # Of the size, to which time is in proportion by nature.
    power: int = 1


_CASES = {
    "rows, resize and normalize": _Case(1920, _resized),
    "rows, gaussian_blur": _Case(1920, _pixels(px.gaussian_blur, size=7)),
    "rows, rotate": _Case(1920, _pixels(px.rotate, angle=1)),
    "rows, clahe": _Case(1920, _pixels(px.clahe, 1)),
    "rows, canny": _Case(1920, _pixels(px.canny, 1, low=50, high=100)),
    "rows, sift": _Case(120, _pixels(px.sift, 1)),
    "rows, PNG": _Case(120, _pixels(lambda image: px.decode(px.encode(image, "png")))),
    "rows, connected_components": _Case(
        1920, lambda m, n: partial(px.connected_components, m.mask(n))
    ),
    "rows, find_contours": _Case(1920, lambda m, n: partial(px.find_contours, m.mask(n))),
    "rows, inpaint": _Case(120, lambda m, n: partial(px.inpaint, m.picture(n), m.mask(n))),
    "batch": _Case(32, lambda m, n: partial(px.presets.imagenet(), m.noise(n, 300, 400, 3))),
    "list": _Case(
        256,
        lambda m, n: partial(px.resize, [m.noise(9 + i % 99, 64, 3) for i in range(n)], shorter=32),
    ),
    "steps, run": _Case(24, lambda m, n: partial(_chain(n), m.picture())),
    "steps, from JSON": _Case(24, lambda m, n: partial(px.Pipeline.from_json, _chain(n).to_json())),
    "window, gaussian_blur": _Case(9, _window(px.gaussian_blur)),
    "window, box_blur": _Case(9, _window(px.box_blur)),
    "window, median_blur": _Case(9, _window(px.median_blur)),
    "window, dilate": _Case(9, _window(px.dilate)),
    "window, dilate by an ellipse": _Case(5, _window(px.dilate, shape="ellipse"), 2),
    "window, bilateral_filter": _Case(
        3, _window(px.bilateral_filter, sigma_color=9, sigma_space=9), 2
    ),
    "JSON, numbers": _Case(10_000, _json),
    "JSON, objects": _Case(2000, _json_objects),
    "JSON, a model's labels": _Case(2000, _recipe),
    "files": _Case(200, _files),
    "boxes, crop_resize": _Case(
        100,
        lambda m, n: partial(
            px.crop_resize, m.picture(), m.boxes(n), box_format="xywh", width=64, height=64
        ),
    ),
    "boxes, draw_boxes": _Case(
        1000, lambda m, n: partial(px.draw_boxes, m.picture(), m.boxes(n), box_format="xywh")
    ),
    "boxes, erase": _Case(1000, _erase),
    "boxes, nms": _Case(3000, _nms, 2),
    "points, polygon": _Case(1000, _polygon),
    "points, min_area_rect": _Case(10_000, lambda m, n: partial(px.min_area_rect, m.points(n))),
    "points, find_homography": _Case(
        500, lambda m, n: partial(px.find_homography, m.points(n), m.points(n))
    ),
    "descriptors": _Case(
        500, lambda m, n: partial(px.match_descriptors, m.noise(n, 128), m.noise(n, 128)), 2
    ),
    "text": _Case(1000, _text),
}


def _peak(device: str) -> int:
    if device != "cpu":
        return px.memory_stats(device).peak
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


def _measure(device: str, name: str, size: int) -> tuple[float, int]:
    """The least seconds of a few runs, and the bytes by which the peak rose."""
    clock = time.process_time if device == "cpu" else time.perf_counter
    px.set_num_threads(1)
    times: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        # A small run first, so that the code's own pages do not count.
        _CASES[name].build(_Inputs(device, folder), _CASES[name].usual // 10)()
        before = _peak(device)

        run = _CASES[name].build(_Inputs(device, folder), size)
        while len(times) < 3 or sum(times[1:]) < 0.3:
            start = clock()
            run()
            px.synchronize(device)
            times.append(clock() - start)
    return min(times), _peak(device) - before


def run(device: str) -> list[str]:
    """Prints a table, and returns the cases that grow too fast."""
    print("| Size | Usual | ms | ms, at ten times | Ratio | MB | MB, at ten times | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    too_fast = []
    # The server has not touched CUDA, so its children may.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    with context.Pool(1, maxtasksperchild=1) as pool:
        for name, case in _CASES.items():
            (seconds, memory), (more_seconds, more_memory) = (
                pool.apply(_measure, (device, name, case.usual * factor)) for factor in (1, 10)
            )
            ratio = more_seconds / seconds
            print(
                f"| {name}{' (quadratic)' if case.power == 2 else ''} | {case.usual} "
                f"| {seconds * 1e3:.3g} | {more_seconds * 1e3:.3g} | {ratio:.1f} "
                f"| {memory / 1e6:.1f} | {more_memory / 1e6:.1f} "
                f"| {f'{more_memory / memory:.1f}' if memory >= 1 << 20 else ''} |",
                flush=True,
            )
            is_greedy = more_memory > _SLACK * 10 * max(memory, _LEAST_BYTES)
            if ratio > _SLACK * 10**case.power or is_greedy:
                too_fast.append(name)
    return too_fast
