"""Each argument of everything public gets each of a pool of bad values: see wrong_calls.py."""

import collections
import inspect
import re

import capped
import pytest
import valid_calls as valid
import wrong_calls
from support import not_under_asan

import pixloom as px

Outcome = collections.namedtuple("Outcome", "name parameter value kind text")

WHOLE = {"2**31-1", "2**31", "2**32+1"}
POSITIVE = {"1e-300", "2.5", "2**63", *WHOLE}
FINITE = {"0", "-1", "-2**63", *POSITIVE}
ORDERED = {"inf", "-inf", "1e308", *FINITE}
RESHAPED = {"one row less", "one column less"}
INTEGERS = {"as int64", "filled with -2**31"}
ANY_VALUES = {"filled with nan", *INTEGERS}
NOTHING = {"an empty array", "an empty list"}

# What is no fault, by annotation and by "function.parameter". All else must be refused.
FITS_THE_TYPE = {
    r"^bool": {"True"},
    r"\| None$": {"None"},
    r"^(float|Numbers|PerChannel)": {"rank 0"},
}
FITS_THE_MEANING = {
    # Pictures
    r"\.(images?|volume|obj)$": {"an empty list", *RESHAPED, *ANY_VALUES},
    r"^wrap\.obj": {"an array without rows"},
    r"^(show|preview|Window.update)\.images|\.batch$": {
        *wrong_calls.ARRAYS,
        *RESHAPED,
        *ANY_VALUES,
    },
    r"\.(mask|map|map_y|kernels|labels|chosen)$": RESHAPED | ANY_VALUES,
    # Lists of things. A shape that is not finite is left out, and so is a pair that is no index.
    r"\.(boxes|box|points|coordinates|scores|classes)$|homography\.(source|target|pairs)": (
        {"a list of nan", "one row less", *NOTHING, *ANY_VALUES}
    ),
    r"(nms\w*|dominant_boxes)\.(scores|classes)|min_area_rect\.offsets": {"bytes"},
    r"draw_\w+\.classes": {"nan", *ORDERED} - {"2.5", "1e-300"},
    r"\.(matrix|kernel\w*|table|order|colors|region|offsets|query|train)$": RESHAPED | INTEGERS,
    r"^erase\.(x|y|width|height|image|channel_mask)|volume\.region|\.files": NOTHING,
    r"\.(out|files|region)$": {"an empty list", "an array without rows"},
    r"connected_components\.out": {"another dtype"},
    # Numbers
    r"\.(x|y|top|bottom|left|right|d[xy]|iterations|thickness|padding|threads|bits|offsets)$": {
        "0"
    },
    r"\.(\w*count|capacity|image|channel_mask|crop_\w+)$|(gaussian_blur|filter)\.(size|height)": {
        "0"
    },
    r"\.(anchor_.|quarters|key)$|(reframe|erase)\.(x|y|left|top)$": {"0", "-1"},
    r"\.(iou|\w*opacity|confidence|m.._ratio|min_scale|ratio)$|hue\.factor": {"0", "1e-300"},
    r"sift\.\w*(threshold|sigma)|homography\.threshold|draw_points\.radius": {"0", "1e-300", "2.5"},
    r"adaptive_threshold\.value": {"0", "1e-300", "2.5"},
    r"\.(sigma_color|sigma_space|max_scale|max_ratio)$": POSITIVE,
    r"\.(max_pixels|prefetch_bytes|seed)$|geometry\.image": {"0", *WHOLE},
    r"(adjust_[bcs]\w+\.factor|\.gamma|gaussian_\w+\.sigma\w*|clip_limit|epsilon)$": {
        "0",
        *POSITIVE,
    },
    r"(draw_\w+|blur_boxes)\.count|erase\.(width|height)": {"0", "2**63", *WHOLE},
    r"\.(fill|mean|scale|offset|gain|brightness|contrast|level|flip_code)$": FINITE,
    r"^rotate\.(angle|center_.|shift_.)|contrast\.center|solarize|standardize\.factor": FINITE,
    r"^(canny\.(low|high)|threshold\.value)": FINITE,
    r"\.std$": FINITE - {"0", "1e-300"},
    r"\.min_score|components\.(low|high|background)$|mask\.threshold": ORDERED,
    r"components\.min_area|wait\.seconds": {"0", "inf", "1e308", *POSITIVE},
    r"(show|preview|Window.*)\.(low|high)": {"1e308", *FINITE},
    r"Drawing\.\w+\.(width|height|angle|head|radius)": {"nan", *ORDERED},
    r"masks\.background|background_label": {"0", "-1", "2**31-1", "2**31"},
    # These counts are clamped to the rows that there are, and these seeds are any 64 bits.
    r"(query_|train_|homography\.)count|(homography|__|geometry)\.seed": {
        "0",
        "-1",
        "-2**63",
        *WHOLE,
    },
    r"(__call__|geometry)\.seed|components\.background_label": {"None"},
    r"Geometry.*state\[[01]": WHOLE,
    r"Geometry.*state\[[2-5]": {"nan", "rank 0", *ORDERED},
    # Work on the CPU has no use for a stream, and DLPack's later versions may say anything.
    r"\.stream$": {"0"},
    r"__dlpack__\.stream|__array__\.dtype": set(wrong_calls.POOL),
    r"\.max_version": {"0", "-1", "-2**63", "an array without rows", *WHOLE, *NOTHING},
    # Words
    r"\.(layout|font)$|set_simd_target|Tensor.*state\[3": {"no text"},
    r"\.(title|text|column|output)$": {"bytes", *wrong_calls.TEXTS},
    r"NpyWriter.*\.path": {"a word", "bytes"},
    r"Stage.*\.pipeline": {"a blank Pipeline"},  # until its first call
    r"Tensor.*state\[4|\.key$": {"None"},
    r"(show|Window.*)\.labels": {name for name in wrong_calls.POOL if "list" in name},
}
# How messages call an argument, if not by its name.
CALLED = {
    r"images?|volume|planes|parts": r"image|item|plane|part|volume",
    r"obj": "the argument",
    r"state.*": r"pickle|format|matrix|range|plane",
    r"\*\w+": r"order|shape",
    r"points|boxes": r"point|box|coordinate",
    r"out": r"out|item",
    r"files": r"files|path|__getitem__",
    r"threads": r"threads|count",
    r"keep|mask": r"keep|mask|item",
}
# The protocols of Python, NumPy and DLPack have exceptions of their own.
OWN_ERRORS = {
    "Tensor.__getitem__": "IndexError",
    "Tensor.__dlpack__": "BufferError",
    "Tensor.__array__": "ValueError|UnicodeEncodeError",
}
NEED_MORE = {
    r"Stream\.(__init__|create)|memory_stats|set_pool_limit|trim_memory": "is not available",
    r"ray\.map_batches": "import of ray",
    r"Pipeline\.from_torchvision": "is not supported",
    r"Pipeline\.threshold": "chosen only goes with the function",
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    found = capped.run("wrong_calls", tmp_path_factory.mktemp("wrong"))
    return [Outcome(*key.split("|"), **outcome) for key, outcome in found.items()]


@pytest.fixture(scope="module")
def spoiled(outcomes):
    return [one for one in outcomes if one.parameter not in ("", "self")]


def entry(table, key, otherwise):
    return next((value for rule, value in table.items() if re.fullmatch(rule, key)), otherwise)


def none_of(faults):
    groups = collections.defaultdict(list)
    for one in faults:
        groups[f"{one.name}({one.parameter}): {one.kind} {(one.text or '')[:90]}"].append(one.value)
    lines = [f"{what} for {values}" for what, values in groups.items()]
    assert not lines, "\n".join(lines[:100])


def test_every_public_name_and_parameter_is_covered():
    known = valid.signatures()
    for name in [*px.__all__, *(f"presets.{name}" for name in px.presets.__all__)]:
        value = valid.member(name)
        if not inspect.isclass(value):
            assert name in known or inspect.ismodule(value), name
        elif not issubclass(value, tuple | Exception):  # which only hold what they are given
            for method, member in vars(value).items():
                if callable(member) and not method.startswith("_"):
                    assert f"{name}.{method}" in known
    for name, parameters in known.items():
        given = {"out", "device", "stream"}.union(*valid.forms(name))
        if not name.endswith(("__setstate__", "__eq__", "__exit__")):
            lacking = {key for key, (_, default) in parameters.items() if default in (None, "None")}
            assert lacking <= given, f"valid_calls.py has no call of {name} with these"


def test_the_valid_calls_are_valid(outcomes):
    failed = [one for one in outcomes if one.parameter == "" and one.kind != "accepted"]
    none_of(one for one in failed if entry(NEED_MORE, one.name, "\0") not in one.text)


def test_nothing_crashes_or_hangs(outcomes):
    none_of(one for one in outcomes if one.kind.startswith("SIG") or one.kind == "exit")


@not_under_asan
def test_what_is_accepted_has_a_meaning(spoiled):
    meant = {}
    for name, parameter in {one[:2] for one in spoiled}:
        annotation, _ = valid.signatures()[name].get(parameter, ("", None))
        key = f"{name.removeprefix('Pipeline.') if valid.is_builder(name) else name}.{parameter}"
        meant[name, parameter] = set().union(
            *(values for rule, values in FITS_THE_TYPE.items() if re.search(rule, annotation)),
            *(values for rule, values in FITS_THE_MEANING.items() if re.search(rule, key)),
        )
    none_of(one for one in spoiled if one.kind == "accepted" and one.value not in meant[one[:2]])


def test_a_refusal_is_of_a_documented_kind_and_names_its_cause(spoiled):
    def is_clear(one):
        if one.name in OWN_ERRORS and re.fullmatch(OWN_ERRORS[one.name], one.kind):
            return True
        if one.kind == "TypeError" and (one.name, one.parameter) != ("Tensor.__array__", "dtype"):
            return re.search(entry(CALLED, one.parameter, one.parameter), one.text)
        if one.kind == "OutOfMemory":
            return one.name == "Image.empty"
        needs_ray = one.name == "ray.map_batches" and "import of ray" in one.text
        return needs_ray or one.kind in ("TypeError", "InvalidArgument", "IoError", "DeviceError")

    none_of(one for one in spoiled if one.kind != "accepted" and not is_clear(one))
    none_of(
        one
        for one in spoiled
        if "incompatible function" in (one.text or "") and one.parameter not in ("dtype", "files")
    )


def test_a_builder_takes_what_its_function_takes(spoiled):
    accepts = {one[:3]: one.kind == "accepted" for one in spoiled}
    built = [one for one in spoiled if valid.is_builder(one.name) and one.parameter != "chosen"]
    none_of(
        one
        for one in built
        if accepts[one[:3]] != accepts[one.name.removeprefix("Pipeline."), one.parameter, one.value]
    )


def test_the_methods_of_an_uninitialised_object_raise(outcomes):
    needs_no_state = r".*\.(__eq__|__enter__|__iter__|empty|current|borrow|from_\w+)"
    blank = [one for one in outcomes if one.parameter == "self" and one.kind == "accepted"]
    none_of(one for one in blank if not re.fullmatch(needs_no_state, one.name))
