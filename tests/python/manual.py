"""Reads the manual's pages, and runs their code. CONTRIBUTING.md has the rules for a block."""

import contextlib
import io
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from support import ROOT, noise

import pixloom as px

PAGES = sorted(
    str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
)
FENCED = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1$", re.MULTILINE | re.DOTALL)
COMMAND = Path(os.environ.get("PIXLOOM_BIN", ROOT / "build/dev/bin/pixloom")).resolve()

with_sources = pytest.mark.skipif(not (ROOT / "src").exists(), reason="a bundle has no sources")


class Block(NamedTuple):
    language: str
    needs: str
    code: str
    # The `text` block that follows it.
    output: str


def blocks(page):
    found = []
    for _, words, code in FENCED.findall((ROOT / page).read_text()):
        language, _, needs = words.strip().partition(" ")
        if language == "text" and found and prints(found[-1]):
            found[-1] = found[-1]._replace(output=code)
        else:
            found.append(Block(language, needs, code, ""))
    return found


def prose(page):
    return FENCED.sub("", (ROOT / page).read_text())


def commands(script):
    """Each command of a shell script as its words, without comments and quotes."""
    lines = [re.sub(r"(^|\s)#.*", "", line) for line in script.replace("\\\n", " ").splitlines()]
    parts = [part for line in lines for part in re.split(r"&&|\|\|", line)]
    return [re.sub("[\"']", "", part).split() for part in parts if part.strip()]


def is_ours(words):
    return Path(words[0]).name == "pixloom"


def prints(block):
    """Whether it is run here, so that its output can be compared."""
    if block.language == "sh":
        return all(map(is_ours, commands(block.code)))
    return block.language == "python"


def pages_that_need(needs):
    return [page for page in PAGES if any(b.needs == needs and prints(b) for b in blocks(page))]


def furnish(folder):
    """The files that the pages speak of."""
    (folder / "photos").mkdir()
    (folder / "scans").mkdir()
    cat = px.resize(noise(12, 16, 3), width=640, height=427, filter="cubic")
    for name in ["cat.jpg", "photos/cat.jpg", "scans/1.jpg"]:
        px.save(folder / name, cat)
    px.save(folder / "photos/dog.png", noise(90, 60, 3))
    px.save(folder / "depth.png", noise(48, 64, dtype="uint16"))
    (folder / "scans/2.jpg").write_bytes((folder / "cat.jpg").read_bytes()[:5000])


def run_shell(block):
    printed = ""
    for line in block.code.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            result = subprocess.run([COMMAND, *words[1:]], capture_output=True, text=True)
            assert result.returncode == 0 or block.output, f"{line}\n{result.stderr}"
            printed += result.stdout + result.stderr
    return printed


def run_python(block, page, names):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(block.code, f"a block of {page}", "exec"), names)
    return printed.getvalue()


def run(page, needs, folder, monkeypatch):
    """Runs the blocks that need nothing or just `needs`, in their order, as one session."""
    furnish(folder)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TMPDIR", str(folder))
    for name in ["DISPLAY", "WAYLAND_DISPLAY"]:
        monkeypatch.delenv(name, raising=False)
    names = {"__name__": "__main__"}
    for block in blocks(page):
        if block.needs in ("", needs) and prints(block):
            printed = run_shell(block) if block.language == "sh" else run_python(block, page, names)
            assert block.output in printed
