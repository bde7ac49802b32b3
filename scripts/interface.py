"""Writes the lists of promised names and the API reference, from the headers and from a build.

It only adds to the lists. If a name in them is gone or has changed, it writes nothing.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import interface_cpp
import interface_python

ROOT = Path(__file__).resolve().parent.parent
LISTS = Path("tests/promises")
NOTE = "<!-- Written by `make interface`. -->\n"

# A line of --help: the flags, and the default in either way that versions of CLI11 show it.
OPTION = re.compile(
    r"^ {1,10}(?:(-\w), *)?(--[\w-]+)(?: \S+?(?: in \[.*?\])?(?:=(\w+)| \[(\w+)\])(?: |$))?", re.M
)


def command_line(binary: Path, *command: str) -> list[str]:
    """Each subcommand and each flag, with its default."""
    text = subprocess.check_output([binary, *command, "--help"], text=True)
    prefix = " ".join(["pixloom", *command])
    lines = [prefix]
    for short, long, *default in OPTION.findall(text):
        lines.append(f"{prefix} {long} {''.join(default)}".strip())
        if short:
            lines.append(f"{prefix} {short} is {long}")
    if not command:
        listed = re.split("subcommands:", text, flags=re.I)[1]
        for name in re.findall(r"^  (\w+)", listed, re.M):
            lines += command_line(binary, name)
    return lines


def current(package: Path, binary: Path) -> dict[Path, str]:
    """What each generated file should hold, by its path in the repository."""
    python = interface_python.read(package)
    native, compat = interface_cpp.read(ROOT)
    lists = {
        "python.txt": interface_python.promises(python),
        "cpp.txt": interface_cpp.promises(native),
        "cvcuda.txt": interface_cpp.promises(compat),
        "cli.txt": command_line(binary),
    }
    return {
        **{LISTS / name: "\n".join(sorted(set(lines))) + "\n" for name, lines in lists.items()},
        Path("docs/api-python.md"): NOTE + interface_python.page(python),
        Path("docs/api-cpp.md"): NOTE + interface_cpp.page(native),
    }


def broken(files: dict[Path, str]) -> list[str]:
    """The lines of the committed lists that `files` lack."""
    return [
        f"{path}: {line}"
        for path, text in files.items()
        if path.parent == LISTS
        for line in sorted({*(ROOT / path).read_text().splitlines()} - {*text.splitlines()})
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the package and the command")
    build = parser.parse_args().build
    files = current(build / "python/pixloom", build / "bin/pixloom")
    if lost := broken(files):
        sys.exit("\n".join(["These are promised, but gone or changed (docs/promises.md):", *lost]))
    for path, text in files.items():
        (ROOT / path).write_text(text)


if __name__ == "__main__":
    main()
