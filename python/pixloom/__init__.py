"""Exact, fused image processing for vision models, on the CPU and on CUDA.

    import pixloom as px

    prepare = px.Pipeline().resize(width=224, height=224).normalize().to_layout("CHW")
    batch = prepare([px.load(path) for path in paths], device="cuda")

Operators take NumPy, PyTorch, CuPy and JAX arrays and PIL images, one or a list, and return
Tensors that those libraries take without a copy.
"""

from pixloom import presets
from pixloom._core import (
    Geometry,
    Image,
    MemoryStats,
    Pipeline,
    Stream,
    Tensor,
    built_with_cuda,
    cast,
    center_crop,
    convert_color,
    copy,
    crop,
    crop_resize,
    cuda_device_count,
    decode,
    device_name,
    empty,
    encode,
    file_format,
    flip,
    letterbox,
    load,
    memory_stats,
    normalize,
    num_threads,
    pad,
    pad_to,
    resize,
    save,
    set_num_threads,
    set_pool_limit,
    set_simd_target,
    simd_target,
    simd_targets,
    synchronize,
    to_layout,
    trim_memory,
    version,
    wrap,
)
from pixloom._errors import DeviceError, Error, InvalidArgument, IoError, OutOfMemory

__version__ = version()

__all__ = [
    "DeviceError",
    "Error",
    "Geometry",
    "Image",
    "InvalidArgument",
    "IoError",
    "MemoryStats",
    "OutOfMemory",
    "Pipeline",
    "Stream",
    "Tensor",
    "built_with_cuda",
    "cast",
    "center_crop",
    "convert_color",
    "copy",
    "crop",
    "crop_resize",
    "cuda_device_count",
    "decode",
    "device_name",
    "empty",
    "encode",
    "file_format",
    "flip",
    "letterbox",
    "load",
    "memory_stats",
    "normalize",
    "num_threads",
    "pad",
    "pad_to",
    "presets",
    "resize",
    "save",
    "set_num_threads",
    "set_pool_limit",
    "set_simd_target",
    "simd_target",
    "simd_targets",
    "synchronize",
    "to_layout",
    "trim_memory",
    "version",
    "wrap",
]
