"""Linear conditions on named inputs, read from text.

    conditions   condition and condition ...
    condition    sum <= sum, with any of <= < > >=, and chains such as 0 < x <= 5
                 colour is red | colour is not red
    sum          terms joined by + and -: 2 x, 2 * x, x / 2, [colour is red], 40, 40 m

Moving a term across a comparison only changes its sign, so every number keeps its bits.
"""

import dataclasses
import math

from extraction.models.inputs import Inputs
from extraction.rules.rule import Condition
from extraction.rules.scanner import Scanner, any_of

IS = " is "  # between the column and the value, in the name of a category's input
CHOSEN = 0.5  # a one-hot input above this is the chosen one
FLIPPED = {"<=": ">=", ">": "<"}  # a comparison, once both its sides change sign
_MOST_CONDITIONS, _MOST_WEIGHTS = 2_000_000, 12_000_000
_COMPARISONS = "<= >= < > ≤ ≥"
_DEGREES = ("deg", "degree", "degrees")


def parse_conditions(text: str, inputs: Inputs) -> list[Condition]:
    """The conditions in a text such as `speed > 2 m/s and x - 0.5 y <= 3 and colour is red`."""
    scanner = Scanner(text, count_lines=False)
    conditions = ConditionReader(scanner, inputs).conditions()
    if not scanner.finished:
        raise scanner.expected("'and' or the end")
    return conditions


def most_conditions(inputs: Inputs) -> int:
    """How many conditions one text may hold."""
    return min(_MOST_CONDITIONS, _MOST_WEIGHTS // (len(inputs) + 1))


def category_values(inputs: Inputs) -> dict[str, dict[str, int]]:
    """For each column whose inputs are named as "colour is red", each value's position."""
    columns: dict[str, dict[str, int]] = {}
    for column, positions, values in inputs.attributes:
        for position, value in zip(positions, values, strict=False):
            if inputs.names[position] == column + IS + value:
                columns.setdefault(column, {})[value] = position
    return columns


@dataclasses.dataclass
class _Sum:
    weights: dict[int, float] = dataclasses.field(default_factory=dict)
    constant: float = 0.0
    units: list[str] = dataclasses.field(default_factory=list)


class ConditionReader:
    def __init__(self, scanner: Scanner, inputs: Inputs) -> None:
        self._scanner, self._inputs = scanner, inputs
        self._positions = {name: position for position, name in enumerate(inputs.names)}
        self._columns = category_values(inputs)
        self._names = any_of([*inputs.names, *self._columns])
        self._units = any_of([*inputs.units, *_DEGREES * ("°" in inputs.units)])
        self._lines: dict[str, tuple[list[Condition], int]] = {}
        self._count = self._line_end = 0

    def conditions(self) -> list[Condition]:
        conditions = [*self._remembered()]
        while self._scanner.take("and"):
            conditions += self._remembered()
        if self._scanner.sees("or"):
            raise self._scanner.error("conditions join only by 'and'. Write each case separately.")
        return conditions

    def affine(self) -> tuple[float, ...]:
        """A sum, as a weight for each input and then a constant."""
        start, total = self._scanner.place, self._sum()
        row = (*(total.weights.get(i, 0.0) for i in range(len(self._inputs))), total.constant)
        if total.units:
            raise self._scanner.error("a law's constant takes no unit. Drop it.", start)
        if not all(map(math.isfinite, row)):
            raise self._scanner.error("this law's numbers are too large. Scale them down.", start)
        self._counted(Condition(row[:-1], ">", 0))
        return row

    def _remembered(self) -> list[Condition]:
        """A tree's rules repeat each test many times, so a line is parsed only once."""
        scanner = self._scanner
        start = scanner.place
        line = scanner.rest_of_line() if start >= self._line_end else ""  # once a line, at most
        self._line_end = max(self._line_end, start + len(line))
        if line in self._lines:
            conditions, length = self._lines[line]
            scanner.move_to(start + length)
            if scanner.sees("and then"):
                return [self._counted(condition) for condition in conditions]
            scanner.move_to(start)
        conditions = self._category() or self._comparisons()
        if scanner.last_end == start + len(line):
            self._lines[line] = conditions, len(line)
        return conditions

    def _counted(self, condition: Condition) -> Condition:
        self._count += 1
        if self._count > (most := most_conditions(self._inputs)):
            raise self._scanner.error(f"a text takes at most {most:,} conditions on these inputs.")
        return condition

    def _category(self) -> list[Condition]:
        scanner = self._scanner
        before, column = scanner.last_end, self._name()
        if column not in self._columns or not scanner.take("is"):
            scanner.move_to(before)
            return []
        negated, position = scanner.take("not"), self._value(column)
        weights = tuple(float(i == position) for i in range(len(self._inputs)))
        return [self._counted(Condition(weights, "<=" if negated else ">", CHOSEN))]

    def _comparisons(self) -> list[Condition]:
        scanner, conditions = self._scanner, []
        start, left = scanner.place, self._sum()
        while op := scanner.take(_COMPARISONS):
            right = self._sum()
            conditions.append(self._counted(self._compared(left, op, right, start)))
            left = right
        if scanner.sees("= != is"):
            raise scanner.error("compare numbers with <=, <, > or >=. For a range: 1 <= x <= 2.")
        if not conditions:
            raise scanner.expected("<=, <, > or >=")
        return conditions

    def _compared(self, left: _Sum, op: str, right: _Sum, start: int) -> Condition:
        error, used = self._scanner.error, sorted({*left.weights, *right.weights})
        if not used:
            raise error("this compares two numbers. Put an input on one side.", start)
        for unit in {*left.units, *right.units} - {self._inputs.units[i] for i in used}:
            raise error(f"no input of this condition is in {unit}. Check the unit.", start)
        if op in ("<", ">=", "≥"):
            left, right = right, left
        weights = [0.0] * len(self._inputs)
        for i in used:
            weights[i] = left.weights.get(i, 0.0) - right.weights.get(i, 0.0)
        bound = right.constant - left.constant
        if not all(map(math.isfinite, [*weights, bound])):
            raise error("this condition's numbers are too large. Scale them down.", start)
        return Condition(tuple(weights), ">" if op in ("<", ">") else "<=", bound)

    def _sum(self) -> _Sum:
        total, sign = _Sum(), self._scanner.sign() or 1.0
        self._add_term(total, sign)
        while next_sign := self._scanner.sign():
            self._add_term(total, next_sign * (self._scanner.sign() or 1.0))
        return total

    def _add_term(self, total: _Sum, sign: float) -> None:
        scanner = self._scanner
        number = scanner.number()
        needs_input = number is None or scanner.take("* ×") or scanner.sees("[")
        position = self._input()
        if position is None and number is not None and not needs_input:
            total.constant += sign * number
            total.units += self._unit()
            return
        if position is None:
            scanner.take("[")
            self._refuse_name("input")
            raise scanner.expected("an input or a number")
        weight = sign * (1.0 if number is None else number)
        if op := scanner.take("* × /"):
            factor = scanner.signed_number()
            weight = weight * factor if op != "/" else weight / factor if factor else math.inf
        total.weights[position] = total.weights.get(position, 0.0) + weight

    def _unit(self) -> list[str]:
        """The unit after a number, if it has one."""
        if unit := self._scanner.match(self._units):
            return [unit if unit in self._inputs.units else "°"]
        if not self._scanner.on_new_line:
            self._refuse_name("input or unit", *filter(None, self._inputs.units))
        return []

    def _refuse_name(self, kind: str, *units: str) -> None:
        """Say what is wrong with any word that stands where an input might."""
        scanner, start = self._scanner, self._scanner.place
        if scanner.sees("( )"):
            raise scanner.error("sums have no round brackets. Multiply out: 2 x - 2 y.")
        if (name := scanner.name()) is not None:
            values = {i for column in self._columns.values() for i in column.values()}
            others = [each for each, i in self._positions.items() if i not in values]
            known = dict.fromkeys([*others, *self._columns, *units])
            if any(name.endswith(unit) and len(name) == len(unit) + 1 for unit in units):
                raise scanner.error(
                    f"{name} is not converted. Use {', '.join(dict.fromkeys(units))}.", start
                )
            raise scanner.unknown(kind, name, known, start)

    def _name(self) -> str | None:
        name = self._scanner.quoted()
        return self._scanner.match(self._names) if name is None else name

    def _value(self, column: str) -> int:
        values = self._columns[column]
        return values[self._scanner.one_of("value", values)]

    def _input(self) -> int | None:
        scanner = self._scanner
        before, bracket, name = scanner.last_end, scanner.take("["), self._name()
        if bracket and name in self._columns and scanner.take("is"):
            position = self._value(name)
        elif name in self._positions:
            position = self._positions[name]
        elif name in self._columns:
            message = "a category is tested as 'colour is red', or added as [colour is red]."
            raise scanner.error(message, scanner.last_end)
        else:
            scanner.move_to(before)
            return None
        if bracket and not scanner.take("]"):
            raise scanner.expected("]")
        return position
