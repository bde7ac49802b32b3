"""Input past each stated limit is refused with little memory and CPU time: see capped.py."""

import re

import capped
import pytest
from past_limits import PAST
from support import ROOT, not_under_asan, python


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    return capped.run("past_limits", tmp_path_factory.mktemp("limits"))


def test_the_manual_lists_the_limits_that_are_tested():
    table = (ROOT / "docs/limits.md").read_text().split("\n## ")[1]
    assert re.findall(r"^\| (.+?) \|", table, re.MULTILINE)[1:] == list(PAST)


@pytest.mark.parametrize("row", PAST)
def test_input_past_a_limit_is_refused(outcomes, row):
    for number, (words, _) in enumerate(PAST[row]):
        outcome = outcomes[f"{row} {number}"]
        assert outcome["kind"] in ("InvalidArgument", "IoError"), (number, outcome)
        assert words in outcome["text"], (number, outcome)


@not_under_asan
def test_the_caps_catch_a_hang_a_crash_and_greed():
    printed = python(f"""
        import ctypes, sys
        sys.path.insert(0, {str(ROOT / "tests/python")!r})
        import capped
        capped.CPU_SECONDS = 0.2
        calls = [lambda: sum(range(2**62)), lambda: ctypes.string_at(1), lambda: bytes(2**30), int]
        print(*[one["kind"] for one in capped.outcomes(dict(enumerate(calls))).values()])
    """)
    assert printed.split() == ["SIGPROF", "SIGSEGV", "MemoryError", "accepted"]
