"""A breakdown of rules as text: a row for each rule, and sentences on where they are wrong."""

import textwrap
from collections.abc import Iterable, Iterator

from tabulate import tabulate

from agents.evaluation.wording import known_inputs, place_in_words, sentence
from experiments.formatting.tables import TextTable, percent
from extraction import Breakdown, Rules
from extraction.evaluation.breakdown import NUDGE, Disagreement, Habit, Usage
from extraction.rules.rule import Rule
from extraction.rules.text import DIGITS, plain
from shepherd_env.frames.registry import frame_with_inputs, frame_with_moves

_NOT_A_COPY = "These rules were tuned in closed loop, and are not meant to copy the network."
_LEAST_SHARE = 0.0005  # that rounds to 0.1%
_IN_THE_BOX = 2  # groups that are told, after those of the steps or rows
_TELLING_RATE = 0.25  # below it, ranges say less of a group than that it lies along a border
_USUAL_RATE = 0.7
_WIDTH = 100


def share_text(share: float | None) -> str:
    """Only nothing is 0%, as only everything is 100%."""
    if share == 0:
        return "0%"
    return "<0.1%" if share is not None and share < _LEAST_SHARE else percent(share)


def figures_table(found: Breakdown, chosen: Iterable[Rule]) -> TextTable:
    """The columns that stand beside the `chosen` rules."""
    columns: dict[str, tuple[float | None, ...]] = {}
    for name, usage in ((found.unit, found.observed), ("box", found.box)):
        if usage:
            columns[f"share\nof {name}"] = usage.shares
        if usage and usage.fidelity is not None:
            columns[f"precision\nin {name}"] = usage.precisions
    rows = [[share_text(each[rule.number - 1]) for each in columns.values()] for rule in chosen]
    return TextTable(list(columns), rows)


def figures_note(found: Breakdown) -> str:
    """What the columns mean, and whose states they count."""
    box = f"{found.box.states:,} states drawn uniformly from the inputs' ranges"
    note = f"The box is {box}."
    if found.observed:
        note = f"The {found.unit} are the {found.observed.states:,} {found.source}. {note}"
    elif found.unit != "states":
        note = f"There are no {found.unit} {found.source}. {note}"
    meaning = "A rule's share is how often it decides"
    if found.box.fidelity is not None:
        meaning += ", and its precision is how often the network then does the same"
        meaning += ", within 5% of each output's range" * found.rules.continuous
    return f"{meaning}. {note}"


def _mostly(share: float) -> str:
    return "only" if share == 1 else f"mostly ({percent(share, 0)})"


def _where(group: Disagreement | Habit, rules: Rules) -> str:
    return f"{_mostly(group.share_in_ranges)} when {place_in_words(group.ranges, rules.inputs)}"


def _rate(group: Disagreement | Habit) -> str:
    return percent(group.rate_in_ranges, 0) if group.rate_in_ranges >= 0.01 else "under 1%"


def _doing(rules: Rules, action: int) -> str:
    return (
        f"{'goes' if frame_with_moves(rules.actions) else 'chooses'} {plain(rules.actions[action])}"
    )


def _group_text(group: Disagreement, rules: Rules, whole: str, unit: str) -> str:
    mine, theirs = _doing(rules, group.action), _doing(rules, group.network_action)
    is_default = rules.listed and group.rule == len(rules)
    name = f"Rule {group.rule:,}{' (the default)' if is_default else ''}"
    text = f"{name} {mine} where the network {theirs}, in {share_text(group.share)} of the {whole}"
    if group.rate_in_ranges < _TELLING_RATE and (near := group.near_misses or 0) > 2 / 3:
        return (
            f"{text}: {_mostly(near)} at a border, where moving one input by {NUDGE:.0%} of its "
            "range would make them agree."
        )
    if not group.ranges:
        return f"{text}. That is {_rate(group)} of this rule's {unit}."
    return (
        f"{text}: {_where(group, rules)}. "
        f"There the network {theirs} in {_rate(group)} of this rule's {unit}."
    )


def _habit_text(habit: Habit, usage: Usage, rules: Rules, whole: str) -> str:
    text = f"It {_doing(rules, habit.action)} in {share_text(habit.share)} of the {whole}"
    own = {x.number: usage.shares[x.number - 1] for x in rules.listed if x.action == habit.action}
    if own and own[chief := max(own, key=own.__getitem__)] > habit.share / 2:
        text += f", {'chiefly ' * (own[chief] < habit.share)}by rule {chief:,}"
    if not habit.ranges:
        return f"{text}." if habit.share == 1 else f"{text}, in no one place."
    if habit.rate_in_ranges >= _USUAL_RATE:
        return f"{text}: {_where(habit, rules)}. There it does so {_rate(habit)} of the time."
    return f"{text}: {_where(habit, rules)}, though there it often does otherwise too."


def habit_sentences(found: Breakdown) -> list[str]:
    usage, whole = (found.observed, found.unit) if found.observed else (found.box, "box")
    return [_habit_text(each, usage, found.rules, whole) for each in usage.habits]


def findings(found: Breakdown) -> list[tuple[str, list[str]]]:
    """Headings with their sentences: what the rules do, in short, and then their `differences`."""
    subject = "dog" if frame_with_moves(found.rules.actions) else found.rules.kind
    habits = habit_sentences(found)
    return [(f"What the {subject} does, in short:", habits)] * bool(habits) + differences(found)


def differences_in(
    usage: Usage, rules: Rules, whole: str, unit: str, most: int | None = None
) -> tuple[str, list[str]]:
    """A heading, and a sentence for each group. Its share is "of the `whole`"."""
    found = usage.disagreements[:most]
    groups = [*found[:1], *(group for group in found[1:] if group.share >= _LEAST_SHARE)]
    heading = f"The rules do as the network does in {percent(usage.fidelity)} of the {whole}."
    heading += " The largest differences:" if groups else ""
    return heading, [_group_text(group, rules, whole, unit) for group in groups]


def tuning_notes(found: Breakdown) -> list[str]:
    return [_NOT_A_COPY] if found.rules.tuned else []


def differences(found: Breakdown) -> list[tuple[str, list[str]]]:
    """For the steps or rows and then for the box: a heading, and a sentence for each group."""
    if found.box.fidelity is None:
        return []
    rules, observed = found.rules, found.observed
    box = differences_in(found.box, rules, "box", "states", _IN_THE_BOX if observed else None)
    return [differences_in(observed, rules, found.unit, found.unit), box] if observed else [box]


def words_table(found: Breakdown, chosen: list[Rule], digits: int = DIGITS) -> TextTable:
    """Each rule's number, its sentence with a line for each condition, and its figures."""
    known, (header, rows) = known_inputs(found.rules.inputs), figures_table(found, chosen)
    return TextTable(
        ["rule", "in words", *header],
        [
            [str(rule.number), sentence(rule, found.rules, known, digits, "\n"), *row]
            for rule, row in zip(chosen, rows, strict=True)
        ],
    )


def bullets(sentences: Iterable[str]) -> list[str]:
    return [f"- {each}" for each in sentences]


def _wrapped(text: str, width: int = _WIDTH - 2, indent: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(
        width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return [part for line in text.splitlines() for part in wrapper.wrap(line)]


def comment_lines(found: Breakdown, chosen: list[Rule], digits: int) -> Iterator[str]:
    """For a terminal. They are comments, so that what is printed can be pasted into a rule text."""
    header, rows = words_table(found, chosen, digits)
    room = _WIDTH - 8 - 10 * (len(header) - 2)
    rows = [
        [number, "\n".join(_wrapped(words, room, "    ")), *rest] for number, words, *rest in rows
    ]
    sides = ["right", "left", *["right"] * (len(header) - 2)]
    ruled = ["-" * max(map(len, title.split("\n"))) for title in header]
    table = [header, ruled, *rows]  # as rows, since tabulate pads a header
    lines = tabulate(table, tablefmt="plain", colalign=sides, disable_numparse=True).splitlines()
    if known := frame_with_inputs(found.rules.inputs.names):
        lines += ["", *_wrapped(known[0].glossary)]
    lines += ["", *_wrapped(" ".join([figures_note(found), *tuning_notes(found)]))]
    for heading, sentences in findings(found):
        lines += ["", *_wrapped(heading)]
        lines += [line for each in bullets(sentences) for line in _wrapped(each, indent="  ")]
    return (f"# {line}".rstrip() for line in lines)
