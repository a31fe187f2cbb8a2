"""Many rules as tables of numbers, which a short loop walks."""

from collections.abc import Iterator

import numpy as np

from extraction.errors import InputError
from extraction.rules.arrays import TreeArrays
from extraction.rules.tree import Rules

MAX_NUMBERS = 12_000_000  # about 250 MB of source
_NUMBERS_A_LINE = 20
NOTES = {
    "tests": "Each test's weights, then its bound. It asks whether weights . x > bound.",
    "inputs": "The input that each test looks at.",
    "bounds": "Each test asks whether its input is above this.",
    "children": "Where no and yes lead: test c if c > 0, and otherwise leaf -1 - c.",
    "scores": "For each leaf and action, a score's weights and constant. The highest wins.",
    "laws": "For each leaf and output, its law's weights and constant.",
    "rules": "For each leaf and action, the rule's number.",
    "actions": "Each leaf's action.",
}


def rule_numbers(tree: TreeArrays) -> np.ndarray:
    """(leaves, actions): each rule's number, and 0 where the action wins no part of the leaf."""
    return tree.winners * tree.winners.cumsum().reshape(tree.winners.shape)


def tables_of(rules: Rules) -> dict[str, np.ndarray]:
    """The arrays that the loop reads, each under the name that the templates know it by.

    Where each test asks only whether one input is above a bound, no weights are stored.
    """
    tree, weights = rules.tree, rules.tree.tests[:, :-1]
    if not len(weights):
        tables = {}
    elif np.count_nonzero(weights) == len(weights) and (weights.max(axis=1) == 1).all():
        tables = {"inputs": weights.argmax(axis=1), "bounds": tree.tests[:, -1]}
    else:
        tables = {"tests": tree.tests}
    tables |= {"children": tree.children} if tables else {}
    if rules.has_scores:
        scores = tree.scores.reshape(-1, tree.scores.shape[2])
        tables["laws" if rules.continuous else "scores"] = scores
        tables |= {} if rules.continuous else {"rules": rule_numbers(tree)}
    else:
        tables["actions"] = tree.winners.argmax(axis=1)
    if (size := sum(table.size for table in tables.values())) > MAX_NUMBERS:
        fewer = "--method compact" if rules.continuous else "--simplify or --method cnet"
        raise InputError(
            f"These rules hold {size:,} numbers, and code takes at most {MAX_NUMBERS:,}. "
            f"Make fewer, with extract {fewer}."
        )
    return tables


def table_lines(table: np.ndarray, separator: str, row: str = "{}") -> Iterator[str]:
    """A table's text: a `row` a line, or several short ones."""
    width = table[0].size * (5 if table.dtype.kind == "f" else 2)
    step = max(1, _NUMBERS_A_LINE // width)
    for start in range(0, len(table), step):
        items = table[start : start + step].tolist()
        if table.ndim == 1:
            yield separator.join(map(repr, items))
        else:
            yield separator.join(row.format(separator.join(map(repr, each))) for each in items)
