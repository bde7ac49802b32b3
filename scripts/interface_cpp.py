"""The public declarations of the C++ and C headers, read after preprocessing."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cxxheaderparser import simple, types

INCLUDES = ["include", "compat/include"]
INTERNAL = {"detail", "core", "ops", "compat"}
INTERNAL_USE = re.compile(r"\b(core|ops)::|\binternal\(|Detail|_DETAIL_")
# The values of longer enumerators are fields of bits, whose numbers are not promised.
LONGEST_VALUE = 40

INTRODUCTION = """\
# C++ reference

Every public declaration of the namespace `pixloom`, by header. The headers explain each argument.
A struct's members are in the order that designated initialisers need.
"""


@dataclass
class Declaration:
    scope: str
    text: str
    name: str = ""
    # Of an enumeration or a struct: their places are promised.
    fields: list[str] = field(default_factory=list)
    members: list["Declaration"] = field(default_factory=list)
    # Of a constant. Limits may rise, so it is shown but not promised.
    value: str = ""


# By the header's path in the repository.
Headers = dict[str, list[Declaration]]


def _preprocess(root: Path) -> dict[str, str]:
    """Each header's own text and #defines. Other libraries' headers count as empty."""
    headers = [
        path.relative_to(root) for top in INCLUDES for path in sorted((root / top).rglob("*.h*"))
    ]
    with tempfile.TemporaryDirectory() as empty:
        for header in headers:
            for name in re.findall(r"#include <(.*)>", (root / header).read_text()):
                Path(empty, name).parent.mkdir(parents=True, exist_ok=True)
                Path(empty, name).touch()
        flags = ["-std=c++20", "-nostdinc", "-DCVCUDA_NO_CUDA_HEADERS", "-D__attribute__(x)=", "-w"]
        text = subprocess.check_output(
            ["c++", "-E", "-dD", *flags, *(f"-I{f}" for f in [*INCLUDES, empty]), "-xc++", "-"],
            input="".join(f'#include "{header}"\n' for header in headers),
            text=True,
            cwd=root,
        )
    own = dict.fromkeys(map(str, headers), "")
    parts = re.split(r'^# \d+ "(?:\./)?(.*)".*\n', text, flags=re.M)
    for name, part in zip(parts[1::2], parts[2::2], strict=True):
        if name in own:
            own[name] += part
    return own


def _initialiser(value: types.Value | None) -> str:
    return f" = {value.format()}" if value and value.format() != "{}" else ""


def _template(template: types.TemplateDeclTypeVar) -> str:
    if not isinstance(template, types.TemplateDecl):
        return ""
    parameters = [
        f"{one.typekey if isinstance(one, types.TemplateTypeParam) else one.type.format()}"
        f"{'...' if one.param_pack else ''} {one.name or ''}{_initialiser(one.default)}"
        for one in template.params
    ]
    constraint = template.raw_requires_pre
    return f"template <{', '.join(parameters)}> " + (
        f"requires {constraint.format()} " if constraint else ""
    )


def _function(function: types.Function) -> str:
    text = _template(function.template)
    if isinstance(function, types.Method):
        words = [("static", function.static), ("virtual", function.virtual)]
        text += "".join(f"{w} " for w, has in [*words, ("explicit", function.explicit)] if has)
    name = function.name.format()
    result = function.return_type.format() if function.return_type else ""
    text += f"operator {result}" if name == "operator" else f"{result} {name}".strip()
    parameters = [one.format() for one in function.parameters] + ["..."] * function.vararg
    text += f"({', '.join(parameters)})".replace(" ()", "()")
    if isinstance(function, types.Method):
        text += " const" * function.const + " = 0" * function.pure_virtual
    return text + " noexcept" * bool(function.noexcept)


def _enumerators(enum: types.EnumDecl) -> Iterator[str]:
    start, after = "0", -1
    for one in enum.values:
        start, after = (one.value.format(), 0) if one.value else (start, after + 1)
        if len(start) > LONGEST_VALUE:
            yield one.name
        elif start.isdigit():
            yield f"{one.name} = {int(start) + after}"
        else:
            yield f"{one.name} = {start}" + f" + {after}" * (after > 0)


def _common(scope: simple.NamespaceScope | simple.ClassScope, name: str) -> Iterator[Declaration]:
    """What namespaces and classes both hold."""
    # C names a struct or an enumeration by a typedef. The parser only numbers it.
    named = {one.type.format(): one.name for one in scope.typedefs}

    def name_of(typename: types.PQName) -> str:
        if "id=" in typename.format():
            return named.get(typename.format(), "(unnamed)")
        return typename.format().removeprefix(f"{typename.classkey} ")

    def is_public(access: str | None) -> bool:
        return access in (None, "public")

    for enum in scope.enums:
        if is_public(enum.access):
            own = name_of(enum.typename)
            yield Declaration(name, f"{enum.typename.classkey} {own}", own, [*_enumerators(enum)])
    for typedef in scope.typedefs:
        if is_public(typedef.access) and "id=" not in typedef.type.format():
            yield Declaration(name, f"typedef {typedef.type.format_decl(typedef.name)}")
    for alias in scope.using_alias:
        if is_public(alias.access):
            text = f"{_template(alias.template)}using {alias.alias} = {alias.type.format()}"
            yield Declaration(name, text)
    for cls in scope.classes:
        if is_public(cls.class_decl.access):
            yield _class(cls, name, name_of(cls.class_decl.typename))


def _class(cls: simple.ClassScope, scope: str, name: str) -> Declaration:
    head = cls.class_decl
    public = [base.typename.format() for base in head.bases if base.access == "public"]
    bases = ", ".join(base for base in public if not base.startswith("detail::"))
    text = f"{_template(head.template)}{head.typename.classkey} {name}" + f" : {bases}" * bool(
        bases
    )
    result = Declaration(scope, text, name)
    inner = f"{scope}::{name}".removeprefix("::")
    result.members += _common(cls, inner)
    for one in cls.fields:
        if one.access != "public":
            continue
        spelled = one.type.format_decl(one.name or "")
        if one.static:
            result.members.append(Declaration(inner, f"static {spelled}"))
        else:
            result.fields.append(f"#{len(result.fields)} {spelled}{_initialiser(one.value)}")
    for using in cls.using:
        if using.access == "public":
            result.members.append(Declaration(inner, f"using {using.typename.format()}"))
    for method in cls.methods:
        if method.access == "public" and not method.deleted and not method.destructor:
            result.members.append(Declaration(inner, _function(method)))
    result.members += [Declaration(inner, f"friend {_function(f.fn)}") for f in cls.friends if f.fn]
    result.members = [one for one in result.members if not INTERNAL_USE.search(one.text)]
    return result


def _namespace(scope: simple.NamespaceScope, name: str) -> Iterator[Declaration]:
    for variable in scope.variables:
        if "<" not in (own := variable.name.format()):  # else a specialisation
            text = _template(variable.template) + variable.type.format_decl(own)
            yield Declaration(name, text, value=_initialiser(variable.value))
    for concept in scope.concepts:
        yield Declaration(name, f"{_template(concept.template)}concept {concept.name}")
    for forward in scope.forward_decls:
        if forward.template:  # for users to specialise
            yield Declaration(name, _template(forward.template) + forward.typename.format())
    yield from _common(scope, name)
    yield from (Declaration(name, _function(function)) for function in scope.functions)
    for own, inner in scope.namespaces.items():
        if own not in INTERNAL:
            yield from _namespace(inner, name if inner.inline else f"{name}::{own}".lstrip(":"))


def read(root: Path) -> tuple[Headers, Headers]:
    """Pixloom's own headers, and those of the CV-CUDA layer."""
    native: Headers = {}
    compat: Headers = {}
    for header, text in _preprocess(root).items():
        code = re.sub(r"^#.*", "", text, flags=re.M)
        found = list(_namespace(simple.parse_string(code, filename=header).namespace, ""))
        is_native = Path(header).parent.name == "pixloom"
        if not is_native:
            for macro in re.findall(r"^#define (\w+(?:\(.*?\))?)", text, re.M):
                found.append(Declaration("", "#define " + macro.replace(" ", "")))
        found = [one for one in found if not INTERNAL_USE.search(one.text)]
        (native if is_native else compat)[header] = found
    return native, compat


def _lines(declaration: Declaration) -> Iterator[str]:
    yield f"{declaration.scope}: {declaration.text}".removeprefix(": ")
    inner = f"{declaration.scope}::{declaration.name}".removeprefix("::")
    yield from (f"{inner}: {one}" for one in declaration.fields)
    for member in declaration.members:
        yield from _lines(member)


def promises(headers: Headers) -> list[str]:
    lines = [
        f"#include <{header.split('include/')[1]}>"
        for header in headers
        if "/detail/" not in header
    ]
    lines += [line for found in headers.values() for one in found for line in _lines(one)]
    return [re.sub(r"<<id=\d+>>", "(unnamed)", line) for line in lines]


def _entries(declaration: Declaration, depth: int = 0) -> Iterator[str]:
    text = declaration.text + declaration.value
    text = text.replace("template <class Input = std::vector<Tensor>> ", "")
    if text.startswith("enum"):
        text += f" {{{', '.join(one.split()[0] for one in declaration.fields)}}}"
    elif declaration.fields:
        text += f" {{{'; '.join(one.split(' ', 1)[1] for one in declaration.fields)}}}"
    inner = declaration.scope.removeprefix("pixloom").removeprefix("::")
    yield f"{'  ' * depth}- `{text}`" + (f" in `{inner}`" if inner and not depth else "")
    for member in declaration.members:
        yield from _entries(member, depth + 1)


def page(headers: Headers) -> str:
    lines = [INTRODUCTION + "`Input` is a template parameter: anything that `Images` accepts."]
    for header, found in headers.items():
        if found:
            lines.append(f"\n## [{Path(header).name}](../{header})\n")
            lines += [entry for one in found for entry in _entries(one)]
    return "\n".join(lines) + "\n"
