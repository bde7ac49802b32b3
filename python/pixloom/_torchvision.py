"""torchvision's transforms as steps, for `Pipeline.from_torchvision`."""

import enum
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from pixloom._core import Pipeline
from pixloom._errors import InvalidArgument

# In the order of Pillow's numbers, which torchvision also takes.
_FILTERS = {
    "nearest": "nearest",
    "lanczos": "lanczos",
    "bilinear": "linear",
    "bicubic": "cubic",
    "box": "box",
    "hamming": "hamming",
    "nearest-exact": "nearest_exact",
}
_BORDERS = {
    "constant": "constant",
    "edge": "replicate",
    "reflect": "reflect101",
    "symmetric": "reflect",
}
_PRESETS = ("ImageClassification", "SemanticSegmentation", "ObjectDetection")
_NEED_TENSORS = ("ConvertImageDtype", "Normalize", "ToDtype", "ToPILImage")
_TAKE_PIL = ("PILToTensor", "ToImage", "ToTensor", *_PRESETS)


class _Transform(NamedTuple):
    """One transform that is no container. `name` is its class's."""

    name: str
    how: Any
    like: str

    def refuse(self, what: str) -> NoReturn:
        raise InvalidArgument(f"from_torchvision: {self.name} {what} is not supported")


def translate(transform: Any, input: str | None) -> Pipeline:
    """The pipeline that gives what `transform` gives for 8-bit images."""
    if not isinstance(input, str | None):
        raise TypeError(f"from_torchvision: input is {type(input).__name__} but must be a string")
    if input not in (None, "pil", "tensor"):
        raise InvalidArgument(f"from_torchvision: input is {input!r} but must be pil or tensor")
    transforms = list(_flatten(transform))
    if input is None:
        telling = [one.name for one in transforms if one.name in _NEED_TENSORS + _TAKE_PIL]
        input = "tensor" if telling and telling[0] in _NEED_TENSORS else "pil"
    chain = _Chain(is_pil=input == "pil")
    if _expects_rgb(transforms):
        chain.to_rgb()
    for one in transforms:
        _RULES[one.name](chain, one)
    return chain.finish()


def _flatten(transform: Any) -> Iterator[_Transform]:
    if isinstance(transform, enum.Enum) and hasattr(transform, "transforms"):  # weights
        transform = transform.transforms
    maker = transform.func if isinstance(transform, functools.partial) else transform
    if isinstance(maker, type) and _is_own(maker) and maker.__module__.endswith("._presets"):
        transform = transform()
    kind = type(transform)
    name = kind.__name__
    # A subclass may do anything, so only the library's own classes count.
    if _is_own(kind) and name in ("Compose", "Sequential"):
        for part in transform.transforms if name == "Compose" else transform:
            yield from _flatten(part)
    elif _is_own(kind) and name in _RULES:
        like = "torchvision" if ".v2." in kind.__module__ else "torchvision_v1"
        yield _Transform(name, transform, like)
    else:
        name = getattr(transform, "__name__", name)
        why = "is random" if name.startswith("Random") else "is not supported"
        raise InvalidArgument(f"from_torchvision: {name} {why}; use {', '.join(sorted(_RULES))}")


def _is_own(kind: Any) -> bool:
    return str(getattr(kind, "__module__", "")).startswith(("torchvision.", "torch.nn."))


def _expects_rgb(transforms: list[_Transform]) -> bool:
    """Other transforms take any channels, such as those of gray digits, and must keep them."""
    for one in transforms:
        if one.name in ("Grayscale", "RGB"):
            return False
        if one.name in _PRESETS or (one.name == "Normalize" and len(_floats(one.how.mean)) == 3):
            return True
    return False


def _floats(values: Any) -> list[float]:
    values = values.flatten().tolist() if hasattr(values, "flatten") else values
    return [float(value) for value in (values if isinstance(values, Sequence) else [values])]


def _sides(size: Any) -> list[int]:
    return [int(side) for side in _floats(size)]


class _Chain:
    """The steps so far, and what torchvision would be holding after them."""

    def __init__(self, is_pil: bool) -> None:
        self.is_pil = is_pil
        self.is_float = False
        self.steps = Pipeline()
        # If the last step only divides by 255: the steps before it, and whose way it divides.
        self.unscaled: tuple[Pipeline, str] | None = None
        # A height and a width that every image has reached.
        self.least = (1, 1)

    def add(self, steps: Pipeline) -> None:
        self.steps = self.steps.then(steps)
        self.unscaled = None

    def finish(self) -> Pipeline:
        return self.steps.to_layout("HWC" if self.is_pil else "CHW")

    def to_rgb(self, _: _Transform | None = None) -> None:
        self.add(Pipeline().convert_color(target="rgb"))

    def keep(self, _: _Transform) -> None:
        pass

    def as_tensor(self, _: _Transform) -> None:
        self.is_pil = False

    def as_pil(self, one: _Transform) -> None:
        if self.is_float or one.how.mode not in (None, "L", "RGB", "RGBA"):
            one.refuse("of floats, or with that mode,")
        self.is_pil = True

    def to_tensor(self, _: _Transform) -> None:
        self.scale("torchvision_v1")

    def scale(self, like: str) -> None:
        if not self.is_float:
            before = self.steps
            self.add(Pipeline().normalize(like=like))
            self.unscaled = before, like
        self.is_pil, self.is_float = False, True

    def to_dtype(self, one: _Transform) -> None:
        dtype = str(one.how.dtype)
        if self.is_pil:
            one.refuse("of a PIL image")
        if dtype != "torch.float32":
            if dtype != "torch.uint8" or self.is_float:
                one.refuse(f"to {dtype}")
        elif getattr(one.how, "scale", True):
            self.scale(one.like)
        elif not self.is_float:
            self.add(Pipeline().cast("float32"))
            self.is_float = True

    def normalize(self, one: _Transform) -> None:
        if not self.is_float:
            one.refuse("before the conversion to float")
        mean, std = _floats(one.how.mean), _floats(one.how.std)
        if self.unscaled:
            self.steps, like = self.unscaled
            self.add(Pipeline().normalize(mean=mean, std=std, like=like))
        else:
            self.add(Pipeline().normalize(scale=1, mean=mean, std=std))

    def resize(self, one: _Transform) -> None:
        self._resize(one, one.how.size, one.how.max_size)

    def _resize(self, one: _Transform, size: Any, max_size: int | None) -> None:
        mode = getattr(one.how.interpolation, "value", one.how.interpolation)
        filter = _FILTERS[list(_FILTERS)[mode] if isinstance(mode, int) else mode]
        how: dict[str, Any] = {"filter": filter, "like": "pillow" if self.is_pil else one.like}
        if not (self.is_pil or one.how.antialias):
            how.update(antialias=False)
        self.least = (1, 1)
        if size is None:
            how.update(longer=max_size)
        elif len(sides := _sides(size)) == 2:
            how.update(height=sides[0], width=sides[1])
            self.least = (sides[0], sides[1])
        else:
            how.update(shorter=sides[0], max_size=max_size)
            if max_size is None:
                self.least = (sides[0], sides[0])
        self.add(Pipeline().resize(**how))

    def center_crop(self, one: _Transform) -> None:
        self._center_crop(one, one.how.size)

    def _center_crop(self, one: _Transform, size: Any) -> None:
        height, width = _sides(size)[0], _sides(size)[-1]
        fill = None if height <= self.least[0] and width <= self.least[1] else 0
        self.add(Pipeline().center_crop(width=width, height=height, like=one.like, fill=fill))
        self.least = (height, width)

    def pad(self, one: _Transform) -> None:
        sides = _sides(one.how.padding)
        left, top, right, bottom = sides * (4 // len(sides))
        if min(sides) < 0 or isinstance(one.how.fill, dict):
            one.refuse("with negative padding, or a fill for each type,")
        fill = _floats(0 if one.how.fill is None else one.how.fill)
        self.add(
            Pipeline().pad(
                top=top,
                bottom=bottom,
                left=left,
                right=right,
                border=_BORDERS[one.how.padding_mode],
                fill=fill if self.is_float else _sides(fill),
            )
        )

    def flip(self, one: _Transform) -> None:
        if one.how.p not in (0, 1):
            raise InvalidArgument(f"from_torchvision: {one.name} is random unless p is 0 or 1")
        if one.how.p == 1:
            self.add(Pipeline().flip("horizontal" if "Horizontal" in one.name else "vertical"))

    def gray(self, one: _Transform) -> None:
        self.add(
            Pipeline().convert_color(target="gray", like="pillow" if self.is_pil else one.like)
        )
        if one.how.num_output_channels == 3:
            self.to_rgb()

    def preset(self, one: _Transform) -> None:
        if getattr(one.how, "resize_size", None) is not None:
            self._resize(one, one.how.resize_size, None)
        if hasattr(one.how, "crop_size"):
            self._center_crop(one, one.how.crop_size)
        self.scale(one.like)
        if hasattr(one.how, "mean"):
            self.normalize(one)


_RULES = {
    "CenterCrop": _Chain.center_crop,
    "ConvertImageDtype": _Chain.to_dtype,
    "Grayscale": _Chain.gray,
    "Identity": _Chain.keep,
    "Normalize": _Chain.normalize,
    "PILToTensor": _Chain.as_tensor,
    "Pad": _Chain.pad,
    "RGB": _Chain.to_rgb,
    "RandomHorizontalFlip": _Chain.flip,
    "RandomVerticalFlip": _Chain.flip,
    "Resize": _Chain.resize,
    "ToDtype": _Chain.to_dtype,
    "ToImage": _Chain.as_tensor,
    "ToPILImage": _Chain.as_pil,
    "ToPureTensor": _Chain.keep,
    "ToTensor": _Chain.to_tensor,
    **dict.fromkeys(_PRESETS, _Chain.preset),
}
