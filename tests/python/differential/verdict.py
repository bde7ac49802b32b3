"""Compares results. Each function gives None, or says what differs."""

from dataclasses import dataclass

import numpy as np

from differential.draw import is_float, rounded


@dataclass
class Near:
    """A result may lie `within` of `values`, which have its type. The docs state each bound."""

    values: np.ndarray
    within: object


def step_of(values, dtype):
    """From each value to the next that the type has."""
    if dtype == "bfloat16":
        return np.spacing(np.abs(values)).astype(np.float64) * 2**16
    return np.spacing(np.abs(values)).astype(np.float64) if is_float(dtype) else 1


def near(exact, dtype, within=0):
    """`within` of `exact`, or one step of a type that is coarser than float32."""
    values = rounded(exact, dtype)
    if dtype not in ("float32", "float64"):
        within = np.fmax(within, step_of(values, dtype))
    return Near(values, within)


def magnitude(*arrays):
    return max(max(float(np.max(array)), -float(np.min(array))) for array in arrays)


def first_of(wrong, actual, expected):
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"{wrong.sum()} of {wrong.size} differ; {at} is {actual[at]!s}, not {expected[at]!s}"


def unlike(actual, expected):
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return f"it is {actual.shape} {actual.dtype}, not {expected.shape} {expected.dtype}"
    return None


def other_bits(actual, expected):
    """Only the payload of a NaN may differ."""
    if fault := unlike(actual, expected):
        return fault
    bits = f"u{actual.itemsize}"
    wrong = actual.view(bits) != expected.view(bits)
    if not wrong.any():
        return None
    wrong &= (actual == actual) | (expected == expected)
    return first_of(wrong, actual, expected) if wrong.any() else None


def beyond(actual, expected):
    """`expected` is an array or a `Near`."""
    values, within = (
        (expected.values, expected.within) if isinstance(expected, Near) else (expected, None)
    )
    if fault := unlike(actual, values):
        return fault
    wrong = actual != values
    if not wrong.any():
        return None
    wrong &= (actual == actual) | (values == values)
    error = np.abs(actual.astype(np.float64) - values)
    if within is None:
        bound = "it should be identical"
    else:
        wrong &= ~(error <= within)
        bound = f"{np.max(error / within, where=wrong, initial=0):.3g} times the bound"
    if not wrong.any():
        return None
    return f"{first_of(wrong, actual, values)}; by up to {error[wrong].max():.3g}, {bound}"
