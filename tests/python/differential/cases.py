"""The case of a number, in two parts.

1. Each step runs alone on packed images, and is judged by its oracle. The next step, and the next
   oracle, start from that result.
2. The whole case runs on arrays with odd strides: with the scalar definitions or one of the
   instruction sets, perhaps again with an `out`, and on the GPU. All must give the bits of 1, and
   change no other byte.
"""

from types import SimpleNamespace

import numpy as np
import oracles

import pixloom as px
from differential import analysis, colors, filters, framing, painting, tones, warps  # noqa: F401
from differential.draw import FUNCTIONS, RGB, STEPS, Draw, Each
from differential.memory import Block, Frame, Loose, plainly, realised
from differential.verdict import Near, beyond, other_bits

OPERATORS = STEPS | FUNCTIONS
NAMES = [*OPERATORS, "chain"]
SCHEDULE = [name for name, operator in OPERATORS.items() for _ in range(operator.weight)]
SCHEDULE += ["chain"] * (len(SCHEDULE) // 4)
LINKS = [STEPS[name] for name in SCHEDULE if name in STEPS and name != "crop_resize"]
# Chains lean to the steps that join a pass.
LINKS += 4 * [STEPS[name] for name in ("normalize", "to_layout", "crop", "pad", "flip", "cast")]
# These place a NaN by its sign, which differs between back ends where arithmetic made it.
ORDERING = {"median_blur", *oracles.MORPHS}


class Fault(Exception):
    """Its arguments are the kind of fault and the detail."""


def name_of(number):
    return SCHEDULE[number % len(SCHEDULE)]


def read(tensor):
    return (px.cast(tensor, "float32") if tensor.dtype == "bfloat16" else tensor).numpy()


def flattened(result):
    if isinstance(result, list | tuple):
        return [tensor for each in result for tensor in flattened(each)]
    return [] if result is None else [result]


def given(arguments):
    return {name: v.given if isinstance(v, Each) else v for name, v in arguments.items()}


def own(arguments, index):
    values = {name: v.values[index] if isinstance(v, Each) else v for name, v in arguments.items()}
    values = {name: v.array if isinstance(v, Loose) else v for name, v in values.items()}
    return SimpleNamespace(**values)


def variant(name, dtype, arguments):
    keys = ("like", "filter", "source", "target", "method", "dtype", "norm")
    words = [arguments[key] for key in keys if isinstance(arguments.get(key), str)]
    return " ".join([name, dtype, *words])


class Case:
    def __init__(self, number):
        self.number, self.name, self.draw = number, name_of(number), Draw(number)
        self.kind, self.stage, self.calls = self.name, "drawing", []
        self.judged, self.exact = True, True
        self.block = None

    def __str__(self):
        with np.printoptions(threshold=40, linewidth=200, precision=17):
            lines = [" ".join(f"{name} {given(how)}".split()) for name, how in self.calls]
        slots = [*self.block.inputs.values(), "out:", *self.block.outputs] if self.block else []
        return "\n      ".join(map(str, [*lines, *slots]))

    def judge(self, kind, actual, expected):
        if expected is None:
            self.judged = False
        elif fault := beyond(actual, expected):
            raise Fault(f"{kind}: not the oracle's", fault)
        self.exact &= not isinstance(expected, Near)

    def start(self, operator):
        """Draws the input."""
        d = self.draw
        if d.scale == "large" and not operator.large:
            d.scale = "medium"
        d.name, d.dtype = operator.name, d.choice(operator.types)
        if "uint8" in operator.types and d.chance(0.5 if d.is_small else 0.7):
            d.dtype = "uint8"
        channels = 3 if 3 in operator.channels and d.chance(0.3) else d.choice(operator.channels)
        d.form = d.choice(["single", "single", "stack", "list"])
        if operator.name == "crop_resize":
            d.form = "single"
        count = 1 if d.form == "single" or d.scale == "large" else d.choice([1, 2, 2, 3])
        if d.is_small and d.form != "single" and d.chance(0.02):
            count = d.randint(4, 20)
        if d.scale == "large" and d.form != "single" and d.chance(0.6):
            d.is_crowd, count = True, 24
        sizes = [d.size() for _ in range(count)] if d.form == "list" else [d.size()] * count
        d.layout = d.choice(["HWC", "HWC", "CHW", "HW" if channels == 1 else "HWC"])
        if operator.name == "convert_color":
            colors.choose_source(d, sizes)
        else:
            wild = d.chance(0.08)
            d.images = [d.pixels((h, w, channels), d.dtype, wild) for w, h in sizes]
            if channels > 2 and d.chance(0.2):
                d.color = d.choice(["rgb", "bgr"]) + "a" * (channels - 3)

    def input(self):
        """The images in their layout and form."""
        d = self.draw
        if d.color in colors.PLANAR and d.form != "stack" and d.chance(0.4):
            planes = [oracles.planes_of(d.color, image[..., 0]) for image in d.images]
            items = [Frame(d.color, [Loose(plane) for plane in each]) for each in planes]
            return items if d.form == "list" else items[0]
        arrays, layout = [laid_out(image, d.layout) for image in d.images], d.layout
        if d.form == "stack":
            arrays, layout = [np.stack(arrays)], "N" + layout
        items = [Loose(array, layout, d.color, d.dtype == "bfloat16") for array in arrays]
        return items if d.form == "list" else items[0]

    def solve(self):
        """Part 1. Sets `expected`, and the `arguments` of `call`."""
        d = self.draw
        if self.name in FUNCTIONS:
            self.start(FUNCTIONS[self.name])
            self.solve_function()
            return
        if self.name != "chain":
            operator, length = STEPS[self.name], 1
        else:
            firsts = [STEPS["convert_color"]] * 3 + [STEPS["crop_resize"]]
            operator, length = d.choice(firsts if d.chance(0.15) else LINKS), d.randint(2, 6)
        self.start(operator)
        self.arguments = {"images": self.input(), "steps": []}
        tensors = [plainly(Loose(a, "HWC", d.color, d.dtype == "bfloat16")) for a in d.images]
        for left in reversed(range(min(length, 3) if d.scale == "large" else length)):
            tensors = self.solve_step(operator, tensors)
            if left:
                operator = self.next_step()
        self.expected = d.images
        self.as_pipeline = self.name == "chain" or d.chance(0.25)

    def next_step(self):
        d = self.draw
        if d.color in colors.CODED:
            return STEPS["convert_color"]
        while True:
            operator = d.choice(LINKS)
            if (
                d.dtype in operator.types
                and d.channels in operator.channels
                and (d.color in RGB or not operator.needs_rgb)
                and (d.scale != "large" or operator.large)
                and (operator.name not in ORDERING or not any(np.isnan(a).any() for a in d.images))
                and (operator.name != "random_resized_crop" or not d.has_boxes)
                and (operator.name != "convert_color" or colors.can_convert(d))
            ):
                return operator

    def solve_step(self, operator, tensors):
        d, self.stage = self.draw, "drawing"
        d.name = name = operator.name
        arguments, oracle = operator.draw(d)
        kind = variant(name, d.dtype, arguments)
        self.kind = kind if self.name != "chain" else "chain"
        self.calls.append((f"{name} {d.dtype} {d.color} {[a.shape for a in d.images]}", arguments))
        self.arguments["steps"].append({"op": name, **given(arguments)})
        if name == "to_layout":  # the later runs are compared with NumPy's transposition
            d.layout = arguments["layout"]
            return tensors

        self.stage, sources = f"{kind}, alone", d.images
        if name == "crop_resize":
            d.has_boxes = True
            tensors, sources, d.form = tensors[0], sources * len(arguments["boxes"].values), "stack"
        tensors = list(getattr(px, name)(tensors, **realised(given(arguments), plainly)))
        results = [read(tensor) for tensor in tensors]
        self.stage = f"{kind}, oracle"
        for index, (image, result) in enumerate(zip(sources, results, strict=True)):
            d.index, d.result = index, result
            is_tame = operator.moves or image.dtype.kind != "f" or np.abs(image).max() < 1e30
            expected = oracle(image, own(arguments, index)) if oracle and is_tame else None
            self.judge(kind, result, expected)
        d.images, d.dtype, d.color = results, tensors[0].dtype, tensors[0].color
        d.stepped = True
        if d.layout == "HW" and d.channels > 1:
            d.layout = "HWC"
        return tensors

    def solve_function(self):
        d = self.draw
        d.input = self.input
        self.arguments, oracle = FUNCTIONS[self.name].draw(d)
        self.kind = variant(self.name, d.dtype, self.arguments)
        self.calls.append((f"{self.name} {d.dtype} {[a.shape for a in d.images]}", self.arguments))
        self.stage = f"{self.kind}, alone"
        self.expected = [read(tensor) for tensor in flattened(self.call(plainly))]
        self.stage = f"{self.kind}, oracle"
        expected = oracle and oracle(self.expected)
        if expected is None:
            expected = [None] * len(self.expected)
        for actual, each in zip(self.expected, expected, strict=True):
            self.judge(self.kind, actual, each)

    def call(self, place, **how):
        arguments = realised(self.arguments, place)
        if self.name in FUNCTIONS:
            return getattr(px, self.name)(**arguments, **how)
        images, steps = arguments["images"], arguments["steps"]
        if not self.as_pipeline:
            return getattr(px, steps[0].pop("op"))(images, **steps[0], **how)
        pipeline, boxes = px.Pipeline(), None
        for step in steps:
            name = step.pop("op")
            boxes = step.pop("boxes") if name == "crop_resize" else boxes
            pipeline = getattr(pipeline, name)(**step)
        return pipeline(images, boxes, **how)

    def compare(self, results, layouts):
        if self.name not in FUNCTIONS:
            pairs = zip(results, layouts, strict=True)
            results = [image for pair in pairs for image in as_images(*pair)]
        if len(results) != len(self.expected):
            raise Fault(f"{self.stage}: other results", f"there are {len(results)}")
        for index, pair in enumerate(zip(results, self.expected, strict=True)):
            if self.name in analysis.DEPENDS_ON_LAYOUT:
                fault = beyond(pair[0], analysis.DEPENDS_ON_LAYOUT[self.name](self.draw, pair[1]))
            else:
                fault = other_bits(*pair)
            if fault:
                raise Fault(f"{self.stage}: other bits", f"result {index}: {fault}")

    def on_cpu(self, target):
        self.stage = f"{self.kind}, on {target}"
        px.set_simd_target(target)
        block = self.before.copy()
        slots = self.block.inputs
        outs = [slot.in_bytes(block) for slot in self.block.outputs]
        result = self.call(lambda one: one.dressed(slots[one].in_bytes(block)), **self.out(outs))
        results = flattened(result)
        arrays = [read(tensor).copy() for tensor in results]
        if self.block.take_outputs(block, self.before) is None:
            raise Fault(f"{self.stage}: it wrote outside its results", "")
        if not outs and not all(tensor.is_packed for tensor in results):
            raise Fault(f"{self.stage}: a result is not packed", str(results))
        self.compare(arrays, self.layouts if outs else [tensor.layout for tensor in results])
        return result, arrays

    def out(self, outs):
        return {"out": outs if self.gives_list else outs[0]} if self.has_out else {}

    def run_on_cpu(self):
        """Part 2."""
        d, targets = self.draw, px.simd_targets()
        self.block, self.has_out = Block(d), False
        realised(self.arguments, lambda loose: self.block.add_input(loose) and loose.array)
        self.before = self.block.filled()
        # The number of targets varies between machines, and must not change the later draws.
        target = targets[int(d.random() * (len(targets) - 1))]
        is_scalar = d.is_small and d.chance(0.3 if self.exact and self.judged else 0.7)
        px.set_num_threads(1 if d.is_small else d.randint(1, 3))
        result, self.arrays = self.on_cpu("reference" if is_scalar else target)
        results, self.gives_list = flattened(result), isinstance(result, list | tuple)
        self.layouts = [tensor.layout for tensor in results]
        planar = [layout.endswith("CHW") for layout in self.layouts]
        has_layout = self.name not in FUNCTIONS and d.color not in colors.CODED
        if has_layout and planar != [d.layout == "CHW"] * len(planar):
            raise Fault(f"{self.stage}: another layout", f"{self.layouts}, not {d.layout}")

        self.has_out = d.chance(0.4) and self.name not in analysis.WITHOUT_OUT
        self.has_out &= (self.name, d.form) != ("split_channels", "list")
        self.has_out &= all(tensor.dtype != "bfloat16" for tensor in results)
        self.from_host = d.chance(0.02)
        self.outputs = [
            self.block.reserve(array.shape, array.dtype, layout, packed=not self.has_out)
            for array, layout in zip(self.arrays, self.layouts, strict=True)
        ]
        self.before, self.block.outputs = self.block.filled(), self.outputs
        if self.has_out:
            self.arrays = self.on_cpu(target)[1]

    def queue_on_gpu(self, arena, start):
        """Leaves the results in the arena, so that nothing waits for the GPU here."""
        self.stage = f"{self.kind}, on the GPU"

        def place(loose):
            slot = self.block.inputs[loose]
            return loose.dressed(
                slot.in_bytes(self.before) if self.from_host else slot.on_gpu(arena, start)
            )

        outs = [slot.on_gpu(arena, start) for slot in self.outputs]
        results = flattened(self.call(place, device=arena.device, **self.out(outs)))
        for tensor, out in zip(results, outs, strict=True):
            if not self.has_out and tensor.size:
                px.copy(px.cast(tensor, "float32") if tensor.dtype == "bfloat16" else tensor, out)

    def check_gpu(self, block):
        results = self.block.take_outputs(block, self.before)
        if results is None:
            raise Fault(f"{self.stage}: it wrote outside its results", "")
        for index, pair in enumerate(zip(results, self.arrays, strict=True)):
            if fault := other_bits(*pair):
                raise Fault(f"{self.stage}: other bits", f"result {index}: {fault}")


def laid_out(image, layout):
    return {"HWC": image, "CHW": image.transpose(2, 0, 1), "HW": image[..., 0]}[layout]


def as_images(array, layout):
    if layout[0] == "N":
        return [as_images(each, layout[1:])[0] for each in array]
    return [array.transpose(1, 2, 0) if layout == "CHW" else oracles.with_channels(array)]
