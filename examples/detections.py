"""From a detector's raw boxes to a labelled picture.

python examples/detections.py detections.png [--device cuda] [--font FILE]

No model runs here: the example draws its own scene, and makes up the candidates that a detector
would give for it. What follows them is what a real detector's results need.
"""

import argparse

import numpy as np

import pixloom as px

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output")
parser.add_argument("--device", default="auto")
parser.add_argument("--font", help="by default one of the system's")
arguments = parser.parse_args()

WIDTH, HEIGHT = 800, 450
NAMES = ["car", "tree", "sign"]
COLORS = [(200, 30, 90), (20, 90, 200), (130, 60, 190)]
THINGS = [
    ("tree", (50, 110, 190, 310)),
    ("tree", (640, 140, 750, 305)),
    ("sign", (500, 170, 556, 310)),
    ("car", (330, 275, 500, 345)),
    ("car", (150, 315, 400, 420)),
]


def street() -> px.Tensor:
    scene = px.Drawing().box((0, 0, WIDTH, HEIGHT), box_format="xyxy", fill=(190, 222, 245))
    scene.point((330, 70), color=(255, 235, 150), radius=36)
    scene.polygon(
        [(0, 250), (260, 200), (560, 255), (800, 215), (800, 450), (0, 450)], fill=(160, 200, 140)
    )
    scene.box((0, 320, WIDTH, HEIGHT), box_format="xyxy", fill=(105, 108, 115))
    for x in range(20, WIDTH, 110):
        scene.line((x, 385), (x + 55, 385), color=(235, 235, 235), thickness=5)
    for name, (left, top, right, bottom) in THINGS:
        width, height, middle = right - left, bottom - top, (left + right) / 2
        if name == "car":
            outline = [
                (0, 0.8),
                (0, 0.42),
                (0.18, 0.38),
                (0.3, 0),
                (0.66, 0),
                (0.8, 0.38),
                (1, 0.48),
                (1, 0.8),
            ]
            paint = (235, 170, 50) if width > 200 else (235, 235, 240)
            scene.polygon(np.array(outline) * (width, height) + (left, top), fill=paint)
            for axle in (0.22, 0.78):
                wheel = (left + axle * width, top + 0.8 * height)
                scene.circle(
                    wheel,
                    radius=0.15 * height,
                    color=(30, 30, 35),
                    fill=(190, 190, 195),
                    thickness=9,
                )
        else:
            pole, face = (
                ((120, 85, 55), (60, 140, 75)) if name == "tree" else ((90, 90, 95), (215, 55, 50))
            )
            scene.line(
                (middle, top + width), (middle, bottom - 5), color=pole, thickness=width // 9
            )
            scene.point((middle, top + width / 2), color=face, radius=width / 2)
    return px.draw(np.zeros((HEIGHT, WIDTH, 3), np.uint8), scene, device=arguments.device)


picture = street()
prepare = px.presets.yolo()
model_input = prepare(picture)
geometry = prepare.geometry(width=WIDTH, height=HEIGHT)

# In place of `model(model_input)`: 30 boxes around each thing, which score less the more they miss.
rng = np.random.default_rng(0)
truth = np.repeat(geometry.to_output([box for _, box in THINGS], box_format="xyxy"), 30, axis=0)
misses = rng.normal(0, 0.04, truth.shape)
candidates = (truth + misses * np.tile(truth[:, 2:] - truth[:, :2], 2)).astype(np.float32)
scores = (1 - 3 * np.abs(misses).max(axis=1)).astype(np.float32)
labels = np.repeat([NAMES.index(name) for name, _ in THINGS], 30)

# Keep the best box of each group, and undo the letterbox.
best = px.nms(
    candidates, scores, box_format="xyxy", iou=0.45, classes=labels, device=arguments.device
)
kept = best.numpy()
boxes = geometry.to_input(candidates[kept], box_format="xyxy")
classes = labels[kept]

overlay = px.Drawing()
for box in geometry.to_input(candidates, box_format="xyxy"):
    overlay.box(box, box_format="xyxy", color=(255, 255, 255, 50), thickness=1)
style = {"size": 15, "font": arguments.font, "padding": 2}
for box, index, score in zip(boxes, classes, scores[kept], strict=True):
    label = f"{NAMES[index]} {score:.0%}"
    left, top = np.floor(box[:2])
    corner = (left, max(top - px.text_size(label, **style).height, 0))
    overlay.box(box, box_format="xyxy", color=COLORS[index], thickness=3)
    overlay.text(label, corner, background=COLORS[index], **style)

px.save(arguments.output, px.draw(picture, overlay))
print(f"{len(kept)} of {len(candidates)} synthetic candidates for an input of {model_input.shape}")
