"""Checks that dependencies point one way, as docs/architecture.md describes.

It reads the includes of all sources. It also reads the symbols of a build's objects, since a call
through a declaration needs no include of the folder that it reaches.
"""

import argparse
import graphlib
import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

PUBLIC = "include"
# Each may use those before it. A subfolder may also use its parent, but not its siblings.
SOURCE_LAYERS = ["core", "pixel", "cpu", "cuda", "fused", "ops", "pipeline", "io", "view"]
LAYERS = [PUBLIC, *(f"src/{name}" for name in SOURCE_LAYERS)]
# What else a part may use. Front ends are no layers, and so may use only this and PUBLIC.
ALSO_USES = {
    "src/ops/color": {"src/ops/values"},
    "src/ops/drawing": {"src/ops/filters"},
    "src/ops/tone": {"src/ops/statistics", "src/ops/values"},
    "compat/src/nvcv": {"compat/include"},
    "compat/src/cvcuda": {"compat/include", "compat/src/nvcv"},
    "examples": {"compat/include"},
    "bench": {"compat/include"},
}
# The ways up: a lower layer declares these, and each back end defines its own.
BACK_END_ENTRIES = {
    "pixloom::core::copy_on_host",
    "pixloom::core::cuda_backend",
    "pixloom::core::processor_name",
    "pixloom::fused::run_on_cpu",
    "pixloom::fused::run_on_cuda",
}

FOLDERS = ["include", "src", "compat", "python", "cli", "bench", "examples"]
SEARCH_PATH = ["include", "src", "compat/include", "compat/src"]
SUFFIXES = {".h", ".hpp", ".cuh", ".c", ".cpp", ".cu"}
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
SYMBOL = re.compile(r"^(.+\.o):[0-9a-f ]{16} (\w) (.*pixloom::.*)$", re.MULTILINE)


def part_of(path: Path) -> str:
    """The part that a file belongs to, such as src/core, src/ops/tone or cli."""
    folders = path.relative_to(ROOT).parent.parts
    has_parts = folders[0] == "src" or folders[:2] == ("compat", "src")
    return "/".join(folders[: 3 if has_parts else 2 if folders[0] == "compat" else 1])


def may_use(user: str, used: str) -> bool:
    if used in {user, PUBLIC, *ALSO_USES.get(user, ())}:
        return True
    own, other = ("/".join(part.split("/")[:2]) for part in (user, used))
    if own not in LAYERS or other not in LAYERS:
        return False
    return used == own or LAYERS.index(other) < LAYERS.index(own)


def may_be_public(header: Path, name: str) -> bool:
    """Whether a public header may include `name`, which is not the project's."""
    is_standard = re.fullmatch(r"[a-z_]+", name) is not None
    return is_standard or (header.name == "opencv.hpp" and name.startswith("opencv2/"))


def include_faults() -> Iterator[str]:
    graph: dict[Path, set[Path]] = defaultdict(set)
    sources = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    for source in sorted(path for path in sources if path.suffix in SUFFIXES):
        user = part_of(source)
        shown = source.relative_to(ROOT)
        for name in INCLUDE.findall(source.read_text()):
            places = [source.parent / name, *(ROOT / folder / name for folder in SEARCH_PATH)]
            header = next((place.resolve() for place in places if place.is_file()), None)
            if header is None:
                if user == PUBLIC and not may_be_public(source, name):
                    yield f"{shown} is public, but includes {name}"
                continue
            graph[source].add(header)
            if not may_use(user, part_of(header)):
                yield f"{shown} includes {name}, but {user} may not use {part_of(header)}"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(str(path.relative_to(ROOT)) for path in reversed(error.args[1]))
        yield f"these include each other: {cycle}"


def library_objects(build: Path) -> Iterator[tuple[str, str]]:
    """Each object file of the library, and its part."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.suffix == ".cxx":  # a unit, whose files are of one folder
            source = Path(INCLUDE.findall(source.read_text())[0])
        if source.resolve().is_relative_to(ROOT / "src"):
            words = shlex.split(entry["command"])
            yield (
                str(Path(entry["directory"], words[words.index("-o") + 1])),
                part_of(source.resolve()),
            )


def call_faults(build: Path) -> Iterator[str]:
    parts = dict(library_objects(build))
    if not parts:
        yield f"{build} has no objects of this tree's library"
        return
    command = ["nm", "--extern-only", "--demangle", "--no-sort", "--print-file-name", *parts]
    wanted: set[tuple[str, str]] = set()
    homes: dict[str, set[str]] = defaultdict(set)
    for path, kind, symbol in SYMBOL.findall(subprocess.check_output(command, text=True)):
        if kind == "U":
            wanted.add((parts[path], symbol))
        else:
            homes[symbol].add(parts[path])
    for user, symbol in sorted(wanted):
        if symbol not in homes or re.split(r"[(\[]", symbol)[0] in BACK_END_ENTRIES:
            continue
        if not any(may_use(user, home) for home in homes[symbol]):
            yield f"{user} calls {symbol}, but may not use {', '.join(sorted(homes[symbol]))}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder in which the library has been built")
    faults = [*include_faults(), *call_faults(parser.parse_args().build)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
