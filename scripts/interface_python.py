"""The public names of the Python package, read from its sources and its stub."""

import ast
from collections.abc import Iterator, Sequence
from pathlib import Path

Definition = ast.FunctionDef | ast.ClassDef
# By full name. A function has a definition for each overload.
Names = dict[str, list[Definition]]

# Python calls these for its own purposes.
UNLISTED = {"__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__repr__", "__del__"}
# What a step takes as a function but not as a builder.
OF_A_CALL = {"out", "device", "stream"}

INTRODUCTION = """\
# Python reference

Every public name. `help()` and the package's stubs add the arguments' types and the full text.
[Operators](operators.md#reference) leads to each operator's page.
"""


def _parse(package: Path, module: str) -> list[ast.stmt]:
    stub = package / f"{module}.pyi"
    return ast.parse((stub if stub.exists() else stub.with_suffix(".py")).read_text()).body


def _exported(body: list[ast.stmt]) -> list[str]:
    for node in body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return list(ast.literal_eval(node.value))
    raise ValueError("a public module has no __all__")


def _definitions(body: list[ast.stmt], name: str) -> list[Definition]:
    return [node for node in body if isinstance(node, Definition) and node.name == name]


def read(package: Path) -> Names:
    modules = sorted(path.stem for path in package.glob("[!_]*.py"))
    top = _parse(package, "__init__")
    exported = _exported(top)
    for node in list(top):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("pixloom."):
            top += _parse(package, str(node.module).removeprefix("pixloom."))
    names = {name: _definitions(top, name) for name in exported if name not in modules}
    for module in modules:
        body = _parse(package, module)
        names |= {f"{module}.{name}": _definitions(body, name) for name in _exported(body)}
    if undefined := [name for name, definitions in names.items() if not definitions]:
        raise ValueError(f"no definition was found for {undefined}")
    return names


def _decorated(function: ast.FunctionDef, name: str) -> bool:
    return any(ast.unparse(decorator) == name for decorator in function.decorator_list)


def _parameters(function: ast.FunctionDef) -> tuple[list[str], list[str]]:
    """Those that may go by position, and those that go by name only, with their defaults."""

    def spelled(argument: ast.arg, default: ast.expr | None) -> str:
        return argument.arg + (f"={ast.unparse(default)}" if default else "")

    all_of = function.args
    positional = all_of.posonlyargs + all_of.args
    defaults = [*[None] * (len(positional) - len(all_of.defaults)), *all_of.defaults]
    first = [one for one in map(spelled, positional, defaults) if one not in ("self", "cls")]
    rest = list(map(spelled, all_of.kwonlyargs, all_of.kw_defaults))
    return (
        first + ([f"*{all_of.vararg.arg}"] if all_of.vararg else []),
        rest + ([f"**{all_of.kwarg.arg}"] if all_of.kwarg else []),
    )


def _call(name: str, first: list[str], rest: list[str]) -> str:
    star = ["*"] if rest and not any(one.startswith("*") for one in [*first, rest[0]]) else []
    return f"{name}({', '.join(first + star + rest)})"


def _fields(cls: ast.ClassDef) -> list[str]:
    names = [ast.unparse(node.target) for node in cls.body if isinstance(node, ast.AnnAssign)]
    return [name for name in names if not name.startswith("_")]


def _attributes(cls: ast.ClassDef) -> list[str]:
    """Those that its methods set."""
    stored = {
        node.attr
        for node in ast.walk(cls)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
    }
    return sorted(name for name in stored if not name.startswith("_"))


def _methods(cls: ast.ClassDef) -> dict[str, list[ast.FunctionDef]]:
    methods: dict[str, list[ast.FunctionDef]] = {}
    for node in cls.body:
        if not isinstance(node, ast.FunctionDef) or node.name in UNLISTED:
            continue
        if node.name.endswith("__") or not node.name.startswith("_"):
            methods.setdefault(node.name, []).append(node)
    return methods


def _function_promises(name: str, function: ast.FunctionDef) -> Iterator[str]:
    # Each optional argument has its own line, so that a new one changes no other.
    first, rest = _parameters(function)
    if _decorated(function, "property"):
        yield name
        return
    yield _call(name, *([one for one in part if "=" not in one] for part in (first, rest)))
    yield from (f"{name}: #{place} {one}" for place, one in enumerate(first) if "=" in one)
    yield from (f"{name}: {one}" for one in rest if "=" in one)


def promises(names: Names) -> list[str]:
    lines: list[str] = []
    for name, definitions in names.items():
        for one in definitions:
            if isinstance(one, ast.FunctionDef):
                lines += _function_promises(name, one)
                continue
            lines += [name, *(f"{name} is a {ast.unparse(base)}" for base in one.bases)]
            lines += [f"{name}: #{place} {field}" for place, field in enumerate(_fields(one))]
            if any(ast.unparse(base) == "NamedTuple" for base in one.bases):
                lines.append(f"{name} unpacks into {len(_fields(one))}")
            lines += [f"{name}.{attribute}" for attribute in _attributes(one)]
            for method, overloads in _methods(one).items():
                for overload in overloads:
                    lines += _function_promises(f"{name}.{method}", overload)
    return lines


def _summary(definitions: Sequence[Definition]) -> str:
    text = next(filter(None, map(ast.get_docstring, definitions)), "")
    return " ".join(text.split("\n\n")[0].split())


def _entry(name: str, overloads: list[ast.FunctionDef]) -> str:
    spelled = name
    if not _decorated(overloads[0], "property"):
        spelled = _call(name, *_parameters(overloads[0]))
    summary = _summary(overloads)
    return f"- `{spelled}`" + (f": {summary}" if summary else "")


def _is_builder(method: ast.FunctionDef, step: list[Definition]) -> bool:
    if not step or not isinstance(step[0], ast.FunctionDef):
        return False
    first, rest = _parameters(step[0])
    return _parameters(method) == (first[1:], [o for o in rest if o.split("=")[0] not in OF_A_CALL])


def _class_section(name: str, cls: ast.ClassDef, names: Names) -> Iterator[str]:
    bases = " and ".join(f"`{ast.unparse(base)}`" for base in cls.bases)
    kind = " A named tuple." if bases == "`NamedTuple`" else f" Derives from {bases}."
    yield f"\n### {name}\n\n{_summary([cls])}" + (kind if bases else "")
    builders = []
    entries = [f"- `{field}`" for field in _fields(cls) + _attributes(cls)]
    for method, overloads in _methods(cls).items():
        if name == "Pipeline" and _is_builder(overloads[0], names.get(method, [])):
            builders.append(f"`{method}`")
        elif method == "__init__":
            entries.append(_entry(name, overloads))
        else:
            static = _decorated(overloads[0], "staticmethod")
            entries.append(_entry(f"{name}.{method}" if static else method, overloads))
    # Those without a description share a line.
    if bare := [one for one in entries if "`: " not in one and f"`{name}(" not in one]:
        entries = [one for one in entries if one not in bare]
        entries.append("- " + ", ".join(one.removeprefix("- ") for one in bare))
    if builders:
        entries.append(
            "- Builders with the arguments of [their functions](#functions), but for `images`, "
            f"`out`, `device` and `stream`: {', '.join(builders)}"
        )
    if entries:
        yield "\n" + "\n".join(entries)


def page(names: Names) -> str:
    functions: list[str] = []
    classes: list[str] = []
    for name, definitions in names.items():
        if isinstance(definitions[0], ast.ClassDef):
            classes += _class_section(name, definitions[0], names)
        else:
            overloads = [one for one in definitions if isinstance(one, ast.FunctionDef)]
            functions.append(_entry(name, overloads))
    return "\n".join([INTRODUCTION, "## Functions\n", *functions, "\n## Classes", *classes]) + "\n"
