#!/usr/bin/env python3
"""Fails if one of Pixloom's shared libraries exports a name that no installed header declares."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The public headers name these only to point at what lies behind a handle.
INNER_NAMESPACES = {"core", "ops"}
# But the template `draw` calls this.
CALLED_BY_HEADERS = [["pixloom", "ops", "drawing", "draw_all"]]


def declared(folder: str) -> set[str]:
    """The words of the headers' code, without types that are announced and never defined."""
    code = "".join(path.read_text() for path in (ROOT / folder).rglob("*.h*"))
    code = re.sub(r"//.*", "", code)
    # Macros declare some of the C functions.
    includes = "".join(f'#include "{path}"\n' for path in (ROOT / folder).rglob("*.h"))
    expand = ["cc", "-E", "-P", "-DCVCUDA_NO_CUDA_HEADERS", "-I", str(ROOT / folder), "-"]
    code += subprocess.check_output(expand, input=includes, text=True)
    announced = set(re.findall(r"\b(?:struct|class) (\w+);", code))
    defined = set(re.findall(r"\b(?:struct|class) (?:PIXLOOM_API )?(\w+)[^;(]*\{", code))
    return set(re.findall(r"\w+", code)) - (announced - defined) - INNER_NAMESPACES


def qualified_name(symbol: str) -> list[str]:
    """["pixloom", "Tensor", "to"] for a member, and so on. A C function is its own name."""
    start = re.match(r"_Z(?:T[ISV])?NK?", symbol)
    if not start:
        return [symbol]
    parts, rest = [], symbol[start.end() :]
    while digits := re.match(r"\d+", rest):
        end = digits.end() + int(digits[0])
        parts.append(rest[digits.end() : end])
        rest = rest[end:]
    return parts or [symbol]


def symbols(library: Path, which: str) -> list[str]:
    listing = subprocess.check_output(
        ["nm", "--dynamic", "--portability", which, library], text=True
    )
    # Those of type A are the names of versions.
    return [line.split()[0] for line in listing.splitlines() if line.split()[1] != "A"]


def strays(library: Path) -> list[str]:
    exported = symbols(library, "--defined-only")
    if not exported:
        sys.exit(f"{library} exports nothing")
    if library.name.startswith("_core."):
        return [symbol for symbol in exported if symbol != "PyInit__core"]

    public = declared("include" if library.name.startswith("libpixloom.") else "compat/include")
    if library.name.startswith("libnvcv_types."):
        # What is marked as private may be there for libcvcuda, and for no other reason.
        used = symbols(library.with_name("libcvcuda.so"), "--undefined-only")
        private = {name.replace("@", "@@") for name in used if name.endswith("@PIXLOOM_PRIVATE")}
        exported = [symbol for symbol in exported if symbol not in private]

    def is_public(symbol: str) -> bool:
        parts = qualified_name(symbol.partition("@")[0])
        is_ours = parts[0].startswith(("pixloom", "nvcv", "cvcuda"))
        return (is_ours and public.issuperset(parts)) or parts in CALLED_BY_HEADERS

    return [symbol for symbol in exported if not is_public(symbol)]


def main() -> None:
    libraries = [Path(name) for name in sys.argv[1:]]
    if not libraries:
        sys.exit("usage: scripts/check_exports.py LIBRARY...")
    faults = [f"{path.name} exports {symbol}" for path in libraries for symbol in strays(path)]
    if faults:
        subprocess.run(["c++filt"], input="\n".join(faults) + "\n", text=True, check=False)
        sys.exit(1)
    print("Only public names are exported by", *(path.name for path in libraries))


if __name__ == "__main__":
    main()
