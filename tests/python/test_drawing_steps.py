"""draw_boxes, draw_points, draw_masks and blur_boxes, with arguments on the device."""

import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import pillow_tint
from support import check, images, noise, on, same, seeds

import pixloom as px

BATCH = noise(3, 40, 150, 3)
PALETTE = noise(5, 3, seed=1)
BROKEN = np.float32(
    [[np.nan, 0, 9, 9], [0, 0, np.inf, 9], [9, 9, 0, 5], [-1e30, 0, 5, 5], [3e9, 0, 3e9, 9]]
)


def boxes_of(*shape, seed=0):
    return np.random.default_rng(seed).integers((-9, -9, 1, 1), (150, 40, 90, 30), (*shape, 4))


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["int32", "float16", "float32"])
def test_boxes_counts_and_classes(device, dtype):
    boxes = boxes_of(3, 300)
    counts = np.int32([280, 0, 7])
    classes = np.random.default_rng(0).integers(-1, 12, (3, 300))
    expected = BATCH.copy()
    for n, image in enumerate(expected):
        for box, index in zip(boxes[n, : counts[n]].tolist(), classes[n], strict=False):
            if index >= 0:
                cv2.rectangle(image, box, PALETTE[index % 5].tolist())
    there = {
        "count": on(device, counts),
        "classes": on(device, classes),
        "colors": on(device, PALETTE),
    }
    batch, boxes = on(device, BATCH), on(device, boxes.astype(dtype))
    check(
        device,
        lambda: px.draw_boxes(batch, boxes, box_format="xywh", thickness=1, **there),
        expected,
    )


@given(images(channels=(1, 3, 4)), seeds, st.integers(0, 5))
def test_the_steps_are_the_elements_of_a_drawing(device, image, seed, thickness):
    boxes = boxes_of(6, seed=seed) / 2.3
    colors = noise(4, 4, seed=seed)
    drawing = px.Drawing()
    for k, box in enumerate(boxes):
        drawing.blur(box, box_format="xywh", size=k + 1)
    for k, box in enumerate(boxes):
        color = colors[k % 4].tolist()
        fill = (*color[:3], int(color[3] * 0.25 + 0.5))
        drawing.box(box, box_format="xywh", color=color, fill=fill, thickness=thickness)
    for point in boxes[:, :2]:
        drawing.point(point, color=colors[0], radius=thickness * 1.3)
    steps = (
        px.Pipeline()
        .blur_boxes(on(device, boxes), box_format="xywh", size=on(device, np.arange(1, 7)))
        .draw_boxes(boxes, box_format="xywh", colors=colors, thickness=thickness, fill_opacity=0.25)
        .draw_points(on(device, boxes)[:, :2], colors=colors[0], radius=thickness * 1.3)
    )
    same(steps(image, device=device).numpy(), px.draw(image, drawing).numpy())


@pytest.mark.sanitizer
def test_blurred_boxes_are_opencvs(device, without_ipp):
    boxes, sizes = boxes_of(3, 4), np.arange(3, 39, 3).reshape(3, 4)
    mixed = [BATCH[0], BATCH[1, :33, :131], BATCH[2]]
    results = px.blur_boxes(
        mixed,
        on(device, boxes),
        box_format="xywh",
        size=on(device, sizes),
        count=[4, 3, 9],
        device=device,
    )
    for n, image in enumerate(mixed):
        expected = image.copy()
        for (x, y, w, h), size in list(zip(boxes[n], sizes[n], strict=True))[: 4 - n % 2]:
            region = np.s_[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)]
            expected[region] = cv2.blur(image, (size, size))[region]
        same(results[n].numpy(), expected)


@pytest.mark.sanitizer
def test_broken_or_no_shapes_draw_nothing(device):
    batch = on(device, BATCH)
    for boxes in (
        on(device, BROKEN),
        BROKEN,
        [],
        np.zeros((0, 4)),
        on(device, np.zeros((3, 0, 4))),
    ):
        same(px.draw_boxes(batch, boxes, box_format="xywh", fill_opacity=1).numpy(), BATCH)
        same(px.blur_boxes(batch, boxes, box_format="xywh", size=5).numpy(), BATCH)
    same(px.draw_points(batch, on(device, BROKEN[[0, 3, 4], :2])).numpy(), BATCH)
    classes = on(device, np.float32([np.nan, -np.inf, np.inf]))
    same(px.draw_points(batch, [[5, 5]] * 3, classes=classes).numpy(), BATCH)


@pytest.mark.sanitizer
def test_values_on_the_gpu_are_clamped(gpu):
    batch, box = on(gpu, BATCH), [[3, 3, 20, 20]]
    wild = {
        "count": on(gpu, np.float32([1e30, np.nan, -4])),
        "colors": on(gpu, np.float32([300, np.nan, -1])),
    }
    tame = {"count": [1, 0, 0], "colors": (255, 0, 0)}
    results = [
        px.draw_boxes(batch, box, box_format="xywh", **each).numpy() for each in (wild, tame)
    ]
    same(*results)
    sizes = on(gpu, np.float32([[1e9], [np.nan], [-3]])), [[255], [1], [1]]
    same(*(px.blur_boxes(batch, box, box_format="xywh", size=size).numpy() for size in sizes))


@given(
    images(channels=(1, 3, 4), width=st.integers(1, 150)),
    st.sampled_from(["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64"]),
    st.booleans(),
    seeds,
)
def test_masks_are_pillows_composite(device, image, dtype, stretched, seed):
    shape = (7, 13) if stretched else image.shape[:2]
    labels = noise(*shape, dtype=dtype, seed=seed)
    labels[::2] %= 9
    colors = noise(6, 4, seed=seed)
    how = {"colors": colors, "opacity": 0.7, "background": seed % 4 - 1}
    there = on(device, labels)
    check(
        device,
        lambda: px.draw_masks(image, there, device=device, **how),
        pillow_tint(image, labels, **how),
    )


@pytest.mark.sanitizer
def test_each_image_has_its_own_labels(device):
    labels = noise(3, 40, 150) % 7
    colors = np.c_[PALETTE, [255] * 5].astype(np.uint8)
    expected = np.stack(
        [pillow_tint(*pair, colors, 0.5) for pair in zip(BATCH, labels, strict=True)]
    )
    batch = on(device, BATCH)
    for given_ in (on(device, labels.astype(np.int64)), list(labels), labels[..., None]):
        same(px.draw_masks(batch, given_, colors=PALETTE).numpy(), expected)
    bgr = px.convert_color(batch, "rgb", "bgr")
    same(px.draw_masks(bgr, labels, colors=PALETTE).numpy()[..., ::-1], expected)


def test_the_default_colours_differ_and_follow_the_tag(device):
    black = on(device, np.zeros((1, 21, 3), np.uint8))
    colors = px.draw_masks(black, np.arange(21)[None], opacity=1, background=-1).numpy()
    assert len(np.unique(colors[0], axis=0)) == 20 and (colors[0, 0] == colors[0, 20]).all()
    bgr = px.convert_color(black, "rgb", "bgr")
    points = px.draw_points(bgr, [(x, 0) for x in range(21)], radius=0, antialias=False)
    same(points.numpy()[..., ::-1], colors)


def test_the_steps_join_a_pipeline_that_pickles(device):
    boxes, labels = boxes_of(3, 2), noise(4, 4) % 3
    steps = px.Pipeline().flip("horizontal").draw_masks(labels).draw_boxes(boxes, box_format="xywh")
    steps = pickle.loads(
        pickle.dumps(
            steps.draw_points(np.zeros((0, 2))).draw_points([[np.nan, 1]]).to_layout("CHW")
        )
    )
    expected = px.draw_boxes(px.draw_masks(BATCH[:, :, ::-1], labels), boxes, box_format="xywh")
    same(steps(on(device, BATCH)).numpy(), expected.numpy().transpose(0, 3, 1, 2))


XYWH = {"box_format": "xywh"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: px.draw_boxes(BATCH, boxes_of(2)), "box_format"),
        (lambda: px.draw_boxes(BATCH, [1, 2, 3, 4], **XYWH), r"must be \(K, 4\)"),
        (lambda: px.draw_boxes(BATCH, boxes_of(2, 5), **XYWH), "boxes is for 2 images"),
        (lambda: px.draw_boxes(BATCH, boxes_of(5), classes=[1, 2], **XYWH), r"must be \(5\)"),
        (lambda: px.draw_boxes(BATCH, boxes_of(5), colors=[1, 2], **XYWH), "colors has the shape"),
        (lambda: px.draw_boxes(BATCH, boxes_of(5), colors=[1, 2, 300], **XYWH), "colors = 300"),
        (lambda: px.draw_boxes(BATCH / 2, boxes_of(5), **XYWH), "must be uint8"),
        (lambda: px.draw_points(BATCH, boxes_of(5)), r"must be \(K, 2\)"),
        (lambda: px.blur_boxes(BATCH, boxes_of(5), size=0, **XYWH), "size = 0"),
        (lambda: px.draw_masks(BATCH, np.zeros((4, 4))), "one channel of integers"),
        (lambda: px.draw_masks(BATCH, noise(2, 40, 150)), "labels is for 2 images"),
        (lambda: px.draw_masks(BATCH, noise(4, 4), opacity=2), "opacity = 2"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises((px.InvalidArgument, TypeError), match=message):
        call()


def test_a_cuda_graph_replays_them_on_torch_tensors(gpu, torch, torch_on_gpu):
    mask = noise(9, 9) > 128

    def overlay(mask):
        drawing = px.Drawing().blur((5, 5, 60, 20), box_format="xywh", size=7)
        return drawing.line((0, 0), (140, 30)).mask(mask, (70, 0, 40, 40), box_format="xywh")

    batch = torch.from_numpy(BATCH).cuda()
    boxes = torch.zeros((3, 5, 4), device="cuda")
    out = torch.empty_like(batch)
    drawing = overlay(torch.from_numpy(mask).cuda())

    def work():
        px.draw_boxes(batch, boxes, box_format="xywh", out=out)
        px.draw(out, drawing, out=out)

    work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    for seed in (1, 2):
        given_ = boxes_of(3, 5, seed=seed)
        boxes.copy_(torch.from_numpy(given_))
        graph.replay()
        expected = px.draw(px.draw_boxes(BATCH, given_, box_format="xywh"), overlay(mask))
        same(out.cpu().numpy(), expected.numpy())
