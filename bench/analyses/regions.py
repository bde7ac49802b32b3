"""Connected components and Canny's edges, on 16 frames of 1080p."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import pixloom as px
from bench.analyses import Case
from bench.measure import Run

FRAMES, HEIGHT, WIDTH = 16, 1080, 1920
LOW, HIGH = 50, 150
MAX_REGIONS = 1024

Frame = Callable[[], NDArray[Any]]


def _clouds(cell: int) -> NDArray[Any]:
    coarse = np.random.default_rng(cell).standard_normal((HEIGHT // cell, WIDTH // cell))
    return np.asarray(cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC))


@cache
def blobs() -> NDArray[Any]:
    """A few hundred, with ragged outlines, on a third of the frame."""
    return np.asarray(_clouds(60) + 0.1 * _clouds(6) > 0.4, np.uint8)


@cache
def scene() -> NDArray[Any]:
    """The blobs on a textured ground: about one pixel in forty is an edge."""
    shades = 90 + 70.0 * blobs() + 20 * _clouds(120) + 12 * _clouds(5)
    return np.asarray(np.clip(shades, 0, 255), np.uint8)


@cache
def gray_noise() -> NDArray[Any]:
    return np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH), np.uint8)


def speckles() -> NDArray[Any]:
    return np.asarray(gray_noise() >> 7)


def _batch(frame: Frame, device: str) -> px.Tensor:
    frames = np.broadcast_to(frame(), (1 if device == "cpu" else FRAMES, HEIGHT, WIDTH))
    return px.wrap(frames, "NHW").to(device).packed()


def _with_npp(operator: str, frame: Frame, *arguments: int) -> Run:
    import torch

    from bench import npp

    run: Run = getattr(npp, operator)(torch.from_dlpack(_batch(frame, "cuda")), *arguments)
    return run


def _components(name: str, frame: Frame, with_stats: bool) -> Case:
    def ours(device: str) -> Run:
        masks, capacity = _batch(frame, device), MAX_REGIONS * with_stats
        found = px.connected_components(masks, max_count=capacity)
        areas = cv2.connectedComponentsWithStats(frame())[2][1:, cv2.CC_STAT_AREA]
        counted = np.bincount(np.asarray(found.labels[-1]).ravel())[1:]
        assert np.array_equal(np.sort(counted), np.sort(areas))
        return lambda: px.connected_components(masks, max_count=capacity, out=list(found))

    def peer() -> Run:
        mask, labels = frame(), np.empty((HEIGHT, WIDTH), np.int32)
        if with_stats:
            return lambda: cv2.connectedComponentsWithStats(mask, labels)
        return lambda: cv2.connectedComponents(mask, labels)

    npp = None if with_stats else partial(_with_npp, "labels", frame)
    return Case(name, ours, peer, cpu_share=1 / FRAMES, gpu_peer=npp)


def _edges(name: str, frame: Frame) -> Case:
    def ours(device: str) -> Run:
        images = _batch(frame, device)
        out = px.canny(images, LOW, HIGH)
        with_ipp = cv2.ipp.useIPP()
        cv2.ipp.setUseIPP(False)
        assert np.array_equal(out[-1], cv2.Canny(frame(), LOW, HIGH))
        cv2.ipp.setUseIPP(with_ipp)
        steps = px.Pipeline().canny(LOW, HIGH)
        return lambda: steps(images, out=out)

    def peer() -> Run:
        image, out = frame(), np.empty_like(frame())
        return lambda: cv2.Canny(image, LOW, HIGH, out)

    npp = partial(_with_npp, "edges", frame, LOW, HIGH)
    return Case(name, ours, peer, cpu_share=1 / FRAMES, gpu_peer=npp)


CASES = [
    _components("components, blobs", blobs, False),
    _components("components, noise", speckles, False),
    _components("components with stats, blobs", blobs, True),
    _edges("canny, scene", scene),
    _edges("canny, noise", gray_noise),
]
