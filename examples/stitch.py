"""Joins two overlapping views into one panorama, on the GPU if there is one.

python examples/stitch.py [FIRST SECOND] [-o panorama.jpg] [--device cpu|cuda]

Without files, it takes two views of a scene that it makes up.
"""

import argparse
import sys

import numpy as np
from numpy.typing import NDArray

import pixloom as px


def made_up_scene() -> px.Tensor:
    """Houses with windows under a cloudy sky."""
    rng = np.random.default_rng(5)
    clouds = px.resize(rng.random((9, 14, 1), np.float32), width=900, height=460, filter="cubic")
    scene = (90, 150, 220) + np.asarray(clouds).clip(0, 1) ** 2 * (150, 95, 30)
    for roofs, shade in [(70, 0.7), (190, 0.85), (300, 1.0)]:
        left = 0
        while left < 900:
            width, top = int(rng.integers(40, 90)), int(roofs + rng.integers(0, 90))
            scene[top:, left : left + width] = shade * (rng.uniform(90, 190) + rng.normal(0, 22, 3))
            pitch = int(rng.integers(12, 19))
            for y in range(top + 7, 450, pitch + 3):
                for x in range(left + 5, left + width - 10, pitch):
                    lit = rng.random() < 0.3
                    scene[y : y + pitch // 2 + 2, x : x + pitch // 2] = (
                        (255, 235, 150) if lit else rng.uniform(20, 90)
                    )
            left += width + int(rng.integers(0, 14))
    return px.gaussian_blur(px.wrap(scene.clip(0, 255).astype(np.uint8), color="rgb"), size=3)


def made_up_views() -> list[px.Tensor]:
    scene = made_up_scene()
    aslant = np.array([[0.8, -0.07, 345], [-0.02, 0.86, 75], [-2.6e-4, 0, 1]])
    return [
        px.crop(scene, x=0, y=60, width=520, height=340),
        px.warp_perspective(scene, aslant, width=520, height=340, inverse=True),
    ]


def align(view: px.Tensor, onto: px.Tensor) -> px.Homography:
    """On a GPU this only queues work: no count and no point comes to the host."""
    a, b = (px.sift(px.convert_color(one, "rgb", "gray")) for one in (view, onto))
    matches = px.match_descriptors(
        a.descriptors, b.descriptors, ratio=0.75, query_count=a.count, train_count=b.count
    )
    return px.find_homography(a.points, b.points, pairs=matches.pairs, count=matches.count)


def feather(view: px.Tensor, margin: int) -> NDArray[np.uint8]:
    """A mask that rises from the view's edge to 255 within `margin` pixels."""
    y, x = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in view.shape[:2])
    return np.asarray((np.minimum.outer(y, x) * 255 / margin).clip(0, 255), np.uint8)


def stitch(first: px.Tensor, second: px.Tensor, matrix: NDArray[np.float64]) -> px.Tensor:
    """The canvas holds both, but reaches at most twice the first view's size beyond it."""
    (height, width), (bottom, right) = first.shape[:2], second.shape[:2]
    corners = np.array([[0, 0, 1], [right, 0, 1], [0, bottom, 1], [right, bottom, 1]]) @ matrix.T
    size = np.array([width, height])
    landed = (corners[:, :2] / corners[:, 2:]).clip(-2 * size, 3 * size)
    low = np.floor(np.minimum(landed.min(0), 0))
    canvas_width, canvas_height = np.ceil(np.maximum(landed.max(0), size) - low).astype(int)
    shift = np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1]])

    def placed(view: px.Tensor | NDArray[np.uint8], by: NDArray[np.float64]) -> px.Tensor:
        return px.warp_perspective(
            view, by, width=int(canvas_width), height=int(canvas_height), device=first.device
        )

    # The first view covers the second, which then fades in over it.
    warped = placed(second, shift @ matrix)
    whole = np.full((height, width), 255, np.uint8)
    both = px.composite(placed(first, shift), warped, placed(whole, shift))
    return px.composite(warped, both, placed(feather(second, 40), shift @ matrix))


def main() -> None:
    parser = argparse.ArgumentParser(description="Joins two overlapping views.")
    parser.add_argument("views", nargs="*", help="two image files")
    parser.add_argument("-o", "--output", default="panorama.jpg")
    parser.add_argument("--device", default="cuda" if px.cuda_device_count() else "cpu")
    arguments = parser.parse_args()
    if len(arguments.views) not in (0, 2):
        parser.error("give two files, or none")

    views = [px.load(path) for path in arguments.views] or made_up_views()
    first, second = (view.to(arguments.device) for view in views)
    found = align(second, onto=first)
    inliers = int(found.count)
    if inliers < 15:
        sys.exit(f"Only {inliers} matches agree: the views do not seem to overlap.")
    panorama = stitch(first, second, np.asarray(found.matrix))
    px.save(arguments.output, panorama)
    height, width = panorama.shape[:2]
    print(f"{inliers} matches agree on {panorama.device}; {arguments.output} is {width}x{height}")


if __name__ == "__main__":
    main()
