"""Measurements and equalisation of 32 frames of 1080p. The CPU's figures come from one of them.

Against NPP, whose results and scratch are allocated once, Pixloom is given `out`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import cv2
import numpy as np

import pixloom as px
from bench.analyses import Case
from bench.measure import Run
from bench.workloads import Array

FRAMES = 32


@cache
def _frame(dtype: str, channels: int) -> Array:
    """Smooth shading with grain, which fills a histogram unevenly, as a photograph does."""
    rng = np.random.default_rng(0)
    shading = cv2.resize(rng.random((18, 32, channels), np.float32), (1920, 1080))
    frame = 0.9 * shading + 0.1 * rng.random(shading.shape, np.float32)
    white = 1 if dtype == "float32" else np.iinfo(dtype).max
    return np.asarray(frame * white, dtype)


def _batch(frame: Array, device: str) -> px.Tensor:
    one = px.wrap(frame.reshape(1080, 1920, -1)).to(device)
    batch = px.Tensor.empty(
        (1 if device == "cpu" else FRAMES, *one.shape), one.dtype, device=device
    )
    for i in range(batch.shape[0]):
        px.copy(one, batch[i])
    return batch


def _case(
    name: str,
    ours: Callable[..., Any],
    opencv: Callable[[Array], Any],
    npp: str | None = None,
    dtype: str = "uint8",
    channels: int = 1,
) -> Case:
    def pixloom(device: str) -> Run:
        frame = _frame(dtype, channels)
        batch = _batch(frame, device)
        result, expected = ours(batch), opencv(frame)
        pairs = (
            zip(result, expected, strict=False)
            if isinstance(result, tuple)
            else [(result, expected)]
        )
        for found, theirs in pairs:
            if not np.allclose(np.ravel(found[-1]), np.ravel(theirs), rtol=1e-9, atol=0):
                raise AssertionError(f"{name} differs from OpenCV")
        if npp and device != "cpu":
            return lambda: ours(batch, out=result)
        return lambda: ours(batch)

    def peer() -> Run:
        frame = _frame(dtype, channels)
        return lambda: opencv(frame)

    def gpu_peer() -> Run:
        import torch

        from bench.npp import measurement

        assert npp
        return measurement(npp, torch.from_dlpack(_batch(_frame(dtype, channels), "cuda")))

    return Case(name, pixloom, peer, cpu_share=1 / FRAMES, gpu_peer=gpu_peer if npp else None)


def _calc_hist(frame: Array) -> Any:
    return cv2.calcHist([frame], [0], None, [256], [0, 256**frame.itemsize])


def _clahe(batch: px.Tensor) -> px.Tensor:
    return px.clahe(batch, clip_limit=2)


_OPENCV_CLAHE = cv2.createCLAHE(2)

CASES = [
    _case("histogram", px.histogram, _calc_hist, "HistogramEven_8u_C1R"),
    _case("histogram uint16", px.histogram, _calc_hist, "HistogramEven_16u_C1R", "uint16"),
    _case("equalize", px.equalize, cv2.equalizeHist),
    _case("clahe", _clahe, _OPENCV_CLAHE.apply),
    _case("clahe uint16", _clahe, _OPENCV_CLAHE.apply, dtype="uint16"),
    _case("min_max", px.min_max, cv2.minMaxLoc, "MinMaxIndx_8u_C1R"),
    _case("min_max float32", px.min_max, cv2.minMaxLoc, "MinMaxIndx_32f_C1R", "float32"),
    _case("count_nonzero", px.count_nonzero, cv2.countNonZero, "CountInRange_8u_C1R"),
    _case("mean_std", px.mean_std, cv2.meanStdDev, "Mean_StdDev_8u_C1R"),
    _case("mean_std 3 channels", px.mean_std, cv2.meanStdDev, channels=3),
    _case("mean_std float32", px.mean_std, cv2.meanStdDev, "Mean_StdDev_32f_C1R", "float32"),
]
