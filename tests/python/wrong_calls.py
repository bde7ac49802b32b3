"""Every valid call, with each argument in turn replaced by each of a pool of bad values."""

import ctypes
import functools
import itertools
import pickle
import zlib

import numpy as np
import valid_calls as valid
from support import SCALE

import pixloom as px


class Endless:
    def __getitem__(self, index):
        return 1


class WrongLength:
    def __init__(self, length):
        self.length = length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return [1][index]


class Producer:
    """Of DLPack."""

    def __init__(self, make, device=(1, 0)):
        self.__dlpack__ = lambda **_: make()
        self.__dlpack_device__ = lambda: device


def _damaged_capsule(offset, kind, value):
    """NumPy's, with one field of its DLTensor overwritten."""
    capsule = valid.RGB.__dlpack__()
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    kind.from_address(address + offset).value = value
    return capsule


def _used_capsule():
    capsule = valid.RGB.__dlpack__()
    px.wrap(capsule)
    return capsule


def _damaged(*field):
    return Producer(functools.partial(_damaged_capsule, *field))


def _cuda_array(interface=None, **entries):
    usual = {"data": (valid.RGB.ctypes.data, False), "shape": (2, 2), "typestr": "|u1"}
    return type("CudaArray", (), {"__cuda_array_interface__": interface or usual | entries})()


def _itself_twice():
    items = []
    items += [items, items]
    return items


NUMBERS = {"nan": np.nan, "inf": np.inf, "-inf": -np.inf, "1e308": 1e308, "1e-300": 1e-300}
NUMBERS |= {"2.5": 2.5, "0": 0, "-1": -1, "2**31-1": 2**31 - 1, "2**31": 2**31}
NUMBERS |= {"2**32+1": 2**32 + 1, "2**63": 2**63, "-2**63": -(2**63), "10**400": 10**400}
TEXTS = {"no text": "", "a word": "wrong", "a null": "rgb\0", "a surrogate": "\udc80\ud800"}
TEXTS |= {"a long text": "x" * 100_000}
ARRAYS = {
    "an empty array": np.zeros(0, np.uint8),
    "an array without rows": np.zeros((0, 4, 3), np.uint8),
    "rank 0": np.array(3.0),
    "rank 7": np.ones((2,) * 7, np.uint8),
    "a list of nan": [np.nan] * 4,
    "an empty list": [],
    "bytes": b"\1\2\3",
}
# No parameter takes these.
JUNK = {
    "an object": object(),
    "a dict": {1: 2},
    "a set": {1, 2, 3},
    "a class": dict,
    "complex": 1j,
    "rank 20": np.ones((1,) * 20, np.uint8),
    "complex values": valid.RGB.astype(np.complex64),
    "objects": np.array([None, None]),
    "strings": np.array(["1", "2"]),
    "dates": np.zeros((4, 4), "datetime64[s]"),
    "big-endian": valid.RGB.astype(">u2"),
    "a ragged list": [[1, 2], [3]],
    "a list of strings": ["1", "2", "3", "4"],
    "a list in itself": _itself_twice(),
    "a list of 10**10": [[0] * 10**5] * 10**5,
    "a long range": range(10**9),
    "a list of a long range": [range(10**9)],
    "an endless iterator": itertools.count(),
    "an endless sequence": Endless(),
    "a list of an endless sequence": [Endless()],
    "a false length of 2": WrongLength(2),
    "a false length of 4": WrongLength(4),
    "no capsule": Producer(lambda: 7),
    "a used capsule": Producer(_used_capsule),
    "no DLPack device": Producer(valid.RGB.__dlpack__, None),
    "a null DLTensor": _damaged(0, ctypes.c_void_p, None),
    "a DLTensor on OpenCL": _damaged(8, ctypes.c_int32, 4),
    "a DLTensor of rank -1": _damaged(16, ctypes.c_int32, -1),
    "a DLTensor of rank 2**30": _damaged(16, ctypes.c_int32, 2**30),
    "a DLTensor of 3 bits": _damaged(21, ctypes.c_uint8, 3),
    "a DLTensor without a shape": _damaged(24, ctypes.c_void_p, None),
    "a CUDA array on the host": _cuda_array(),
    "a CUDA array that is no dict": _cuda_array(7),
    "a CUDA array without data": _cuda_array(data=None),
    "a CUDA array without a type": _cuda_array(typestr=""),
    **{
        f"a blank {kind.__name__}": kind.__new__(kind)
        for kind in (px.Tensor, px.Image, px.Pipeline, px.Stream, px.Drawing)
    },
}
POOL = {"None": None, "True": True, **NUMBERS, **TEXTS, **ARRAYS, **JUNK}


def _spoiled(value):
    """Bad values that are near a valid one."""
    if not isinstance(value, np.ndarray):
        return {}
    return {
        "one row less": value[:-1],
        "one column less": value[..., :-1],
        "as int64": value.astype(np.int64),
        "filled with nan": np.full(value.shape, np.nan, np.float32),
        "filled with -2**31": np.full(value.shape, -(2**31), np.int32),
        "a list with None": [value, None],
    }


def _bad_outs(name, form):
    result = valid.call(name, form)
    outs = [tensor.numpy().copy() for tensor in valid.tensors_in(result)]
    if not outs or outs[0].size < 2:
        return {}
    frozen = outs[0].copy()
    frozen.flags.writeable = False
    first = outs[0]
    bad = {
        "read-only": frozen,
        "one element": np.lib.stride_tricks.as_strided(first, strides=[0] * first.ndim),
        "too small": first[..., :-1],
        "another dtype": first.astype(np.uint32),
    }
    source = next(iter(form.values()), None)
    if isinstance(source, np.ndarray) and source.nbytes > first.nbytes:
        memory = source.reshape(-1).view(np.uint8)[first.itemsize :]
        bad["over the input"] = memory[: first.nbytes].view(first.dtype).reshape(first.shape)
    is_one = isinstance(result, px.Tensor)
    return {label: out if is_one else [out, *outs[1:]] for label, out in bad.items()}


def _checked(name, arguments):
    """What is accepted must give the values of the scalar definition."""
    result = valid.call(name, arguments)
    if valid.tensors_in(result) and not name.startswith(("Tensor.", "wrap")):
        found = valid.digest(result)
        px.set_simd_target("reference")
        try:
            assert valid.digest(valid.call(name, arguments)) == found, "the kernels disagree"
        finally:
            px.set_simd_target("")
    if name.startswith(("set_", "ray.")):
        px.set_num_threads(1)


def _spoiled_calls(name, parameters):
    forms = valid.forms(name)
    for number, form in enumerate(forms):
        yield (name, "", f"form {number}"), functools.partial(_checked, name, form)
    for parameter, (_, default) in parameters.items():
        form = next((form for form in forms if parameter in form), forms[0])
        pool = POOL | _spoiled(form.get(parameter))
        if parameter == "out" and name != "Pipeline.explain":
            pool |= _bad_outs(name, form)
        for label, value in pool.items():
            is_default = value is None and default == "None"
            # A label is any object's `str`, and that of this one takes Python hours.
            if not is_default and (parameter, label) != ("labels", "a list of 10**10"):
                spoiled = functools.partial(_checked, name, form | {parameter: value})
                yield (name, parameter, label), spoiled


def _on_blank(name):
    owner, _, method = name.rpartition(".")
    kind = valid.member(owner)
    attribute = getattr(kind.__new__(kind), method)
    arguments = {key: value for key, value in valid.forms(name)[0].items() if key[0] != "*"}
    attribute(**arguments)


def _unpickled(kind, state):
    made = kind.__new__(kind)
    made.__setstate__(state)
    repr(made)
    pickle.dumps(made)


def _damaged_pickles(owner):
    kind, state = valid.member(owner), valid.RECEIVERS[owner]().__getstate__()
    for label, value in POOL.items():
        yield (f"{owner}.__setstate__", "state", label), functools.partial(_unpickled, kind, value)
        for i in range(len(state)) if isinstance(state, tuple) else ():
            damaged = functools.partial(_unpickled, kind, (*state[:i], value, *state[i + 1 :]))
            yield (f"{owner}.__setstate__", f"state[{i}]", label), damaged
    for label, cut in {"cut short": state[:-3], "too long": state + state}.items():
        yield (f"{owner}.__setstate__", "state", label), functools.partial(_unpickled, kind, cut)


def _is_chosen(name, parameter, label):
    """Parameters of one type share the code that refuses junk, so by default each gets a fifth."""
    is_shared = label in JUNK or (label in POOL and parameter in ("out", "device", "stream"))
    key = f"{name.removeprefix('Pipeline.')} {parameter} {label}".encode()
    return not is_shared or zlib.crc32(key) % 5 < SCALE


def calls():
    valid.write_files()
    found = {}
    for name, parameters in valid.signatures().items():
        owner, _, method = name.rpartition(".")
        if method == "__setstate__":
            found.update(_damaged_pickles(owner))
        elif parameters and method not in ("__eq__", "__exit__"):
            found.update(_spoiled_calls(name, parameters))
        if owner in px.__all__ and owner != "presets" and method != "__init__":
            found[name, "self", "blank"] = functools.partial(_on_blank, name)
    return {"|".join(key): call for key, call in found.items() if _is_chosen(*key)}
