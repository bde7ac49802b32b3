"""Warps, against OpenCV, PyTorch and NumPy."""

import ctypes
import mmap

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import BORDERS, OPENCV, opencv_warp
from support import check, definition, images, noise, on, same, seeds, sides, threads
from warping import AFFINE, FILL, PERSPECTIVE, places

import pixloom as px

FILTERS = ["nearest", "linear", "cubic", "lanczos"]
borders = st.sampled_from(list(BORDERS))


def opencv(image, by, width, height, filter="linear", border="constant", inverse=False):
    return opencv_warp(image, by, width, height, filter, border, FILL, inverse)


def agrees(device, op, image, by, within=0, like="opencv", **how):
    """All back ends give the same bits, and those are OpenCV's if its version is the one named."""
    own = {"fill": FILL[: image.shape[2]], "like": like, **how}
    expected = definition(lambda: op(image, by, **own))
    if like == OPENCV:
        same(expected, opencv(image, by, **how), within)
    source = image if device == "cpu" else on(device, image)
    check(device, lambda: op(source, by, **own), expected)


def random_warp(op, seed, width, height):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(3, 3)) * [[1, 1, 15], [1, 1, 15], [0.01, 0.01, 0.1]]
    matrix[2, 2] += 1
    if op is px.remap:
        return places(width, height, matrix[:2]) + noise(height, width, 2, dtype="float32")
    return matrix[:2] if op is px.warp_affine else matrix


WARPS = {px.warp_affine: AFFINE, px.warp_perspective: PERSPECTIVE, px.remap: places(170, 41)}
each_warp = pytest.mark.parametrize("op", list(WARPS), ids=lambda op: op.__name__)


@each_warp
class TestBytesEqualOpenCV4:
    @given(images(), sides, sides, seeds, st.sampled_from(FILTERS), borders, st.booleans())
    def test_at_any_size(self, device, op, image, width, height, seed, filter, border, inverse):
        how = {"width": width, "height": height, "filter": filter, "border": border}
        if op is not px.remap:
            how["inverse"] = inverse
        agrees(device, op, image, random_warp(op, seed, width, height), **how)

    @pytest.mark.sanitizer
    @pytest.mark.parametrize("filter", FILTERS)
    def test_with_every_border(self, device, op, filter):
        for border in BORDERS:
            how = {"width": 170, "height": 41, "filter": filter, "border": border}
            agrees(device, op, noise(70, 150, 3), WARPS[op], **how)

    @pytest.mark.sanitizer
    @pytest.mark.parametrize("channels", [1, 2, 3, 4])
    def test_in_any_memory(self, device, op, channels):
        wide = noise(70, 150, 4)
        planar = noise(channels, 70, 150).transpose(1, 2, 0)
        for image in (
            wide[..., :channels],
            wide[::-1, ::-1, ::-1][..., :channels],
            noise(70, 150, channels)[:, ::-1],
            noise(150, 70, channels).transpose(1, 0, 2),
            planar,
            planar[:, ::2],
        ):
            agrees(device, op, image, WARPS[op], width=170, height=41)


@pytest.mark.sanitizer
@pytest.mark.parametrize("like", ["opencv", "opencv5"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_shift_by_whole_pixels_keeps_every_byte(device, like, channels):
    image = noise(80, 101, channels)
    how = {"width": 97, "height": 70, "inverse": True, "like": like}
    same(px.warp_affine(on(device, image), [[1, 0, 2], [0, 1, 3]], **how), image[3:73, 2:99])


@each_warp
@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32"])
def test_wider_types_follow_opencv(device, op, dtype):
    # With other numbers of channels, x86 builds leave some of these to IPP, which differs.
    image = noise(40, 150, 2, dtype=dtype)
    for filter in FILTERS:
        # OpenCV adds the taps of its longer filters in another order; the fill is up to 120.
        within = 0 if filter in ("nearest", "linear") else 5e-4 if dtype == "float32" else 1
        for border in ("constant", "reflect101"):
            how = {"width": 170, "height": 41, "filter": filter, "border": border}
            agrees(device, op, image, WARPS[op], within, **how)


@pytest.mark.parametrize("dtype", ["int8", "float16", "bfloat16"])
def test_other_types_are_warped_as_floats_and_rounded(device, dtype):
    image = px.cast(on(device, noise(30, 50, 3, dtype="int8")), dtype)
    for filter in ("nearest", "cubic"):
        how = {"filter": filter, "fill": 3}
        rounded = px.cast(px.warp_affine(px.cast(image, "float32"), AFFINE, **how), dtype)
        warp = px.Pipeline().warp_affine(AFFINE, **how).cast("float32")
        check(device, lambda warp=warp: warp(image), px.cast(rounded, "float32").numpy())


def grid_sample(torch, image, grid, mode="bilinear", padding="zeros", align_corners=False):
    source = torch.from_numpy(image.astype(np.float64)).permute(2, 0, 1)[None]
    grid = torch.from_numpy(grid.astype(np.float64))[None]
    result = torch.nn.functional.grid_sample(source, grid, mode, padding, align_corners)
    return result[0].permute(1, 2, 0).numpy()


class TestUnquantised:
    @each_warp
    @pytest.mark.parametrize("channels", [1, 2, 3, 4])
    def test_is_within_one_level_of_opencv_5(self, device, op, channels):
        by = np.vstack([AFFINE, [0.001, -0.002, 1]]) if op is px.warp_perspective else WARPS[op]
        for border in BORDERS:
            how = {"width": 170, "height": 41, "border": border, "like": "opencv5"}
            agrees(device, op, noise(70, 150, channels), by, 1, **how)

    @pytest.mark.sanitizer
    @pytest.mark.parametrize(("filter", "mode"), [("linear", "bilinear"), ("cubic", "bicubic")])
    def test_rounds_the_exact_value(self, device, torch, filter, mode):
        image = noise(70, 150, 3)
        grid = (2 * places(170, 41).astype(np.float64) + 1) / (150, 70) - 1
        exact = grid_sample(torch, image, grid, mode).clip(0, 255)
        how = {"width": 170, "height": 41, "filter": filter, "like": "opencv5", "inverse": True}
        expected = definition(lambda: px.warp_affine(image, AFFINE, **how))
        assert np.abs(expected - exact).max() < 0.51
        check(device, lambda: px.warp_affine(on(device, image), AFFINE, **how), expected)

    def test_catmull_rom_and_nearest_exact_at_half_a_pixel(self, device):
        row = np.array([[160, 0, 32, 240, 16, 80, 48, 0]], np.uint8)
        how = {"inverse": True, "border": "replicate"}

        def shifted(filter):
            return px.warp_affine(on(device, row), [[1, 0, 0.5], [0, 1, 0]], filter=filter, **how)

        padded = np.pad(row[0].astype(int), (1, 2), "edge")
        cubic = np.convolve(padded, [-1, 9, 9, -1], "valid") / 16
        check(device, lambda: shifted("catmull_rom"), cubic.clip(0).astype(np.uint8)[None])
        check(device, lambda: shifted("nearest_exact"), row[:, [1, 2, 3, 4, 5, 6, 7, 7]])


@pytest.mark.sanitizer
class TestDegenerate:
    @pytest.mark.parametrize("border", ["constant", "wrap"])
    def test_matrices_without_an_inverse_follow_opencv(self, device, border):
        image = noise(9, 21, 3)
        how = {"width": 21, "height": 9, "border": border}
        for matrix in (np.zeros((3, 3)), np.ones((3, 3)), np.diag([1.0, 1, 0])):
            for inverse in (False, True):
                agrees(device, px.warp_affine, image, matrix[:2], inverse=inverse, **how)
                agrees(device, px.warp_perspective, image, matrix, inverse=inverse, **how)

    @pytest.mark.parametrize("like", ["opencv", "opencv5"])
    @pytest.mark.parametrize("border", list(BORDERS))
    def test_places_out_of_all_bounds_stay_inside(self, device, like, border):
        image = np.full((9, 21, 3), 200, np.uint8)
        source = on(device, image)
        wild = np.array([np.nan, np.inf, -np.inf, 3e38, -3e38, 2.0**31, -(2.0**31), 7e4])
        map_ = np.random.default_rng(0).choice(wild, (9, 21, 2)).astype(np.float32)
        huge = np.array([[3e38, -1e30, 1e9], [1e7, 3e38, -3e38], [1e-38, 0, 1e-30]])
        expected = np.full_like(image, 9 if border == "constant" else 200)
        for filter in [*FILTERS, "nearest_exact"]:
            how = {"filter": filter, "border": border, "fill": 9, "like": like}
            for op, by in (px.warp_affine, huge[:2]), (px.warp_perspective, huge):
                check(device, lambda: op(source, by, inverse=True, **how), expected)  # noqa: B023
            check(device, lambda: px.remap(source, map_, **how), expected)  # noqa: B023

    def test_arguments_on_a_gpu_may_hold_anything(self, gpu):
        batch = on(gpu, np.full((4, 9, 21, 3), 200, np.uint8))
        wild = np.array([np.nan, np.inf, -1e300, 1e18])
        matrices = on(gpu, wild[:, None, None] * np.ones((3, 3)))
        numbers = on(gpu, wild)
        for border in ("replicate", "reflect101", "wrap"):
            for result in (
                px.warp_affine(batch, matrices[:, :2], border=border),
                px.warp_perspective(batch, matrices, border=border, like="opencv5"),
                px.rotate(batch, numbers, scale=numbers, border=border),
                px.reframe(batch, x=numbers, top=numbers, flip_code=numbers, border=border),
                px.reframe(batch, crop_width=numbers, flip_code=1, border=border, fill=200),
            ):
                assert (result.numpy() == 200).all()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32"])
def test_no_byte_beside_the_image_is_read(dtype):
    """The image touches a page that cannot be read, first at its start and then at its end."""
    page, pages = mmap.PAGESIZE, 4
    memory = np.frombuffer(mmap.mmap(-1, (pages + 2) * page), np.uint8)
    room = memory[page:-page].view(dtype)
    room[:] = noise(room.size, dtype=dtype)
    for guard in (memory[:page], memory[-page:]):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard.ctypes.data), page, 0) == 0
    # Whole vectors of outputs dwell on each corner.
    corners = np.float32([[0, 0], [39, 0], [0, 9], [39, 9]])
    offsets = np.float32(
        [(x / 2, y) for x in range(-10, 11) for y in (-4.5, -2.5, -0.5, 0, 1.5, 3.5)]
    )
    map_ = (corners[:, None] + offsets).reshape(-1, 1, 2).repeat(16, axis=1)
    for channels in (1, 2, 3, 4):
        count = 10 * 40 * channels
        for block in (room[:count], room[-count:]):
            packed = block.reshape(10, 40, channels)
            planar = block.reshape(channels, 10, 40).transpose(1, 2, 0)
            for image in (packed, packed[::-1, ::-1], planar):
                for filter in FILTERS:
                    warp = px.Pipeline().remap(map_, filter=filter, border="replicate")
                    same(warp(image), warp(image.copy()))
                same(px.turn(image), np.rot90(image))


def test_a_turn_is_right_across_its_bands(device):
    image = noise(37, 700, 3)
    for step, expected in [
        (px.Pipeline().turn(), np.rot90(image)),
        (px.Pipeline().turn(-1).flip("vertical"), np.rot90(image, -1)[::-1]),
    ]:
        check(device, lambda step=step: step(on(device, image)), expected)


def test_large_images_are_right_across_strips_and_tiles(device):
    image = noise(540, 960, 3)
    matrix = cv2.getRotationMatrix2D((479.5, 269.5), 15, 1)
    with threads(3):
        agrees(device, px.warp_affine, image, matrix, width=960, height=540)
        check(device, lambda: px.turn(on(device, image), 3), np.rot90(image, 3))


def test_a_row_of_millions_is_warped_to_its_end(device):
    row = noise(1, 2_200_000)
    shift = [[1, 0, 2_199_900], [0, 1, 0]]
    how = {"width": 100, "inverse": True}
    check(device, lambda: px.warp_affine(on(device, row), shift, **how), row[:, -100:])


@pytest.mark.sanitizer
class TestEachImageItsOwn:
    def test_matrix_in_a_batch(self, device):
        batch = noise(3, 40, 70, 3)
        matrices = np.stack([PERSPECTIVE * [[1], [1 + i / 7], [1]] for i in range(3)])
        for op, rows in (px.warp_affine, 2), (px.warp_perspective, 3):
            each = matrices[:, :rows].astype(np.float32)
            expected = np.stack([op(*pair).numpy() for pair in zip(batch, each, strict=True)])
            for given_as in (each, each.tolist(), on(device, each)):
                check(device, lambda: op(on(device, batch), given_as), expected)  # noqa: B023

    def test_size_format_and_angle_in_a_list(self, device):
        pictures = [noise(40, 70, 3), noise(9, 5, 1), noise(33, 150, 3), noise(2, 2, 4)]
        angles, widths = np.array([15.0, 200, -77, 1]), [30, 9, 140, 5]
        sources = [on(device, picture) for picture in pictures]
        for given_as in (angles, on(device, angles)):
            results = px.rotate(sources, given_as, width=widths)
            for result, picture, angle, width in zip(
                results, pictures, angles, widths, strict=True
            ):
                same(result, px.rotate(picture, angle, width=width))

    def test_map(self, device):
        batch = noise(2, 40, 70, 3)
        maps = np.stack([places(50, 20), places(50, 20)[::-1] / 2])
        expected = np.stack([px.remap(*pair).numpy() for pair in zip(batch, maps, strict=True)])
        check(device, lambda: px.remap(on(device, batch), on(device, maps)), expected)
        results = px.remap(list(batch), [maps[0], maps[1, :7].astype(np.float64)], device=device)
        same(results[0], expected[0])
        same(results[1], expected[1, :7])


class TestMaps:
    image = noise(40, 70, 3, dtype="float32")

    def test_may_be_two_planes(self, device):
        x, y = places(50, 20).transpose(2, 0, 1)
        expected = px.remap(self.image, places(50, 20)).numpy()
        check(device, lambda: px.remap(on(device, self.image), x, y), expected)

    def test_may_be_relative(self, device):
        flow = noise(40, 70, 2, dtype="float32") * 9 - 4
        expected = px.remap(self.image, flow + places(70, 40, np.eye(2, 3))).numpy()
        check(device, lambda: px.remap(on(device, self.image), flow, map_kind="relative"), expected)

    @pytest.mark.parametrize("align_corners", [False, True])
    def test_may_be_normalized(self, device, torch, align_corners):
        grid = noise(21, 37, 2, dtype="float32") * 2.4 - 1.2
        expected = grid_sample(torch, self.image, grid, align_corners=align_corners)
        how = {"map_kind": "normalized", "align_corners": align_corners, "like": "opencv5"}
        source = on(device, self.image)
        check(device, lambda: px.remap(source, grid, **how), expected.astype(np.float32), 2e-5)

    @pytest.mark.sanitizer
    @pytest.mark.parametrize("map_filter", ["nearest_exact", "linear", "catmull_rom"])
    @pytest.mark.parametrize("kind", ["absolute", "relative_normalized"])
    def test_may_have_any_size(self, device, kind, map_filter):
        small = noise(5, 9, 2, dtype="float32") * (40 if kind == "absolute" else 0.2)
        size, outputs = np.float32([150, 23]), places(150, 23, np.eye(2, 3))
        if kind == "absolute":
            read_at = outputs * (np.float32([9, 5]) / size)
        else:
            read_at = (outputs + 0.5) * (np.float32([8, 4]) / size)
        stretch = {"filter": map_filter, "border": "replicate", "like": "opencv5"}
        full = np.stack([px.remap(small[..., i], read_at, **stretch) for i in (0, 1)], axis=2)
        if kind != "absolute":
            full = (outputs + 0.5) * (70, 40) / size - 0.5 + full * (69, 39)
        expected = px.remap(self.image, full, like="opencv5").numpy()
        how = {"width": 150, "height": 23, "map_kind": kind, "map_filter": map_filter}
        warp = px.Pipeline().remap(small, like="opencv5", **how)
        same(definition(lambda: warp(self.image)), expected, 5e-5)
        check(device, lambda: warp(on(device, self.image)), definition(lambda: warp(self.image)))


class TestRotate:
    @given(images(), st.floats(-720, 720), st.sampled_from([0.7, 1, 2.5]), st.booleans())
    def test_is_the_warp_by_opencvs_matrix(self, device, image, angle, scale, about_middle):
        height, width = image.shape[:2]
        x, y = ((width - 1) / 2, (height - 1) / 2) if about_middle else (3, -2.5)
        matrix = cv2.getRotationMatrix2D((x, y), angle, scale)
        matrix[:, 2] += (4.25, -1)
        how = {"shift_x": 4.25, "shift_y": -1} | (
            {} if about_middle else {"center_x": x, "center_y": y}
        )
        expected = px.warp_affine(image, matrix).numpy()
        check(device, lambda: px.rotate(on(device, image), angle, scale=scale, **how), expected)

    def test_expands_to_hold_everything(self, device):
        image = noise(20, 50, 3)
        source = on(device, image)
        check(device, lambda: px.rotate(source, 90, expand=True), np.rot90(image))
        white = px.rotate(on(device, np.ones((20, 50), np.float32)), 30, expand=True).numpy()
        assert white.shape == (43, 54)
        assert white.sum() == pytest.approx(20 * 50, abs=1)

    @pytest.mark.parametrize("filter", ["nearest_exact", "linear", "catmull_rom"])
    def test_clips_without_a_blended_edge(self, device, filter):
        image = noise(40, 70, 3)
        matrix = cv2.getRotationMatrix2D((34.5, 19.5), 20, 1)
        at = places(70, 40, cv2.invertAffineTransform(matrix))
        inside = ((at > -0.5) & (at < (70, 40))).all(axis=2, keepdims=True)
        how = {"filter": filter, "border": "replicate", "fill": 5, "like": "opencv5"}
        expected = np.where(inside, px.rotate(image, 20, **how), np.uint8(5))
        check(device, lambda: px.rotate(on(device, image), 20, clip=True, **how), expected)


BEFORE = {
    "nothing": px.Pipeline(),
    "a crop and a flip": px.Pipeline().crop(x=3, y=2, width=140, height=31).flip("both"),
    "a pad": px.Pipeline().pad(left=9, top=4, fill=(1, 2, 3)),
    "a reflection": px.Pipeline().pad(right=9, top=4, border="reflect"),
    "a swap": px.Pipeline().convert_color("rgb", "bgr"),
    "gray": px.Pipeline().convert_color("rgb", "gray"),
    "floats": px.Pipeline().normalize(mean=0.5),
    "hsv": px.Pipeline().convert_color("rgb", "hsv"),
    "uyvy": px.Pipeline().convert_color("uyvy", "rgb"),
    "p010": px.Pipeline().convert_color("p010", "rgb"),
    "nv12": px.Pipeline().convert_color("nv12", "bgr").crop(x=3, y=1, width=140, height=31),
}


@pytest.mark.parametrize("before", list(BEFORE))
def test_a_warp_and_the_steps_around_it_are_one_pass(device, before):
    yuv = {
        "nv12": noise(54, 150),
        "p010": noise(54, 150, dtype="uint16"),
        "uyvy": noise(36, 150, 2),
    }
    image = yuv.get(before, noise(36, 150, 3))
    source = on(device, image)
    start = px.Pipeline()
    after = [
        start.flip("vertical"),
        start.crop(x=1, y=2, width=25, height=25),
        start.normalize(std=0.3),
        start.pad(bottom=2, left=1, fill=4),
        start.to_layout("CHW"),
    ]
    for warp in (
        start.rotate(10, fill=50),
        start.warp_perspective(PERSPECTIVE, filter="cubic", border="reflect101"),
        start.turn(-1),
        start.reframe(x=-5, y=3, crop_width=20, flip_code=1, border="wrap", fill=8),
    ):
        fused, stepwise = start, image
        for step in [BEFORE[before], warp, *after]:
            fused, stepwise = fused.then(step), step(stepwise)
        assert fused.explain(source).startswith("1 pass")
        check(device, lambda fused=fused: fused(source), stepwise.numpy())
        same(fused(image, device=device), stepwise)


def test_every_warp_survives_json():
    pipeline = (
        px.Pipeline()
        .warp_affine(AFFINE, width=60, height=50, border="wrap")
        .warp_perspective([PERSPECTIVE, np.eye(3)], filter="cubic", inverse=True)
        .remap(places(9, 7), width=40, height=30, map_kind="relative")
        .rotate([10, 20], scale=2, like="opencv5")
        .turn(3)
        .transpose()
        .reframe(x=[1, -2], flip_code=0)
    )
    batch = noise(2, 40, 70, 3)
    same(px.Pipeline.from_json(pipeline.to_json())(batch), pipeline(batch))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: px.warp_affine(x, np.eye(3)), r"shape \(3, 3\) but must be \(2, 3\)"),
        (lambda x: px.warp_perspective(x, AFFINE), r"shape \(2, 3\) but must be \(3, 3\)"),
        (lambda x: px.warp_affine(x, AFFINE * np.nan), "matrix = -?nan is not a finite"),
        (lambda x: px.warp_affine(x, [AFFINE] * 3), "matrix is for 3 images, but the call has 1"),
        (lambda x: px.warp_affine(x, AFFINE, filter="area"), "must be one of nearest, "),
        (lambda x: px.warp_affine(x, AFFINE, like="pillow"), "must be opencv or opencv5"),
        (lambda x: px.warp_affine(x, AFFINE, width=0), "width = 0 is not between 1 and"),
        (lambda x: px.warp_affine(x.astype(np.int32), AFFINE), "int32 but must be one of uint8"),
        (lambda x: px.remap(x, x[..., :2]), "map is uint8 but must hold floats"),
        (lambda x: px.remap(x, np.ones((4, 4))), "needs two channels, x and y, or one with map_y"),
        (lambda x: px.remap(x, np.ones((4, 4)), np.ones((4, 5))), r"map_y is \(4, 5, 1\)"),
        (lambda x: px.remap(x, places(4, 4), map_filter="area"), "map_filter is area but must"),
        (lambda x: px.remap(x, places(4, 4), map_kind="flow"), "use one of absolute, relative"),
        (lambda x: px.rotate(x, 5, scale=0), "scale is 0"),
        (lambda x: px.rotate(x, 5, expand=True, width=9), "expand decides the size"),
        (lambda x: px.rotate(x, 5, expand=True, scale=1e30), "no side may exceed"),
        (lambda x: px.turn(x, 0.5), "quarters = 0.5 is not a whole number"),
        (lambda x: px.turn(np.stack([x, x]), [0, 1]), "must stay of one size"),
        (lambda x: px.reframe(x, crop_width=-1), "crop_width = -1 is not between 0 and"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(px.InvalidArgument, match=message):
        call(noise(4, 6, 3))
