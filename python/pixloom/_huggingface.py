"""Names on the Hugging Face hub, for `Pipeline.from_huggingface`. The library reads the files."""

import json
import os
import re
from pathlib import Path
from typing import Any

from pixloom._errors import InvalidArgument, IoError

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(?<!\.json)", re.ASCII)


def locate(name_or_path: Any, revision: str | None) -> str | bytes:
    """A local path. A string that is none, and looks like a model's name, is downloaded."""
    if not isinstance(name_or_path, str | bytes | os.PathLike):
        raise TypeError(
            f"from_huggingface: name_or_path is {type(name_or_path).__name__} "
            "but must be a string or a Path"
        )
    if not isinstance(revision, str | None):
        raise TypeError(
            f"from_huggingface: revision is {type(revision).__name__} but must be a string"
        )
    is_name = isinstance(name_or_path, str) and _HUB_NAME.fullmatch(name_or_path)
    if is_name and not os.path.exists(name_or_path):
        return _download(str(name_or_path), revision)
    if revision is not None:
        raise InvalidArgument("from_huggingface: revision only goes with a name on the hub")
    return os.fspath(name_or_path)


def _download(name: str, revision: str | None) -> str:
    subject = f'from_huggingface "{name}": there is no such file or folder'
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise IoError(f"{subject}; for names on the hub, pip install huggingface_hub") from error

    failures = []
    for file in ("preprocessor_config.json", "processor_config.json"):
        try:
            path: str = hf_hub_download(name, file, revision=revision)
            if _lacks_type(path):
                # The folder is named after the commit, so this lands beside the other file.
                hf_hub_download(name, "config.json", revision=Path(path).parent.name)
            return path
        except Exception as error:  # the hub's errors share no other base
            failures.append(error)
    raise IoError(f"{subject}, and the hub gives no processor: {failures[0]}") from failures[0]


def _lacks_type(path: str) -> bool:
    settings = json.loads(Path(path).read_bytes())
    settings = settings.get("image_processor", settings)
    return not (settings.get("image_processor_type") or settings.get("feature_extractor_type"))
