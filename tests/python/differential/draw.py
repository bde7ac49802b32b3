"""The random choices of a case, and how an operator declares its own."""

import math
import random
from dataclasses import dataclass

import numpy as np
from oracles import BORDERS

from differential.memory import Loose

USUAL = ("uint8", "int8", "uint16", "int16", "float16", "bfloat16", "float32")
WIDE = ("uint32", "int32", "int64", "float64")
ALL = USUAL + WIDE
RGB = (None, "gray", "rgb", "bgr", "rgba", "bgra")
EDGES = (15, 16, 17, 31, 32, 33, 63, 64, 65, 96, 127, 128, 129)  # of vectors and tiles

STEPS, FUNCTIONS = {}, {}


@dataclass
class Operator:
    name: str
    draw: object
    types: tuple
    channels: tuple
    weight: int  # its share of the cases
    needs_rgb: bool
    moves: bool  # it changes no value, so that its oracle also holds for NaN and infinity
    large: bool  # its oracle is quick enough for a million pixels


def declaring(table):
    def declare(types=USUAL, channels=(1, 2, 3, 4), weight=2, names=(), **flags):
        flags = {"needs_rgb": False, "moves": False, "large": True} | flags

        def register(function):
            for name in names or [function.__name__]:
                table[name] = Operator(name, function, types, channels, weight, **flags)
            return function

        return register

    return declare


# A step's function takes a Draw and gives (arguments, oracle). `oracle(image, a)` gets an HWC image
# and its own arguments as attributes. It gives the exact result, a `Near`, or None if it has none.
step = declaring(STEPS)
# Any other function gives (arguments, oracle) too. `oracle(results)` gives one of those for each.
function = declaring(FUNCTIONS)


@dataclass
class Each:
    """An argument with a value for each image, and the form in which the library is given them."""

    values: list
    given: object


def storage(dtype):
    return np.dtype("float32" if dtype == "bfloat16" else dtype)


def is_float(dtype):
    return "float" in dtype


def white(dtype):
    return 1 if is_float(dtype) else np.iinfo(dtype).max


def rounded(values, dtype):
    """To the nearest value of the type. Integers saturate."""
    values = np.asarray(values)
    if dtype == "bfloat16":
        bits = np.where(np.isnan(values), np.nan, values).astype(np.float32).view(np.uint32)
        return ((bits + np.uint32(0x7FFF) + (bits >> 16 & 1)) & np.uint32(0xFFFF0000)).view("f4")
    if is_float(dtype):
        return values.astype(dtype if dtype == "float64" else "float32").astype(dtype)
    limits = np.iinfo(dtype)
    whole = np.rint(values.astype(np.float64))
    high = whole >= float(limits.max)
    inside = np.where(high | np.isnan(whole), 0, np.maximum(whole, limits.min)).astype(dtype)
    return np.where(high, np.array(limits.max, dtype), inside)


class Draw(random.Random):
    """`images`, `dtype`, `color`, `layout` and `form` describe what the next step is given."""

    def __init__(self, number):
        super().__init__(number)
        self.numpy = np.random.default_rng(number)
        share = self.random()
        self.scale = "large" if share < 0.002 else "medium" if share < 0.022 else "small"
        self.name, self.images, self.dtype, self.color = "", [], "uint8", None
        self.layout, self.form = "HWC", "single"
        self.is_crowd = False  # many images make the case large
        self.stepped = self.has_boxes = False  # after any step, and after crop_resize
        self.index, self.result = 0, None  # of the image that an oracle is asked about

    count = property(lambda self: len(self.images))
    channels = property(lambda self: self.images[0].shape[2])
    width = property(lambda self: min(image.shape[1] for image in self.images))
    height = property(lambda self: min(image.shape[0] for image in self.images))
    white = property(lambda self: white(self.dtype))
    is_small = property(lambda self: self.scale == "small")

    def chance(self, share):
        return self.random() < share

    def some(self, share, **arguments):
        """Each of the arguments with that chance."""
        return {name: value for name, value in arguments.items() if self.chance(share)}

    def real(self, low, high, *special):
        """Often a round number, since those make ties."""
        share = self.random()
        if share < 0.25:
            return self.choice([low, high, *special])
        value = self.uniform(low, high)
        return min(max(round(value * 8) / 8, low), high) if share < 0.4 else value

    def spread(self, low, high):
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def size(self):
        """A width and a height."""
        if self.is_crowd:
            return self.choice([224, 256, self.randint(224, 400)]), self.randint(200, 260)
        if self.scale == "large":
            width = self.choice([1024, 1280, self.randint(700, 1500)])
            return width, 1_050_000 // width + self.randint(1, 30)
        if self.scale == "medium":
            return self.choice([256, 320, self.randint(100, 450)]), self.randint(70, 260)
        share = self.random()
        if share < 0.02:
            return (self.randint(150, 900), self.randint(1, 3))[:: self.choice([1, -1])]
        if share < 0.2:
            return self.choice(EDGES), self.randint(1, 18)
        return tuple(self.randint(1, self.choice([4, 12, 40, 40])) for _ in "wh")

    def pixels(self, shape, dtype, wild=False):
        """Integers of any value, and floats from 0 to 1 or, if `wild`, of any value."""
        rng, size = self.numpy, math.prod(shape)
        if is_float(dtype):
            low, high = 0, 1
            values = rng.random(shape, np.float64 if dtype == "float64" else np.float32)
        else:
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            values = rng.integers(low, high, shape, dtype, endpoint=True)
        kind = self.choice(["noise"] * 6 + ["flat", "saturated", "levels", "dull", "patches"])
        if kind in ("flat", "saturated", "levels") and size:
            levels = np.array([low, high, 0, *values.flat[:3]], values.dtype)
            if kind == "flat":
                values[...] = rng.choice(levels, shape[-1] if self.chance(0.5) else 1)
            else:
                values = levels[rng.integers(0, 2 if kind == "saturated" else len(levels), shape)]
        elif kind == "dull":
            part = self.choice([3, 16, 100])
            values = values / part + 0.25 if is_float(dtype) else values // part + high // 5
        elif kind == "patches" and len(shape) > 1:
            rows, columns = (np.arange(side) // self.randint(2, 9) for side in shape[:2])
            values = values[rows][:, columns]
        if wild and is_float(dtype):
            odd = [np.nan, np.inf, -np.inf, -0.0, 1e-42, 6e-8, -3e38, 65504, -1, 255]
            values = (values - 0.5) * self.choice([1, 500])
            values[rng.random(shape) < 0.05] = self.choice(odd)
            values[rng.random(shape) < 0.02] = self.choice(odd)
        return np.ascontiguousarray(rounded(values, dtype) if is_float(dtype) else values)

    def loose(self, array, dtype=""):
        return Loose(array, is_bfloat16=dtype == "bfloat16")

    def anywhere(self, array):
        """On the host, or where the work is done."""
        return Loose(array) if self.chance(0.5) else array

    def each(self, make, host=False, share=0.3):
        """One `make()` for all images, or one for each."""
        if not self.chance(share) or (host and self.has_boxes):
            return make()
        values = [make() for _ in self.images]
        array = np.array(values)
        return Each(values, array if host else self.anywhere(array))

    def each_channel(self, make):
        """As `each`, or one for each channel of each image."""
        if not self.chance(0.15):
            return self.each(make)
        rows = np.array([[make() for _ in range(self.channels)] for _ in self.images])
        return Each(list(rows), self.anywhere(rows))

    def beside(self, make, dtype=""):
        """A picture `make(height, width)` for each image, or one for all."""
        shapes = [image.shape[:2] for image in self.images]
        if len(set(shapes)) == 1 and self.chance(0.4):
            picture = make(*shapes[0])
            return Each([picture] * self.count, self.loose(picture, dtype))
        pictures = [make(*shape) for shape in shapes]
        if len(set(shapes)) == 1 and self.chance(0.5):
            return Each(pictures, self.loose(np.stack(pictures), dtype))
        return Each(pictures, [self.loose(picture, dtype) for picture in pictures])

    def level(self):
        """A value of the images' type, or just beside one."""
        top = min(self.white, 2**20)
        return self.real(0, top, top / 2, 1 if is_float(self.dtype) else self.randint(0, top))

    def fill(self):
        def one():
            return self.choice([-3, 300, 2.5, 7e4 if self.dtype != "float16" else 9]) * 1.0

        make = one if self.chance(0.1) else self.level
        return make() if self.chance(0.5) else tuple(make() for _ in range(self.channels))

    def border(self):
        return {"border": self.choice(list(BORDERS)), "fill": self.fill()}

    def filling(self, fill):
        """The pixel that a `fill` means."""
        return rounded(np.resize(np.float32(fill), self.channels), self.dtype)
