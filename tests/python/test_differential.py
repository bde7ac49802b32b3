"""A slice of the random cases of differential/, and what makes that run trustworthy."""

import os
import signal

import numpy as np
import oracles
import pytest
from differential import cases, runs, workers
from support import SCALE
from test_reference import table

import pixloom as px

# These have only a likeness to any library, or are random, and their own tests judge them. Here the
# back ends are compared with each other.
WITHOUT_ORACLE = {"gaussian_noise", "inpaint", "sift", "find_homography", "draw", "draw_points"}
if oracles.OPENCV != "opencv":
    WITHOUT_ORACLE |= {"warp_affine", "warp_perspective", "remap", "rotate"}


def numbers_of(name, count):
    return [n for n in range(count * len(cases.SCHEDULE)) if cases.name_of(n) == name][:count]


def test_every_operator_has_cases():
    assert set(cases.OPERATORS) == set(table())


def test_random_cases_agree(device):
    tally = runs.run(range(round(SCALE * 10 * len(cases.SCHEDULE))), device)
    assert not tally.failures, tally.faults(verbose=True)
    assert {name for name in cases.NAMES if not tally.counts[name, "oracle"]} == WITHOUT_ORACLE
    assert (tally.total("gpu") > 0) == (device != "cpu")


def test_a_case_depends_only_on_its_number():
    def results(numbers):
        solved = {number: cases.Case(number) for number in numbers}
        with runs.one_plain_thread():
            for case in solved.values():
                case.solve()
        return {number: [a.tobytes() for a in case.expected] for number, case in solved.items()}

    numbers = numbers_of("chain", 20)
    assert results(numbers) == results(numbers[::-1])


def wrong_value(flip, images, direction, **how):
    return px.invert(flip(images, direction))


def wrong_in_one_target(flip, images, direction, **how):
    return flip(images, "both" if px.simd_target() == "reference" else direction, **how)


def stray_write(flip, images, direction, **how):
    result = flip(images, direction, **how)
    if isinstance(how.get("out"), np.ndarray):
        how["out"].base[-1:] = 0
    return result


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (wrong_value, "not the oracle's"),
        (wrong_in_one_target, "on reference: other bits"),
        (stray_write, "it wrote outside its results"),
        (lambda flip, images, direction: flip(images, "sideways"), "refused"),
    ],
)
def test_a_planted_fault_is_found(monkeypatch, fault, kind):
    flip = px.flip
    monkeypatch.setattr(px, "flip", lambda *given, **how: fault(flip, *given, **how))
    assert kind in runs.run(numbers_of("flip", 30)).faults()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_crash_is_named_and_the_other_cases_run(monkeypatch):
    monkeypatch.setattr(px, "transpose", lambda *given: os.kill(os.getpid(), signal.SIGKILL))
    flips, (fatal,) = numbers_of("flip", 6), numbers_of("transpose", 1)
    with runs.one_plain_thread():  # OpenCV's threads do not survive a fork
        tally = workers.run([*flips[:3], fatal, *flips[3:]], jobs=2)
    assert tally.examples == {"transpose: the worker died: SIGKILL": [(fatal, "")]}
    assert (tally.total("cases"), tally.total("oracle")) == (7, 6)
