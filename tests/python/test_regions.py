"""Resizing parts of images, with other filters, at random, and in three dimensions."""

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import PILLOW_FILTERS, from_torch, to_pil, to_torch, with_channels
from support import check, images, noise, on, same, seeds, sides

import pixloom as px


def random_box(seed, width, height):
    rng = np.random.default_rng(seed)
    low = rng.random(2) * (width - 0.3, height - 0.3)
    high = low + 0.25 + rng.random(2) * ((width, height) - low - 0.25)
    return tuple(np.float32([*low, *high]).tolist())


def pillow(image, width, height, filter="linear", box=None):
    resized = to_pil(image).resize((width, height), PILLOW_FILTERS[filter], box)
    return with_channels(np.asarray(resized))


def resizes_to(device, image, expected, within=0, **how):
    source = on(device, image)
    how = {"width": expected.shape[1], "height": expected.shape[0], **how}
    check(device, lambda: px.resize(source, **how), expected, within)


class TestRegion:
    @pytest.mark.parametrize("filter", ["nearest", "box", "linear", "hamming", "cubic", "lanczos"])
    @given(image=images(), width=sides, height=sides, seed=seeds)
    def test_equals_pillows_box(self, device, filter, image, width, height, seed):
        box = random_box(seed, image.shape[1], image.shape[0])
        expected = pillow(image, width, height, filter, box)
        resizes_to(
            device, image, expected, filter=filter, like="pillow", region=box, box_format="xyxy"
        )

    def test_of_a_very_tall_image(self, device):
        if not oracles.PILLOW_TURNS_TALL_IMAGES:
            pytest.skip("this Pillow always goes along x first")
        image, box = noise(900, 7, 3), (0.5, 10.25, 6, 800)
        expected = pillow(image, 7, 30, "cubic", box)
        resizes_to(
            device, image, expected, filter="cubic", like="pillow", region=box, box_format="xyxy"
        )

    @pytest.mark.sanitizer
    def test_for_each_image_and_mirrored(self, device):
        batch = noise(3, 70, 150, 3)
        boxes = np.array([[0, 0, 150, 70], [10.5, 3, 60, 40.25], [70, 30, 80, 40]])
        corners = boxes + np.hstack([0 * boxes[:, :2], boxes[:, :2]])
        expected = [
            pillow(image, 40, 33, box=tuple(box)) for image, box in zip(batch, corners, strict=True)
        ]
        expected[1] = expected[1][:, ::-1]
        boxes[1, [0, 2]] = 70.5, -60
        how = {"width": 40, "height": 33, "like": "pillow", "region": boxes, "box_format": "xywh"}
        check(device, lambda: px.resize(on(device, batch), **how), np.stack(expected))
        same(px.resize(list(batch), **how, device=device), np.stack(expected))

    @pytest.mark.parametrize("filter", ["nearest", "nearest_exact", "linear", "cubic", "lanczos"])
    def test_with_opencvs_filters_is_part_of_the_whole(self, device, filter):
        image = noise(40, 64, 3)
        whole = px.resize(image, width=128, height=20, filter=filter, like="opencv5").numpy()
        how = {"filter": filter, "region": (4.5, 6, 50, 30), "box_format": "xyxy"}
        resizes_to(device, image, whole[3:15, 9:100], **how)

    @pytest.mark.sanitizer
    @pytest.mark.parametrize("like", ["opencv", "pillow", "torchvision", "torchvision_v1"])
    def test_that_leaves_the_image_shows_its_edge(self, device, like):
        image = noise(20, 30, 3)
        how = {"like": like, "box_format": "xywh"}
        expected = np.pad(image, ((5, 15), (40, 0), (0, 0)), "edge")
        for filter in ("nearest", "linear"):
            resizes_to(device, image, expected, filter=filter, region=(-40, -5, 70, 40), **how)
        flat = np.full((20, 30, 3), 77, np.uint8)
        far = (-(2**23), -1e6, 2**24, 2e6)
        resizes_to(device, flat, flat[:9, :9], filter="lanczos", region=far, **how)

    def test_has_a_geometry(self):
        pipeline = px.Pipeline().resize(
            width=10, height=20, region=(30, 5, 10, 15), box_format="xyxy"
        )
        geometry = pipeline.geometry(width=50, height=50)
        assert geometry.to_input([[0, 0], [10, 20]]).tolist() == [[30, 5], [10, 15]]


class TestFilters:
    @pytest.mark.parametrize("filter", ["linear", "cubic"])
    @given(image=images(channels=(1, 3)), width=sides, height=sides)
    def test_without_antialiasing_equal_torchvisions(self, device, filter, image, width, height):
        functional = oracles.torchvision_functions("torchvision")
        mode = functional.InterpolationMode[oracles.TORCHVISION_FILTERS[filter]]
        expected = functional.resize(to_torch(image), [height, width], mode, antialias=False)
        how = {"filter": filter, "like": "torchvision", "antialias": False}
        resizes_to(device, image, from_torch(expected), **how)

    @pytest.mark.sanitizer
    @pytest.mark.parametrize(
        ("shrinking", "growing"), [("lanczos", "nearest"), ("nearest", "cubic")]
    )
    def test_may_differ_between_the_axes(self, device, shrinking, growing):
        image = noise(70, 150, 3)
        how = {"filter": shrinking, "grow_filter": growing, "like": "pillow"}
        narrow = pillow(pillow(image, 41, 70, shrinking), 41, 99, growing)
        flat = pillow(pillow(image, 201, 70, growing), 201, 19, shrinking)
        resizes_to(device, image, narrow, **how)
        resizes_to(device, image, flat, **how)

    def test_catmull_rom_is_pillows_cubic(self, device):
        image = noise(30, 50, 3)
        how = {"filter": "catmull_rom", "like": "pillow"}
        resizes_to(device, image, pillow(image, 21, 44, "cubic"), **how)
        resizes_to(device, image, pillow(image, 77, 44, "cubic"), antialias=False, **how)

    @pytest.mark.parametrize("width", [7, 20, 133])
    def test_gaussian_reaches_as_far_as_linear(self, device, width):
        row = noise(1, 60, dtype="float32")
        ratio = 60 / width
        distance = (np.arange(60) + 0.5 - (np.arange(width)[:, None] + 0.5) * ratio) / max(ratio, 1)
        weights = np.exp(-4 * distance**2) * (np.abs(distance) < 1 - 1e-9)
        expected = (row @ weights.T / weights.sum(axis=1)).astype(np.float32)
        resizes_to(device, row, expected, 1e-6, filter="gaussian", like="torchvision_v1")

    def test_pillow_need_not_premultiply(self, device):
        image = noise(30, 50, 4)
        expected = np.dstack([pillow(image[..., i : i + 1], 21, 44) for i in range(4)])
        resizes_to(device, image, expected, like="pillow", premultiply=False)


def box_of(pipeline, width, height, **which):
    geometry = pipeline.geometry(width=width, height=height, **which)
    box = geometry.to_input([0, 0, geometry.width, geometry.height], "xywh")
    assert np.allclose(box, box.round())
    return box.round().astype(int).tolist()


class TestRandomResizedCrop:
    crop = px.Pipeline().random_resized_crop(width=32, height=24, seed=5)

    @pytest.mark.sanitizer
    def test_crops_and_resizes_as_torchvision(self, device):
        batch = noise(6, 70, 150, 3)
        expected = []
        for i, image in enumerate(batch):
            x, y, width, height = box_of(self.crop, 150, 70, image=i, seed=9)
            expected.append(
                oracles.torchvision_resize(image[y : y + height, x : x + width], 32, 24)
            )
        check(device, lambda: self.crop(on(device, batch), seed=9), np.stack(expected))
        same(self.crop(list(batch), seed=9, device=device), np.stack(expected))

    def test_is_one_pass_with_the_steps_around_it(self, device):
        before, after = px.Pipeline().pad(left=9, fill=3).flip("both"), px.Pipeline().normalize()
        pictures = [noise(40, 30, 3), noise(1, 1, 3), noise(17, 90, 3)]
        fused = before.then(self.crop).then(after)
        assert fused.explain(pictures).startswith("1 pass")
        expected = after(self.crop(before(pictures))).numpy()
        check(device, lambda: fused(pictures, device=device), expected)

    def test_each_seed_and_image_draws_its_own(self):
        boxes = {
            tuple(box_of(pipeline, 500, 375, image=image, seed=seed))
            for pipeline in (
                px.Pipeline().random_resized_crop(width=8, height=8, seed=s) for s in range(4)
            )
            for image in range(4)
            for seed in range(4)
        }
        assert len(boxes) == 64

    @pytest.mark.parametrize(("width", "height"), [(500, 375), (40, 600)])
    def test_draws_as_torchvision_does(self, torch, width, height):
        from torchvision.transforms import RandomResizedCrop

        torch.manual_seed(0)
        image, count = torch.empty(1, height, width), 1000
        theirs = [
            RandomResizedCrop.get_params(image, (0.08, 1), (3 / 4, 4 / 3)) for _ in range(count)
        ]
        theirs = np.array(theirs)[:, [1, 0, 3, 2]]
        ours = np.array([box_of(self.crop, width, height, image=i) for i in range(count)])
        assert (ours[:, :2] >= 0).all()
        assert (ours[:, :2] + ours[:, 2:] <= (width, height)).all()
        # Kolmogorov and Smirnov's test for each of the four numbers, at a level of 1 in 1000.
        levels = np.arange(601)[:, None, None]
        apart = np.abs((ours <= levels).mean(axis=1) - (theirs <= levels).mean(axis=1))
        assert apart.max() < 1.95 * (2 / count) ** 0.5

    def test_falls_back_to_the_middle(self):
        assert box_of(self.crop, 1000, 9, image=0) == [494, 0, 12, 9]


class TestVolume:
    @given(
        st.tuples(*[st.integers(1, 14)] * 6),
        st.sampled_from([1, 3, 9]),
        st.sampled_from(["linear", "cubic", "lanczos"]),
    )
    def test_follows_pillow_along_each_axis(self, device, extents, channels, filter):
        volume = noise(*extents[:3], channels, dtype="float32")
        how = dict(zip(("depth", "height", "width"), extents[3:], strict=True), filter=filter)
        expected = oracles.pillow_volume(volume, extents[3:], filter)
        check(device, lambda: px.resize_volume(on(device, volume), **how), expected, 2e-6)

    @pytest.mark.parametrize(
        ("filter", "mode"),
        [("linear", "trilinear"), ("nearest", "nearest"), ("nearest_exact", "nearest-exact")],
    )
    def test_without_antialiasing_follows_torch(self, device, torch, filter, mode):
        volume = noise(2, 3, 19, 30, 41, dtype="float32")
        expected = torch.nn.functional.interpolate(
            torch.from_numpy(volume), (7, 45, 150), mode=mode
        )
        how = {"depth": 7, "height": 45, "width": 150, "filter": filter, "antialias": False}
        source = on(device, volume, "NCDHW")
        check(
            device,
            lambda: px.resize_volume(source, **how),
            expected.numpy(),
            1e-5 * (filter == "linear"),
        )

    @pytest.mark.parametrize("depth", [2, 40])
    def test_rounds_places_as_torch_does(self, device, torch, depth):
        volume = noise(1, 1, 3, 2, 2, dtype="float32")
        size = {"depth": depth, "height": 41, "width": 55}
        expected = torch.nn.functional.interpolate(
            torch.from_numpy(volume), tuple(size.values()), mode="nearest-exact"
        )
        source = on(device, volume, "NCDHW")
        check(
            device,
            lambda: px.resize_volume(source, **size, filter="nearest_exact"),
            expected.numpy(),
        )

    @pytest.mark.sanitizer
    @pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "float16"])
    def test_rounds_once_at_the_end(self, device, dtype):
        volume = noise(9, 20, 70, 2, dtype=dtype)
        how = {"depth": 13, "height": 8, "width": 33, "filter": "cubic"}
        floats = px.resize_volume(volume.astype(np.float32), **how).numpy()
        source = on(device, volume)
        check(device, lambda: px.resize_volume(source, dtype="float32", **how), floats)
        check(device, lambda: px.resize_volume(source, **how), px.cast(floats, dtype).numpy())

    @pytest.mark.sanitizer
    def test_takes_a_region_and_mirrors(self, device):
        volume = noise(20, 30, 40, 1, dtype="float32")
        expected = oracles.pillow_volume(volume, (5, 33, 9), "cubic", (3.5, 10, 6, 30, 22.25, 18))[
            ::-1, :, ::-1, 0
        ]
        how = {"depth": 5, "height": 33, "width": 9, "region": (30, 10, 18, 3.5, 22.25, 6)}
        source = on(device, volume[..., 0])
        check(device, lambda: px.resize_volume(source, filter="cubic", **how), expected, 2e-6)

    def test_equals_resize_on_each_of_many_channels(self, device):
        image = noise(2, 30, 2100, 8)
        how = {"width": 2060, "height": 41, "filter": "gaussian", "grow_filter": "catmull_rom"}
        halves = [
            px.resize(half, like="torchvision_v1", **how) for half in np.split(image, 2, axis=3)
        ]
        check(device, lambda: px.resize_volume(on(device, image), **how), np.concatenate(halves, 3))

    def test_writes_to_any_out(self, device):
        volume = noise(2, 6, 7, 8, 3)[:, ::-1]
        expected = px.resize_volume(volume.copy(), depth=4, width=11)
        assert (expected.layout, expected.shape) == ("NDHWC", (2, 4, 7, 11, 3))
        for out in (
            np.zeros((2, 4, 7, 11, 6), np.uint8)[..., ::2],
            on(device, np.zeros(expected.shape, np.uint8)),
        ):
            px.resize_volume(volume, depth=4, width=11, out=out, device=device)
            same(out, expected)
        same(px.resize_volume(volume, device=device), volume)
        assert px.resize_volume(volume[:0], depth=2, device=device).shape == (0, 2, 7, 8, 3)


SIZE = {"width": 4, "height": 4}


@pytest.mark.parametrize(
    ("op", "how", "message"),
    [
        (px.resize, {**SIZE, "region": (0, 0, 2, 2)}, "region needs a box_format"),
        (
            px.resize,
            {"shorter": 4, "region": (0, 0, 2, 2), "box_format": "xyxy"},
            "needs both width",
        ),
        (px.resize, {**SIZE, "region": (0, 0, 2), "box_format": "xyxy"}, r"must be \(4\)"),
        (
            px.resize,
            {**SIZE, "region": (1, 1, 0, 2), "box_format": "xywh"},
            "x = 1 to 1, which has nothing",
        ),
        (
            px.resize,
            {**SIZE, "region": (0, 5, 2, 9), "box_format": "xyxy"},
            "y = 5 to 9, which has nothing",
        ),
        (px.resize, {**SIZE, "antialias": True}, "opencv cannot antialias"),
        (px.resize, {**SIZE, "grow_filter": "cubic"}, "opencv has one filter for both axes"),
        (
            px.random_resized_crop,
            {**SIZE, "min_scale": 2},
            "min_scale = 2 must be above 0 and at most",
        ),
        (px.random_resized_crop, {**SIZE, "min_ratio": 0}, "min_ratio = 0 must be above 0"),
        (px.resize_volume, {"depth": 0}, "the depth is to go from 5 to 0"),
        (px.resize_volume, {"depth": 2, "layout": "CHW"}, "must have D, H and W"),
        (px.resize_volume, {"depth": 2, "region": (0, 0, 1, 1)}, "has 4 numbers but needs 6"),
        (px.resize_volume, {"region": (0, 0, np.nan, 1)}, "the region spans 0 to nan of the width"),
        (px.resize_volume, {"dtype": "int16"}, "must be the volume's, uint8, or float32"),
        (px.resize_volume, {"filter": "area"}, "there is no filter area; use one of nearest"),
        (px.resize_volume, {"out": np.zeros((2, 2), np.uint8)}, r"must be \(5, 6, 3\) uint8"),
    ],
)
def test_misuse_is_named(op, how, message):
    with pytest.raises(px.InvalidArgument, match=message):
        op(noise(5, 6, 3), **how)
