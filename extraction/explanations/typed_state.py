"""A state as a user types it."""

import numpy as np

from extraction.errors import InputError
from extraction.models.inputs import Attribute, Inputs
from extraction.rules.text import plain
from extraction.tables.cells import typed_cells


def _number(cell: str, name: str) -> float:
    try:
        return float(cell)
    except ValueError:
        raise InputError(f"--at has {cell!r} for {plain(name)}, which is not a number.") from None


def _level(cell: str, attribute: Attribute, by_number: bool) -> int:
    if cell in attribute.levels:
        return attribute.levels.index(cell)
    if by_number and (number := _number(cell, attribute.name)) in range(len(attribute.levels)):
        return int(number)
    known = ", ".join(map(repr, attribute.levels[:12])) + ", ..." * (len(attribute.levels) > 12)
    raise InputError(f"{plain(attribute.name)} has no category {cell!r}. Choose from {known}.")


def parse_state(text: str, inputs: Inputs) -> np.ndarray:
    """Comma-separated values: one an attribute, with a category by name, or else one an input."""
    cells, attributes = [cell.strip() for cell in typed_cells(text)], inputs.attributes
    if len(cells) == len(inputs) != len(attributes):
        return np.array(list(map(_number, cells, inputs.names)))
    if len(cells) != len(attributes):
        names = ", ".join(plain(each.name) for each in attributes[:16])
        raise InputError(
            f"A state has {len(attributes)} inputs ({names}), and --at has {len(cells)}. "
            f"Give one value for each."
        )
    state = np.zeros(len(inputs))
    for cell, each in zip(cells, attributes, strict=True):
        if each.levels:  # an environment numbers its categories, and a table names them
            state[each.positions[_level(cell, each, by_number=not inputs.schema)]] = 1
        else:
            state[each.positions[0]] = _number(cell, each.name)
    return state
