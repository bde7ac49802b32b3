"""The manual: its code runs, its links lead somewhere, and it spells arguments rightly."""

import ast
import re
import runpy
import sys
from pathlib import Path

import manual
import pytest
from manual import PAGES, blocks, commands, prose, with_sources
from support import ROOT

import pixloom as px

CUT_FROM = {
    "cpp": ["examples/*.cpp", "tests/**/*.cpp", "scripts/*.sh"],
    "c": ["tests/**/*.c"],
    "cmake": ["tests/**/CMakeLists.txt", "scripts/*.sh"],
}
# tests/integration runs the last two.
NEEDS = ["", "gpu", "cvcuda", "hub", "ray"]
KINDS = {("python", needs) for needs in NEEDS} | {
    (language, "") for language in ["sh", "json", "diagram", *CUT_FROM]
}


def all_blocks(language):
    return [(page, b) for page in PAGES for b in blocks(page) if b.language == language]


def text_of(patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def test_every_block_is_of_a_kind_that_is_run():
    assert "README.md" in PAGES
    for page in PAGES:
        assert {(block.language, block.needs) for block in blocks(page)} <= KINDS, page
        assert "```" not in prose(page), f"{page} has a block without an end"
        assert not re.search(r"\n\n {4}", prose(page)), f"{page} has a block without a fence"
    for page, block in all_blocks("sh"):
        ours = set(map(manual.is_ours, commands(block.code)))
        assert len(ours) == 1, f"{page}: give the `pixloom` commands a block of their own"


@pytest.mark.parametrize("page", manual.pages_that_need(""))
def test_a_page_runs(page, tmp_path, monkeypatch):
    manual.run(page, "", tmp_path, monkeypatch)


@pytest.mark.parametrize("page", manual.pages_that_need("gpu"))
def test_a_page_runs_with_a_gpu(page, gpu, tmp_path, monkeypatch):
    manual.run(page, "gpu", tmp_path, monkeypatch)


@pytest.mark.parametrize("page", manual.pages_that_need("cvcuda"))
def test_a_page_runs_with_cvcuda(page, gpu, tmp_path, monkeypatch):
    pytest.importorskip("cvcuda")
    manual.run(page, "cvcuda", tmp_path, monkeypatch)


def test_json_is_a_pipeline_that_runs(device):
    assert all_blocks("json")
    image = px.wrap(memoryview(bytes(300 * 400 * 3)).cast("B", (300, 400, 3)))
    for _, block in all_blocks("json"):
        assert px.Pipeline.from_json(block.code)(image, device=device).device == device


@with_sources
@pytest.mark.parametrize("language", CUT_FROM)
def test_compiled_code_is_cut_from_what_is_built_and_run(language):
    def squeezed(code):
        return re.sub(r"\s+", "", code)

    sources = squeezed(text_of(CUT_FROM[language]))
    assert [(p, b.code) for p, b in all_blocks(language) if squeezed(b.code) not in sources] == []


def is_run_by(words, line):
    """Whether a script's line has the words in their order. A path or a PLACEHOLDER is any word."""

    def program(word):
        return "python" if "python" in Path(word).name.lower() else Path(word).name

    def fits(word, other):
        flag, equals, value = word.rpartition("=")
        if re.search(r"[/~$]", value) or re.fullmatch(r"[A-Z_]{3,}", word):
            return other.startswith(flag + equals) and (equals or not other.startswith("-"))
        return word == other

    rest = iter(line)
    return any(program(words[0]) == program(other) for other in rest) and all(
        any(fits(word, other) for other in rest) for word in words[1:]
    )


@with_sources
def test_other_commands_are_those_that_the_scripts_run():
    scripts = commands(text_of([".ci/run", "Makefile", "scripts/**/*.sh"]))
    lines = [line for line in scripts if line[0] != "echo"]
    targets = re.findall(r"^([a-z-]+):", text_of(["Makefile"]), re.MULTILINE)

    def is_held(words):
        while words and (re.match(r"\w+=", words[0]) or words[0] in ("sudo", "bundle/run")):
            words = words[1:]
        if not words or manual.is_ours(words):
            return True
        if words[0] == "make":
            return {word for word in words[1:] if re.fullmatch(r"[a-z][a-z-]*", word)} <= {*targets}
        if words[:2] == ["apt-get", "install"]:
            return set(words[2:]) <= set(text_of(["scripts/setup.sh"]).split())
        is_script = "/" in words[0] and (ROOT / words[0]).is_file()
        return is_script or any(is_run_by(words, line) for line in lines)

    shown = [(page, words) for page, block in all_blocks("sh") for words in commands(block.code)]
    assert [(page, " ".join(words)) for page, words in shown if not is_held(words)] == []


@with_sources
def test_every_example_is_run():
    runners = text_of(["examples/CMakeLists.txt", "tests/*/CMakeLists.txt", "tests/*/test_*.py"])
    examples = [*ROOT.glob("examples/*.py"), *ROOT.glob("examples/*.cpp")]
    for path in examples:
        assert (f"examples/{path.name}" if path.suffix == ".py" else path.stem) in runners


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """Each as a file and an anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if "://" not in target:
            name, _, anchor = target.partition("#")
            yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


@with_sources
def test_links_lead_somewhere():
    dead = [
        (page, path.name, anchor)
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert dead == []
    listed = {str(path.relative_to(ROOT)) for path, _ in links("README.md")}
    assert set(PAGES) - listed == {"README.md"}


def stub():
    return ast.parse((Path(px.__file__).parent / "_core.pyi").read_text()).body


def test_calls_in_the_text_have_real_arguments():
    functions = {node.name: node.args for node in stub() if isinstance(node, ast.FunctionDef)}
    checked, wrong = 0, []
    for page in PAGES:
        for name, inside in re.findall(r"`(?:px\.)?(\w+)\(([^`]*)\)`", prose(page)):
            if name in functions and "{" not in inside:
                real = {one.arg for one in functions[name].args + functions[name].kwonlyargs}
                by_name = re.findall(r"(?:^|,\s)(\w+)(?==|,|$)", inside.partition("*,")[2].strip())
                named = {*re.findall(r"(\w+)=", inside), *by_name}
                checked += len(named)
                wrong += [(page, name, argument) for argument in named - real]
    assert wrong == []
    assert checked > 500


def test_everything_public_has_a_stub_and_a_docstring():
    assert (Path(px.__file__).parent / "py.typed").exists()
    declared = {node.name for node in stub() if hasattr(node, "name")}
    for name in px.__all__:
        value = getattr(px, name)
        assert value.__doc__, name
        assert (name in declared) == hasattr(px._core, name), name


def test_the_pytorch_loop_learns(device, torch, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["pytorch_loop.py", device])
    runpy.run_path(str(ROOT / "examples/pytorch_loop.py"))
    lines = capsys.readouterr().out.splitlines()
    assert f"(8, 3, 32, 32) on {device}" in lines[0]
    assert float(lines[-1].split()[-1]) < float(lines[0].split()[-1]) / 5
