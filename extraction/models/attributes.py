"""Inputs as a user counts them, with each one-hot group as one."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from extraction.models.schema import Schema


class Attribute(NamedTuple):
    """What a user calls one input: a number, or a one-hot group with a level for each position."""

    name: str
    positions: tuple[int, ...]
    levels: tuple[str, ...] = ()


def find_attributes(
    names: Sequence[str], groups: Sequence[tuple[int, ...]], schema: Schema | None
) -> tuple[Attribute, ...]:
    grouped = {i for group in groups for i in group}
    found = [Attribute(name, (i,)) for i, name in enumerate(names) if i not in grouped]
    columns = {x.name for x in schema.features if x.levels} if schema else set()
    for number, group in enumerate(groups):
        members = [names[i] for i in group]
        name, joint, _ = os.path.commonprefix(members).rpartition(" is ")  # noqa: RUF071
        while columns and name not in columns and " is " in name:  # its levels say "is" too
            name = name.rpartition(" is ")[0]
        levels = tuple(each.removeprefix(name + joint) for each in members)
        found.append(Attribute(name or f"group {number}", group, levels))
    return tuple(sorted(found, key=lambda each: each.positions[0]))
