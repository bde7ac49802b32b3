"""Inpainting: as good as OpenCV's on photographs, and the same bits on every back end."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import check, each_target, images, noise, on, same, seeds, threads

import pixloom as px

DTYPES = ["uint8", "uint16", "int16", "int32", "float16", "float32"]


def damage(kind, height, width, seed=0):
    rng = np.random.default_rng(seed)
    mask = np.zeros((height, width), np.uint8)

    def point():
        return int(rng.integers(width)), int(rng.integers(height))

    if kind == "scratches":
        for i in range(14):
            cv2.line(mask, point(), point(), 255, 1 + i % 3)
    elif kind == "text":
        for y in range(40, height, 60):
            cv2.putText(mask, "Pixloom repairs pictures 0123", (5, y), 0, 1.1, 255, 2)
    elif kind == "blobs":
        for _ in range(7):
            axes = [int(rng.integers(1 + side // 40, 2 + side // 10)) for side in (width, height)]
            cv2.ellipse(mask, point(), axes, int(rng.integers(180)), 0, 360, 255, -1)
    elif kind == "nearly all":
        mask[:] = 255
        for x, y in (point(), point()):
            mask[y, x] = 0
    else:
        mask[rng.random(mask.shape) < rng.random()] = 255
    return np.where(mask > 127, 255, 0).astype(np.uint8)


def rms(a, b, mask):
    return np.sqrt(np.mean(np.square(np.asarray(a, np.float64) - b)[mask != 0]))


@pytest.mark.parametrize(
    ("kind", "typically", "at_worst"),
    # One blob cuts the dark top row of a photograph, which spreads further here than in OpenCV.
    [("scratches", 1, 1.1), ("text", 1, 1.1), ("blobs", 1.05, 1.35)],
)
def test_photographs_are_restored_as_well_as_by_opencv(device, photos, kind, typically, at_worst):
    ratios = []
    for seed, path in enumerate(photos):
        truth = cv2.imread(str(path))[:512, :768]
        mask = damage(kind, *truth.shape[:2], seed)
        damaged = truth | mask[..., None]
        theirs = cv2.inpaint(damaged, mask, 3, cv2.INPAINT_TELEA)
        ours = px.inpaint(on(device, damaged), mask).numpy()
        ratios.append(rms(ours, truth, mask) / rms(theirs, truth, mask))
        # The two are nearer to each other than to the truth.
        assert rms(ours, theirs, mask) < 0.8 * rms(theirs, truth, mask), path
    assert np.median(ratios) < typically
    assert max(ratios) < at_worst


@pytest.mark.parametrize("radius", [1, 2, 5, 12])
def test_other_radii_are_as_good_as_opencvs(device, photos, radius):
    truth = cv2.imread(str(photos[0]), cv2.IMREAD_GRAYSCALE)[100:220, 100:260]
    mask = damage("scratches", *truth.shape)
    theirs = cv2.inpaint(truth | mask, mask, radius, cv2.INPAINT_TELEA)
    ours = px.inpaint(on(device, truth | mask), mask, radius).numpy()
    assert rms(ours, truth, mask) < 1.05 * rms(theirs, truth, mask)


@given(
    image=st.sampled_from(DTYPES).flatmap(lambda dtype: images(dtype=dtype)),
    kind=st.sampled_from(["scratches", "blobs", "nearly all", "specks"]),
    radius=st.sampled_from([1, 2, 3, 4, 9]),
    seed=seeds,
)
def test_only_known_pixels_matter_and_they_stay(device, image, kind, radius, seed):
    mask = damage(kind, *image.shape[:2], seed)
    known = mask == 0
    other = image.copy()
    other[~known] = np.nan if image.dtype.kind == "f" else 77
    expected = px.inpaint(other, mask, radius).numpy()
    check(device, lambda: px.inpaint(on(device, image), on(device, mask), radius), expected)
    same(expected[known], image[known])
    if known.any():
        assert (expected >= image[known].min(0)).all() and (expected <= image[known].max(0)).all()


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_flat_picture_is_restored_exactly(device, dtype):
    limits = np.finfo(dtype) if "float" in dtype else np.iinfo(dtype)
    flat = np.empty((37, 67, 4), dtype)
    flat[:] = np.array([limits.min, limits.max, limits.max - 1, 0.3], np.float64)
    mask = damage("scratches", 37, 67)
    mask[:20, 40:] = 1
    damaged = np.where(mask[..., None], noise(37, 67, 4, dtype=dtype), flat)
    check(device, lambda: px.inpaint(on(device, damaged), mask), flat)


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_other_types_follow_float32(device, dtype):
    image = noise(40, 50, 3)
    mask = damage("blobs", 40, 50) | damage("scratches", 40, 50)
    exact = px.inpaint(image.astype(np.float32), mask).numpy().astype(np.float64)
    # Each front rounds once. The offset of int32 is too much for float32.
    scale, offset, within = {
        "uint16": (257, 0, 2),
        "int16": (256, -32768, 2),
        "int32": (16, -(2**31), 2),
        "float16": (1 / 256, 0, 1e-3),
        "float32": (2.0**-40, 0, 0),
    }[dtype]
    scaled = (image.astype(np.float64) * scale + offset).astype(dtype)
    result = px.inpaint(on(device, scaled), mask).numpy()
    same(result.astype(np.float64), exact * scale + offset, within)


@pytest.mark.parametrize("kind", ["blobs", "nearly all"])
def test_no_direction_is_preferred(device, kind):
    # Distances are found by columns and then by rows, so a wrong one would show here.
    image = noise(101, 139, dtype="float32")
    mask = damage(kind, 101, 139)
    expected = px.inpaint(image, mask).numpy()
    for turned in (np.transpose, np.flipud, np.fliplr):
        result = px.inpaint(on(device, turned(image)), on(device, turned(mask)))
        same(result, turned(expected), 1e-4)


def test_a_hole_takes_the_colour_of_its_nearest_side(device):
    image = np.zeros((200, 301), np.uint8)
    image[:, -1] = 200
    mask = np.ones_like(image)
    mask[:, [0, -1]] = 0
    result = px.inpaint(on(device, image), mask).numpy()
    assert (result[:, :149] == 0).all() and (result[:, 152:] == 200).all()
    assert (result[:, 150] == 100).all()


def test_slopes_are_carried_into_the_hole(device):
    ramp = np.tile(np.arange(40, dtype=np.float32), (20, 1))
    mask = np.zeros(ramp.shape, np.uint8)
    mask[:, 19:21] = 1
    # At radius 1 a pixel sees one side only, whose range holds it back.
    assert px.inpaint(on(device, ramp), mask, 1).numpy()[10, 19] == 18
    # A plain mean of the same neighbours gives 18.1.
    assert 18.5 < px.inpaint(on(device, ramp), mask, 3).numpy()[10, 19] < 19


@pytest.mark.sanitizer
def test_a_list_of_mixed_sizes_has_a_mask_each(device):
    sizes = [(1, 1), (70, 97), (1, 45), (66, 1), (33, 32), (9, 40)]
    pictures = [noise(*size, 3, seed=i) for i, size in enumerate(sizes)]
    masks = [damage("nearly all", *size) for size in sizes]
    masks[1] = damage("blobs", *sizes[1])
    masks[4][:] = 1
    masks[5][:] = 0
    results = px.inpaint([on(device, p) for p in pictures], [on(device, m) for m in masks])
    for result, picture, mask in zip(results, pictures, masks, strict=True):
        same(result, px.inpaint(picture, mask).numpy())
    same(results[4], np.zeros_like(pictures[4]))
    same(results[5], pictures[5])


def test_a_batch_has_one_mask_or_one_each(device):
    batch = noise(3, 30, 41, 3)
    masks = np.stack([damage("blobs", 30, 41, seed) for seed in range(3)])[..., None]
    each = np.stack([px.inpaint(*pair).numpy() for pair in zip(batch, masks, strict=True)])
    check(device, lambda: px.inpaint(on(device, batch), on(device, masks)), each)
    check(device, lambda: px.inpaint(on(device, batch), list(masks)), each)
    shared = np.stack([px.inpaint(image, masks[0]).numpy() for image in batch])
    check(device, lambda: px.inpaint(on(device, batch), masks[0]), shared)
    planar = on(device, batch.transpose(0, 3, 1, 2).copy(), "NCHW")
    check(device, lambda: px.inpaint(planar, masks), each.transpose(0, 3, 1, 2))
    assert px.inpaint(on(device, batch[:0]), masks[:0]).shape == (0, 30, 41, 3)


@pytest.mark.sanitizer
def test_it_writes_into_a_view_and_nothing_around_it(device):
    image, mask = noise(35, 45, 3), damage("blobs", 35, 45)
    expected = np.full((39, 53, 3), 9, np.uint8)
    canvas = on(device, expected.copy())
    px.inpaint(on(device, image), mask, out=canvas.region(x=3, y=2, width=45, height=35))
    expected[2:37, 3:48] = px.inpaint(image, mask).numpy()
    same(canvas, expected)


@pytest.mark.parametrize(
    ("dtype", "mark"), [("int8", -1), ("uint16", 256), ("int64", 2**40), ("float32", np.nan)]
)
def test_whatever_is_not_zero_marks(device, dtype, mark):
    image, mask = noise(40, 35), damage("blobs", 40, 35)
    other = np.where(mask, mark, -0.0).astype(dtype)
    check(device, lambda: px.inpaint(on(device, image), other), px.inpaint(image, mask).numpy())


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_known_values_that_are_not_finite_give_the_same_bits(device, dtype):
    image, mask = noise(30, 40, dtype=dtype), damage("scratches", 30, 40)
    image[::7, ::9] = [np.nan, np.inf, -np.inf, -0.0, -np.nan]
    expected = px.inpaint(image, mask).numpy()
    assert np.isnan(expected[mask != 0]).any() and np.isfinite(expected[mask != 0]).any()
    for _ in each_target(device):
        assert px.inpaint(on(device, image), mask).numpy().tobytes() == expected.tobytes()
    assert expected[mask == 0].tobytes() == image[mask == 0].tobytes()


def test_large_holes_do_not_depend_on_the_schedule(device):
    image = noise(400, 600, 3)
    mask = damage("scratches", 400, 600)
    mask[50:350, 300:] = 1
    with threads(1):
        expected = px.inpaint(image, mask).numpy()
    with threads(5):
        same(px.inpaint(on(device, image), mask), expected)


@pytest.mark.parametrize("shape", [(1, 32767), (32767, 1)])
def test_the_longest_side_is_filled_to_its_end(device, shape):
    image, mask = np.zeros(shape, np.uint8), np.ones(shape, np.uint8)
    image.flat[::1000], mask.flat[::1000] = 5, 0
    same(px.inpaint(on(device, image), mask, 1), np.full(shape, 5, np.uint8))


def test_the_largest_radius_reaches_across_the_picture(device):
    image, mask = noise(7, 130, 2), np.eye(7, 130, dtype=np.uint8)
    mask[-1, -1] = 1
    expected = px.inpaint(image, mask, 100).numpy()
    check(device, lambda: px.inpaint(on(device, image), mask, 100), expected)
    floats = np.zeros((1, 130), np.float32)
    floats[0, 100:] = 1
    floats[0, 1] = -1
    near, far = (px.inpaint(on(device, floats), mask[:1], r).numpy()[0, 0] for r in (99, 100))
    assert near < far


def test_it_is_a_step(device):
    image, mask = noise(60, 80, 3), damage("scratches", 30, 40)
    steps = px.Pipeline().resize(width=40, height=30).inpaint(mask, radius=2).flip("vertical")
    expected = px.inpaint(px.resize(image, width=40, height=30), mask, 2).numpy()[::-1]
    check(device, lambda: steps(on(device, image)), expected)


def test_a_graph_follows_the_mask_on_the_gpu(gpu, torch, torch_on_gpu):
    image = noise(90, 120, 3)
    source = torch.from_numpy(image).cuda()
    mask = torch.zeros((90, 120), dtype=torch.uint8, device="cuda")
    px.inpaint(source, mask)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = torch.from_dlpack(px.inpaint(source, mask))
    for kind in ("nearly all", "scratches"):
        mask.copy_(torch.from_numpy(damage(kind, 90, 120)))
        graph.replay()
        same(result.cpu(), px.inpaint(image, damage(kind, 90, 120)).numpy())


IMAGE, MASK = noise(4, 5, 3), np.eye(4, 5, dtype=np.uint8)
LONG = np.zeros((1, 32768), np.uint8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((IMAGE, MASK, 0), "radius .*0"),
        ((IMAGE, MASK, 101), "radius .*101"),
        ((IMAGE, MASK.T), "the mask of image 0 is .*5, 4, 1.* must be .*4, 5, 1"),
        ((IMAGE, IMAGE), "the mask of image 0 is .*4, 5, 3"),
        ((np.stack([IMAGE] * 2), [MASK, MASK.T]), "the mask of image 1"),
        (([IMAGE] * 2, [MASK, MASK.astype("int16")]), "image 1 is int16 but must be uint8"),
        (([IMAGE] * 3, [MASK] * 2), "mask is for 2 images, but the call has 3"),
        ((IMAGE, []), "mask is for 0 images"),
        ((IMAGE.astype("float64"), MASK), "float64"),
        ((LONG, LONG), "32768 by 1, but a side may be at most 32767"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=f"inpaint.*{message}"):
        px.inpaint(*arguments)
