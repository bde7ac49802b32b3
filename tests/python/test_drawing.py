"""Drawing and draw, against OpenCV and Pillow. Text is in test_text.py."""

import runpy
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from support import ROOT, check, definition, images, noise, on, same, seeds, simd

import pixloom as px

WHITE = (255, 255, 255)
NAN, INF = float("nan"), float("inf")


def drawn(device, drawing, width=150, height=100):
    """The coverage of a drawing in white."""
    return px.draw(on(device, np.zeros((height, width), np.uint8)), drawing).numpy()


def pasted(image, color, alpha):
    """Pillow's blend of one colour by a picture of weights."""
    result = Image.fromarray(image)
    ink = Image.new("RGB", (1, 1), tuple(color)).convert(result.mode).getpixel((0, 0))
    result.paste(Image.new(result.mode, result.size, ink), None, Image.fromarray(np.uint8(alpha)))
    return np.array(result)


def picture(height, width, channels, seed=0):
    return noise(height, width, *[channels] * (channels > 1), seed=seed)


def apart(a, b):
    """The farthest that a pixel of either set is from the other set."""
    far = [cv2.distanceTransform(np.uint8(s == 0), cv2.DIST_L2, 0) for s in (a, b)]
    return max(far[0][b != 0].max(), far[1][a != 0].max())


def scene(seed, width, height, count=12, font=None, device="cpu"):
    """Elements of every kind, partly outside the image."""
    rng = np.random.default_rng(seed)

    def place(*shape):
        return (rng.random((*shape, 2)) * 1.4 - 0.2) * (width, height)

    def color():
        return [*rng.integers(0, 256, 3), rng.choice([255, rng.integers(256)])]

    drawing = px.Drawing()
    for kind in (np.arange(count) + seed) % 12:
        pen = {"color": color(), "thickness": rng.choice([1, 2, 3, 9])}
        smooth = {**pen, "antialias": bool(rng.integers(2))}
        fill = color() if rng.integers(2) else None
        box = {"box": np.sort(place(2), 0).ravel(), "box_format": "xyxy"}
        size = rng.random() * width / 2
        mask = noise(5, 7, dtype="float32", seed=seed)
        match kind:
            case 0:
                drawing.box(**box, fill=fill, **pen)
            case 1:
                drawing.rotated_box(
                    place(), width=size, height=9, angle=size * 7, fill=fill, **smooth
                )
            case 2:
                drawing.line(place(), place(), **smooth)
            case 3:
                drawing.blur(**box, size=rng.integers(1, 20))
            case 4:
                drawing.arrow(place().round(), place().round(), **smooth)
            case 5:
                drawing.polygon(place(7), fill=fill, **smooth)
            case 6:
                drawing.polyline(place(5).round(), **smooth)
            case 7:
                drawing.circle(place(), radius=size, fill=fill, **smooth)
            case 8:
                drawing.point(place(), color=color(), radius=rng.random() * 8)
            case 9:
                drawing.mask(mask, **box, color=color(), threshold=None)
            case 10:
                drawing.mask(on(device, mask), **box, color=color())
            case 11 if font:
                drawing.text("Añil 0.93", place(), color=color(), background=fill, font=font)
    return drawing


@given(images(channels=(1, 3, 4)), seeds)
def test_every_back_end_gives_the_same_bytes(device, font, image, seed):
    size = image.shape[1::-1]
    expected = definition(lambda: px.draw(image, scene(seed, *size, font=font)))
    drawing = scene(seed, *size, font=font, device=device)
    check(device, lambda: px.draw(image, drawing, device=device), expected)


@pytest.mark.sanitizer
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_batch_of_mixed_sizes_as_a_copy_and_in_place(device, font, channels):
    sizes = [(272, 70), (131, 33), (1, 1), (36, 97)]
    all_ = [noise(h, w, channels, seed=w) for w, h in sizes]
    counts = [24, 400, 12, 0]
    arguments = [(i, *size, n, font) for i, (size, n) in enumerate(zip(sizes, counts, strict=True))]
    with simd("reference"):
        expected = [px.draw(a, scene(*b)).numpy() for a, b in zip(all_, arguments, strict=True)]
    drawings = [scene(*one, device) for one in arguments]
    there = [on(device, image.copy()) for image in all_]
    for result, wanted in zip(px.draw(there, drawings), expected, strict=True):
        same(result.numpy(), wanted)
    same(there[0].numpy(), all_[0])
    px.draw(there, drawings, out=there)
    for result, wanted in zip(there, expected, strict=True):
        same(result.numpy(), wanted)


def test_bands_and_threads_do_not_show(font):
    image = noise(300, 2100, 3)
    drawing = scene(5, 2100, 300, 24, font)
    result = px.draw(image, drawing).numpy()
    same(result, definition(lambda: px.draw(image, drawing)))
    px.draw(image, drawing, out=image)
    same(image, result)


@given(st.sampled_from([1, 3, 4]), st.lists(st.integers(-20, 170), min_size=4, max_size=4), seeds)
def test_boxes_are_opencvs_and_pillows(device, channels, box, seed):
    x, y, w, h = box[0], box[1] // 3, abs(box[2]) + 1, abs(box[3]) // 3 + 1
    image = picture(50, 140, channels, seed)
    there = on(device, image)
    gray = seed % 256
    for thickness in (1, -1):
        style = {"color": (gray,) * 3, "thickness": 1} if thickness == 1 else {"fill": (gray,) * 3}
        drawing = px.Drawing().box((x, y, w, h), box_format="xywh", **style)
        expected = cv2.rectangle(image.copy(), (x, y, w, h), (gray, gray, gray, 255), thickness)
        same(px.draw(there, drawing).numpy(), expected)

    # Pillow lets an outline that is thicker than its box spill out of it.
    thickness = min(seed % 19 + 1, w // 2, h // 2)
    color, fill = noise(2, 4, seed=seed).tolist()
    expected = image
    for rgba, style in ((fill, "fill"), (color, "outline")):
        alpha = Image.new("L", (140, 50))
        corners = (x, y, x + w - 1, y + h - 1)
        ImageDraw.Draw(alpha).rectangle(corners, width=thickness, **{style: rgba[3]})
        expected = pasted(expected, rgba[:3], np.asarray(alpha))
    box = (x + 0.9, y + 0.1, x + w - 0.05, y + h - 0.5)
    drawing = px.Drawing().box(box, box_format="xyxy", color=color, fill=fill, thickness=thickness)
    check(device, lambda: px.draw(there, drawing), expected)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_the_blend_is_pillows_for_every_value_and_weight(device, channels):
    weights, values = np.indices((256, 256)).astype(np.uint8)
    image = np.dstack([values] * channels).squeeze()
    drawing = px.Drawing().mask(weights, color=(255, 3, 140), threshold=None)
    check(
        device, lambda: px.draw(on(device, image), drawing), pasted(image, (255, 3, 140), weights)
    )


def test_colours_follow_the_tag(device):
    image = noise(9, 11, 3)
    drawing = scene(1, 11, 9)
    rgb = px.draw(image, drawing).numpy()
    bgr = px.convert_color(on(device, image), "rgb", "bgr")
    results = px.draw([bgr, on(device, image)], drawing)
    assert [result.color for result in results] == ["bgr", None]
    same(results[0].numpy()[..., ::-1], rgb)
    same(results[1].numpy(), rgb)


@given(seeds, st.integers(1, 12))
def test_slanted_and_round_shapes_are_near_opencvs(device, seed, thickness):
    rng = np.random.default_rng(seed)
    points = rng.integers(20, (130, 80), (5, 2)).astype(np.int32)
    a, b = points[:2].tolist()
    radius = int(rng.integers(1, 14))
    rotated = ((75, 50), rng.uniform(5, 60, 2).tolist(), rng.uniform(-400, 400))
    corners = np.int32(np.round(cv2.boxPoints(rotated) * 256))
    (center, (width, height), angle) = rotated
    pen = {"color": WHITE, "thickness": thickness, "antialias": False}
    fill = {"fill": WHITE, "antialias": False}
    cases = [
        (px.Drawing().line(a, b, **pen), lambda c: cv2.line(c, a, b, 255, thickness)),
        (px.Drawing().arrow(a, b, **pen), lambda c: cv2.arrowedLine(c, a, b, 255, thickness)),
        (
            px.Drawing().polyline(points, **pen),
            lambda c: cv2.polylines(c, [points], False, 255, thickness),
        ),
        (
            px.Drawing().polygon(points, **pen),
            lambda c: cv2.polylines(c, [points], True, 255, thickness),
        ),
        (px.Drawing().polygon(points[:, None], **fill), lambda c: cv2.fillPoly(c, [points], 255)),
        (
            px.Drawing().circle(a, radius=radius, **pen),
            lambda c: cv2.circle(c, a, radius, 255, thickness),
        ),
        (
            px.Drawing().circle(a, radius=radius, **fill),
            lambda c: cv2.circle(c, a, radius, 255, -1),
        ),
        (
            px.Drawing().rotated_box(center, width=width, height=height, angle=angle, **pen),
            lambda c: cv2.polylines(c, [corners], True, 255, thickness, shift=8),
        ),
    ]
    for index, (drawing, theirs) in enumerate(cases):
        ours = drawn(device, drawing)
        assert set(np.unique(ours)) == {0, 255}
        assert apart(ours, theirs(np.zeros((100, 150), np.uint8))) <= 2, index


@pytest.mark.parametrize("thickness", [1, 2, 7])
def test_smooth_shapes_cover_their_area(device, thickness):
    def area(drawing):
        return drawn(device, drawing).sum() / 255

    pen = {"color": WHITE, "thickness": thickness}
    for end in [(120.3, 20.2), (20.3, 85), (110, 70.7), (80, 80)]:
        length = np.hypot(end[0] - 20.3, end[1] - 20.2)
        exact = length * thickness + np.pi * thickness**2 / 4
        # At 45 degrees, centres lie 0.71 apart across the line, which miscounts its width by 1/8.
        assert abs(area(px.Drawing().line((20.3, 20.2), end, **pen)) - exact) <= length / 8
    ring = px.Drawing().circle((70.4, 50.1), radius=30.5, **pen)
    assert area(ring) == pytest.approx(2 * np.pi * 30.5 * thickness, rel=0.02)
    disc = px.Drawing().point((70.4, 50.1), radius=5 * thickness, color=WHITE)
    assert area(disc) == pytest.approx(np.pi * (5 * thickness + 0.5) ** 2, rel=0.02)


@given(seeds, st.integers(1, 12))
def test_hard_edges_are_the_smooth_ones_cut_at_half(seed, thickness):
    points = np.random.default_rng(seed).uniform(-20, 160, (4, 2))
    for add in (
        lambda **pen: px.Drawing().line(*points[:2], **pen),
        lambda **pen: px.Drawing().polygon(points, **pen),
        lambda **pen: px.Drawing().circle((70.2, 50.6), radius=abs(points[0, 0]) / 3, **pen),
    ):
        pen = {"color": WHITE, "thickness": thickness}
        smooth, hard = (drawn("cpu", add(antialias=choice, **pen)) for choice in (True, False))
        assert hard[smooth > 128].all() and not hard[smooth < 127].any()


def test_a_translucent_shape_blends_each_pixel_once(device):
    star = [(10, 10), (140, 90), (140, 10), (10, 90), (75, 5)]
    pen = {"color": (*WHITE, 100), "thickness": 9}
    for drawing in (
        px.Drawing().polygon(star, **pen),
        px.Drawing().polygon(star, fill=pen["color"]),
        px.Drawing().arrow((5, 5), (100, 60), head=30, **pen),
    ):
        assert drawn(device, drawing).max() == 100


@pytest.mark.sanitizer
def test_far_shapes_are_clipped_and_broken_ones_left_out(device, font):
    near = px.Drawing().line((-20, -10), (200, 100), color=WHITE)
    far = px.Drawing().line((-4e8, -2e8), (4e8, 2e8), color=WHITE)
    same(drawn(device, far), drawn(device, near), 1)
    for drawing in (
        px.Drawing().box((-1e300, -1e30, 1e300, 1e30), box_format="xyxy", fill=WHITE),
        px.Drawing().polygon([(-5e8, -5e8), (5e8, -5e8), (0, 5e8)], fill=WHITE),
        px.Drawing().circle((0, 0), radius=5e8, fill=WHITE),
        px.Drawing().line((3, 3), (3, 3), color=WHITE, thickness=2**24),
        px.Drawing().mask(np.ones((2, 2)), (-1e9, -1e9, 1e9, 1e9), box_format="xyxy", color=WHITE),
    ):
        assert (drawn(device, drawing) == 255).all()

    nothing = (
        px.Drawing().polygon([]).box((9, 9, 5, 20), box_format="xyxy").text("", (0, 0), font=font)
    )
    for bad in (NAN, INF, -INF):
        nothing.box((bad, 0, 9, 9), box_format="xywh").line((0, 0), (9, bad)).point((bad, 1))
        nothing.circle((5, 5), radius=bad).polygon([(0, 0), (9, 9), (bad, 0)], fill=WHITE)
        nothing.rotated_box((9, 9), width=5, height=5, angle=bad).arrow((0, 0), (9, 9), head=bad)
        nothing.text("x", (bad, 0), font=font).blur((0, 0, 9, bad), box_format="xyxy", size=3)
    nothing.point((-50, 5)).point((1e30, 5)).box((150, 0, 9, 9), box_format="xywh")
    assert len(nothing) == 33
    assert not drawn(device, nothing).any()


@pytest.mark.sanitizer
@pytest.mark.parametrize(
    ("size", "channels"), [(1, 3), (2, 1), (9, 3), (16, 4), (18, 3), (101, 1), (255, 3)]
)
def test_a_blur_is_opencvs_and_hides_what_came_before(device, without_ipp, size, channels):
    image = picture(45, 263, channels)
    blurred = cv2.blur(image, (size, size))
    drawing = px.Drawing().box((0, 0, 263, 45), box_format="xywh", fill=(9, 9, 9))
    expected = np.zeros_like(image) + np.uint8((9, 9, 9, 255)[:channels])
    for x, y, w, h in [(0, 0, 1, 1), (5, 3, 200, 35), (190, 20, 90, 90)]:
        drawing.blur((x, y, w, h), box_format="xywh", size=size)
        expected[y : y + h, x : x + w] = blurred[y : y + h, x : x + w]
    drawing.box((100, 10, 99, 20), box_format="xywh", color=WHITE, thickness=1)
    cv2.rectangle(expected, (100, 10, 99, 20), (255,) * 4)
    there = on(device, image)
    check(device, lambda: px.draw(there, drawing), expected)
    same(px.draw(there, drawing, out=there).numpy(), expected)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32"])
def test_a_mask_is_stretched_by_its_nearest_values(device, dtype):
    image = noise(40, 60, 3)
    scores = (
        (noise(11, 8, dtype="float32") * 3 - 0.4)
        .clip(0)
        .round(2 * dtype.startswith("f"))
        .astype(dtype)
    )
    mask = scores if dtype == "bool" else on(device, scores)
    large = Image.fromarray(np.uint8(scores > 0.5) * 90).resize((48, 33), Image.Resampling.NEAREST)
    alpha = np.zeros((40, 60))
    alpha[4:37, 20:] = np.asarray(large)[:, :40]
    drawing = px.Drawing().mask(mask, (20, 4, 48, 33), box_format="xywh", color=(1, 200, 3, 90))
    check(device, lambda: px.draw(on(device, image), drawing), pasted(image, (1, 200, 3), alpha))


def test_numbers_may_come_in_any_sequence():
    def box(place, color):
        return drawn("cpu", px.Drawing().box(place, box_format="xyxy", color=color))

    expected = box((3, 4, 2.0**70, 20), (9, 8, 200))
    same(box([3.0, 4, 2**70, 20], [9, 8.0, 200, 255]), expected)
    same(box((3, np.int8(4), 2**62, 20), np.array([9, 8, 200])), expected)
    with pytest.raises(ValueError, match="has 5 values"):
        box([3, 4, 5, 6, 7], (9, 8, 200))
    with pytest.raises(ValueError, match="has 2 values"):
        box([3, 4, 5, 6], (9, 8))


def test_any_memory_can_be_drawn_on(device):
    batch = noise(2, 37, 45, 3)
    drawings = [scene(seed, 45, 37) for seed in (1, 2)]
    expected = np.stack(px.draw(list(batch), drawings))
    same(px.draw(on(device, batch), drawings).numpy(), expected)
    planar = on(device, batch.transpose(0, 3, 1, 2).copy(), "NCHW")
    assert px.draw(planar, drawings).layout == "NCHW"
    same(px.draw(planar, drawings, out=planar).numpy(), expected.transpose(0, 3, 1, 2))

    # A region of a larger image, upside down, and its surroundings.
    canvas = np.zeros((2, 41, 50, 3), np.uint8)
    canvas[:, 38:1:-1, 3:48] = batch
    there = on(device, canvas.copy())
    px.draw(there[:, 38:1:-1, 3:48], drawings, out=there[:, 38:1:-1, 3:48])
    canvas[:, 38:1:-1, 3:48] = expected
    same(there.numpy(), canvas)

    stacked = np.zeros_like(batch)
    assert px.draw(list(batch), drawings, out=stacked, device=device).layout == "NHWC"
    same(stacked, expected)
    px.draw(batch, drawings, out=batch, device=device)
    same(batch, expected)
    assert px.draw([], []) == []
    assert px.draw(on(device, batch[:0]), px.Drawing()).shape == (0, 37, 45, 3)


def test_a_drawing_keeps_its_own_values(device):
    mask = on(device, np.ones((4, 4), np.uint8))
    first = px.Drawing().mask(mask, color=WHITE)
    second = first.copy().box((8, 8, 2, 2), box_format="xywh", fill=WHITE)
    px.copy(np.zeros((4, 4), np.uint8), mask)
    assert [np.count_nonzero(drawn(device, one)) for one in (first, second)] == [16, 20]
    first.clear()
    assert (len(first), len(second)) == (0, 2)


def test_several_calls_on_each_frame_keep_their_order(device):
    """No call waits for the one before, and each one's Drawing is gone when it returns."""
    streams = [px.Stream(device) for _ in range(3)] if device != "cpu" else [None] * 3
    size = (1080, 1920, 3)
    expected = np.zeros(size, np.uint8)
    frame = on(device, expected.copy())
    rng = np.random.default_rng(0)
    for _ in range(25):
        for stream in streams:
            drawing = px.Drawing()
            for box in rng.integers(1, size[0] // 2, (5, 4)).tolist():
                color = rng.integers(0, 256, 3).tolist()
                drawing.box(box, box_format="xywh", fill=color)
                cv2.rectangle(expected, box, color, -1)
            px.draw(frame, drawing, out=frame, stream=stream)
        same(frame.numpy(), expected)


IMAGE = noise(8, 9, 3)
BOX = {"box": (0, 0, 4, 4), "box_format": "xywh"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda d: px.draw(IMAGE.astype("float32"), d),
            "draw: image 0 is float32 but must be uint8",
        ),
        (lambda d: px.draw(IMAGE[..., :2], d), "has 2 channels"),
        (lambda d: px.draw(px.convert_color(IMAGE, "rgb", "hsv"), d), "is hsv but must be"),
        (lambda d: px.draw([IMAGE] * 3, [d, d]), "2 drawings for 3 images"),
        (lambda d: px.draw(IMAGE, [d, 5]), "must be a Drawing"),
        (lambda d: px.draw(IMAGE, d, out=IMAGE[::-1]), "out overlaps an input"),
        (lambda d: px.draw([IMAGE] * 2, d, out=[IMAGE] * 2), "out overlaps itself"),
        (lambda d: px.draw(IMAGE, d, out=noise(8, 8, 3)), r"out is \(8, 8, 3\)"),
        (lambda d: px.draw(IMAGE, d, out=np.broadcast_to(IMAGE, IMAGE.shape)), "read-only"),
        (lambda d: d.box((1, 2, 3), box_format="xywh"), "box has 3 values"),
        (lambda d: d.box(**BOX, color=(0, 0, 256)), "color has 256"),
        (lambda d: d.box(**BOX, color="red"), "color is 'red'"),
        (lambda d: d.box(**BOX, thickness=-1), "thickness = -1"),
        (lambda d: d.circle((0, 0), radius=-1), "radius = -1"),
        (lambda d: d.polygon(np.zeros((4, 3))), r"must be \(K, 2\)"),
        (lambda d: d.blur(**BOX, size=256), "size = 256"),
        (lambda d: d.mask(IMAGE), r"shape \(8, 9, 3\)"),
        (lambda d: d.mask(IMAGE[0], (0, 0, 4, 4)), "box_format"),
        (lambda d: d.text("x", (0, 0), size=0), "size = 0"),
        (lambda d: d.text("x" * 70000, (0, 0)), "70000 bytes"),
        (lambda d: d.text(5, (0, 0)), "must be a string"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    drawing = px.Drawing()
    with pytest.raises((px.InvalidArgument, TypeError), match=message):
        call(drawing)
    assert len(drawing) == 0


def test_the_example_finds_and_labels_what_it_drew(device, font, tmp_path, monkeypatch, capsys):
    out = tmp_path / "detections.png"
    monkeypatch.setattr(sys, "argv", ["", str(out), "--device", device, "--font", font])
    made = runpy.run_path(str(ROOT / "examples/detections.py"))
    found = {made["NAMES"][c]: [] for c in made["classes"]}
    for index, box in zip(made["classes"], made["boxes"], strict=True):
        found[made["NAMES"][index]].append(box)
    assert sum(map(len, found.values())) == len(made["THINGS"])
    for name, box in made["THINGS"]:
        assert np.abs(np.array(found[name]) - box).max(1).min() < 8
    assert "synthetic" in capsys.readouterr().out
    assert (px.load(out).numpy() != made["picture"].numpy()).mean() > 0.02
