"""The C++ headers, the Python package and the command line use the same names."""

import ast
import dataclasses
import functools
import inspect
import re
from pathlib import Path

import pytest
from cli_support import ROOT, invoke

import pixloom as px

# What Python does in its own way, or has no use for.
ONLY_IN_CPP = {
    # Words, and the table of operators that front ends are built from.
    "": "size_of names name_of parse operators"
    # The DLPack protocol.
    " from_dlpack to_dlpack to_dlpack_versioned fits_dlpack delete_dlpack",
    # Indexing; streams are ordered for the caller; repr.
    "Tensor": "select slice data record str",
    "Pipeline": "steps",
    # len
    "Drawing": "size",
    # Iteration.
    "Loader": "next ready begin end",
    # `matrix` has it.
    "Geometry": "warp",
}
ONLY_IN_PYTHON = {
    "Tensor": "numpy",
    "Pipeline": "from_torchvision",
    # C++ has constructors for these.
    "Drawing": "copy",
    "Stream": "borrow",
    "Contours": "split",
}
# The functions whose options are not in the struct of the same name.
STRUCTS = {
    "load": "Load",
    "decode": "Load",
    "save": "Save",
    "encode": "Save",
    "show": "Show",
}
RUN = {"out", "device", "stream"}
INPUTS = {"images", "image", "volume", "path", "data", "format", "query", "train", "scores"}


@functools.cache
def headers():
    """Their text, without comments and internals."""
    paths = [path for path in ROOT.glob("include/pixloom/*.hpp") if path.stem != "opencv"]
    if not paths:
        pytest.skip("the headers are not here")
    text = re.sub(r"//.*", "", "".join(path.read_text() for path in sorted(paths)))
    shared = re.search(r"#define PIXLOOM_MORPHOLOGY(.*?[^\\])\n", text, re.S)[1].replace("\\", "")
    text = re.sub(r"^#(.*\\\n)*.*", "", text, flags=re.M).replace("PIXLOOM_MORPHOLOGY", shared)
    return re.sub(r"^namespace (?!pixloom).*?^}", "", text, flags=re.M | re.S)


def outline(text):
    """The declarations of one scope, without their bodies and braced initialisers."""
    count = 1
    while count:
        text, count = re.subn(r"\{[^{}]*\}", ";", text)
    return text


def body(name):
    start = rf"^(?:class|struct) (?:PIXLOOM_API )?{name} \{{"
    found = re.search(start + r"(\};|.*?^\};)", headers(), re.M | re.S)
    return outline(re.split(r"^ private:|\};\Z", found[1], flags=re.M)[0])


def fields(name):
    """Each data member, and its default where that is a plain number, truth or enumerator."""
    found = re.findall(r"(?:^|;)[^;()=]*[ >]([a-z]\w*)(?: = ([^;]*))?(?=;)", body(name))
    return {field: literal(default) for field, default in found}


def literal(text):
    if re.fullmatch(r"[A-Z]\w+::\w+", text):
        return text.split("::")[1]
    if re.fullmatch(r"[\d./ ]+|true|false", text):
        return eval(text.title())
    return None


def functions(text):
    return set(re.findall(r"^ *(?:[\w:<>,*&]+ )+([a-z_0-9]+)\(", text, re.M))


def steps():
    return {name for name in px.__all__ if hasattr(px.Pipeline, name)}


@functools.cache
def stub():
    tree = ast.parse((Path(px.__file__).parent / "_core.pyi").read_text())
    return {node.name: node for node in reversed(tree.body) if isinstance(node, ast.FunctionDef)}


def parameters(name):
    """Those of a Python function, with their defaults."""
    given = stub()[name].args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
    pairs = zip(given.args + given.kwonlyargs, defaults + given.kw_defaults, strict=True)
    return {one.arg: getattr(default, "value", None) for one, default in pairs}


def exceptions(name):
    return set(ONLY_IN_CPP.get(name, "").split()), set(ONLY_IN_PYTHON.get(name, "").split())


def test_cpp_and_python_have_the_same_functions():
    free = functions("\n".join(re.findall(r"^\S.*", headers(), re.M)))
    free |= set(re.findall(r"^PIXLOOM_FUNCTION\w*\(\w+, (\w+)\)", headers(), re.M))
    python = {name for name in px.__all__ if name.islower()} - {"presets"}
    assert (free - python, python - free) == exceptions("")


CLASSES = [name for name in px.__all__ if not name.islower()]


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_has_the_same_members(name):
    kind = getattr(px, name)
    if issubclass(kind, Exception):
        base = "std::runtime_error" if kind is px.Error else "Error"
        assert f"class PIXLOOM_API {name} : public {base} " in headers()
        return
    if issubclass(kind, tuple):
        assert list(fields(name)) == list(kind._fields)
    python = set(vars(px.Loader([])) if kind is px.Loader else vars(kind))
    if dataclasses.is_dataclass(kind):
        python |= {field.name for field in dataclasses.fields(kind)}
    python = {member for member in python if not member.startswith("_")}
    cpp = functions(body(name)) - {"internal", "operator", "bool", "requires"}
    if f"struct {name} " in headers().replace("PIXLOOM_API ", ""):
        cpp |= set(fields(name))
    if kind is px.Pipeline:
        cpp |= steps()
    assert (cpp - python, python - cpp) == exceptions(name)


def test_a_function_has_the_same_arguments_and_defaults():
    structs = set(re.findall(r"^struct (\w+) \{", headers(), re.M))
    checked = set()
    for name in set(stub()) & set(px.__all__):
        struct = STRUCTS.get(name, name.title().replace("_", ""))
        if struct not in structs or struct in CLASSES:  # those are results
            continue
        cpp, python = fields(struct), parameters(name)
        extra = {"boxes", "points", "source", "target"} - set(cpp)
        # `nms` takes one list, whose length it knows.
        assert set(python) - RUN - (INPUTS - set(cpp)) - extra == set(cpp) - (
            {"count"} if name == "nms" else set()
        ), name
        for field, default in python.items():
            if default is not None and default is not ... and cpp.get(field) is not None:
                assert default == cpp[field], (name, field)
        checked.add(name)
    assert checked > steps() | set(STRUCTS) | {"nms", "sift", "find_homography"}


def test_a_step_whose_function_needs_no_argument_has_such_a_builder():
    plain = set(re.findall(r"^PIXLOOM_FUNCTION_WITH_DEFAULTS\(\w+, (\w+)", headers(), re.M))
    assert "invert" in plain
    assert set(re.findall(r"Pipeline (\w+)\(\) const", headers())) == plain


def test_the_loader_has_the_same_arguments_and_defaults():
    cpp = fields("Loading") | fields("Load")
    python = inspect.signature(px.Loader).parameters
    assert set(python) - {"files", "pipeline"} == set(cpp) - {"load"}
    for name in ("batch_size", "color", "upright", "skip_bad", "gpu_decode", "seed"):
        assert python[name].default == cpp[name], name


def test_each_enumerator_is_its_word():
    """Each kind is provoked once, for the message that lists its words in order."""
    image, size = px.Tensor.empty((4, 4, 3)), {"width": 2, "height": 2}
    provoke = {
        "DType": lambda: px.cast(image, "?"),
        "Color": lambda: image.with_color("?"),
        "Memory": lambda: px.Tensor.empty(1, memory="?"),
        "YuvMatrix": lambda: px.convert_color(image, target="rgb", matrix="?"),
        "YuvRange": lambda: px.convert_color(image, target="rgb", range="?"),
        "Like": lambda: px.resize(image, like="?"),
        "Filter": lambda: px.resize(image, filter="?"),
        "SizeRule": lambda: px.resize(image, size_rule="?"),
        "BoxFormat": lambda: px.resize(image, box_format="?"),
        "Border": lambda: px.pad(image, border="?"),
        "Anchor": lambda: px.pad_to(image, anchor="?", **size),
        "Direction": lambda: px.flip(image, "?"),
        "MapKind": lambda: px.remap(image, image, map_kind="?"),
        "WindowShape": lambda: px.erode(image, shape="?"),
        "AdaptiveMethod": lambda: px.adaptive_threshold(image, size=3, method="?"),
        "ThresholdMode": lambda: px.threshold(image, mode="?"),
        "ThresholdMethod": lambda: px.threshold(image, method="?"),
        "ContourMode": lambda: px.find_contours(image, mode="?"),
        "Norm": lambda: px.match_descriptors(image, image, norm="?"),
        "HomographyMethod": lambda: px.find_homography(image, image, method="?"),
    }
    found = re.findall(r"^enum class PIXLOOM_API (\w+)[^{]*\{(.*?)\}", headers(), re.M | re.S)
    assert {name for name, _ in found} == set(provoke)
    for name, enumerators in found:
        with pytest.raises(px.InvalidArgument) as caught:
            provoke[name]()
        words = str(caught.value).split("use one of ")[1].split(", ")
        assert words == re.findall(r"\w+", enumerators)


def test_the_command_has_a_flag_for_each_step_and_option():
    options, chain = invoke("run", "--help").stdout.split("Steps, applied in the order given")

    def flags(text):
        return {name.replace("-", "_") for name in re.findall(r"^  +\S*--([\w-]+)", text, re.M)}

    assert flags(chain) == steps() - {"crop_resize"} | {"preset", "pipeline"}
    own = {"help", "output", "format"}
    # A switch is named after what it changes: these two turn off what is on by default.
    negated = {"no_upright": "upright", "fail_fast": "skip_bad"}
    library = {*fields("Load"), *fields("Save"), *fields("Loading")}
    chosen_for_the_user = {"load", "batch_size", "prefetch_bytes"}
    assert {negated.get(name, name) for name in flags(options) - own} == (
        library - chosen_for_the_user
    )


def test_a_step_flag_takes_the_arguments_of_its_function():
    for name in steps() - {"crop_resize"}:
        # `chosen` is a tensor that the call writes to.
        expected = set(parameters(name)) - RUN - {"images", "chosen"}
        if expected:
            flag = f"--{name.replace('_', '-')}=unknown=0"
            message = invoke("run", "in.png", flag, "-o", "out.png").stderr
            assert set(message.strip().split("use one of ")[1].split(", ")) == expected, name
