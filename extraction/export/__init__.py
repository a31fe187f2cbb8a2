"""Rules as a file for another tool. A language is a function of `ExportedRules`, listed here."""

import dataclasses
from collections.abc import Callable, Iterable
from pathlib import Path

from extraction.errors import InputError
from extraction.export.c import c_source
from extraction.export.dot import dot_source
from extraction.export.exported_rules import ExportedRules, prepared
from extraction.export.python import python_source
from extraction.files.writing import PathLike, write_parts
from extraction.models.model import Model
from extraction.rules.text_writer import text_source
from extraction.rules.tree import Rules

EXPORTERS: dict[str, Callable[[ExportedRules], Iterable[str]]] = {
    "text": lambda subject: text_source(subject.rules),
    "dot": dot_source,
    "python": python_source,
    "c": c_source,
}
_LANGUAGES = {".txt": "text", ".dot": "dot", ".gv": "dot", ".py": "python", ".c": "c"}
_STORED = (".json", ".npz")


@dataclasses.dataclass(frozen=True)
class Export:
    """What was written."""

    to: str
    size: int  # bytes
    rules: int
    fidelity: float | None  # to the network, on uniform states
    tuned: bool = False  # if so, a low fidelity is no fault


def language_of(path: Path, to: str | None, digits: int | None) -> str:
    """The language to write, which the file's suffix gives or must not contradict."""
    suffix, choices = path.suffix.lower(), ", ".join(EXPORTERS)
    language = _LANGUAGES.get(suffix) if to is None else to.lower()
    if language is None:
        raise InputError(f"{path} has no suffix that names a language. Add --to: {choices}.")
    if language not in EXPORTERS:
        raise InputError(f"Rules cannot be exported to {to!r}. Choose from {choices}.")
    if suffix in _STORED or _LANGUAGES.get(suffix, language) != language:
        right = next(each for each, name in _LANGUAGES.items() if name == language)
        raise InputError(f"{path} is no name for a {language} file. End it with {right}.")
    if digits is not None and language != "text":
        raise InputError("Only text is rounded. Drop --digits, or export a text that was rounded.")
    return language


def export_rules(
    rules: Rules,
    path: PathLike,
    to: str | None = None,
    *,
    network: Model | None = None,
    source: str | None = None,
    digits: int | None = None,
    seed: int = 0,
) -> Export:
    """Write rules as `text`, `dot`, `python` or `c`, or as the suffix says.

    The header names the `source`, and gives the fidelity to `network`, measured now. A text keeps
    every digit, unless `digits` asks for the scaled and rounded numbers that are printed.
    """
    path = Path(path)
    to, subject = language_of(path, to, digits), prepared(rules, network, source, digits, seed)
    write_parts(path, EXPORTERS[to](subject))
    return Export(to, path.stat().st_size, len(rules), subject.fidelity, rules.tuned)
