"""Lays a case's arrays out in one block of bytes with odd strides, alike on the host and a GPU."""

from dataclasses import dataclass

import numpy as np
from support import CudaArray

import pixloom as px

CANARY = 0xA5
ALIGNMENT = 256


@dataclass(eq=False)
class Loose:
    """An array that may have any strides, and lies on the device that does the work.

    NumPy has no bfloat16, so float32 stands for it.
    """

    array: np.ndarray
    layout: str | None = None
    color: str | None = None
    is_bfloat16: bool = False

    def dressed(self, memory):
        tensor = px.wrap(memory, self.layout, color=self.color)
        if not self.is_bfloat16:
            return tensor
        if self.array.size % 2:
            return px.cast(tensor, "bfloat16")
        return px.cast(tensor[::-1], "bfloat16")[::-1].with_color(self.color)


@dataclass
class Frame:
    """Stands for a `px.Image`."""

    format: str
    planes: list


@dataclass
class Slot:
    offset: int
    shape: tuple
    strides: tuple
    dtype: np.dtype

    def in_bytes(self, block):
        return np.ndarray(self.shape, self.dtype, block, self.offset, self.strides)

    def on_gpu(self, arena, start):
        address = arena.address + start + self.offset
        return CudaArray(address, self.shape, self.dtype.str, arena, strides=self.strides, stream=1)


class Block:
    def __init__(self, draw):
        self.draw, self.size = draw, 0
        self.inputs, self.outputs = {}, []

    def reserve(self, shape, dtype, layout="", packed=False):
        d, rank, item = self.draw, len(shape), dtype.itemsize
        kinds = ["packed"] * 5 + [
            "shifted",
            "pitched",
            "pitched",
            "aligned",
            "planar",
            "any",
            "any",
        ]
        kind = "packed" if packed or 0 in shape else d.choice(kinds)
        order = list(range(rank))  # from the outermost dimension
        if kind == "planar" and "C" in layout:
            channel = order.pop(layout.index("C"))
            order.insert(rank if channel < rank - 1 else max(rank - 3, 0), channel)
        elif kind == "any" and d.chance(0.4):
            d.shuffle(order)
        unit = 1 if kind in ("shifted", "pitched", "any") and d.chance(0.3) else item
        rows = layout.index("H") if "H" in layout else 0
        strides, span, first = [0] * rank, item, 0
        for axis in reversed(order):
            if kind == "aligned" and axis == rows:
                span += -span % d.choice([16, 32, 256])
            elif (kind == "pitched" and axis <= rows) or (kind == "any" and d.chance(0.4)):
                span += unit * d.randint(1, 9 if span > item else 2)
            strides[axis] = span
            if d.chance({"any": 0.35, "pitched": 0.2 * (axis == rows)}.get(kind, 0)):
                strides[axis], first = -span, first + span * (shape[axis] - 1)
            span *= shape[axis]
        start = self.size + (0 if kind in ("packed", "aligned") else unit * d.randint(0, 17))
        self.size = start + span + 1
        self.size += -self.size % ALIGNMENT
        return Slot(start + first, tuple(shape), tuple(strides), dtype)

    def add_input(self, loose):
        array = loose.array
        if loose not in self.inputs:
            layout = loose.layout or {2: "HW", 3: "HWC", 4: "NHWC"}.get(array.ndim, "")
            self.inputs[loose] = self.reserve(array.shape, array.dtype, layout)
        return self.inputs[loose]

    def filled(self):
        """The bytes, at an aligned address."""
        room = np.full(self.size + ALIGNMENT, CANARY, np.uint8)
        block = room[-room.ctypes.data % ALIGNMENT :][: self.size]
        for loose, slot in self.inputs.items():
            slot.in_bytes(block)[...] = loose.array
        return block

    def take_outputs(self, after, before):
        """The outputs in `after`, or None if any other byte differs from `before`."""
        found = [slot.in_bytes(after).copy() for slot in self.outputs]
        for slot in self.outputs:
            slot.in_bytes(after)[...] = slot.in_bytes(before)
        return found if np.array_equal(after, before) else None


def realised(value, place):
    """`value` with `place(loose)` for each `Loose` in it."""
    if isinstance(value, Loose):
        return place(value)
    if isinstance(value, Frame):
        return px.Image(value.format, realised(value.planes, place))
    if isinstance(value, dict):
        return {name: realised(each, place) for name, each in value.items()}
    if isinstance(value, list):
        return [realised(each, place) for each in value]
    return value


def plainly(loose):
    return loose.dressed(loose.array)
