"""The filters against OpenCV and torchvision. The CPU's reference runs the GPU's tiles."""

import itertools

import cv2
import numpy as np
import oracles
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from oracles import MORPHS, SHAPES
from support import check, noise, on, same

import pixloom as px

BORDERS = list(oracles.BORDERS)
TYPES = ["uint8", "int8", "uint16", "int16", "int32", "float16", "float32"]
# Of the largest magnitude, for sums in float32.
RELATIVE = 1e-5


def pictures(dtype="uint8", channels=(3, 1, 4, 2)):
    """From one pixel to several tiles and vectors."""
    sizes = [(70, 150), (1, 1), (1, 37), (35, 1), (2, 3), (33, 65), (9, 31)]
    for seed, (size, count) in enumerate(zip(sizes, itertools.cycle(channels))):
        image = noise(*size, count, dtype=dtype, seed=seed)
        yield image - image.dtype.type(0.5) if image.dtype.kind == "f" else image


def bordered(dtype="uint8"):
    """Each picture with a border, and a small one with all of them."""
    yield from zip(pictures(dtype), itertools.cycle(BORDERS))
    yield from itertools.product([noise(6, 11, 3, dtype=dtype)], BORDERS)


def fill_of(image):
    return [7, 100, 33, 120][: image.shape[2]]


def pad(image, border, reach):
    return oracles.bordered(image, *[reach] * 4, border, fill_of(image))


def padded(oracle, image, border, reach):
    """OpenCV has no fill, and mostly no wrap: it filters a padded picture instead."""
    big = pad(image, border, reach)
    return oracle(big).reshape(*big.shape[:2], -1)[reach:-reach, reach:-reach]


def holds(device, name, image, expected, within=0, **arguments):
    """The CPU is `within` the oracle's result, and every back end gives the CPU's bits."""
    if arguments.get("border") == "constant":
        arguments["fill"] = fill_of(image)
    function = getattr(px, name)
    result = function(image, **arguments).numpy()
    same(result, expected.reshape(result.shape), within, f"{image.shape} {arguments}")
    source = on(device, image)
    check(device, lambda: function(source, **arguments), result)


def close(device, name, image, exact, relative=RELATIVE, **arguments):
    """`holds` for an oracle in float64."""
    dtype = np.dtype(arguments.get("dtype", image.dtype))
    largest = max(np.abs(exact).max(), np.abs(image.astype(float)).max())
    if dtype.kind == "f":
        within = largest * max(relative, np.finfo(dtype).eps)
    else:
        exact = np.rint(exact).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        within = max(1, largest * relative)
    holds(device, name, image, exact.astype(dtype), within, **arguments)


@pytest.mark.parametrize(
    ("width", "height", "sigma", "sigma_y"),
    [(n, n, 0, 0) for n in (1, 3, 5, 7, 9, 11)]
    + [(5, 5, 1.2, 0), (15, 15, 3, 0), (0, 0, 2.1, 0.6), (3, 21, 0.1, 40), (101, 71, 0, 0)],
)
def test_gaussian_blur_of_bytes_is_opencvs(device, width, height, sigma, sigma_y):
    def oracle(image):
        return cv2.GaussianBlur(image, (width, height), sigma, sigmaY=sigma_y)

    how = {"width": width, "height": height, "sigma": sigma, "sigma_y": sigma_y}
    for image, border in bordered():
        expected = padded(oracle, image, border, 51)
        holds(device, "gaussian_blur", image, expected, border=border, **how)
    holds(device, "gaussian_blur", image, oracle(image), **how)


def test_gaussian_weights_round_as_opencvs(device):
    image = noise(3, 90, 1)
    sigmas = np.random.default_rng(0).uniform(0.05, 12, 200)
    expected = [cv2.GaussianBlur(image, (0, 0), sigma)[..., None] for sigma in sigmas]
    batch = on(device, np.stack([image] * len(sigmas)))
    same(px.gaussian_blur(batch, sigma=on(device, sigmas)), np.stack(expected))


@pytest.mark.parametrize(
    "size",
    [
        (1, 1),
        (3, 3),
        (7, 7),
        (11, 11),
        (1, 9),
        (13, 13),
        (31, 5),
        (101, 91),
        (2, 2),
        (6, 3),
        (16, 8),
        (16, 16),
        (32, 32),
        (18, 20),
    ],
)
def test_box_blur_of_bytes_is_opencvs(device, size):
    width, height = size
    # Past 256 pixels OpenCV multiplies floats, and its halves go either way.
    within = int(width * height > 256 and width * height % 2 == 0)
    anchors = itertools.cycle([(-1, -1), (0, height - 1), (-1, -1), (width - 1, height // 3)])
    white = np.full((5, 40, 3), 255, np.uint8)
    for (image, border), anchor in zip([*bordered(), (white, "wrap")], anchors, strict=False):
        expected = padded(lambda x, at=anchor: cv2.blur(x, size, anchor=at), image, border, 101)
        how = {"width": width, "height": height, "anchor_x": anchor[0], "anchor_y": anchor[1]}
        holds(device, "box_blur", image, expected, within, border=border, **how)


@pytest.mark.parametrize("dtype", TYPES[1:])
def test_blurs_of_other_types_are_close_to_opencvs(device, dtype):
    for image, border in bordered(dtype):
        exact = image.astype(float)
        blurred = padded(lambda x: cv2.GaussianBlur(x, (0, 0), 1.3), exact, border, 6)
        close(device, "gaussian_blur", image, blurred, sigma=1.3, border=border)
        blurred = padded(lambda x: cv2.blur(x, (5, 3)), exact, border, 2)
        close(device, "box_blur", image, blurred, width=5, height=3, border=border)
    image = next(pictures(dtype))[:40, :40]
    close(device, "box_blur", image, cv2.blur(image.astype(float), (13, 27)), width=13, height=27)
    close(device, "box_blur", image, cv2.blur(image.astype(float), (255, 255)), size=255)


@pytest.mark.parametrize("size", [1, 3, 5, 7, 11, 13, 31, 255])
def test_median_blur_of_bytes_is_opencvs(device, size):
    for image in pictures(channels=(3, 1, 4)):
        holds(device, "median_blur", image, cv2.medianBlur(image, size), size=size)
    # Smooth pictures keep the histograms' medians in one place, and tall ones have several runs.
    image = cv2.blur(noise(300, 20, 3), (9, 9))
    holds(device, "median_blur", image, cv2.medianBlur(image, size), size=size)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("size", [(3, 3), (5, 5), (7, 1), (9, 15)])
def test_median_blur_takes_any_type_window_and_border(device, dtype, size):
    width, height = size
    for image, border in list(bordered(dtype))[1:]:
        big = pad(image, border, 7)
        big = big[7 - height // 2 : len(big) - 7 + height // 2, 7 - width // 2 :]
        windows = sliding_window_view(big, (height, width), (0, 1))[:, : image.shape[1]]
        expected = np.sort(windows.reshape(*image.shape, -1))[..., width * height // 2]
        holds(device, "median_blur", image, expected, width=width, height=height, border=border)


def test_the_median_networks_sort_zeros_and_ones(device):
    # Every count of ones in each of five rows, which by the zero-one principle is every input.
    counts = np.array(list(itertools.product(range(6), repeat=5)))
    windows = np.random.default_rng(0).permuted(np.arange(5) < counts[..., None], axis=2)
    band = np.hstack(windows).astype(np.uint8)
    image = np.vstack([band, band])  # rows are made in pairs
    for size in (3, 5):
        holds(device, "median_blur", image, cv2.medianBlur(image, size), size=size)


@pytest.mark.parametrize("dtype", TYPES)
def test_convolutions_are_close_to_opencvs(device, dtype):
    rng = np.random.default_rng(1)
    for image, border in bordered(dtype):
        height, width = rng.integers(1, 8, 2)
        kernel = rng.normal(0.03, 0.1, (height, width)).astype(np.float32)
        at = int(rng.integers(width)), int(rng.integers(height))
        how = {"anchor_x": at[0], "anchor_y": at[1], "offset": 3, "border": border}
        how["dtype"] = str(rng.choice([dtype, "float32", "int16"]))
        exact = image.astype(float)
        x, y = kernel[0], kernel[:, 0]
        for name, whole, own in [
            ("convolve", kernel, {"kernel": kernel}),
            ("convolve_separable", np.outer(y, x), {"kernel_x": x, "kernel_y": y}),
        ]:
            summed = padded(
                lambda a, k=whole, p=at: cv2.filter2D(a, -1, k, anchor=p), exact, border, 7
            )
            close(device, name, image, summed + 3, **own, **how)


def test_whole_kernels_on_bytes_are_exact(device):
    image = noise(40, 70, 3)
    kernel = [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]
    holds(device, "convolve", image, cv2.filter2D(image, -1, np.float32(kernel)), kernel=kernel)
    row = np.float32([1, -2, 4])
    expected = cv2.sepFilter2D(image, cv2.CV_16S, row, row)
    holds(device, "convolve_separable", image, expected, kernel_x=row, dtype="int16")


def test_windows_too_large_for_a_tile(device):
    image = noise(36, 40, 2, dtype="float32")
    kernel = noise(3, 255, dtype="float32") / 400
    kernel = np.concatenate([kernel, np.zeros((12, 255), np.float32)])
    close(device, "convolve", image, cv2.filter2D(image.astype(float), -1, kernel), kernel=kernel)
    mask = cv2.getStructuringElement(cv2.MORPH_CROSS, (91, 91))
    holds(device, "dilate", image, cv2.dilate(image, mask), size=91, shape="cross")
    small = noise(7, 9, 3)
    expected = cv2.bilateralFilter(small, 35, 80, 9)
    holds(device, "bilateral_filter", small, expected, 1, size=35, sigma_color=80, sigma_space=9)


@pytest.mark.parametrize("size", [1, 3, 5, 7])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_derivatives_of_bytes_are_opencvs(device, size, dtype):
    depth = {"uint8": cv2.CV_8U, "int16": cv2.CV_16S, "float32": cv2.CV_32F}[dtype]
    orders = itertools.cycle([(1, 0), (0, 1), (1, 1), (2, 0), (1, 2)])
    for (image, border), (dx, dy) in zip(bordered(), orders, strict=False):
        how = {"size": size, "dtype": dtype, "border": border}
        expected = padded(lambda x: cv2.Laplacian(x, depth, ksize=size), image, border, 4)
        holds(device, "laplacian", image, expected, **how)
        expected = padded(
            lambda x, d=(dx, dy): cv2.Sobel(x, depth, *d, ksize=size), image, border, 4
        )
        holds(device, "sobel", image, expected, dx=dx, dy=dy, **how)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("size", [3, 9, 31])
def test_scaled_derivatives_are_close_to_opencvs(device, dtype, size):
    image = noise(33, 40, 3, dtype=dtype)
    how = {"size": size, "scale": 1.7 / 4 ** (size - 2), "offset": 20}
    theirs = {"ksize": size, "scale": how["scale"], "delta": 20}
    close(device, "laplacian", image, cv2.Laplacian(image.astype(float), -1, **theirs), **how)
    close(
        device,
        "sobel",
        image,
        cv2.Sobel(image.astype(float), -1, 1, 2, **theirs),
        dx=1,
        dy=2,
        **how,
    )


@pytest.mark.parametrize(
    ("size", "color", "space"), [(5, 50, 50), (1, 20, 1), (0, 90, 2.2), (9, 4, 3), (17, 70, 0.9)]
)
def test_bilateral_filter_is_close_to_opencvs(device, size, color, space):
    def oracle(image):
        return cv2.bilateralFilter(image, size, color, space)

    how = {"size": size, "sigma_color": color, "sigma_space": space}
    for image, border in zip(list(pictures(channels=(3, 1)))[1:], itertools.cycle(BORDERS)):
        holds(
            device,
            "bilateral_filter",
            image,
            padded(oracle, image, border, 8),
            1,
            border=border,
            **how,
        )
    real = noise(20, 45, 3).astype(np.float32)
    holds(device, "bilateral_filter", real, oracle(real), 255 * 2e-3, **how)


@pytest.mark.parametrize("dtype", TYPES)
def test_bilateral_filters_follow_their_formula(device, dtype):
    y, x = np.mgrid[-2:3, -2:3]
    space = np.exp(-(x * x + y * y) / 4.5) * (x * x + y * y <= 4)
    for image, count in zip(list(pictures(dtype))[1:], [1, 2, 3, 4, 1, 3], strict=False):
        other = noise(*image.shape[:2], count, dtype=dtype, seed=9)
        sigma = 0.4 if image.dtype.kind == "f" else np.iinfo(dtype).max * 0.4
        how = {"size": 5, "sigma_color": sigma, "sigma_space": 1.5, "border": "wrap"}
        for guide in (image, other):
            values, colors = (
                sliding_window_view(pad(a.astype(float), "wrap", 2), (5, 5), (0, 1))
                for a in (image, guide)
            )
            distance = np.abs(colors - colors[..., 2:3, 2:3]).sum(2, keepdims=True)
            weights = space * np.exp(-0.5 * (distance / sigma) ** 2)
            exact = (values * weights).sum((3, 4)) / weights.sum((3, 4))
            if guide is image:
                close(device, "bilateral_filter", image, exact, **how)
            else:
                close(device, "joint_bilateral_filter", image, exact, guide=guide, **how)


@pytest.mark.parametrize("name", MORPHS)
@pytest.mark.parametrize("shape", [*SHAPES, "mask"])
def test_morphology_is_opencvs(device, name, shape):
    rng = np.random.default_rng(2)
    flags = {None: cv2.BORDER_CONSTANT, "constant": cv2.BORDER_CONSTANT}
    flags |= {"replicate": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT}
    flags |= {"reflect101": cv2.BORDER_REFLECT_101}
    images = [
        *pictures(),
        *itertools.chain(*(list(pictures(t))[4:] for t in ("uint16", "int16", "float32"))),
    ]
    for image, border in zip(images, itertools.cycle(flags)):
        width, height = rng.integers(3, 9, 2).tolist()
        at = int(rng.integers(width)), int(rng.integers(height))
        how = {"anchor_x": at[0], "anchor_y": at[1], "iterations": int(rng.integers(4))}
        if shape == "mask":
            how["mask"] = mask = rng.integers(0, 2, (height, width), np.uint8)
            mask[at[1], at[0]] = 9
        else:
            how |= {"width": width, "height": height, "shape": shape}
            mask = cv2.getStructuringElement(SHAPES[shape], (width, height))
        if border is None and not mask[at[1], at[0]]:
            border = "replicate"  # else a window can hold no pixel, and OpenCV's floats are finite
        fill = {"borderValue": fill_of(image)} if border == "constant" else {}
        expected = cv2.morphologyEx(
            image, MORPHS[name], mask, None, at, how["iterations"], flags[border], **fill
        )
        holds(device, name, image, expected, border=border, **how)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("size", [(1, 1), (5, 5), (9, 11), (33, 3), (131, 67)])
def test_rectangles_of_any_type_and_size(device, dtype, size):
    ramp = np.arange(90)[:, None, None] % 47 + np.arange(170)[:, None] % 83
    image = (ramp - noise(90, 170, 1) % 128).astype(dtype)
    mask = np.ones(size[::-1], np.uint8)
    exact = image.astype(np.float32)
    holds(device, "erode", image, cv2.erode(exact, mask).astype(dtype), mask=mask)
    expected = padded(lambda x: cv2.dilate(x, mask), exact, "wrap", 66).astype(dtype)
    holds(device, "dilate", image, expected, width=size[0], height=size[1], border="wrap")


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("name", "at"), [("erode", (0, 4)), ("dilate", (3, 2)), ("erode", (6, 0))])
def test_small_rectangles_on_wide_packed_bytes(device, border, name, at):
    image = noise(9, 200, 3)
    mask = np.ones((5, 7), np.uint8)
    expected = padded(lambda x: getattr(cv2, name)(x, mask, anchor=at), image, border, 7)
    holds(device, name, image, expected, mask=mask, anchor_x=at[0], anchor_y=at[1], border=border)


def test_selections_order_nan_infinity_and_zeros(device):
    row = np.float32([[-0.0, 0, -np.inf, -3, -2, np.nan, 1, np.inf, -1e-45]])
    for run, expected in [
        (px.dilate, [0, 0, 0, -2, np.nan, np.nan, np.nan, np.inf, np.inf]),
        (px.erode, [-0.0, -np.inf, -np.inf, -np.inf, -3, -2, 1, -1e-45, -1e-45]),
        (px.median_blur, [-0.0, -0.0, -3, -3, -2, 1, np.inf, 1, -1e-45]),
    ]:
        result = run(on(device, row), size=3).numpy()
        same(result.view(np.int32), np.float32([expected]).view(np.int32))


@pytest.mark.parametrize("method", ["mean", "gaussian"])
@pytest.mark.parametrize("size", [3, 5, 9, 11, 25, 101])
def test_adaptive_threshold_is_opencvs(device, method, size):
    kind = cv2.ADAPTIVE_THRESH_MEAN_C if method == "mean" else cv2.ADAPTIVE_THRESH_GAUSSIAN_C
    choices = itertools.product([2.5, 0, -3.5, 300], [False, True])
    for image, (offset, invert) in zip(pictures(channels=[1]), choices, strict=False):
        image = image // 16
        expected = cv2.adaptiveThreshold(image, 199.6, kind, int(invert), size, offset)
        how = {"size": size, "offset": offset, "value": 199.6, "method": method, "invert": invert}
        holds(device, "adaptive_threshold", image, expected, **how)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_adjust_sharpness_is_torchvisions(device, torch, dtype):
    from torchvision.transforms.v2.functional import adjust_sharpness

    for image, factor in itertools.product(pictures(dtype, (3, 1)), [0, 0.3, 1, 1.7, 6]):
        image = np.abs(image // 2 if dtype == "int16" else image)
        expected = adjust_sharpness(torch.from_numpy(image).permute(2, 0, 1), factor)
        within = RELATIVE if dtype == "float32" else 0
        holds(
            device,
            "adjust_sharpness",
            image,
            expected.permute(1, 2, 0).numpy(),
            within,
            factor=factor,
        )


def test_bfloat16_is_float32_rounded_once(device):
    image = px.cast(on(device, noise(20, 40, 3, dtype="float32")), "bfloat16")
    for run in (px.gaussian_blur, px.median_blur, px.erode):
        expected = px.cast(px.cast(run(px.cast(image, "float32"), size=5), "bfloat16"), "float32")
        check(device, lambda run=run: px.cast(run(image, size=5), "float32"), expected.numpy())


@pytest.mark.parametrize(
    ("shape", "size"), [("cross", (4, 1)), ("cross", (1, 2)), ("ellipse", (1, 4))]
)
def test_iterations_of_a_line_make_one_window(device, shape, size):
    image = noise(9, 11, 3)
    mask = cv2.getStructuringElement(SHAPES[shape], size)
    expected = cv2.dilate(image, mask, None, (0, 0), 3, cv2.BORDER_REFLECT_101)
    how = {"width": size[0], "height": size[1], "shape": shape, "anchor_x": 0, "anchor_y": 0}
    holds(device, "dilate", image, expected, iterations=3, border="reflect101", **how)
