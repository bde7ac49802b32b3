"""The example, the code in the docs, and the type stubs."""

import ast
import re
import runpy
import sys
from pathlib import Path

import pytest
from support import ROOT

import pixloom as px


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def test_the_pytorch_loop_learns(device, torch, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["pytorch_loop.py", device])
    runpy.run_path(str(ROOT / "examples/pytorch_loop.py"))
    lines = capsys.readouterr().out.splitlines()
    assert f"(8, 3, 32, 32) on {device}" in lines[0]
    assert float(lines[-1].split()[-1]) < float(lines[0].split()[-1]) / 5


PAGES = ["python", "operators", "viewer", "warps", "filters", "color", "tone"]
PAGES += ["statistics", "detection", "regions", "drawing", "features", "matching", "repair"]


@pytest.mark.parametrize("page", [f"{page}.md" for page in PAGES])
def test_the_code_in_the_docs_runs(page):
    # Blocks marked `py` are fragments.
    code = "\n".join(blocks(page, "python"))
    assert "assert" in code
    exec(code, {})


def test_the_json_in_the_docs_is_a_pipeline():
    (text,) = blocks("operators.md", "json")
    assert px.Pipeline.from_json(text).fixes_size()


def test_everything_public_has_a_stub_and_a_docstring():
    package = Path(px.__file__).parent
    assert (package / "py.typed").exists()
    stub = ast.parse((package / "_core.pyi").read_text())
    declared = {node.name: node for node in stub.body if hasattr(node, "name")}
    for name in px.__all__:
        value = getattr(px, name)
        assert value.__doc__, name
        if getattr(value, "__module__", None) == "pixloom._core":
            assert name in declared
    keywords = [argument.arg for argument in declared["center_crop"].args.kwonlyargs]
    assert keywords == ["width", "height", "like", "fill", "out", "device", "stream"]
