"""Drawing on 1080p frames. A time includes making the `Drawing`, as OpenCV's includes its calls."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import pixloom as px
from bench.analyses import Case
from bench.measure import Run
from bench.workloads import Array

FRAMES, CPU_FRAMES = 16, 2
WIDTH, HEIGHT = 1920, 1080
GREEN = (40, 220, 90)
PALETTE = np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)

# What one frame gets, from its number.
Ours = Callable[[px.Drawing, int], object]
Theirs = Callable[[Array, int], object]


def frames(count: int) -> Array:
    rows = np.random.default_rng(0).integers(0, 128, (1, 40, WIDTH, 3), np.uint8)
    return np.tile(rows, (count, HEIGHT // 40, 1, 1))


def count_on(device: str) -> int:
    return CPU_FRAMES if device == "cpu" else FRAMES


def make_boxes(count: int) -> Array:
    low, high = (0, 20, 40, 40), (WIDTH - 300, HEIGHT - 300, 300, 300)
    return np.random.default_rng(1).integers(low, high, (FRAMES, count, 4))


BOXES, FACES = make_boxes(50), make_boxes(10)
POINTS = make_boxes(1000)[..., :2]
BOX_LISTS = BOXES.tolist()
SCORES = np.random.default_rng(3).uniform(0.25, 0.99, BOXES.shape[:2])
TEXTS = [[f"person {score:.2f}" for score in frame] for frame in SCORES]
ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES)] * (1 + np.arange(24) % 2)[:, None] / 4 + 0.5
STARS = (FACES[:, :, None, :2] + CIRCLE * FACES[:, :, None, 2:]).astype(np.int32)


def font() -> str | None:
    spec = find_spec("matplotlib")
    if "PIXLOOM_TEST_FONT" in os.environ or not spec or not spec.origin:
        return os.environ.get("PIXLOOM_TEST_FONT")
    return str(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf")


FONT = font()


def agree(ours: Array, theirs: Array, before: Array, share: float) -> None:
    """At least this share of the pixels that either changes must be changed by both."""
    a, b = (cv2.transform(cv2.absdiff(one, before), np.ones((1, 3))) > 0 for one in (ours, theirs))
    assert (a & b).sum() >= share * (a | b).sum() > 0


def peer_of(theirs: Theirs, copies: bool) -> Callable[[], Run]:
    def make() -> Run:
        batch, out = frames(CPU_FRAMES), frames(CPU_FRAMES)

        def run() -> None:
            for n in range(CPU_FRAMES):
                if copies:
                    np.copyto(out[n], batch[n])
                theirs(out[n], n)

        return run

    return make


def checked(run: Run, out: px.Tensor, theirs: Theirs, share: float) -> Run:
    run()
    before, expected = frames(2)
    theirs(expected, 0)
    agree(out[0].numpy(), expected, before, share)
    return run


def in_place(name: str, ours: Ours, theirs: Theirs, share: float) -> Case:
    def make(device: str) -> Run:
        batch = px.wrap(frames(count_on(device))).to(device)

        def run() -> None:
            drawings = [px.Drawing() for _ in range(count_on(device))]
            for n, drawing in enumerate(drawings):
                ours(drawing, n)
            px.draw(batch, drawings, out=batch)

        return checked(run, batch, theirs, share)

    return Case(name, make, peer_of(theirs, False), cpu_share=CPU_FRAMES / FRAMES)


def step(
    operator: Callable[..., object],
    detail: str,
    given: Callable[[], Array],
    theirs: Theirs,
    share: float,
    **how: Any,
) -> Case:
    """The operator's second argument is on the device."""
    name = f"{operator.__name__}, {detail}, {FRAMES} x 1080p"

    def make(device: str) -> Run:
        count = count_on(device)
        batch, out = (px.wrap(frames(count)).to(device) for _ in range(2))
        argument = px.wrap(given()[:count]).to(device)
        return checked(lambda: operator(batch, argument, out=out, **how), out, theirs, share)

    return Case(name, make, peer_of(theirs, True), cpu_share=CPU_FRAMES / FRAMES)


def our_boxes(drawing: px.Drawing, n: int) -> None:
    for box in BOX_LISTS[n]:
        drawing.box(box, box_format="xywh", color=GREEN, thickness=3)


def their_boxes(image: Array, n: int) -> None:
    # OpenCV's thickness of 2 is 3 pixels, centred on the rectangle.
    for x, y, w, h in BOX_LISTS[n]:
        cv2.rectangle(image, (x + 1, y + 1, w - 2, h - 2), GREEN, 2)


def our_labels(drawing: px.Drawing, n: int) -> None:
    our_boxes(drawing, n)
    for (x, y, _, _), text in zip(BOX_LISTS[n], TEXTS[n], strict=True):
        drawing.text(text, (x, y - 19), background=GREEN, font=FONT)


def their_labels(image: Array, n: int) -> None:
    their_boxes(image, n)
    for (x, y, _, _), text in zip(BOX_LISTS[n], TEXTS[n], strict=True):
        cv2.rectangle(image, (x, y - 19, 95, 19), GREEN, cv2.FILLED)
        cv2.putText(
            image,
            text,
            (x, y - 5),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.48,
            (255,) * 3,
            1,
            cv2.LINE_AA,
        )


def our_shapes(drawing: px.Drawing, n: int) -> None:
    for x, y, w, h in BOX_LISTS[n]:
        drawing.line((x, y), (x + w, y + h), color=GREEN, thickness=3)
        drawing.circle((x, y), radius=w // 4, color=GREEN, thickness=3)
    for star in STARS[n]:
        drawing.polygon(star, fill=GREEN)


def their_shapes(image: Array, n: int) -> None:
    for x, y, w, h in BOX_LISTS[n]:
        cv2.line(image, (x, y), (x + w, y + h), GREEN, 2, cv2.LINE_AA)
        cv2.circle(image, (x, y), w // 4, GREEN, 2, cv2.LINE_AA)
    for star in STARS[n]:
        cv2.fillPoly(image, [star], GREEN, cv2.LINE_AA)


POINT_LISTS = POINTS[:CPU_FRAMES].tolist()


def their_points(image: Array, n: int) -> None:
    for point in POINT_LISTS[n]:
        cv2.circle(image, point, 3, GREEN, cv2.FILLED, cv2.LINE_AA)


def their_blurs(image: Array, n: int) -> None:
    for x, y, w, h in FACES[n].tolist():
        region = image[y : y + h, x : x + w]
        cv2.blur(region, (25, 25), dst=region)


LABELS = np.random.default_rng(2).integers(0, 20, (18, 32), np.uint8).repeat(60, 0).repeat(60, 1)


def their_masks(image: Array, n: int) -> None:
    colors = cv2.applyColorMap(LABELS, PALETTE[:, None])
    cv2.copyTo(cv2.addWeighted(image, 0.5, colors, 0.5, 0), LABELS, image)


CASES = [
    in_place("draw, 50 boxes in place, 16 x 1080p", our_boxes, their_boxes, 0.95),
    in_place("draw, 50 boxes with labels in place, 16 x 1080p", our_labels, their_labels, 0.9),
    in_place("draw, 110 smooth shapes in place, 16 x 1080p", our_shapes, their_shapes, 0.7),
    step(
        px.draw_boxes,
        "50 boxes",
        lambda: BOXES,
        their_boxes,
        0.95,
        box_format="xywh",
        thickness=3,
    ),
    step(px.draw_points, "1000 points", lambda: POINTS, their_points, 0.6, radius=3),
    step(
        px.draw_masks,
        "20 classes",
        lambda: np.repeat(LABELS[None], FRAMES, 0),
        their_masks,
        0.99,
        colors=PALETTE,
    ),
    step(
        px.blur_boxes,
        "10 of size 25",
        lambda: FACES,
        their_blurs,
        0.99,
        box_format="xywh",
        size=25,
    ),
]
