"""The filters on batches, with arguments for each image, in chains, and misused."""

import pickle

import cv2
import numpy as np
import pytest
from support import check, noise, on, same, threads

import pixloom as px

KERNELS = noise(3, 3, 5, dtype="float32") / 7
SIGMAS = {"sigma_color": 90, "sigma_space": 1}
ANCHORS = {"anchor_x": [0, -1, 2], "anchor_y": [-1, 1, 0]}
# For three images.
EACH = [
    ("gaussian_blur", {"size": [3, 0, 91], "sigma": [0, 1.5, 20]}),
    ("gaussian_blur", {"size": 5, "sigma": [0.5, 1, 2], "sigma_y": [0, 3, 1]}),
    ("box_blur", {"width": [3, 80, 6], "height": [5, 90, 1], **ANCHORS}),
    ("median_blur", {"width": [3, 13, 5], "height": [3, 15, 1]}),
    ("convolve", {"kernel": KERNELS, "offset": [0, 5, -5], **ANCHORS}),
    ("convolve_separable", {"kernel_x": KERNELS[0], "kernel_y": KERNELS[1, :, :3]}),
    ("laplacian", {"size": [1, 3, 5], "scale": [1, 0.5, 0.1]}),
    ("sobel", {"dx": 1, "size": [1, 3, 5], "offset": [128, 0, 9]}),
    ("bilateral_filter", {"size": [3, 0, 7], "sigma_color": [9, 50, 99], "sigma_space": [1, 2, 3]}),
    ("erode", {"size": [3, 50, 4], "iterations": 2, **ANCHORS}),
    ("dilate", {"mask": (KERNELS > 0.07).astype(np.uint8), "iterations": 3}),
    ("opening", {"size": [3, 7, 5], "shape": "ellipse"}),
    ("closing", {"width": [3, 1, 9], "height": 3}),
    ("adjust_sharpness", {"factor": [0, 1.5, 3]}),
    ("adaptive_threshold", {"size": [3, 9, 71], "offset": [1, -2, 0], "value": [255, 9, 1]}),
    ("adaptive_threshold", {"size": [3, 11, 71], "method": "gaussian"}),
]
each = pytest.mark.parametrize(("name", "how"), EACH, ids=[name for name, _ in EACH])


def changed(how, change):
    return {key: change(value) if np.ndim(value) else value for key, value in how.items()}


@pytest.mark.sanitizer
@each
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_each_image_has_its_own_arguments(device, name, how, dtype):
    run = getattr(px, name)
    dtype = "uint8" if name == "adaptive_threshold" else dtype
    batch = noise(3, 37, 45, 3, dtype=dtype)
    mixed = [batch[0, :5, ::-1], noise(66, 33, 1, dtype=dtype), batch[2, ::-1, 1:34]]

    def alone(images):
        return [
            run(x, **changed(how, lambda all, i=i: all[i])).numpy() for i, x in enumerate(images)
        ]

    there = changed(how, lambda all: on(device, np.asarray(all)))
    for arguments in (how, there):
        expected = np.stack(alone(batch))
        check(device, lambda own=arguments: run(on(device, batch), **own), expected)
        planar = on(device, batch.transpose(0, 3, 1, 2).copy(), "NCHW")
        same(run(planar, **arguments), expected.transpose(0, 3, 1, 2))
        for result, one in zip(
            run([on(device, x) for x in mixed], **arguments), alone(mixed), strict=True
        ):
            same(result, one)


@pytest.mark.sanitizer
@each
def test_no_value_on_a_gpu_does_harm(gpu, name, how):
    for dtype in ["uint8"] if name == "adaptive_threshold" else ["uint8", "float32"]:
        batch = on(gpu, noise(3, 3, 5, 3, dtype=dtype))
        for wild in ([np.nan, -np.inf, np.inf], [-1e30, 1e30, 0]):
            there = changed(
                how, lambda all, w=wild: on(gpu, (np.ones(np.shape(all)).T * w).T.copy())
            )
            assert getattr(px, name)(batch, **there).numpy().shape == (3, 3, 5, 3)


def test_sizes_on_a_gpu_are_made_valid(gpu):
    batch = noise(3, 20, 30, 3)
    sizes = on(gpu, np.float32([4, np.nan, 1e9]))
    for run, valid in [(px.median_blur, [5, 1, 255]), (px.gaussian_blur, [5, 1, 1023])]:
        same(run(on(gpu, batch), size=sizes), run(batch, size=valid))
    expected = px.erode(batch, size=[4, 3, 1023], anchor_x=-1, anchor_y=-1)
    same(px.erode(on(gpu, batch), size=sizes), expected)


@pytest.mark.sanitizer
def test_kernels_and_guides_of_mixed_sizes(device):
    images = [noise(20, 40, 3), noise(35, 9, 3), noise(4, 4, 3)]
    there = [on(device, image) for image in images]
    kernels = [noise(*shape, dtype="float32") / 9 for shape in [(3, 3), (1, 7), (6, 4)]]
    guides = [noise(*image.shape[:2], seed=5) for image in images]
    anchors = {"anchor_x": -1, "anchor_y": -1}
    sigmas = {"sigma_color": 40, "sigma_space": 1.5}
    for place in (lambda x: x, lambda x: on(device, x)):
        summed = px.convolve(there, kernels=list(map(place, kernels)), **anchors)
        guided = px.joint_bilateral_filter(there, list(map(place, guides)), **sigmas)
        for i, image in enumerate(images):
            same(summed[i], px.convolve(image, kernels[i], **anchors))
            same(guided[i], px.joint_bilateral_filter(image, guides[i], **sigmas))


@pytest.mark.sanitizer
@pytest.mark.parametrize("name", ["gaussian_blur", "box_blur", "median_blur", "dilate", "closing"])
def test_planes_keep_their_fill_and_out_its_surroundings(device, name):
    image = noise(40, 50, 3)
    how = {"size": 5, "border": "constant", "fill": (9, 250, 90)}
    expected = getattr(px, name)(image, **how).numpy()
    planar = on(device, image.transpose(2, 0, 1).copy(), "CHW")
    same(getattr(px, name)(planar, **how), expected.transpose(2, 0, 1))
    canvas = on(device, np.zeros((44, 57, 3), np.uint8))
    getattr(px, name)(on(device, image), **how, out=canvas[2:42, 3:53])
    same(canvas, np.pad(expected, ((2, 2), (3, 4), (0, 0))))


@pytest.mark.sanitizer
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("size", [3, 5, 11, 19])
def test_extremes_reach_across_words_and_tiles(device, channels, size):
    mask = np.ones((size, size), np.uint8)
    for width in (272, 281):
        image = noise(61, width, channels)
        for ours, theirs in [(px.dilate, cv2.dilate), (px.erode, cv2.erode)]:
            same(ours(on(device, image), size=size), np.atleast_3d(theirs(image, mask)))


@each
def test_nothing_is_written_past_a_packed_out(device, name, how):
    batch = on(device, noise(3, 41, 43, 3))
    canvas = on(device, np.zeros((3, 61, 43, 3), np.uint8))
    getattr(px, name)(batch, **how, out=canvas[:, 10:51])
    expected = getattr(px, name)(batch, **how).numpy()
    same(canvas, np.pad(expected, ((0, 0), (10, 10), (0, 0), (0, 0))))


def test_large_pictures_are_cut_into_strips(device):
    image = noise(130, 9001, 3)
    source = on(device, image)
    mask = np.ones((21, 21), np.uint8)
    with threads(3):
        same(px.gaussian_blur(source, size=15, sigma=3), cv2.GaussianBlur(image, (15, 15), 3))
        same(px.box_blur(source, size=21), cv2.blur(image, (21, 21)))
        same(px.dilate(source, size=21), cv2.dilate(image, mask))
        same(px.median_blur(source[:, :700], size=15), cv2.medianBlur(image[:, :700], 15))
        sharp = px.adjust_sharpness(source, 2).numpy()
        same(
            sharp[:, 1:-1],
            np.hstack(
                [
                    px.adjust_sharpness(image[:, x : x + 1002], 2).numpy()[:, 1:-1]
                    for x in range(0, 9000, 1000)
                ]
            ),
        )
        smooth = px.bilateral_filter(source, size=5, **SIGMAS).numpy()
        same(
            smooth[:, 1002:2998],
            px.bilateral_filter(image[:, 1000:3000], size=5, **SIGMAS).numpy()[:, 2:-2],
        )
        same(smooth, cv2.bilateralFilter(image, 5, 90, 1), 1)


@each
def test_a_chain_equals_its_steps_and_survives_json(device, name, how):
    batch = on(device, noise(3, 30, 41, 3))
    steps = [
        px.Pipeline().resize(width=37, height=33),
        getattr(px.Pipeline(), name)(**how),
        px.Pipeline().to_layout("CHW"),
        px.Pipeline().gaussian_blur(size=3),
        px.Pipeline().normalize(),
    ]
    chain, expected = px.Pipeline(), batch
    for step in steps:
        chain, expected = chain.then(step), step(expected)
    for copy in (px.Pipeline.from_json(chain.to_json()), pickle.loads(pickle.dumps(chain))):
        assert copy == chain
        same(copy(batch), expected)


@pytest.mark.parametrize(
    ("name", "how", "message"),
    [
        ("gaussian_blur", {}, "give an odd size, a positive sigma, or both"),
        ("gaussian_blur", {"width": 3}, "give an odd size, a positive sigma, or both"),
        (
            "gaussian_blur",
            {"size": 4},
            "size = 4 is even, but must be an odd number from 1 to 1023",
        ),
        ("gaussian_blur", {"size": 1025}, "size = 1025 is not between 0 and 1023"),
        ("gaussian_blur", {"sigma": -1}, "sigma = -1 is less than 0"),
        ("gaussian_blur", {"sigma": 171}, "give a size, or a sigma of at most 170"),
        ("gaussian_blur", {"sigma": [1, 2]}, "sigma is for 2 images, but the call has 1"),
        ("box_blur", {"width": 3}, "give size, or width and height"),
        ("box_blur", {"size": 2.5}, "size = 2.5 is not a whole number"),
        ("box_blur", {"size": 4}, "size = 4 is even, .* make it odd, or give anchor_x"),
        ("box_blur", {"size": 3, "anchor_y": 3}, "anchor_y = 3 lies outside the window"),
        ("box_blur", {"size": 3, "fill": (1, 2)}, "fill has 2 values but the image has 3"),
        ("median_blur", {"size": 3, "height": 2}, "height = 2 is even"),
        ("median_blur", {"size": 257}, "size = 257 is not between 1 and 255"),
        ("convolve", {}, "give either kernel or kernels"),
        ("convolve", {"kernel": [1, 2, 1]}, r"must be \(height, width\)"),
        ("convolve", {"kernel": np.ones((1, 257))}, "is 257x1, but no side may exceed 255"),
        ("convolve", {"kernel": [[1]], "dtype": "float64"}, "dtype is float64 but must be one of"),
        ("convolve", {"kernels": [np.ones((3, 3))]}, "must be float32 with one channel"),
        ("convolve_separable", {"kernel_x": np.ones((3, 1))}, "flatten a column"),
        ("laplacian", {"size": 33}, "size = 33 is not between 1 and 31"),
        ("sobel", {}, "dx and dy are both 0"),
        ("sobel", {"dx": 3}, "size = 3 is too small for a derivative of order 3, which needs 5"),
        ("bilateral_filter", {**SIGMAS, "sigma_color": -2}, "sigma_color = -2 must be more than 0"),
        ("bilateral_filter", {**SIGMAS, "sigma_space": 85}, "or a sigma_space below 85"),
        (
            "joint_bilateral_filter",
            {**SIGMAS, "guide": noise(8, 8)},
            "guide is 8x8 but image 0 is 9x8",
        ),
        ("joint_bilateral_filter", {**SIGMAS, "guide": np.ones((8, 9))}, "guide is float64 but"),
        ("erode", {}, "give size, width and height, or mask"),
        ("erode", {"size": 3, "mask": [[1]]}, "a mask has its own size and shape"),
        ("erode", {"mask": [[0]]}, "a mask is all 0"),
        (
            "dilate",
            {"size": 5, "iterations": 300},
            "a window of 1201 pixels, but the limit is 1023",
        ),
        ("dilate", {"size": 257, "shape": "cross"}, "exceeds 255, the limit for the shape cross"),
        ("adjust_sharpness", {"factor": -1}, "factor = -1 is less than 0"),
        ("adaptive_threshold", {"size": 4}, "must be an odd number from 3 to 1023"),
    ],
)
def test_wrong_arguments_say_what_is_allowed(name, how, message):
    with pytest.raises(px.InvalidArgument, match=f"^{name}: .*{message}"):
        getattr(px, name)(noise(8, 9, 3), **how)


def test_wrong_images_say_what_is_allowed():
    real = noise(8, 9, 4, dtype="float32")
    with pytest.raises(px.InvalidArgument, match="is float64 but must be one of uint8, "):
        px.box_blur(real.astype(float), size=3)
    with pytest.raises(px.InvalidArgument, match="is float32 but must be uint8"):
        px.adaptive_threshold(real, size=3)
    with pytest.raises(px.InvalidArgument, match="size = 65 exceeds 63, the limit for float32"):
        px.median_blur(real, size=65)
    with pytest.raises(px.InvalidArgument, match="has 4 channels but must have 1 or 3"):
        px.adjust_sharpness(real, 2)
    with pytest.raises(px.InvalidArgument, match="guide is 5x8 but image 1 is 9x8"):
        px.joint_bilateral_filter(np.stack([real, real]), [real, real[:, :5]], **SIGMAS)
