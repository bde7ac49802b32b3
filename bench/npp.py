"""NPP's counterparts of the single operators, if the toolkit's libraries can be found.

NPP takes the frames as one tall image, which favours it. Its results are not OpenCV's.
"""

import ctypes
import glob
import os
from ctypes import Structure, byref, c_double, c_float, c_int, c_short, c_size_t, c_uint, c_void_p
from functools import cache
from typing import Any

import cv2
import torch

from bench.measure import Run
from bench.operators import TURN

_LINEAR, _CUBIC, _SUPER = 2, 4, 8
_REPLICATE = 2


class _Pair(Structure):
    """A size or a point."""

    _fields_ = (("x", c_int), ("y", c_int))


class _Rect(Structure):
    _fields_ = (("corner", _Pair), ("size", _Pair))


class _Context(Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("flags", c_uint),
        ("reserved", c_int),
    )


@cache
def _libraries() -> list[ctypes.CDLL]:
    folder = os.path.join(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64")
    parts = ("c", "icc", "idei", "if", "ig", "im", "ist")
    paths = [path for part in parts for path in glob.glob(f"{folder}/libnpp{part}.so.*")[:1]]
    return [ctypes.CDLL(path, ctypes.RTLD_GLOBAL) for path in paths]


def _function(name: str) -> Any:
    return next(getattr(library, name) for library in _libraries() if hasattr(library, name))


def _bind(name: str, *arguments: Any) -> Run:
    name = f"nppi{name}_Ctx"
    function = _function(name)
    gpu = torch.cuda.get_device_properties(0)
    threads = gpu.max_threads_per_multi_processor
    context = _Context(None, 0, gpu.multi_processor_count, threads, 1024, 48 << 10)
    context.major, context.minor = gpu.major, gpu.minor

    def run() -> None:
        pointers = (c_void_p(a.data_ptr()) if torch.is_tensor(a) else a for a in arguments)
        status = function(*pointers, context)
        if status < 0:
            raise RuntimeError(f"{name} failed with the status {status}")

    return run


def _pointers(*tensors: Any) -> Any:
    return (c_void_p * len(tensors))(*(tensor.data_ptr() for tensor in tensors))


def _median(side: int, tall: Any, tall_out: Any) -> Run:
    """NPP's median has no border, so it leaves out the outermost pixels."""
    half, step = side // 2, tall.stride(0)
    inner = _Pair(tall.shape[1] - 2 * half, tall.shape[0] - 2 * half)
    mask, room = _Pair(side, side), c_uint()
    _bind("FilterMedianGetBufferSize_8u_C3R", inner, mask, byref(room))()
    scratch = torch.empty(room.value + 1, dtype=torch.uint8, device="cuda")
    images = (tall[half:, half:], step, tall_out[half:, half:], step)
    return _bind("FilterMedian_8u_C3R", *images, inner, mask, _Pair(half, half), scratch)


def _warp(frames: Any, out: Any) -> Run:
    """Frame by frame, since turning the tall image is other work."""
    size, step = _Pair(frames.shape[2], frames.shape[1]), frames.stride(1)
    whole, matrix = _Rect(_Pair(), size), (c_double * 6)(*TURN.ravel())
    calls = [
        _bind("WarpAffine_8u_C3R", frame, size, step, whole, to, step, whole, matrix, _LINEAR)
        for frame, to in zip(frames, out, strict=True)
    ]
    return lambda: [call() for call in calls]


def peer(name: str, frames: Any, out: Any) -> Run | None:
    """None if there is no NPP, or it lacks the operator."""
    if not _libraries():
        return None
    tall, tall_out = frames.flatten(0, 1), out.flatten(0, 1)
    size, out_size = (_Pair(t.shape[1], t.shape[0]) for t in (tall, tall_out))
    source, target = ((t, t.stride(0) * t.element_size()) for t in (tall, tall_out))
    plain = (*source, *target, size)
    bordered = (*source, size, _Pair(), *target, size)
    match name.split():
        case ["linear" | "cubic" | "area" as kind, *_]:
            way = {"linear": _LINEAR, "cubic": _CUBIC, "area": _SUPER}[kind]
            before, after = (size, _Rect(_Pair(), size)), (out_size, _Rect(_Pair(), out_size))
            return _bind("Resize_8u_C3R", *source, *before, *target, *after, way)
        case ["bgr", "to", "rgb"]:
            return _bind("SwapChannels_8u_C3R", *plain, (c_int * 3)(2, 1, 0))
        case ["bgr", "to", "gray"]:
            return _bind("ColorToGray_8u_C3C1R", *plain, (c_float * 3)(0.114, 0.587, 0.299))
        case ["bgr", "to", "hsv"]:
            return _bind("RGBToHSV_8u_C3R", *plain)
        case ["nv12", "to", "rgb"]:
            planes = _pointers(tall, tall[out_size.y :])
            return _bind("NV12ToRGB_8u_P2C3R", planes, source[1], *target, out_size)
        case ["to", "float32"]:
            return _bind("Convert_8u32f_C3R", *plain)
        case ["to", "NCHW"]:
            return _bind("Copy_8u_C3P3R", *source, _pointers(*out.view(3, -1)), size.x, size)
        case ["flip"]:
            return _bind("Mirror_8u_C3R", *plain, 1)
        case ["warp", "affine"]:
            return _warp(frames, out)
        case ["gaussian", "5x5"]:
            return _bind("FilterGaussBorder_8u_C3R", *bordered, 201, _REPLICATE)
        case ["gaussian", "15x15"]:
            taps = torch.from_numpy(cv2.getGaussianKernel(15, 3, cv2.CV_32F)).cuda()
            return _bind("FilterGaussAdvancedBorder_8u_C3R", *bordered, 15, taps, _REPLICATE)
        case ["box", "7x7"]:
            return _bind("FilterBoxBorder_8u_C3R", *bordered, _Pair(7, 7), _Pair(3, 3), _REPLICATE)
        case ["median", sides]:
            return _median(int(sides[0]), tall, tall_out)
        case ["dilate", "5x5"]:
            mask = torch.ones(25, dtype=torch.uint8, device="cuda")
            window = (mask, _Pair(5, 5), _Pair(2, 2))
            return _bind("DilateBorder_8u_C3R", *bordered, *window, _REPLICATE)
        case ["bilateral"]:
            disc = (2, 1, c_float(50**2), c_float(50**2))
            return _bind("FilterBilateralGaussBorder_8u_C3R", *bordered, *disc, _REPLICATE)
    return None


def measurement(name: str, frames: Any) -> Run:
    """One of NPP's statistics, such as "MinMaxIndx_8u_C1R". It gives one result for all frames."""
    tall = frames.flatten(0, 1)
    size, room = _Pair(tall.shape[1], tall.shape[0]), c_size_t()
    kind, suffix = name.replace("Mean_", "Mean").split("_", 1)
    if kind == "HistogramEven":
        _bind(f"{kind}GetBufferSize_{suffix}", size, 257, byref(room))()
    else:
        _bind(f"{kind}GetBufferHostSize_{suffix}", size, byref(room))()
    scratch = torch.empty(room.value + 1, dtype=torch.uint8, device="cuda")
    results = torch.empty((4, 256), dtype=torch.int64, device="cuda")
    rest = {
        "HistogramEven": (results, 257, 0, 256 ** tall.element_size(), scratch),
        "MinMaxIndx": (*results, scratch),
        "MeanStdDev": (scratch, *results[:2]),
        "CountInRange": (results, 1, 255, scratch),
    }[kind]
    return _bind(name, tall, tall.stride(0) * tall.element_size(), size, *rest)


def _scratch(name: str, size: Any) -> Any:
    room = c_int()
    if _function(name)(size, byref(room)) < 0:
        raise RuntimeError(f"{name} failed")
    return torch.empty(room.value + 1, dtype=torch.uint8, device="cuda")


def labels(frames: Any) -> Run:
    """Connected components of NHW bytes. NPP labels the background too, and has no statistics."""
    count, height, width = frames.shape
    size, pixels, eight = _Pair(width, count * height), frames.numel(), 0
    target = (torch.empty_like(frames, dtype=torch.int32), 4 * width, size)
    scratch = _scratch("nppiLabelMarkersUFGetBufferSize_32u_C1R", size)
    label = _bind("LabelMarkersUF_8u32u_C1R", frames, width, *target, eight, scratch)
    scratch = _scratch("nppiCompressMarkerLabelsGetBufferSize_32u_C1R", pixels)
    number = _bind("CompressMarkerLabelsUF_32u_C1IR", *target, pixels, byref(c_int()), scratch)
    return lambda: (label(), number())


def edges(frames: Any, low: int, high: int) -> Run:
    """Canny's, of NHW bytes."""
    count, height, width = frames.shape
    size = _Pair(width, count * height)
    images = (frames, width, size, _Pair(), torch.empty_like(frames), width, size)
    sobel, three, l1 = 0, 200, 1
    how = (sobel, three, c_short(low), c_short(high), l1, _REPLICATE)
    scratch = _scratch("nppiFilterCannyBorderGetBufferSize", size)
    return _bind("FilterCannyBorder_8u_C1R", *images, *how, scratch)
