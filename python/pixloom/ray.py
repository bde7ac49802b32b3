"""A pipeline as a stage of Ray Data. Needs `pip install pixloom[ray]`.

from pixloom.ray import map_batches

files = ray.data.read_binary_files("photos/", include_paths=True)
tensors = map_batches(files, px.presets.imagenet(), column="bytes")
"""

import logging
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pixloom as px

__all__ = ["Stage", "map_batches"]

_log = logging.getLogger(__name__)


def _check(op: str, kind: type, **arguments: object) -> None:
    """On an actor, a wrong argument would show late and far from its cause."""
    for name, value in arguments.items():
        if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
            found = type(value).__name__
            raise TypeError(f"{op}: {name} is of type {found} but must be of type {kind.__name__}")


def _check_stage(op: str, pipeline: object, skip_bad: object, **words: object) -> None:
    _check(op, px.Pipeline, pipeline=pipeline)
    _check(op, bool, skip_bad=skip_bad)
    _check(op, str, **words)


class Stage:
    """The class of the actors: takes a batch as NumPy columns, and returns one.

    `column` holds paths, the bytes of files, or pixels. The results go to `output`, and `column` is
    dropped unless it holds paths. With `skip_bad`, the row of a file that cannot be read is
    logged and left out. `threads` is set for the whole process.
    """

    def __init__(
        self,
        pipeline: px.Pipeline,
        *,
        column: str = "image",
        output: str = "image",
        device: str = "cpu",
        threads: int | None = None,
        skip_bad: bool = False,
    ) -> None:
        _check_stage("Stage", pipeline, skip_bad, column=column, output=output, device=device)
        px.device_name(device)  # refuses a device that is not there
        if threads is not None:
            px.set_num_threads(threads)
        self._pipeline = pipeline
        self._column = column
        self._output = output
        self._device = device
        self._skip_bad = skip_bad
        self._decoders = ThreadPoolExecutor(px.num_threads())

    def __call__(self, batch: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        _check("Stage", Mapping, batch=batch)
        if self._column not in batch:
            names = ", ".join(map(str, batch))
            raise px.InvalidArgument(
                f"Stage: there is no column {self._column!r}; the batch has {names}"
            )
        items = batch[self._column]
        images = list(self._decoders.map(lambda row: self._read(batch, row), range(len(items))))
        kept = [row for row, image in enumerate(images) if image is not None]
        if not kept:
            return {}
        columns = {
            name: values if len(kept) == len(items) else values[kept]
            for name, values in batch.items()
            if name != self._column or _is_path(items[kept[0]])
        }
        results = self._pipeline([images[row] for row in kept], device=self._device)
        if isinstance(results, list):
            ragged = columns[self._output] = np.empty(len(results), object)
            for row, result in enumerate(results):
                ragged[row] = result.numpy()
        else:
            columns[self._output] = results.numpy()
        return columns

    def _read(self, batch: Mapping[str, NDArray[Any]], row: int) -> Any:
        item = batch[self._column][row]
        try:
            if _is_path(item):
                return px.load(item)
            if item is None:
                raise px.IoError(f"the column {self._column!r} has no value")
            return px.decode(item) if isinstance(item, bytes) else item
        except px.IoError as error:
            # Bytes have no name, but Ray's readers put one beside them.
            named = "path" in batch and not _is_path(item)
            message = f'"{batch["path"][row]}": {error}' if named else str(error)
            if not self._skip_bad:
                raise px.IoError(message) from None
            _log.warning("skipped: %s", message)
            return None


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def map_batches(
    dataset: Any,
    pipeline: px.Pipeline,
    *,
    column: str = "image",
    output: str = "image",
    device: str = "auto",
    threads: int | None = None,
    actors: int | None = None,
    batch_size: int = 64,
    skip_bad: bool = False,
    **ray_options: Any,
) -> Any:
    """`dataset.map_batches` with a `Stage` on each GPU, or on each group of `threads` cores.

    `device` is cpu, cuda, or auto for cuda if the cluster has GPUs. Without `actors`, Ray starts as
    many as there is work and room for. `ray_options` go to `Dataset.map_batches`.
    """
    _check_stage("map_batches", pipeline, skip_bad, column=column, output=output, device=device)
    if device not in ("auto", "cpu", "cuda"):
        raise px.InvalidArgument(
            f"map_batches: device is {device!r} but must be auto, cpu or cuda; Ray picks the GPU"
        )
    for name, count in (("threads", threads), ("actors", actors), ("batch_size", batch_size)):
        if count is None:
            continue
        _check("map_batches", int, **{name: count})
        if count < 1:
            raise px.InvalidArgument(f"map_batches: {name} is {count} but must be at least 1")
    import ray

    if not ray.is_initialized():
        ray.init()
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if device == "auto":
        has_gpus = px.built_with_cuda() and any(node.get("GPU") for node in nodes)
        device = "cuda" if has_gpus else "cpu"
    threads = threads or _threads_for(device, nodes)
    return dataset.map_batches(
        Stage,
        fn_constructor_args=(pipeline,),
        fn_constructor_kwargs={
            "column": column,
            "output": output,
            "device": device,
            "threads": threads,
            "skip_bad": skip_bad,
        },
        batch_size=batch_size,
        batch_format="numpy",
        **{
            "compute": ray.data.ActorPoolStrategy(size=actors),
            "num_cpus": threads,
            "num_gpus": int(device == "cuda"),
            "udf_modifying_row_count": skip_bad,
            **ray_options,
        },
    )


def _threads_for(device: str, nodes: list[dict[str, float]]) -> int:
    """A size of actor that fits every node, and leaves a core for the tasks that feed it."""
    if device == "cuda":
        shares = [(node.get("CPU", 0) - 1) // node["GPU"] for node in nodes if node.get("GPU")]
    else:
        shares = [min(node["CPU"] - 1, 4) for node in nodes if node.get("CPU")]
    return max(int(min(shares, default=1)), 1)
