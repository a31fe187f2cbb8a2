"""Rules from text, as `text_writer` or a person wrote it.

format: shepherd-rules-text 1
input speed: 0 to 30 m/s
input light: one of red, green
actions: stop, go

rule 1                                        # optional
  if light is red and speed <= 8 then stop    # lines may break anywhere between words
else go

Laws have `output` lines in place of `actions`, and equations in place of an action:

output torque: -2 to 2                        # clipped. Or "-2 to 2, squashed", or "any"
if speed > 3 then torque = 0.5 speed - 1 else torque = 0
"""

import json
import math
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from extraction.errors import InputError
from extraction.files.decoding import decode
from extraction.files.reading import check_format, reading
from extraction.models.decision import Decision
from extraction.models.inputs import UNBOUNDED, Inputs
from extraction.models.model import Model
from extraction.models.network_file import read_npz
from extraction.models.schema import Schema
from extraction.rules.lists import Entry, Outcome
from extraction.rules.parsing import IS, ConditionReader
from extraction.rules.rule import Law
from extraction.rules.scanner import Scanner, spelled

FORMAT, VERSION = "shepherd-rules-text", 2
MAX_BYTES = 2**28
MAX_NAMES = 10_000  # of inputs, and of actions
NEIGHBOUR = "network.npz"  # beside the text, it lends the inputs and actions that the text omits
_STARTS_RULE = "rule if else elif otherwise always"
_DECLARATIONS = "format input group actions output table"
_ONE_OF = re.compile(r"one +of\b", re.IGNORECASE)
_TANH = re.compile(r"[^#]*\btanh *\(")
_WHOLE_NUMBER = re.compile(r"[0-9]{1,9}\b")


class ParsedRules(NamedTuple):
    entries: list[Entry]
    default: Outcome
    inputs: Inputs
    actions: Sequence[str]
    decision: Decision


def read_text(path: Path) -> ParsedRules:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES // 2**20} MB for rules as text.")
    content = decode(path.read_bytes())
    if content.is_guess:
        warnings.warn(
            f"{path}: it is not UTF-8, so it is read as {content.encoding}. "
            f"If a name comes out wrong, save the file as UTF-8.",
            stacklevel=5,
        )
    scanner = Scanner(content.text, count_lines=True)
    if scanner.finished:
        raise InputError("it holds no rules. Write lines such as: if x > 2 then left else right")
    declared = _Declarations(scanner)
    inputs, actions, decision = declared.inputs(), declared.actions, declared.decision
    if inputs is None or not actions:
        lender = _neighbour(path, inputs, actions)
        decision = lender.decision if lender.continuous and not actions else decision
        inputs, actions = inputs or lender.inputs, actions or list(lender.actions)
        inputs.require_box()
    reader = _RuleReader(scanner, inputs, actions, decision)
    written = reader.read()
    if reader.misnumbered:
        warnings.warn(f"{path}: {reader.misnumbered}", stacklevel=5)
    return written


def _neighbour(path: Path, inputs: Inputs | None, actions: list[str]) -> Model:
    if (network := path.with_name(NEIGHBOUR)).is_file():
        with reading(network, "a network"):
            return read_npz(network, None)
    lacking = {
        "inputs": "'input speed: 0 to 30 m/s' for each input" * (inputs is None),
        "actions": "'actions: left, right', or for laws 'output torque: -2 to 2'" * (not actions),
    }
    raise InputError(
        f"it names no {' or '.join(kind for kind, line in lacking.items() if line)}. Above the "
        f"rules, write a line such as {', and '.join(filter(None, lacking.values()))}. "
        f"Or put the file in a run, beside its {NEIGHBOUR}."
    )


def _moved(before: Sequence[str], now: Sequence[str]) -> bool:
    """Whether a name has changed its place. To be renamed is harmless."""
    known = set(before)
    return any(new != old and new in known for old, new in zip(before, now, strict=False))


class _Declarations:
    """Reads the lines above the rules."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._ranges: dict[str, tuple[float, float, str]] = {}
        self._groups: list[list[str]] = []
        self._table: tuple[int, str] | None = None
        self.actions: list[str] = []
        self.decision = Decision()
        readers: dict[str, Callable[[], None]] = {
            "format": self._format,
            "input": self._input,
            "group": self._group,
            "actions": self._actions,
            "output": self._output,
            "table": self._schema,
        }
        while keyword := scanner.take(_DECLARATIONS):
            scanner.take(":")
            readers[keyword]()
            if not scanner.on_new_line:
                raise scanner.expected("the end of the line")
        if not scanner.finished and not scanner.sees(_STARTS_RULE):
            raise scanner.unexpected("'input', 'actions', 'if' or a # comment")

    def inputs(self) -> Inputs | None:
        if not self._ranges:
            return None
        low, high, units = zip(*self._ranges.values(), strict=True)
        positions = {name: position for position, name in enumerate(self._ranges)}
        given = low, high, list(positions), units, [[positions[n] for n in g] for g in self._groups]
        if self._table is None:
            return Inputs(*given)
        try:
            schema = Schema.from_dict(json.loads(self._table[1]))
            inputs = Inputs(*given, schema)
            names = [
                each.name if level is None else each.name + IS + level
                for each in schema.features
                for level in each.levels or [None]
            ]
            if not (_moved(names, inputs.names) or _moved(schema.label.levels, self.actions)):
                return inputs
        except (ValueError, TypeError, KeyError, RecursionError):
            pass
        raise self._scanner.error(
            "this does not describe a table of these inputs and actions, in their order. "
            "Restore the lines, or drop this one.",
            self._table[0],
        )

    def _format(self) -> None:
        scanner = self._scanner
        version = scanner.take(FORMAT) and scanner.match(_WHOLE_NUMBER)
        if not version or not int(version):
            raise scanner.expected(f"'{FORMAT} {VERSION}'")
        check_format({"format": FORMAT, "version": int(version)}, FORMAT, VERSION)

    def _name(self) -> str:
        name = self._scanner.name()
        if name is None:
            raise self._scanner.expected("a name, in quotes if it holds a keyword or a sign")
        return name

    def _list(self, read: Callable[[], str]) -> list[str]:
        start, names = self._scanner.place, [read()]
        while self._scanner.take(","):
            names.append(read())
            if len(names) > MAX_NAMES:
                raise self._scanner.error(f"a list takes at most {MAX_NAMES:,} names.", start)
        if len(set(names)) < len(names):
            raise self._scanner.error("a name comes twice in this list. Drop one.", start)
        return names

    def _input(self) -> None:
        scanner = self._scanner
        start, name = scanner.place, self._name()
        if not scanner.take(":"):
            raise scanner.expected("a colon, as in 'input speed: 0 to 30 m/s'")
        if scanner.match(_ONE_OF):
            self._groups.append([name + IS + value for value in self._list(self._name)])
            ranges = dict.fromkeys(self._groups[-1], (0.0, 1.0, ""))
        else:
            ranges = {name: self._range()}
        for twice in ranges.keys() & self._ranges.keys():
            raise scanner.error(f"there is already an input {twice!r}. Rename one.", start)
        self._ranges |= ranges
        if len(self._ranges) > MAX_NAMES:
            raise scanner.error(f"rules as text take at most {MAX_NAMES:,} inputs.", start)

    def _range(self) -> tuple[float, float, str]:
        scanner = self._scanner
        start, low = scanner.place, scanner.signed_number()
        if not scanner.take("to"):
            raise scanner.expected("'to', as in 'input speed: 0 to 30 m/s'")
        high = scanner.signed_number()
        if not -UNBOUNDED < low <= high < UNBOUNDED:
            raise scanner.error(f"a range runs from low to high, within ±{UNBOUNDED:g}.", start)
        return low, high, "" if scanner.on_new_line else self._name()

    def _group(self) -> None:
        scanner, taken = self._scanner, {name for group in self._groups for name in group}
        start, free = scanner.place, dict.fromkeys(n for n in self._ranges if n not in taken)
        if not free:
            raise scanner.error("a group lists inputs from above that are in no other.", start)
        self._groups.append(self._list(lambda: scanner.one_of("input", free)))

    def _actions(self) -> None:
        if self.actions:
            raise self._scanner.error("the actions are already listed above. Drop one list.")
        self.actions = self._list(self._name)

    def _end(self) -> float:
        sign = self._scanner.sign() or 1.0
        return sign * (math.inf if self._scanner.take("inf") else self._scanner.signed_number())

    def _output(self) -> None:
        scanner, before = self._scanner, self.decision
        start, name = scanner.place, self._name()
        if not scanner.take(":"):
            raise scanner.expected("a colon, as in 'output torque: -2 to 2'")
        low, high = -math.inf, math.inf
        if not scanner.take("any"):
            low = self._end()
            if not scanner.take("to"):
                raise scanner.expected("'to', as in 'output torque: -2 to 2'")
            high = self._end()
        if (squash := bool(scanner.take(","))) and not scanner.take("squashed"):
            raise scanner.expected("'squashed'")
        if self.actions and (not before.continuous or squash != before.squash):
            wrong = (
                "squash every output or none" if before.continuous else "drop the 'actions' line"
            )
            raise scanner.error(f"this output does not go with the lines above: {wrong}.", start)
        if name in self.actions or len(self.actions) == MAX_NAMES:
            raise scanner.error(f"give up to {MAX_NAMES:,} outputs, each with its own name.", start)
        try:
            self.decision = Decision(
                "continuous", 0, [*before.low, low], [*before.high, high], squash
            )
        except InputError as error:
            raise scanner.error(str(error), start) from None
        self.actions.append(name)

    def _schema(self) -> None:
        start, line = self._scanner.place, self._scanner.rest_of_line()
        self._table = start, line
        self._scanner.move_to(start + len(line))


class _RuleReader:
    def __init__(
        self, scanner: Scanner, inputs: Inputs, actions: list[str], decision: Decision
    ) -> None:
        self._scanner, self._inputs, self._actions = scanner, inputs, actions
        self._decision, self._sums = decision, ConditionReader(scanner, inputs)
        self.misnumbered: InputError | None = None  # for the first rule that is marked wrongly

    def read(self) -> ParsedRules:
        scanner = self._scanner
        entries: list[Entry] = []
        while self._starts_conditions(len(entries) + 1):
            conditions = self._sums.conditions()
            scanner.take(",")
            if not scanner.take("then :"):
                raise scanner.expected("'and' or 'then'")
            entries.append((conditions, self._action()))
        default = self._action()
        if scanner.sees("format"):
            raise scanner.error(
                "a second policy begins here. A file holds one: export it with --behaviour."
            )
        if not scanner.finished:
            raise scanner.error("nothing may follow 'else', which takes the rest. Move this up.")
        return ParsedRules(entries, default, self._inputs, self._actions, self._decision)

    def _starts_conditions(self, number: int) -> bool:
        """Read up to a rule's conditions, or else up to the default's action."""
        scanner = self._scanner
        if scanner.take("rule"):
            start, mark = scanner.place, scanner.match(_WHOLE_NUMBER)
            if mark and int(mark) != number and not self.misnumbered:
                self.misnumbered = scanner.error(
                    f"the rule marked {mark} is rule {number}, since rules are numbered by their "
                    f"place. Drop the marks, or renumber them with shepherd export.",
                    start,
                )
            scanner.take(":")
        if scanner.finished:
            message = "no rule takes the remaining states. End with 'else' and an action."
            raise scanner.error(message, scanner.last_end)
        if scanner.sees(_DECLARATIONS):
            raise scanner.error("inputs and actions are named above the first rule. Move this up.")
        keyword = scanner.take("if elif else otherwise always")
        if keyword is None:
            raise scanner.unexpected("'if' or 'else'")
        scanner.take(": ,")
        return keyword in ("if", "elif") or bool(scanner.take("if"))

    def _law(self) -> Law:
        """An equation for each output, in any order."""
        scanner, rows = self._scanner, dict[str, tuple[float, ...]]()
        while lacking := [name for name in self._actions if name not in rows]:
            if scanner.finished or scanner.sees(_STARTS_RULE):
                raise scanner.expected(
                    f"'{spelled(lacking[0])} = ...', since a law sets every output"
                )
            start, name = scanner.place, scanner.one_of("output", self._actions)
            if name in rows:
                raise scanner.error(f"this law sets {name} twice. Drop one.", start)
            if not scanner.take("="):
                raise scanner.expected(f"an equation, as in '{spelled(name)} = 0.5'")
            if _TANH.match(scanner.rest_of_line()) and "tanh" not in "".join(self._inputs.names):
                raise scanner.error(
                    "write only the sum, and end the 'output' line in ', squashed'."
                )
            rows[name] = self._sums.affine()
            scanner.take(", ; and")
        return tuple(rows[name] for name in self._actions)

    def _action(self) -> Outcome:
        if self._decision.continuous:
            return self._law()
        name = self._scanner.one_of("action", self._actions)
        self._scanner.take(", ;")
        return self._actions.index(name)
