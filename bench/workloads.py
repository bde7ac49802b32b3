"""The six pipelines: their inputs, steps and right answers, and the bytes they must move."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import pixloom as px

Array = NDArray[Any]
Size = tuple[int, int]

IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
CLIP = ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711))
SCALE = np.float32(1 / 255)


def noise(shape: tuple[int, ...], seed: int = 0) -> Array:
    count = math.prod(shape)
    words: Array = np.random.SFC64(seed).random_raw(count // 8 + 1)
    return words.view(np.uint8)[:count].reshape(shape)


def taps(length: int, resized: int, outputs: range, radius: float) -> Array:
    """The inputs along one axis that some of these outputs have a weight for."""
    centres = (np.arange(outputs.start, outputs.stop) + 0.5) * (length / resized)
    nearby = centres.astype(int)[:, None] + np.arange(-math.ceil(radius), math.ceil(radius) + 1)
    weighted: Array = nearby[np.abs(nearby + 0.5 - centres[:, None]) < radius]
    return np.flatnonzero(np.bincount(weighted.clip(0, length - 1)))


@dataclass(frozen=True)
class Workload:
    """Source, crop, resize, then a centre crop or centred bars: each of the six is of this form."""

    name: str
    sizes: list[Size]
    color: str
    resized: Size
    output: Size
    filter: str = "linear"
    like: str = "opencv"
    statistics: tuple[tuple[float, ...], tuple[float, ...]] | None = None
    crop: tuple[int, int, int, int] | None = None
    floats: bool = True

    @property
    def ragged(self) -> bool:
        return len(set(self.sizes)) > 1

    @property
    def offset(self) -> Size:
        """Of the output on the resized image; negative where there are bars."""
        return (
            int((self.resized[0] - self.output[0]) / 2),
            int((self.resized[1] - self.output[1]) / 2),
        )

    def pipeline(self) -> px.Pipeline:
        steps = px.Pipeline().convert_color(self.color, "rgb")
        if self.crop:
            x, y, width, height = self.crop
            steps = steps.crop(x=x, y=y, width=width, height=height)
        width, height = self.output
        if min(self.offset) < 0:
            steps = steps.letterbox(width=width, height=height)
        else:
            steps = steps.resize(
                width=self.resized[0], height=self.resized[1], filter=self.filter, like=self.like
            )
        if max(self.offset) > 0:
            steps = steps.center_crop(width=width, height=height)
        if not self.floats:
            return steps
        mean, std = self.statistics or (0, 1)
        return steps.normalize(mean=mean, std=std).to_layout("CHW")

    def shape(self, size: Size) -> tuple[int, int, int]:
        return (size[1] * 3 // 2, size[0], 1) if self.color == "nv12" else (size[1], size[0], 3)

    def inputs(self) -> list[Array] | Array:
        """Seeded random bytes: a list if the sizes differ, else one array."""
        if self.ragged:
            return [noise(self.shape(size), seed) for seed, size in enumerate(self.sizes)]
        return noise((len(self.sizes), *self.shape(self.sizes[0])))

    def empty_output(self) -> Array:
        width, height = self.output
        if self.floats:
            return np.full((len(self.sizes), 3, height, width), np.nan, np.float32)
        return np.zeros((len(self.sizes), height, width, 3), np.uint8)

    def expected(self, image: Array) -> Array:
        """One image's result by OpenCV or Pillow, and NumPy: also the code that people write."""
        if self.color != "rgb":
            code = cv2.COLOR_YUV2RGB_NV12 if self.color == "nv12" else cv2.COLOR_BGR2RGB
            image = cv2.cvtColor(image, code)
        if self.crop:
            x, y, width, height = self.crop
            image = image[y : y + height, x : x + width]
        if self.like == "pillow":
            filters = {"linear": Image.Resampling.BILINEAR, "cubic": Image.Resampling.BICUBIC}
            image = np.asarray(Image.fromarray(image).resize(self.resized, filters[self.filter]))
        else:
            image = cv2.resize(image, self.resized)
        (x, y), (width, height) = self.offset, self.output
        if y < 0:
            bottom = height - self.resized[1] + y
            image = cv2.copyMakeBorder(
                image, -y, bottom, 0, 0, cv2.BORDER_CONSTANT, value=[114] * 3
            )
        else:
            image = image[y : y + height, x : x + width]
        if not self.floats:
            return image
        values = image.astype(np.float32) * SCALE
        if self.statistics:
            mean, std = np.array(self.statistics, np.float32)
            values = (values - mean) / std
        return values.transpose(2, 0, 1)

    def floor_bytes(self) -> int:
        """The 32-byte sectors of the source that the result depends on, and the result."""
        width, height = self.output
        result = width * height * 3 * (4 if self.floats else 1)
        read = {size: self._sectors(size) * 32 for size in set(self.sizes)}
        return sum(read[size] + result for size in self.sizes)

    def _sectors(self, size: Size) -> int:
        x, y, width, height = self.crop or (0, 0, *size)
        columns, rows = self._taps(0, width) + x, self._taps(1, height) + y
        if self.color == "nv12":
            rows = np.union1d(rows, size[1] + rows // 2)
            pitch, offsets = size[0], np.union1d(columns, columns ^ 1)
        else:
            pitch, offsets = size[0] * 3, np.union1d(columns * 3, columns * 3 + 2)
        touched = np.zeros((rows[-1] + 1) * pitch // 32 + 1, bool)
        touched[(rows[:, None] * pitch + offsets) // 32] = True
        return int(touched.sum())

    def _taps(self, axis: int, length: int) -> Array:
        ratio = length / self.resized[axis]
        first = max(self.offset[axis], 0)
        outputs = range(first, first + min(self.output[axis], self.resized[axis]))
        widening = max(ratio, 1) if self.like == "pillow" else 1
        radius = (2 if self.filter == "cubic" else 1) * widening
        return taps(length, self.resized[axis], outputs, radius)


RAGGED_SIZES = [(320 + 37 * i % 481, 240 + 53 * i % 361) for i in range(256)]

WORKLOADS = [
    Workload("detect", [(1280, 960)] * 64, "bgr", (608, 456), (608, 608)),
    Workload(
        "classify", [(500, 375)] * 256, "rgb", (341, 256), (224, 224), "linear", "pillow", IMAGENET
    ),
    Workload("clip", [(1920, 1080)] * 64, "rgb", (398, 224), (224, 224), "cubic", "pillow", CLIP),
    Workload("video", [(1920, 1080)] * 64, "nv12", (960, 544), (960, 544)),
    Workload("ragged", RAGGED_SIZES, "bgr", (224, 224), (224, 224)),
    Workload(
        "latency",
        [(720, 720)],
        "rgb",
        (320, 240),
        (320, 240),
        crop=(150, 50, 400, 300),
        floats=False,
    ),
]
DETECT, _, _, _, RAGGED, LATENCY = WORKLOADS
