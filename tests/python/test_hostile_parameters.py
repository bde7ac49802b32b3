"""Values on a GPU are never read back, so they cannot be refused. They must do no harm."""

import numpy as np
import pytest
import valid_calls as valid
from support import CudaArray

import pixloom as px

NAMES = [name for name, parameters in valid.signatures().items() if "out" in parameters]
NAMES = [name for name in NAMES if "." not in name and name != "merge_channels"]
HOSTILE = {
    "float32": [np.nan, np.inf, -np.inf, 3e38, -3e38, 2.0**31, -1, 0, 1e-40],
    "float64": [1e308, -1e308],
    "int32": [2**31 - 1, -(2**31), -1, 0, 1000],
    "int64": [2**63 - 1, -(2**63), 2**32],
}


def hostile_arrays(shape):
    rng = np.random.default_rng(0)
    for dtype, values in HOSTILE.items():
        yield from (np.full(shape, value, dtype) for value in values)
        yield rng.choice(np.array([*values, 1, 7], dtype), shape)


def arrays_of(name, form):
    """The shape of each argument that is an array or could be one."""
    for parameter, (annotation, default) in valid.signatures()[name].items():
        value = form.get(parameter)
        is_in_use = value is not None or default not in (None, "None")
        if isinstance(value, np.ndarray):
            yield parameter, value.shape
        elif ("Numbers" in annotation or parameter == "count") and is_in_use:
            yield parameter, (1,)


@pytest.mark.sanitizer
@pytest.mark.parametrize("name", NAMES)
def test_hostile_values_are_refused_or_harmless(device, name):
    for form in valid.forms(name):
        if "chosen" in form:
            form = form | {"chosen": px.wrap(form["chosen"].copy()).to(device)}
        form = form | {"device": device}
        expected = valid.digest(valid.call(name, form))
        accepted = 0
        for parameter, shape in arrays_of(name, form):
            for array in hostile_arrays(shape):
                there = px.wrap(array.copy()).to(device)
                try:
                    result = valid.call(name, form | {parameter: there})
                except px.InvalidArgument:
                    continue
                accepted += 1
                for tensor in valid.tensors_in(result):
                    tensor.synchronize()
                assert there.numpy().tobytes() == array.tobytes(), parameter
        assert valid.digest(valid.call(name, form)) == expected
        if device != "cpu" and name in ("box_blur", "warp_affine", "nms_padded", "draw_boxes"):
            assert accepted > 20


def test_an_empty_cuda_array_may_have_any_address(gpu):
    rows = px.wrap(valid.RGB).to(gpu)
    tensor = px.wrap(CudaArray(rows.address + rows.nbytes, (0, 32, 3), owner=rows))
    assert (tensor.shape, tensor.device) == ((0, 32, 3), gpu)
