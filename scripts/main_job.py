#!/usr/bin/env python3
"""Writes the job that every installation must do, and checks a result of it.

The folder gets pictures/, with a file of each codec, and expected.npy: what Pillow and NumPy make
of those files by the ImageNet recipe.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image

PICTURES = {"a.jpg": (500, 375), "b.png": (300, 451), "c.webp": (640, 360), "d.tiff": (190, 250)}
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
STD = np.array([0.229, 0.224, 0.225], np.float32)


def prepare(path: Path) -> npt.NDArray[np.float32]:
    picture = Image.open(path).convert("RGB")
    width, height = (int(256 * side / min(picture.size)) for side in picture.size)
    pixels = np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR), np.float32)
    x, y = round((width - 224) / 2), round((height - 224) / 2)
    values = (pixels[y : y + 224, x : x + 224] / np.float32(255) - MEAN) / STD
    return np.ascontiguousarray(values.transpose(2, 0, 1), np.float32)


def write(job: Path) -> None:
    (job / "pictures").mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(1)
    for name, size in PICTURES.items():
        blots = Image.fromarray(random.integers(0, 256, (40, 40, 3), np.uint8))
        picture = blots.resize(size, Image.Resampling.BICUBIC)
        picture.save(job / "pictures" / name, compression="tiff_adobe_deflate")
    np.save(job / "expected.npy", [prepare(job / "pictures" / name) for name in PICTURES])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=Path, help="the folder")
    parser.add_argument("--check", type=Path, help="a .npy file that must equal expected.npy")
    args = parser.parse_args()
    if not args.check:
        write(args.job)
    elif not np.array_equal(np.load(args.check), np.load(args.job / "expected.npy")):
        sys.exit(f"{args.check} differs from what Pillow gives")


if __name__ == "__main__":
    main()
