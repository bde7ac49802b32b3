"""Valid calls of everything public, which other tests spoil one argument at a time.

A parameter whose default is None is given in at least one. Paths are those of `write_files`.
"""

import ast
import functools
import hashlib
import importlib
import json
from pathlib import Path

import numpy as np

import pixloom as px

_rng = np.random.default_rng(0)
RGB = _rng.integers(0, 256, (24, 32, 3), np.uint8)
RGBA = _rng.integers(0, 256, (24, 32, 4), np.uint8)
GRAY = np.kron(_rng.integers(0, 256, (6, 8), np.uint8), np.ones((4, 4), np.uint8))
MASK = (GRAY > 150).astype(np.uint8)
MAP = _rng.random((10, 12, 2), np.float32) * 20
POINTS = _rng.random((9, 2), np.float32) * 20
BOXES = np.array([[1, 2, 12, 14], [2, 2, 13, 15], [9, 7, 30, 20]], np.float32)
SCORES = np.array([0.5, 0.9, 0.7], np.float32)
CLASSES = np.array([0, 0, 1], np.int32)
DESCRIPTORS = _rng.integers(0, 256, (9, 16), np.uint8)
KERNEL = np.full((3, 3), 0.125, np.float32)
RED = (255, 0, 0)
STEPS = px.Pipeline().resize(width=8, height=6)

SIZE = {"width": 12, "height": 10}
SIDES = {"width": 3, "height": 5}
ANCHORS = {"anchor_x": 1, "anchor_y": 1}
XYXY = {"box_format": "xyxy"}
FLOATS = {"dtype": "float32"}
SIGMAS = {"size": 3, "sigma_color": 30, "sigma_space": 2}
MARKS = {"count": 2, "colors": np.array([RED, (0, 9, 200)])}
NMS = {"boxes": BOXES, "scores": SCORES, "classes": CLASSES, "min_score": 0.1, **XYXY}
CLOSED = {"color": RED, "fill": (0, 0, 255, 99)}
ENDS = {"start": (2, 3), "end": (20, 17), "color": RED}
VIEW = {"low": 10, "high": 200}
MORPHOLOGY = [{"size": 3, "border": "constant"}, {**SIDES, **ANCHORS}, {"mask": np.eye(3)}]

# Their `images` are RGB unless given.
_ON_IMAGES = {
    "adaptive_threshold": {"images": GRAY, "size": 3},
    "adjust_brightness": {"factor": 1.5},
    "adjust_contrast": {"factor": 1.5},
    "adjust_gamma": {"gamma": 1.5},
    "adjust_hue": {"factor": 0.25},
    "adjust_saturation": {"factor": 1.5},
    "adjust_sharpness": {"factor": 1.5},
    "auto_contrast": {},
    "bilateral_filter": SIGMAS,
    "blur_boxes": {"boxes": BOXES, "size": 3, "count": 2, **XYXY},
    "box_blur": [{"size": 3}, {**SIDES, **ANCHORS}],
    "brightness_contrast": {"center": 100, **FLOATS},
    "canny": {"images": GRAY, "low": 50, "high": 100},
    "cast": {"dtype": "int16"},
    "center_crop": {**SIZE, "fill": 1},
    "clahe": {"images": GRAY},
    "closing": MORPHOLOGY,
    "color_twist": {"matrix": np.eye(3, 4)},
    "composite": {"background": RGB[::-1], "mask": GRAY},
    "connected_components": {"images": MASK, "low": 1, "high": 9, "min_area": 2, "keep": MASK}
    | {"max_count": 4},
    "convert_color": [
        {"source": "rgb", "target": "gray"},
        {"source": "rgb", "target": "nv12", "matrix": "bt709", "range": "full"},
    ],
    "convolve": [{"kernel": KERNEL, **ANCHORS, **FLOATS}, {"kernels": KERNEL}],
    "convolve_separable": {"kernel_x": KERNEL[0], "kernel_y": KERNEL[1], **ANCHORS, **FLOATS},
    "count_nonzero": {"mask": MASK},
    "crop": SIZE,
    "dilate": MORPHOLOGY,
    "draw": {"drawings": px.Drawing().circle((9, 9), radius=4)},
    "draw_boxes": {"boxes": BOXES, "classes": CLASSES, **MARKS, **XYXY},
    "draw_masks": {"labels": GRAY.astype(np.int32), "colors": MARKS["colors"]},
    "draw_points": {"points": POINTS[:3], "classes": CLASSES, **MARKS},
    "equalize": {"images": GRAY},
    "erase": {"x": 1, "y": 2, **SIZE, "image": 0, "channel_mask": 3},
    "erode": MORPHOLOGY,
    "find_contours": {"images": MASK},
    "flip": {"direction": "both"},
    "gaussian_blur": [{"size": 3, "sigma": 1}, {**SIDES, "sigma_y": 1}],
    "gaussian_noise": {"sigma": 5},
    "histogram": {"mask": MASK, "range": (0, 200)},
    "image_area": {},
    "inpaint": {"mask": MASK},
    "invert": {},
    "joint_bilateral_filter": {"guide": GRAY, **SIGMAS},
    "jpeg_distortion": {"quality": 50},
    "laplacian": FLOATS,
    "letterbox": SIZE,
    "lookup": {"table": np.arange(256.0), **FLOATS},
    "mean_std": {"mask": MASK},
    "median_blur": [{"size": 3}, SIDES],
    "min_max": {"mask": MASK, "capacity": 2},
    "normalize": {},
    "opening": MORPHOLOGY,
    "pad": {"top": 1},
    "pad_to": [{"width": 40, "height": 30}, {"multiple": 5}],
    "posterize": {"bits": 3},
    "premultiply_alpha": {"images": RGBA},
    "preview": VIEW,
    "random_resized_crop": SIZE,
    "reframe": dict.fromkeys(["x", "y", "left", "top", "flip_code"], 1)
    | {"crop_width": 9, "crop_height": 8, **SIZE},
    "remap": [{"map": MAP, **SIZE}, {"map": MAP[..., 0], "map_y": MAP[..., 1]}],
    "reorder_channels": {"order": np.array([2, 0, 1])},
    "resize": [
        {**SIZE, "like": "pillow", "region": BOXES[0], **XYXY},
        {"shorter": 9, "max_size": 11, "like": "torchvision", "antialias": True}
        | {"size_rule": "torchvision"},
        {"longer": 9, "grow_filter": "cubic", "like": "pillow"},
    ],
    "rotate": dict.fromkeys(["angle", "center_x", "center_y", "shift_x", "shift_y"], 5)
    | {"scale": 1.5, **SIZE},
    "show": {**VIEW, "labels": ["one"]},
    "sift": {"images": GRAY, "max_count": 8},
    "sobel": {"dx": 1, "dy": 1, **FLOATS},
    "solarize": {"threshold": 100},
    "split_channels": {},
    "standardize": [{"std": 2, **FLOATS}, {"factor": 2}],
    "threshold": [
        {"level": 100, "value": 200},
        {"images": GRAY, "method": "otsu", "chosen": np.zeros(1, np.float32)},
    ],
    "to_layout": {"layout": "CHW"},
    "transpose": {},
    "turn": {},
    "unpremultiply_alpha": {"images": RGBA},
    "warp_affine": {"matrix": np.eye(2, 3) * 1.5, **SIZE},
    "warp_perspective": {"matrix": np.eye(3) + 0.01, **SIZE},
    "Pipeline.__call__": [{}, {"boxes": BOXES}],
    "Pipeline.explain": [{}, {"boxes": BOXES}],
    "Window.update": {},
}
_OTHERS = {
    "copy": {"source": RGB, "target": np.zeros_like(RGB)},
    "crop_resize": {"image": RGB, "boxes": BOXES, **SIZE, **XYXY},
    "decode": {"data": px.encode(RGB, "png")},
    "device_name": {"device": "cpu"},
    "dominant_boxes": {**NMS, "count": 2},
    "encode": {"image": RGB, "format": "jpg"},
    "file_format": {"path": "in.png"},
    "find_homography": {"source": POINTS, "target": POINTS * 2, "count": 8}
    | {"pairs": np.arange(18).reshape(9, 2) // 2, "iterations": 50},
    "load": {"path": "in.png"},
    "match_descriptors": {"query": DESCRIPTORS[:5], "train": DESCRIPTORS, "ratio": 0.9}
    | {"query_count": 4, "train_count": 8, "max_count": 4},
    "merge_channels": {"parts": [GRAY, MASK]},
    "min_area_rect": [
        {"points": POINTS, "count": 5},
        {"points": POINTS, "offsets": np.array([0, 4, 9])},
    ],
    "nms": {**NMS, "max_count": 2},
    "nms_padded": {**NMS, "count": 2, "max_count": 2},
    "resize_volume": {"volume": RGB, **SIDES, "depth": 4, "grow_filter": "cubic", **FLOATS}
    | {"region": (0, 0, 0, 3, 20, 20), "layout": "DHW"},
    "save": {"path": "out.jpg", "image": RGB},
    "set_num_threads": {"count": 1},
    "set_pool_limit": {"bytes": 1 << 30},
    "set_simd_target": {"name": ""},
    "synchronize": {"device": "cpu"},
    "text_size": {"text": "Text", "font": "DejaVuSans"},
    "wrap": {"obj": RGB, "layout": "HWC", "color": "rgb"},
    "Drawing.arrow": {**ENDS, "head": 3},
    "Drawing.blur": {"box": BOXES[0], "size": 3, **XYXY},
    "Drawing.box": {"box": BOXES[0], **CLOSED, **XYXY},
    "Drawing.circle": {"center": (9, 9), "radius": 5, **CLOSED},
    "Drawing.line": ENDS,
    "Drawing.mask": {"mask": MASK, "box": BOXES[0], **XYXY},
    "Drawing.point": {"center": (9, 9)},
    "Drawing.polygon": {"points": POINTS, **CLOSED},
    "Drawing.polyline": {"points": POINTS, "color": RED},
    "Drawing.rotated_box": {"center": (9, 9), **SIZE, "angle": 30, **CLOSED},
    "Drawing.text": {"text": "Text", "corner": (1, 1), "background": RED, "font": "DejaVuSans"},
    "Geometry.to_input": {"coordinates": BOXES, **XYXY},
    "Geometry.to_output": {"coordinates": BOXES, **XYXY},
    "Image.__init__": {"format": "nv12", "planes": [GRAY, GRAY[:12]]},
    "Image.empty": {"format": "nv12", **SIZE},
    "Image.to": {"device": "cpu"},
    "Loader.__init__": {"files": ["in.png"], "pipeline": STEPS, "threads": 1},
    "NpyWriter.__init__": {"path": "out.npy"},
    "NpyWriter.append": {"batch": RGB},
    "Pipeline.from_huggingface": {"name_or_path": "./config.json", "revision": None},
    "Pipeline.from_json": {"text": STEPS.to_json()},
    # The tests of recipes have the transforms that it takes.
    "Pipeline.from_torchvision": {"transform": None, "input": "pil"},
    "Pipeline.geometry": {**SIZE, "image": 0},
    "Pipeline.then": {"more": STEPS},
    "Stream.borrow": {"stream": 0},
    "Tensor.__array__": {"dtype": "float32", "copy": True},
    "Tensor.__dlpack__": {"max_version": (1, 0), "dl_device": (1, 0), "copy": True},
    "Tensor.__getitem__": {"key": 0},
    "Tensor.empty": {"shape": (4, 5, 3), "layout": "HWC", "memory": "host"},
    "Tensor.permute": {"*order": (2, 0, 1)},
    "Tensor.region": SIZE,
    "Tensor.reshape": {"*shape": (32, 24, 3), "layout": "HWC"},
    "Tensor.to": {"device": "cpu"},
    "Tensor.with_color": {"color": "bgr"},
    "Tensor.with_layout": {"layout": "DHW"},
    "Window.__init__": {**VIEW, "labels": ["one"]},
    "Window.wait": {"seconds": 0.5},
    "presets.by_name": {"name": "yolo"},
    "ray.map_batches": {"dataset": None, "pipeline": STEPS, "threads": 1, "actors": 1},
    "ray.Stage.__init__": {"pipeline": STEPS, "threads": 1},
    "ray.Stage.__call__": {"batch": {"image": RGB[None]}},
}
RECEIVERS = {
    "Drawing": px.Drawing,
    "Geometry": lambda: STEPS.geometry(width=32, height=24),
    "Image": lambda: px.Image("nv12", [GRAY, GRAY[:12]]),
    "Loader": lambda: px.Loader(["in.png"]),
    "NpyWriter": lambda: px.NpyWriter("out.npy"),
    "Pipeline": px.Pipeline,
    "Stream": lambda: px.Stream.borrow(0),
    "Tensor": lambda: px.wrap(RGB),
    "Window": px.Window,
    "ray.Stage": lambda: importlib.import_module("pixloom.ray").Stage(STEPS),
}


def write_files():
    px.save("in.png", RGB)
    Path("config.json").write_text(json.dumps({"image_processor_type": "ViTImageProcessor"}))


@functools.cache
def signatures():
    """For each public function and method, its parameters' annotations and defaults, as text."""
    found = {}

    def visit(body, prefix):
        for node in body:
            if isinstance(node, ast.ClassDef):
                visit(node.body, f"{prefix}{node.name}.")
            elif isinstance(node, ast.FunctionDef):
                found.setdefault(prefix + node.name, _parameters(node.args))

    files = {"_core.pyi": "", "_loader.py": "", "presets.py": "presets.", "ray.py": "ray."}
    for file, prefix in files.items():
        visit(ast.parse(Path(px.__file__).with_name(file).read_text()).body, prefix)
    return {name: parameters for name, parameters in found.items() if _is_public(name)}


def _parameters(args):
    ordered = args.posonlyargs + args.args
    defaults = [None] * (len(ordered) - len(args.defaults)) + args.defaults + args.kw_defaults
    named = [(one.arg, one, default) for one, default in zip(ordered + args.kwonlyargs, defaults)]  # noqa: B905
    named += [("*" + args.vararg.arg, args.vararg, None)] if args.vararg else []
    return {
        name: (ast.unparse(one.annotation), default and ast.unparse(default))
        for name, one, default in named
        if name != "self"
    }


def _is_public(name):
    parts = name.split(".")
    is_hidden = any(part.startswith("_") and not part.endswith("__") for part in parts)
    return parts[0] in [*px.__all__, "ray"] and not is_hidden and not name.endswith("buffer__")


def member(name):
    importlib.import_module("pixloom.ray")
    return functools.reduce(getattr, name.split("."), px)


def is_builder(name):
    return name.startswith("Pipeline.") and name.removeprefix("Pipeline.") in px.__all__


def forms(name):
    """The arguments of each valid call. A builder's include those for the call of its pipeline."""
    name = name.removeprefix("Pipeline.") if is_builder(name) else name
    given = _ON_IMAGES.get(name, _OTHERS.get(name, {}))
    images = {"images": RGB} if name in _ON_IMAGES else {}
    return [images | form for form in (given if isinstance(given, list) else [given])]


def call(name, arguments):
    """Makes the call. What only describes work, such as a drawing, is then put to work."""
    arguments = dict(arguments)
    spread = [arguments.pop(key) for key in list(arguments) if key.startswith("*")]
    owner, _, method = name.rpartition(".")
    if is_builder(name):
        inputs = ["image", "boxes"] if method == "crop_resize" else ["images"]
        spread = [arguments.pop(key) for key in inputs]
        return getattr(px.Pipeline(), method)(**arguments)(*spread)
    if owner == "Pipeline" and "boxes" in arguments:
        function = getattr(px.Pipeline().crop_resize(**SIZE, **XYXY), method)
    elif method == "__init__":
        function = member(owner)
    else:
        function = getattr(RECEIVERS[owner](), method) if owner in RECEIVERS else member(name)
    result = function(*spread, **arguments)
    if isinstance(result, px.Drawing):
        return px.draw(RGB, result)
    if isinstance(result, px.Loader):
        return [batch.images for _, batch in zip(range(2), result, strict=False)]
    return result.update(RGB) if isinstance(result, px.Window) else result


def tensors_in(result):
    if isinstance(result, list | tuple):
        return [tensor for part in result for tensor in tensors_in(part)]
    return [result] if isinstance(result, px.Tensor) else []


def digest(result):
    """Of the values of a result's tensors, with all NaNs alike."""
    total = hashlib.sha1()
    for tensor in tensors_in(result):
        array = tensor.numpy()
        total.update(np.where(array == array, array, 1).tobytes())
    return total.hexdigest()
