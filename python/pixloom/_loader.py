"""From files to batches."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import pathlib
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pixloom._core import LoaderPass, Pipeline, Tensor

if TYPE_CHECKING:
    from pixloom._types import DeviceLike, Path


@dataclass(frozen=True)
class Loaded:
    """One batch of a Loader. The lists have an entry for each image.

    images: one stacked tensor if the pipeline fixes the size, else a list.
    indices: counted among all the files, bad ones included: the key to their labels.
    widths, heights: of the pictures as they entered the pipeline, for `Pipeline.geometry`.
    """

    images: Tensor | list[Tensor]
    indices: list[int]
    paths: list[str]
    widths: list[int]
    heights: list[int]


@dataclass(frozen=True)
class Failure:
    """A file that gave no image. The message names it and the cause."""

    index: int
    path: str
    message: str


@functools.cache
def _load_nvjpeg_from_pip() -> None:
    """The system's loader does not look in site-packages, but finds what is already loaded."""
    for folder in sys.path:
        for library in sorted(pathlib.Path(folder).glob("nvidia/*/lib/libnvjpeg.so.*")):
            with contextlib.suppress(OSError):
                ctypes.CDLL(str(library))


class Loader:
    """Turns files into batches, in order, while threads decode, upload and run the pipeline ahead.

    Each `for` loop is a new pass over `files`, which is read a little ahead and may be endless.

    batch_size: only the last batch has fewer images.
    device: where the pipeline runs and the batches live; by default the CPU.
    color, upright, max_pixels: as for `load`.
    skip_bad: a file that cannot be read, or that the pipeline refuses, is left out with a warning.
        Otherwise it raises, and the iterator can go on with the other files. Either way it is
        listed in `failures`, which each pass begins anew.
    gpu_decode: on a GPU, nvJPEG decodes the JPEGs that it can. Its pixels are close to Pillow's,
        not equal. `decoder` names what decodes them.
    seed: for random steps, which draw anew for each file. Each pass adds 1 to it.
    threads: how many decode; by default `num_threads()`.
    prefetch_bytes: no file beyond the next batch is begun while results of this size wait there.
    """

    def __init__(
        self,
        files: Iterable[Path],
        pipeline: Pipeline | None = None,
        *,
        batch_size: int = 32,
        device: DeviceLike | None = None,
        color: str | None = "rgb",
        upright: bool = True,
        max_pixels: int = 2**28,
        skip_bad: bool = False,
        gpu_decode: bool = False,
        seed: int = 0,
        threads: int | None = None,
        prefetch_bytes: int = 2**28,
    ) -> None:
        if isinstance(files, str | bytes | os.PathLike):
            raise TypeError(
                f"Loader: files is the one path {files!r} but must be several, "
                'such as sorted(Path(folder).rglob("*.jpg"))'
            )
        self._files = files
        self._pipeline = Pipeline() if pipeline is None else pipeline
        self._batch_size = batch_size
        self._skips = skip_bad
        self._gpu_decode = gpu_decode
        self._seed = seed
        self._options = {
            "device": device,
            "color": color,
            "upright": upright,
            "max_pixels": max_pixels,
            "threads": threads,
            "prefetch_bytes": prefetch_bytes,
        }
        self.failures: list[Failure] = []
        # A pass over nothing finds a wrong argument, or a missing GPU, now.
        self.decoder: str = self._begin(()).decoder()

    def _begin(self, files: Iterable[Path]) -> LoaderPass:
        if isinstance(self._gpu_decode, bool | np.bool_) and self._gpu_decode:
            _load_nvjpeg_from_pip()
        return LoaderPass(
            files,
            self._pipeline,
            batch_size=self._batch_size,
            skip_bad=self._skips,
            gpu_decode=self._gpu_decode,
            seed=self._seed,
            **self._options,
        )

    def __iter__(self) -> Iterator[Loaded]:
        self.failures = []
        batches = _Batches(self._begin(self._files), self.failures, self._skips)
        self._seed += 1
        return batches

    def __len__(self) -> int:
        """The number of batches if no file is bad."""
        if not isinstance(self._files, Sized):
            raise TypeError("Loader: its files have no length")
        return -(-len(self._files) // self._batch_size)


class _Batches:
    """Not a generator, which would end at the first bad file's exception."""

    def __init__(self, source: LoaderPass, failures: list[Failure], warns: bool) -> None:
        self._source = source
        self._failures = failures
        self._reported = 0
        self._warns = warns
        self._turn = threading.Lock()

    def __iter__(self) -> _Batches:
        return self

    def __next__(self) -> Loaded:
        with self._turn:
            try:
                batch = self._source.next()
            finally:
                self._report()
        if batch is None:
            raise StopIteration
        return Loaded(*batch)

    def _report(self) -> None:
        found = [Failure(*fields) for fields in self._source.failures(self._reported)]
        self._reported += len(found)
        self._failures += found
        for failure in found if self._warns else ():
            warnings.warn(f"skipped a file: {failure.message}", RuntimeWarning, stacklevel=3)
