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
TABLE_LANGUAGES = {".md": "markdown", ".tex": "latex"}  # typeset by `experiments`
_STORED = (".json", ".npz")


@dataclasses.dataclass(frozen=True)
class Export:
    """What `export_rules` or `agents.export_controller` wrote.

    Attributes:
        to: The language.
        size: The file's size in bytes.
        rules: How many rules it holds.
        fidelity: To the network on uniform states, or None if no network was given, or if only
            one of the two is continuous.
        tuned: Whether the rules were tuned in closed loop. If so, a low fidelity is expected.

    Examples:
        >>> from agents import load_run
        >>> from extraction import export_rules
        >>> export_rules(load_run("open").rules("small", "drive"), "drive.py")
        Export(to='python', size=..., rules=3, fidelity=None, tuned=True)
    """

    to: str
    size: int
    rules: int
    fidelity: float | None
    tuned: bool = False


def language_of(path: Path, to: str | None, digits: int | None, tables: bool = False) -> str:
    """The language to write, which the file's suffix gives or must not contradict."""
    languages, suffix = _LANGUAGES | TABLE_LANGUAGES, path.suffix.lower()
    language = languages.get(suffix) if to is None else to.lower()
    is_table = language in TABLE_LANGUAGES.values()
    choices = ", ".join([*EXPORTERS, *(TABLE_LANGUAGES.values() if tables else ())])
    if language is None:
        raise InputError(f"{path} has no suffix that names a language. Add --to: {choices}.")
    if is_table and not tables:
        raise InputError(f"For a {language} table, use experiments.results.save_rule_tables.")
    if language not in EXPORTERS and not is_table:
        raise InputError(f"Rules cannot be exported to {to!r}. Choose from {choices}.")
    if suffix in _STORED or languages.get(suffix, language) != language:
        right = next(each for each, name in languages.items() if name == language)
        raise InputError(f"{path} is no name for a {language} file. End it with {right}.")
    if digits is not None and language != "text" and not is_table:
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
    """Write rules as source code, a graph or a text.

    Args:
        rules: What to write.
        path: Where. A file there is replaced.
        to: "c", "python", "dot" or "text". By default the suffix decides.
        network: If given, the header states the rules' fidelity to it, measured now.
        source: What the header calls the rules' source.
        digits: For a text, write the scaled numbers that are printed, rounded to so many digits. By
            default a text keeps every digit.
        seed: For the states that measure fidelity.

    Returns:
        What was written.

    Examples:
        >>> from agents import load_run
        >>> from extraction import export_rules
        >>> run = load_run("paddock")
        >>> export_rules(run.rules("ecdt", "drive"), "drive.c", network=run.drive).fidelity
        1.0
    """
    path = Path(path)
    to, subject = language_of(path, to, digits), prepared(rules, network, source, digits, seed)
    write_parts(path, EXPORTERS[to](subject))
    return Export(to, path.stat().st_size, len(rules), subject.fidelity, rules.tuned)
