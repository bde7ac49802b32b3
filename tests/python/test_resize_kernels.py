"""The GPU chooses a resize kernel by the filter, the ratio and the memory on both sides.

Images here span several tiles of each. The CPU, which test_resize.py holds to the references, must
give the same bytes, and nothing around `out` may change.
"""

import math
from functools import partial
from random import Random

import numpy as np
import pytest
from support import MEAN, SCALE, STD, noise, on, same

import pixloom as px

FILTERS = [
    ("opencv", "nearest"),
    ("opencv", "linear"),
    ("opencv", "cubic"),
    ("opencv", "area"),
    ("opencv", "lanczos"),
    ("pillow", "linear"),
    ("pillow", "cubic"),
    ("pillow", "lanczos"),
    ("torchvision", "cubic"),
    ("torchvision_v1", "linear"),
]
# Source pixels for each output.
RATIOS = [(1 / 8, 1), (1, 2), (2, 8), (8, 60)]


def framed(random, device, height, width, channels, layout, dtype="uint8"):
    """An image with any pitch and alignment, and the memory around it."""
    left, right = random.choice([(0, 0), (0, -width % 16), (random.randint(1, 5), 2)])
    shape = {"H": height + 1, "W": left + width + right, "C": channels}
    whole = on(device, noise(*map(shape.get, layout), dtype=dtype, seed=width), layout)
    return whole.region(x=left, y=0, width=width, height=height), whole


def random_steps(random, like, filter, channels, width, height):
    steps = px.Pipeline()
    if channels == "nv12":
        steps, channels = steps.convert_color(random.choice(["nv12", "nv21"]), "rgb"), 3
    if random.random() < 0.2:
        steps = steps.flip(random.choice(["horizontal", "vertical"]))
    steps = steps.resize(width=width, height=height, filter=filter, like=like)
    if random.random() < 0.2:
        kept = {"width": width - min(width // 2, 150), "height": height - min(height // 2, 35)}
        steps = steps.crop(x=min(width // 3, 100), y=min(height // 4, 17), **kept)
    if random.random() < 0.2:
        steps = steps.flip(random.choice(["horizontal", "vertical"]))
    if random.random() < 0.2:
        steps = steps.pad(top=5, bottom=1, left=random.choice([0, 3, 140]), right=2, fill=9)
    if channels == 3 and random.random() < 0.3:
        steps = steps.convert_color("bgr", random.choice(["rgb", "rgb", "rgba", "gray"]))
    dtype = random.choice(["uint8", "uint8", "float32", "float16"])
    if dtype != "uint8":
        mean, std = random.choice([(0, 1), (MEAN[0], STD[0])])
        steps = steps.normalize(mean=mean, std=std, dtype=dtype)
    usual, other = ("HWC", "CHW") if dtype == "uint8" else ("CHW", "HWC")
    layout = usual if random.random() < 0.8 else other
    return steps.to_layout(layout), layout


def check_case(device, like, filter, ratios, channels, layout, seed, large=False):
    random = Random(f"{like} {filter} {ratios} {channels} {layout} {seed}")

    def ratio():
        return math.exp(random.uniform(*map(math.log, ratios)))

    x, y = (ratio(), ratio()) if random.random() < 0.7 else (round(ratio()) or 1 / 3,) * 2
    width = random.randint(1, round(min(300, 2200 / x)))
    height = random.randint(1, round(min(70, 150 / y + 2)))
    if large:
        width, height = random.randint(1100, 1300), random.randint(720, 800)
    steps, out_layout = random_steps(random, like, filter, channels, width, height)
    images, outs = [], []
    for share in (1, 0.8)[: random.randint(1, 2)]:
        rows, columns = (max(round(side * share), 1) for side in (height * y, width * x))
        if channels == "nv12":
            image, _ = framed(random, device, (rows + 1) // 2 * 3, columns + columns % 2, 1, "HWC")
        else:
            image, _ = framed(random, device, rows, columns, channels, layout)
        result = steps(image.to("cpu"))
        sides = dict(zip(out_layout, result.shape, strict=True))
        out, whole = framed(random, device, *map(sides.get, "HWC"), out_layout, result.dtype)
        # The same frame on the host, with the CPU's result in it.
        expected = whole.numpy().copy()
        left = (out.address - whole.address) // whole.strides[out_layout.index("W")]
        window = {"H": slice(sides["H"]), "W": slice(left, left + sides["W"]), "C": slice(None)}
        expected[tuple(map(window.get, out_layout))] = result.numpy()
        images.append(image)
        outs.append((out, whole, expected))
    steps(images, out=[out for out, _, _ in outs])
    for image, (_, whole, expected) in zip(images, outs, strict=True):
        same(whole.numpy(), expected, note=f"seed {seed}, {image.shape} {layout}, {steps}:")


FORMATS = [(1, "HWC"), (3, "HWC"), (4, "HWC"), (3, "CHW"), (4, "CHW"), (2, "HWC"), ("nv12", "HWC")]


@pytest.mark.sanitizer
@pytest.mark.parametrize("ratios", RATIOS, ids=str)
@pytest.mark.parametrize(("like", "filter"), FILTERS)
def test_every_kernel_gives_the_bytes_of_the_cpu(gpu, like, filter, ratios):
    for seed in range(math.ceil(3 * SCALE)):
        for channels, layout in FORMATS:
            check_case(gpu, like, filter, ratios, channels, layout, seed)


@pytest.mark.sanitizer
@pytest.mark.parametrize("ratios", RATIOS[:2], ids=str)
@pytest.mark.parametrize("filter", ["nearest", "linear", "cubic"])
def test_outputs_that_fill_the_gpu(gpu, filter, ratios):
    """These filters slide down the source only from 4096 pixels for each multiprocessor on."""
    for seed in range(math.ceil(3 * SCALE)):
        for channels, layout in FORMATS:
            check_case(gpu, "opencv", filter, ratios, channels, layout, seed, large=True)


@pytest.mark.sanitizer
def test_large_lists_of_new_sizes_in_a_row(gpu):
    """Their jobs and tables travel on a second stream, through blocks that later calls reuse."""
    random, image = Random(0), noise(200, 200, 1)
    there = on(gpu, image)
    steps = px.Pipeline().resize(width=300, height=300)
    calls = [
        [np.s_[: random.randint(1, 200), : random.randint(1, 200)] for _ in range(96)]
        for _ in range(7)
    ]
    results = [steps([there[part] for part in parts]) for parts in calls]
    for parts, result in zip(calls, results, strict=True):
        same(result.numpy(), steps([image[part] for part in parts]).numpy())


@pytest.mark.sanitizer
@pytest.mark.parametrize(("like", "filter"), FILTERS)
def test_boxes_and_regions_of_any_size(gpu, like, filter):
    """The kernel is chosen for the whole image's ratio, and each box has a smaller one."""
    for seed in range(math.ceil(6 * SCALE)):
        random = Random(f"{like} {filter} {seed}")
        width, height, ratio = random.randint(1, 200), random.randint(1, 40), 1.7 ** (seed % 6)
        columns, rows = math.ceil(width * ratio), math.ceil(height * ratio)
        channels, layout = random.choice(FORMATS[:-1])
        image, _ = framed(random, gpu, rows, columns, channels, layout)
        corners = np.sort(noise(5, 2, 2, dtype="float32", seed=seed), axis=1) * (columns, rows)
        boxes = corners.reshape(-1, 4)
        how = {"width": width, "height": height, "filter": filter, "like": like}
        calls = [partial(px.crop_resize, boxes=boxes, box_format="xyxy", **how)]
        if filter != "area":
            calls.append(partial(px.resize, region=boxes[0].tolist(), box_format="xyxy", **how))
        if like.startswith("torchvision"):
            calls.append(partial(px.resize, antialias=False, **how))
        for call in calls:
            same(call(image).numpy(), call(image.to("cpu")).numpy(), note=f"seed {seed}, {call}:")


@pytest.mark.parametrize("width", [512, 85], ids=["few taps", "many taps"])
def test_every_colour_is_weighed_by_every_alpha(gpu, width):
    color, alpha = np.mgrid[:256, :256].astype(np.uint8)
    image = np.dstack([color, 255 - color, color // 3, alpha]).repeat(2 if width > 256 else 1, 0)
    steps = px.Pipeline().resize(width=width, height=256, filter="cubic", like="pillow")
    same(steps(on(gpu, image)).numpy(), steps(image).numpy())
