"""Random chains of all families, on images of several tiles that lie anywhere in memory.

Each back end's fused result must have the bits of the scalar definitions, run one step at a time.
"""

import random

import numpy as np
import pytest
from support import SCALE, noise, on, same, simd

import pixloom as px

BORDERS = ["constant", "replicate", "reflect", "reflect101", "wrap"]
CANARY = 77


class Draw(random.Random):
    """Steps, as a name and its arguments, for `count` images."""

    def __init__(self, seed):
        super().__init__(seed)
        self.count = self.choice([1, 1, 2, 3])

    def each(self, low, high):
        values = [self.uniform(low, high) for _ in range(self.count)]
        return values if self.random() < 0.3 else values[0]

    def border(self):
        return {"border": self.choice(BORDERS), "fill": self.randrange(100)}

    def odd(self, most):
        return 2 * self.randint(0, most // 2) + 1

    def window(self, most):
        return {"width": self.odd(most), "height": self.odd(most), **self.border()}

    def sampling(self):
        filter = self.choice(["linear"] * 5 + ["nearest", "nearest_exact", "cubic"])
        return {"filter": filter, "like": self.choice(["opencv", "opencv5"]), **self.border()}

    def matrix(self, rows):
        angle, scale = self.uniform(-3.2, 3.2), self.choice([1, 1, 0.3, 0.8, 1.5, 3])
        c, s = scale * np.cos(angle), scale * np.sin(angle)
        tilt = [self.uniform(-0.004, 0.004), self.uniform(-0.004, 0.004), 1]
        return [[c, s, self.uniform(0, 90)], [-s, c, self.uniform(0, 50)], tilt][:rows]

    def filters(self):
        most = self.choice([5, 17, 51])
        sigmas = {"sigma_color": self.uniform(5, 90), "sigma_space": self.uniform(1, 9)}
        return [
            ("gaussian_blur", {"sigma": self.uniform(0.2, 9), **self.window(most)}),
            ("box_blur", self.window(most)),
            ("median_blur", {"size": self.choice([3, 5]), **self.border()}),
            ("median_blur", {"width": [self.odd(7) for _ in range(self.count)], "height": 3}),
            ("box_blur", {"size": [self.odd(15) for _ in range(self.count)], **self.border()}),
            (self.choice(["erode", "dilate", "closing"]), self.window(most)),
            ("dilate", {"size": self.odd(9)}),
            ("bilateral_filter", {"size": self.choice([3, 5, 7]), **sigmas, **self.border()}),
            ("sobel", {"dx": 1, "scale": self.each(0.1, 1)}),
        ]

    def warps(self):
        size = {"width": self.randint(1, 150), "height": self.randint(1, 80)}
        return [
            ("warp_affine", {"matrix": self.matrix(2), "inverse": True, **self.sampling()}),
            ("warp_perspective", {"matrix": self.matrix(3), **size, **self.sampling()}),
            ("rotate", {"angle": self.each(-180, 180), **self.sampling()}),
            ("turn", {"quarters": self.randint(1, 3)}),
            ("reframe", {"left": 5, "y": 2, "flip_code": self.randint(-1, 2), **self.border()}),
            ("resize", {**size, "like": self.choice(["opencv", "pillow"])}),
        ]

    def frames(self):
        margins = {side: self.choice([0, 3, 16, 150]) for side in ("top", "left", "right")}
        return [
            ("pad", {**margins, "top": margins["top"] % 20, **self.border()}),
            ("flip", {"direction": self.choice(["horizontal", "vertical", "both"])}),
            ("to_layout", {"layout": self.choice(["HWC", "CHW"])}),
        ]

    def values(self):
        dtypes = ["uint8", "uint8", "uint16", "float16", "float32"]
        return [
            ("cast", {"dtype": self.choice(dtypes), "scale": self.choice([1, 0.7])}),
            ("normalize", {"mean": 0.4, "std": 0.3, "dtype": self.choice(dtypes[3:])}),
            ("standardize", {"mean": 3, "factor": 0.9}),
            ("brightness_contrast", {"contrast": self.each(0.5, 2)}),
            ("adjust_gamma", {"gamma": self.each(0.5, 2)}),
            ("invert", {}),
            ("auto_contrast", {}),
            ("gaussian_noise", {"sigma": self.each(0, 9), "seed": 5}),
            ("reorder_channels", {"order": [0, -1, 0, 0][: self.randint(1, 4)]}),
        ]

    def colors(self):
        targets = ["gray", "bgr", "bgra", "hsv", "hsv_full", "lab", "ycrcb", "yuv", "xyz", "hls"]
        return [
            ("convert_color", {"target": self.choice(targets)}),
            ("convert_color", {"target": self.choice(targets)}),
            ("adjust_hue", {"factor": self.each(-0.5, 0.5)}),
            ("color_twist", {"matrix": [[self.uniform(-1, 1) for _ in range(4)] for _ in "rgb"]}),
        ]

    def step(self):
        families = [self.filters, self.warps, self.frames, self.frames, self.values, self.colors]
        return self.choice(self.choice(families)())


def one_by_one(draw, images):
    """A pipeline of the steps that suit the images, and the scalar definitions' results."""
    pipeline, kept, wanted = px.Pipeline(), 0, draw.choice([1, 1, 2, 3, 5])
    with simd("reference"):
        while kept < wanted:
            name, arguments = draw.step()
            step = getattr(px.Pipeline(), name)(**arguments)
            try:
                result = step(images)
            except px.InvalidArgument:  # such as the hue of two channels
                continue
            images = list(result) if isinstance(images, list) else result
            pipeline, kept = pipeline.then(step), kept + 1
    return pipeline, images


def inside(draw, device, array, layout):
    """A copy of `array` within a larger tensor: that tensor, and the copy's index in it."""
    shape, index = list(array.shape), [slice(None)] * array.ndim
    before, after = draw.choice([(0, 0), (0, 0), (1, 2), (5, 0), (16, 16)])
    axis = layout.index("W")
    index[axis] = slice(before, before + shape[axis])
    shape[axis] += before + after
    whole = np.full(shape, CANARY, array.dtype)
    whole[tuple(index)] = array
    return on(device, whole, layout), tuple(index)


def draw_images(draw):
    channels, dtype = draw.choice([3, 3, 3, 1, 2, 4]), draw.choice(["uint8"] * 6 + ["float32"])
    layout = draw.choice(["HWC", "HWC", "CHW"])

    def picture(width, height):
        image = noise(height, width, channels, dtype=dtype, seed=draw.randrange(1000))
        return image if layout == "HWC" else image.transpose(2, 0, 1)

    def size():
        return draw.choice([1, 7, 64, 96, 128, draw.randint(1, 300)]), draw.randint(1, 75)

    if draw.random() < 0.5:
        return [picture(*size()) for _ in range(draw.count)], layout
    shared = size()
    return [np.stack([picture(*shared) for _ in range(draw.count)])], "N" + layout


def run_case(device, seed):
    draw = Draw(seed)
    arrays, layout = draw_images(draw)
    is_list = not layout.startswith("N")
    wrapped = [px.wrap(array, layout) for array in arrays]
    pipeline, results = one_by_one(draw, wrapped if is_list else wrapped[0])
    results = results if is_list else [results]

    home = draw.choice([device, device, device, "cpu"])
    views = [whole[index] for whole, index in (inside(draw, home, a, layout) for a in arrays)]
    outs = [inside(draw, device, np.zeros_like(r.numpy()), r.layout) for r in results]
    targets = [whole[index] for whole, index in outs]
    pipeline(views if is_list else views[0], out=targets if is_list else targets[0], device=device)
    for result, (whole, index) in zip(results, outs, strict=True):
        expected = np.full(whole.shape, CANARY, result.dtype)
        expected[index] = result.numpy()
        actual = whole.numpy()
        wrong = np.argwhere((actual != expected) & ~(np.isnan(actual) & np.isnan(expected)))
        assert not len(wrong), f"{len(wrong)} differ, from {wrong[0]}: {seed} {views} {pipeline}"


@pytest.mark.parametrize("part", [pytest.param(0, marks=pytest.mark.sanitizer), *range(1, 6)])
def test_a_chain_gives_the_bits_of_its_steps(device, part):
    for case in range(round(SCALE * (40 if device == "cpu" else 200))):
        run_case(device, 6 * case + part)


@pytest.mark.sanitizer
@pytest.mark.parametrize("count", [0, 1, 3])
def test_steps_in_front_of_the_boxes_work_on_the_one_image(device, count):
    image = on(device, noise(20, 30, 3) // 2)
    boxes = np.array([[0, 0, 5, 5], [3, 4, 9, 9], [1, 1, 20, 7]])[:count]
    crop = px.Pipeline().crop_resize(box_format="xywh", width=8, height=8)
    for first in (
        px.Pipeline().auto_contrast(),
        px.Pipeline().adjust_gamma(gamma=on(device, np.array([2.0]))),
        px.Pipeline().rotate(30),
        px.Pipeline().gaussian_noise(sigma=9),
        px.Pipeline().box_blur(size=on(device, np.array([3]))),
    ):
        same(first.then(crop)(image, boxes), crop(first(image), boxes))


def test_only_steps_behind_the_boxes_have_a_value_for_each():
    image, boxes = noise(20, 30, 3), [[0, 0, 5, 5], [3, 4, 9, 9]]
    crop = px.Pipeline().crop_resize(box_format="xywh", width=8, height=8)
    gamma = px.Pipeline().adjust_gamma(gamma=[1, 2])
    same(crop.then(gamma)(image, boxes), gamma(crop(image, boxes)))
    with pytest.raises(px.InvalidArgument, match="gamma is for 2 images, but the call has 1"):
        gamma.then(crop)(image, boxes)


def test_a_pair_is_no_size_and_booleans_are_a_mask():
    images = noise(2, 9, 9, 1)
    with pytest.raises(px.InvalidArgument, match="size is a pair"):
        px.box_blur(images, size=(5, 3))
    same(px.dilate(images, mask=np.eye(3, dtype=bool)), px.dilate(images, mask=np.eye(3)))


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "float64"])
def test_wide_types_are_moved_whole(device, dtype):
    image = noise(9, 140, 3, dtype="int64").view(dtype)[..., :3]
    image = np.where(np.isnan(image), 1, image)
    steps = px.Pipeline().flip("both").pad(left=2, fill=3).turn().to_layout("CHW")
    expected = np.rot90(np.pad(image[::-1, ::-1], ((0, 0), (2, 0), (0, 0)), constant_values=3))
    same(steps(on(device, image)), expected.transpose(2, 0, 1))
