"""The main job in one go: pictures to an ImageNet model's input, and a preview of that tensor."""

import argparse
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

SIZES = [(1920, 1080), (1280, 960), (720, 1280), (640, 480), (500, 375), (333, 500)]
MEAN = np.array([0.485, 0.456, 0.406])
STD = np.array([0.229, 0.224, 0.225])
MOST_IN_PREVIEW = 24


def draw_pictures(folder: Path) -> None:
    """Test cards of mixed sizes. Their circles show a wrong aspect ratio, their labels a flip."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, (width, height) in enumerate(SIZES):
        y, x = np.mgrid[:height, :width]
        ramps = np.dstack([255 * x // width, 255 * y // height, np.full_like(x, 150)])
        picture = Image.fromarray(np.roll(ramps, index, axis=2).astype(np.uint8))
        draw = ImageDraw.Draw(picture)
        centre, side = (width / 2, height / 2), min(width, height)
        for radius in (0.3, 0.35, 0.4):
            draw.circle(centre, radius * side, outline="white", width=side // 80)
        draw.text(centre, f"{width}x{height}", fill="black", anchor="mm", font_size=side // 10)
        picture.save(folder / f"card{index}.{'png' if index % 3 == 2 else 'jpg'}")


def write_preview(tensor: Path, preview: Path) -> None:
    """Undoes the normalisation, and lays the first pictures out as a grid."""
    batch = np.load(tensor, mmap_mode="r")[:MOST_IN_PREVIEW].transpose(0, 2, 3, 1)
    tiles = np.rint((batch * STD + MEAN) * 255).astype(np.uint8)
    count, height, width, _ = tiles.shape
    columns = math.ceil(math.sqrt(count))
    sheet = Image.new("RGB", (columns * width, math.ceil(count / columns) * height), "white")
    for index, tile in enumerate(tiles):
        sheet.paste(Image.fromarray(tile), (index % columns * width, index // columns * height))
    sheet.save(preview)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pixloom", type=Path, help="the pixloom command")
    parser.add_argument("output", type=Path, help="the folder to write to")
    parser.add_argument("images", nargs="?", help="a folder of pictures; by default, test cards")
    args = parser.parse_args()

    args.output.mkdir(parents=True, exist_ok=True)
    images = Path(args.images).expanduser() if args.images else args.output / "pictures"
    if not args.images:
        draw_pictures(images)
    tensor, preview = args.output / "batch.npy", args.output / "preview.png"
    command = [args.pixloom, "run", "--preset", "imagenet", "-o", tensor, "--", images]
    print(f"\npixloom run {images} --preset imagenet -o {tensor}", flush=True)
    if subprocess.run(command, check=False).returncode != 0:
        return 1
    write_preview(tensor, preview)
    print(f"preview     {preview}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
