"""Comparisons and rules as Markdown or LaTeX tables, to put in a paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents import Comparison, Sweep
from agents.evaluation.gym_comparison import EnvResult
from agents.evaluation.wording import clauses_of, known_inputs
from experiments.formatting import tables
from experiments.formatting.breakdowns import (
    bullets,
    figures_note,
    figures_table,
    findings,
    tuning_notes,
)
from experiments.formatting.typesetting import Sheet, cells, latex_file, markdown
from extraction import Breakdown, Export, InputError, Score
from extraction.export import TABLE_LANGUAGES, language_of
from extraction.files.writing import PathLike, write_text
from extraction.rules.text import (
    AS_IT_RUNS,
    DIGITS,
    box_ranges,
    outcome_lines,
    output_ranges,
    plain,
)
from shepherd_env.frames.registry import frame_with_inputs

_MOST_RULES = 2_000
_CONTROLLERS_A_TABLE = 3  # of a sweep, so that it fits a page
_INTERVALS = "Brackets hold 95% intervals."
_SIZES = "Size and fidelity"


def _write(path: Path, to: str, sheets: Sequence[Sheet]) -> None:
    text = latex_file(sheets) if to == "latex" else "\n\n".join(map(markdown, sheets)) + "\n"
    write_text(path, text)


def _sheet(title: str, table: tables.TextTable, notes: Sequence[str] = ()) -> Sheet:
    rows = [cells(plain(name), *figures) for name, *figures in table.rows]
    return Sheet("", title, table.header, rows, notes, wrapped=0)


def _size_sheet(comparison: Comparison, *notes: str) -> Sheet:
    told = [tables.FIDELITY, *notes, *tables.size_notes(comparison)]
    return _sheet(_SIZES, tables.size_table(comparison), told)


def _sweep_sheets(sweep: Sweep, title: str | None) -> list[Sheet]:
    (header, rows), sheets, width = tables.sweep_table(sweep), [], 2 * _CONTROLLERS_A_TABLE
    axes = len(tables.sweep_axes(sweep))
    for first in range(axes, len(header), width):
        top, *body = ([*row[:axes], *row[first : first + width]] for row in (header, *rows))
        heading = title or tables.sweep_title(sweep)
        notes = ["Each controller has its success, and the mean steps of its successes."]
        sheets.append(Sheet("", heading, top, [cells(*row) for row in body], notes, words=0))
    return [*sheets, _size_sheet(sweep.first, tables.sweep_fidelity_note(sweep))]


def _comparison_sheets(results: Any, title: str | None) -> list[Sheet]:
    if isinstance(results, Sweep):
        return _sweep_sheets(results, title)
    if isinstance(results, Comparison):
        seeds = results.seeds
        title = title or f"{tables.counted(len(seeds), 'episode')} of {tables.flock_text(results)}"
        played = tables.seed_range(seeds).capitalize()
        note = f"{_INTERVALS} Steps are those of successes. {played}."
        return [_sheet(title, tables.herding_table(results), [note]), _size_sheet(results)]
    first = next(iter(results.values()), None) if isinstance(results, Mapping) else None
    if not isinstance(first, EnvResult | Score):
        raise InputError(
            "Give the result of compare, compare_across, compare_in_env or compare_on_table."
        )
    reference = f"Fidelity is to {plain(next(iter(results)))}."
    if isinstance(first, Score):
        notes = [f"{reference} Held-out rows are those that fit and extract never learn from."]
        return [_sheet(title or "Accuracy and fidelity", tables.score_table(results), notes)]
    returns, sizes = tables.env_tables(results)
    title = title or tables.counted(len(first.returns), "episode")
    return [
        _sheet(title, returns, [_INTERVALS]),
        _sheet(_SIZES, sizes, [f"{reference} {tables.FIDELITY}"]),
    ]


def save_tables(
    results: Comparison | Sweep | Mapping[str, EnvResult] | Mapping[str, Score],
    path: PathLike,
    *,
    title: str | None = None,
) -> None:
    """Write the tables that `shepherd compare` prints, as Markdown or LaTeX.

    Args:
        results: From `compare`, `compare_across`, `compare_in_env` or `compare_on_table`.
        path: It ends in .md or .tex. A file there is replaced. A .tex file compiles alone, and can
            be `\\input` in a document that loads `longtable`.
        title: Of the first table.

    Examples:
        >>> from agents import Heuristic, compare
        >>> from experiments.results import save_tables
        >>> save_tables(compare({"heuristic": Heuristic()}, "open", 10), "comparison.tex")
    """
    path = Path(path)
    if path.suffix.lower() not in TABLE_LANGUAGES:
        raise InputError(f"{path}: tables are saved as .md or .tex. Change the suffix.")
    sheets = [sheet for sheet in _comparison_sheets(results, title) if sheet.rows]
    _write(path, TABLE_LANGUAGES[path.suffix.lower()], sheets)


def _rule_sheet(name: str, found: Breakdown, digits: int, words: bool) -> Sheet:
    if len(rules := found.rules) > _MOST_RULES:
        raise InputError(
            f"A table holds up to {_MOST_RULES:,} rules, not {len(rules):,}. "
            "Extract fewer, or export them as text."
        )
    listed, known = list(rules), known_inputs(rules.inputs) if words else ()
    figures, rows, rounded = figures_table(found, listed), [], False
    for rule, row in zip(listed, figures.rows, strict=True):
        clauses = clauses_of(rule, rules, known, digits)
        rounded |= clauses != clauses_of(rule, rules, known, AS_IT_RUNS)
        default = "otherwise" if 1 < rule.number == len(rules) else "always"
        outcome = outcome_lines(rule, rules, digits)
        rounded |= outcome != outcome_lines(rule, rules, AS_IT_RUNS)
        parts = ["\nand ".join(clauses) or default, ",\n".join(outcome)]
        if rules.continuous:  # only one column can wrap
            parts = [f"if {parts[0]}\nthen {parts[1]}" if clauses else " ".join(parts)]
        rows.append(cells(rule.number, *parts, *row))
    frame = frame_with_inputs(rules.inputs.names)
    reading = ["The first rule that holds decides."] if rules.listed else []
    reading += [f"Numbers are rounded to {digits} digits for reading."] if rounded else []
    reading += [frame[0].glossary] if frame else []
    reading += [f"Inputs: {'; '.join(box_ranges(rules.inputs))}.", *output_ranges(rules, digits)]
    notes = [" ".join(reading), figures_note(found), *tuning_notes(found)]
    notes += [text for heading, told in findings(found) for text in (heading, *bullets(told))]
    title = f"{plain(name)}: " * bool(name) + f"{len(rules):,} {plain(rules.method)} rule"
    texts = ["rule", "law"] if rules.continuous else ["rule", "if", "then"]
    title += "s" * (len(rules) > 1)
    return Sheet("", title, [*texts, *figures.header], rows, notes, len(texts), wrapped=1)


def save_rule_tables(
    breakdowns: Breakdown | Mapping[str, Breakdown],
    path: PathLike,
    to: str | None = None,
    *,
    digits: int | None = None,
    words: bool = False,
) -> Export:
    """Write rules as a Markdown or LaTeX table, with each one's share and precision.

    Args:
        breakdowns: From `break_down` or `break_down_in_env`; or several by name, as from
            `break_down_controller`. Each gets a table, of up to 2,000 rules.
        path: Where. A file there is replaced.
        to: "markdown" or "latex". By default the suffix decides: .md or .tex.
        digits: The significant digits of the rules' numbers, 4 by default.
        words: Write a sheepdog's conditions in words, and not as formulas.

    Returns:
        What was written.

    Examples:
        >>> from agents import load_run
        >>> from experiments.results import save_rule_tables
        >>> from extraction import break_down
        >>> run = load_run("open")
        >>> save_rule_tables(break_down(run.rules("small", "drive"), run.drive), "drive.md").rules
        3
    """
    path, named = Path(path), breakdowns if isinstance(breakdowns, Mapping) else {"": breakdowns}
    to = language_of(path, to, digits, tables=True)
    if to not in TABLE_LANGUAGES.values():
        raise InputError(f"{path}: tables are saved as .md or .tex. For {to}, use export_rules.")
    if not named or not all(isinstance(each, Breakdown) for each in named.values()):
        raise InputError("Give a Breakdown, as from break_down(rules, network).")
    if words and not any(known_inputs(each.rules.inputs) for each in named.values()):
        raise InputError("Only a sheepdog's inputs have words. Leave out --words.")
    _write(path, to, [_rule_sheet(*each, digits or DIGITS, words) for each in named.items()])
    lists = [each.rules for each in named.values()]
    shares = [each.box.fidelity for each in named.values() if each.box.fidelity is not None]
    fidelity = sum(shares) / len(shares) if len(shares) == len(named) else None
    tuned = any(rules.tuned for rules in lists)
    return Export(to, path.stat().st_size, sum(map(len, lists)), fidelity, tuned)
