"""docs/promises.md: what an earlier release offered or stored still holds.

The files of tests/promises only grow. Never change a line there to make a test pass.
"""

import ast
import dataclasses
import hashlib
import io
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from manual import COMMAND, with_sources
from support import ROOT

import pixloom as px

FOLDER = ROOT / "tests/promises"
PACKAGE = Path(px.__file__).parent
SAVED = {
    f"{path.stem}:{number}": json.loads(line)
    for path in sorted(FOLDER.glob("pipelines-v*.jsonl"))
    for number, line in enumerate(path.read_text().splitlines(), 1)
}
PICKLES = sorted(FOLDER.glob("objects-*.pickle"))


@with_sources
def test_the_public_names_are_those_that_are_listed(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import interface

    files = interface.current(PACKAGE, COMMAND)
    assert interface.broken(files) == [], "promised names are gone or changed"
    stale = [str(path) for path, text in files.items() if (ROOT / path).read_text() != text]
    assert stale == [], "run `make interface`"


def pixels(*shape):
    """Unlike those of NumPy's generators, these bytes can never change."""
    data = hashlib.shake_128(b"pixloom").digest(math.prod(shape))
    return np.frombuffer(data, np.uint8).reshape(shape)


def fingerprint(tensor):
    digest = hashlib.sha256(tensor.numpy().tobytes()).hexdigest()[:16]
    return f"{'x'.join(map(str, tensor.shape))} {tensor.layout} {tensor.dtype} {digest}"


def result_of(saved, device):
    pipeline = px.Pipeline.from_json(json.dumps(saved["pipeline"]))
    return fingerprint(pipeline(pixels(*saved["input"]), saved.get("boxes"), device=device, seed=3))


def test_saved_pipelines_give_their_results(device):
    results = {name: result_of(saved, device) for name, saved in SAVED.items()}
    assert results == {name: saved["result"] for name, saved in SAVED.items()}


def written_version():
    return json.loads(px.Pipeline().to_json())["version"]


def test_each_version_of_the_format_has_saved_pipelines():
    versions = {saved["pipeline"].get("version", 1) for saved in SAVED.values()}
    assert versions == set(range(1, written_version() + 1))
    with pytest.raises(px.InvalidArgument, match="version"):
        px.Pipeline.from_json(json.dumps({"version": written_version() + 1, "steps": []}))


def test_the_saved_pipelines_set_every_argument_of_every_step():
    newest = [
        s["pipeline"] for s in SAVED.values() if s["pipeline"].get("version") == written_version()
    ]
    steps = [step for pipeline in newest for step in pipeline["steps"]]
    stub = ast.parse((PACKAGE / "_core.pyi").read_text()).body
    (pipeline,) = (node for node in stub if getattr(node, "name", "") == "Pipeline")
    builders = [node for node in pipeline.body if getattr(node, "name", "") in px.__all__]
    assert {builder.name for builder in builders} == {step["op"] for step in steps}

    unused = []
    for builder in builders:
        given = builder.args
        defaults = (
            [None] * (len(given.args) - len(given.defaults)) + given.defaults + given.kw_defaults
        )
        for argument, default in list(zip(given.args + given.kwonlyargs, defaults, strict=True))[
            1:
        ]:
            default = default and ast.literal_eval(default)
            values = [
                step.get(argument.arg, default) for step in steps if step["op"] == builder.name
            ]
            if all(value == default for value in values):
                unused.append(f"{builder.name}: {argument.arg}")
    assert unused == ["threshold: chosen"]  # which only the function takes


def samples():
    """An object of each class that pickles. A release that stores one otherwise adds a file."""
    tensor = px.wrap(pixels(3, 4, 6), "CHW", color="bgr")
    pipeline = px.Pipeline().resize(shorter=8, like="pillow").rotate(30).normalize(mean=(1, 2, 3))
    loader = px.Loader(["cat.png", "none"], pipeline, batch_size=1, color="bgr", skip_bad=True)
    tuples = [one for one in public_classes() if issubclass(one, tuple) and one is not px.TextSize]
    errors = [one for one in public_classes() if issubclass(one, Exception)]
    return {
        "Tensor": [tensor, px.cast(tensor, "float16"), tensor[0, 0, 0]],
        "Image": [px.Image("nv12", [pixels(4, 6), pixels(2, 3, 2)], "bt709", "full")],
        "Pipeline": [pipeline],
        "Geometry": [one.geometry(width=40, height=30) for one in (pipeline, px.presets.yolo())],
        "Loader": [loader],
        "Loaded": [px.Loaded(tensor, [1], ["cat.png"], [6], [4])],
        "Failure": [px.Failure(2, "none", "there is no such file")],
        "TextSize": [px.TextSize(3, 2, 1)],
        **{one.__name__: [one(*px.wrap(pixels(len(one._fields), 2)))] for one in tuples},
        **{one.__name__: [one("the cause")] for one in errors},
    }


# They stand for something of this process, or are made of such things.
NOT_PICKLED = {
    "Drawing": px.Drawing,
    "MemoryStats": lambda: px.MemoryStats.__new__(px.MemoryStats),
    "NpyWriter": lambda: px.NpyWriter("batch.npy"),
    "Stream": lambda: px.Stream.borrow(0),
    "Window": px.Window,
}


def public_classes():
    return [value for name in px.__all__ if isinstance(value := getattr(px, name), type)]


def observed(value):
    """What a user can see of it, in a form that compares."""
    match value:
        case px.Tensor():
            seen = fingerprint(value), value.color, value.device
        case px.Image():
            seen = value.format, value.matrix, value.range, observed(value.planes)
        case px.Geometry():
            seen = value.width, value.height, value.matrix.tolist(), str(value.scale_x)
        case px.Loader():
            with pytest.warns(match="none"):
                seen = observed(list(value)), [failure.index for failure in value.failures]
        case px.Loaded() | px.Failure():
            seen = [observed(getattr(value, field.name)) for field in dataclasses.fields(value)]
        case Exception():
            seen = value.args
        case list() | tuple():
            seen = [observed(item) for item in value]
        case _:
            seen = value
    return type(value), seen


class PublicUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert (module, name in px.__all__) == ("pixloom", True), f"{module}.{name} is not public"
        return super().find_class(module, name)


@pytest.fixture
def beside_a_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    px.save("cat.png", pixels(10, 12, 3))


@pytest.mark.usefixtures("beside_a_picture")
@pytest.mark.parametrize("path", [*PICKLES, None], ids=lambda path: path.stem if path else "new")
def test_pickles_load_and_name_only_public_classes(path):
    expected = samples()
    data = path.read_bytes() if path else pickle.dumps(expected)
    for name, objects in PublicUnpickler(io.BytesIO(data)).load().items():
        assert observed(objects) == observed(expected[name])


@pytest.mark.usefixtures("beside_a_picture")
def test_every_class_that_pickles_is_in_a_stored_pickle():
    stored = {name for path in PICKLES for name in pickle.loads(path.read_bytes())}
    assert stored == {one.__name__ for one in public_classes()} - set(NOT_PICKLED)
    for make in NOT_PICKLED.values():
        value = make()
        with pytest.raises(TypeError, match="pickle"):
            pickle.dumps(value)
