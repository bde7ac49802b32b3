"""The exceptions. A message names the operator, the value found and what is allowed."""


class Error(Exception):
    """The base of Pixloom's exceptions. An argument of the wrong type is a plain TypeError."""


class InvalidArgument(Error, ValueError):
    """An argument, or a combination of arguments, that the call does not accept."""


class IoError(Error, OSError):
    """A file or byte string that cannot be read, decoded or written."""


class OutOfMemory(Error, MemoryError):
    """Host or device memory ran out. The library stays usable."""


class DeviceError(Error, RuntimeError):
    """There is no such GPU, or the CUDA runtime reported a failure."""
