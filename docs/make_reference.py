"""Writes the API reference in docs/reference from the docstrings. `make reference` runs it."""

import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

FOLDER = Path(__file__).with_name("reference")
MODULES = {
    "shepherd_env": "shepherd_env",
    "extraction": "extraction",
    "agents": "agents",
    "experiments": "experiments.figures experiments.replay experiments.results experiments.study",
}
_WIDTH = 96
_INTRODUCTION = """These names keep working in later releases. Errors name the command line's flags:
`--force` is `overwrite=True`, and most others are the parameter of the same name.

| In a signature | Is |
|---|---|
| `Progress`, `NotedProgress`, `Say` | a callback, with the arguments that its parameter describes |
| `ControllerLike` | a controller, or a function from a `State` to each dog's heading |
| `PathLike` | a `str` or a `Path` |"""


def public_names() -> dict[str, dict[str, Any]]:
    """For each page, griffe's object for each public name."""
    loader = griffe.GriffeLoader(search_paths=[FOLDER.parents[1]], docstring_parser="google")
    packages = {package: loader.load(package) for package in MODULES}
    return {
        package: {
            f"{module}.{name}": _resolved(packages[package][f"{module}.{name}".partition(".")[2]])
            for module in modules.split()
            for name in sorted(importlib.import_module(module).__all__, key=str.lower)
        }
        for package, modules in MODULES.items()
    }


def _resolved(member: Any) -> Any:
    return member.final_target if member.is_alias else member


def members(thing: Any) -> dict[str, Any]:
    """A class's public methods and properties, each from the class that documents it.

    Those that implement another library's interface are left to that library's docs.
    """
    if not thing.is_class:
        return {}
    ours, found = [thing, *thing.mro()], {}
    bases = pkgutil.resolve_name(thing.path).__mro__
    foreign = {name for x in bases if x.__module__.split(".")[0] not in MODULES for name in vars(x)}
    for name, member in (item for each in reversed(ours) for item in each.members.items()):
        public = not name.startswith("_") and (member.docstring or name not in foreign)
        if public and (member.is_function or "property" in member.labels):
            found[name] = member if member.docstring else found.get(name, member)
    return dict(sorted(found.items()))


def parameters(thing: Any) -> list[Any]:
    return [x for x in getattr(thing, "parameters", ()) if x.name not in ("self", "cls")]


def _signature(name: str, thing: Any) -> str:
    parts, starred = [], False
    for each in parameters(thing):
        stars = {"var_positional": "*", "var_keyword": "**"}.get(each.kind.name, "")
        if each.kind.name == "keyword_only" and not starred:
            parts.append("*")
        starred = starred or each.kind.name in ("keyword_only", "var_positional")
        default = "" if each.default is None or stars else f" = {each.default}"
        kind = "" if each.annotation is None else f": {each.annotation}"
        parts.append(f"{stars}{each.name}{kind}{default}")
    returns = f" -> {thing.returns}" if getattr(thing, "returns", None) else ""
    line = f"{name}({', '.join(parts)}){returns}"
    if len(line) > _WIDTH:
        line = f"{name}(\n" + "".join(f"    {part},\n" for part in parts) + f"){returns}"
    return f"```python\n{line}\n```"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _table(title: str, rows: Any) -> str:
    cells = [(name, _one_line(text).replace("|", r"\|")) for name, text in rows]
    return "\n".join([f"| {title} | |", "|---|---|", *(f"| `{a}` | {b} |" for a, b in cells)])


def _sections(thing: Any) -> Iterator[str]:
    for section in thing.docstring.parsed if thing.docstring else ():
        kind, value = section.kind.name, section.value
        if kind == "text":
            yield value
        elif kind in ("parameters", "attributes"):
            yield _table(kind[:-1].title(), ((x.name, x.description) for x in value))
        elif kind == "raises":
            yield _table("Raises", ((x.annotation, x.description) for x in value))
        elif kind in ("returns", "yields"):
            yield f"**{kind.title()}:** {_one_line(' '.join(x.description for x in value))}"
        elif kind == "examples":
            for part, text in value:
                yield text if part.name == "text" else f"```pycon\n{text}\n```"
        else:
            raise ValueError(f"{thing.path} has a section that the reference lacks: {kind}")


def _entry(path: str, thing: Any) -> Iterator[str]:
    yield f"## {path}"
    if thing.is_function or parameters(thing):
        yield _signature(thing.name, thing)
    yield from _sections(thing)
    properties = {name: x for name, x in members(thing).items() if not x.is_function}
    if properties:
        described = (
            (name, x.docstring.value if x.docstring else "") for name, x in properties.items()
        )
        yield _table("Property", described)
    for name, method in members(thing).items():
        if method.is_function:
            yield from (f"### {thing.name}.{name}", _signature(name, method), *_sections(method))


def _summary(thing: Any) -> str:
    return _one_line(thing.docstring.value.split("\n\n")[0]) if thing.docstring else ""


def pages() -> dict[str, str]:
    """Each page's text, by its file's name."""
    note = "<!-- Made from the docstrings by `make reference`. -->"
    made, index = {}, [note, "# API reference", _INTRODUCTION]
    for package, names in public_names().items():
        entries = [part for path, thing in names.items() for part in _entry(path, thing)]
        made[f"{package}.md"] = [note, f"# {package}", "[All names](README.md)", *entries]
        rows = [
            f"| [`{path.partition('.')[2]}`]({package}.md#{path.replace('.', '').lower()}) "
            f"| {_summary(thing)} |"
            for path, thing in names.items()
        ]
        index += [f"## {package}", "\n".join(["| Name | |", "|---|---|", *rows])]
    return {name: "\n\n".join(x) + "\n" for name, x in (made | {"README.md": index}).items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, text in pages().items():
        (FOLDER / file).write_text(text, encoding="utf-8")
