"""The C++ tests of wrong arguments leave out no function that a public header declares."""

import re

import pytest
from support import ROOT

# Every value of their arguments has a meaning, or the tests of the OpenCV adapter have them.
NEVER_WRONG = {
    "Adapter::wrap",
    "Allocator::allocate",
    "Allocator::deallocate",
    "Iterator::Iterator",
    "Stream::Stream",
    "Tensor::Tensor",
    "delete_dlpack",
    "size_of",
}


def read(*patterns):
    paths = [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]
    if not paths:
        pytest.skip("the headers are not here")
    return "\n".join(re.sub(r"//.*", "", path.read_text()) for path in paths)


def public_functions(text):
    """Those with parameters, as "name" or "Class::name". The operators' come from macros."""
    text = re.sub(r"^#(.*\\\n)*.*|^ *PIXLOOM_[A-Z_]+(\(.*\))?$", "", text, flags=re.MULTILINE)
    scopes = [["", True]]  # the prefix of each open brace, and whether what follows is public
    for statement, end in re.findall(r"([^;{}]*)([;{}])", re.sub(r"= \{\}", "", text)):
        prefix, is_public = scopes[-1]
        if access := re.findall(r"(public|private|protected):(?!:)", statement):
            is_public = scopes[-1][1] = access[-1] == "public" and scopes[-2][1]
        bare = re.sub(r"requires.*|std::function<.*>|template <.*>", "", statement)
        function = re.match(r"(?!,)[^=(]*?(operator\(\)|operator\[\]|\w+)\((?!\))", bare)
        if is_public and function and not re.search(r"= delete|operator\+\+|&&\)", statement):
            yield prefix + function[1]
        if end == "}":
            scopes.pop()
        elif end == "{" and (kind := re.search(r"(class|struct) (PIXLOOM_API )?(\w+)[^(]*$", bare)):
            scopes.append([kind[3] + "::", is_public])
        elif end == "{":
            scopes.append(["", bool(re.search(r"namespace (pixloom|presets) $", statement))])


def test_each_cpp_function_has_a_wrong_call():
    headers = [path.name for path in ROOT.glob("include/pixloom/*") if path.name != "opencv.hpp"]
    declared = set(public_functions(read(*(f"include/pixloom/{name}" for name in headers))))
    assert {"wrap", "Tensor::slice", "Pipeline::operator()", "by_name", "sift"} <= declared
    tested = set(re.findall(r'WRONG\(\s*"([^"]+)"', read("tests/cpp/support/wrong_calls.hpp")))
    assert declared - tested - NEVER_WRONG == set()


def test_each_cpp_function_with_a_run_has_a_usual_call():
    text = re.sub(r"^#(.*\\\n)*.*", "", read("include/pixloom/*"), flags=re.MULTILINE)
    declared = set(re.findall(r"(\w+)\([^()]*const Run& run = \{\}\)", text))
    steps = set(re.findall(r"X\(\w+, (\w+)\)", read("include/pixloom/step.hpp")))
    tested = set(re.findall(r'\{"(\w+)",', read("tests/cpp/support/calls.hpp")))
    assert declared - steps - {"explain"} == tested


def test_each_c_function_has_a_row():
    text = read("compat/include/**/*.h")
    declared = set(re.findall(r"\b((?:nvcv|cvcuda)(?!Detail)[A-Z]\w+)\((?!void\))", text))
    declared |= {"cvcuda" + name for name in re.findall(r"\nCVCUDA_SUBMIT\((\w+)", text)}
    assert {"nvcvTensorConstruct", "cvcudaFlipSubmit", "nvcvTensorLayoutCompare"} <= declared
    rows = read("tests/compat/*_rows.hpp")
    by_hand = (ROOT / "tests/compat/arguments_test.cpp").read_text()
    assert declared - set(re.findall(r"ROW\(\s*(\w+)", rows) + re.findall(r"\w+", by_hand)) == set()
    kinds = re.findall(r"\nNVCV_DETAIL_HANDLE_FUNCTIONS\((\w+)", text)
    assert set(kinds) == set(re.findall(r"HANDLE_ROWS\((\w+), w\.", rows))
