"""What leads to each leaf of a tree, and which actions are taken in it, if only on a tie."""

import functools
from collections.abc import Sequence

import numpy as np

from extraction.geometry.contacts import FULL, Workspace, is_left_out, narrow
from extraction.geometry.store import ZERO, Cells
from extraction.models.compiling import inline_kernel, kernel
from extraction.models.inputs import Inputs
from extraction.rules.arrays import TreeArrays
from extraction.rules.rule import Condition

_LEAVES_PER_CALL = 256  # between calls, Python hears Ctrl-C


@inline_kernel
def _add(row: np.ndarray, sign: float, box: np.ndarray, plane: np.ndarray) -> None:
    for i in range(len(row)):
        plane[i] += sign * row[i]
        plane[-1] += abs(row[i]) * (box[1, i] if i < box.shape[1] else 1.0)


@kernel
def _mark_ties(
    cells: Cells, tree: TreeArrays, parents: np.ndarray, leaves: np.ndarray, planes: np.ndarray,
    sides: np.ndarray, doubtful: np.ndarray, taken: np.ndarray,
) -> int:  # fmt: skip
    """Mark the `doubtful` actions that are taken. Returns 1 if it needs more `planes`."""
    actions = taken.shape[1]
    for place in range(len(leaves)):
        leaf, depth = leaves[place], 0
        link = parents[-1 - leaf]
        while link >= 0:
            if depth + actions == len(planes):
                return 1
            planes[depth], sides[depth] = 0.0, link % 2
            _add(tree.tests[link // 2], 1.0, cells.box, planes[depth])
            planes[depth, -2] *= -1.0
            depth, link = depth + 1, parents[link // 2]
        cell, stop = narrow(cells, ZERO, ZERO + 1, planes[:depth], sides[:depth]), depth + actions
        for action in range(actions if cell >= 0 else 0):
            if not doubtful[place, action]:
                continue
            for rival in range(actions):
                lead = planes[depth + rival]
                lead[:], sides[depth + rival] = 0.0, rival < action
                _add(tree.scores[leaf, max(action, rival)], 1.0, cells.box, lead)
                _add(tree.scores[leaf, min(action, rival)], -1.0, cells.box, lead)
            part = narrow(cells, cell, ZERO + 3, planes[depth:stop], sides[depth:stop])
            if part == FULL:
                return FULL
            if part >= 0 and not is_left_out(cells, part, planes[:stop], sides[:stop]):
                taken[leaf, action] = True
        if cell == FULL:
            return FULL
    return 0


class Leaves:
    def __init__(self, tree: TreeArrays, inputs: Inputs) -> None:
        self._tree, self._inputs = tree, inputs

    @functools.cached_property
    def parents(self) -> np.ndarray:
        """For each node, indexed as a child: twice its parent's number, plus its side."""
        parents = np.full(2 * len(self._tree.winners) - 1, -1)
        parents[self._tree.children.ravel()] = np.arange(self._tree.children.size)
        return parents

    def path(self, leaf: int) -> list[Condition]:
        """From the root down. Of conditions that differ only in their bound, the tightest."""
        tightest: dict[tuple, Condition] = {}
        link = self.parents[-1 - leaf]
        while link >= 0:
            *weights, bound = self._tree.tests[link // 2].tolist()
            condition = Condition(tuple(weights), ">" if link % 2 else "<=", bound)
            known = tightest.setdefault(key := (condition.weights, condition.op), condition)
            if bound > known.bound if link % 2 else bound < known.bound:
                tightest[key] = condition
            link = self.parents[link // 2]
        return list(reversed(tightest.values()))

    def leads(self, leaf: int, action: int, rivals: np.ndarray) -> list[Condition]:
        """The conditions for `action` to beat the `rivals`, which are a boolean for each action."""
        conditions = []
        for rival in np.flatnonzero(rivals).tolist():
            if rival != action:
                scores = self._tree.scores[leaf]
                *weights, rest = (scores[max(action, rival)] - scores[min(action, rival)]).tolist()
                conditions.append(Condition(tuple(weights), ">" if rival < action else "<=", -rest))
        return conditions

    @functools.cached_property
    def _found(self) -> tuple[np.ndarray, np.ndarray]:
        """The actions known to be taken in each leaf, and the leaves in which more may be."""
        winners = self._tree.winners
        doubtful = np.count_nonzero(self._doubtful(winners), axis=1) > 0
        return winners.copy(), np.logical_and(doubtful, len(self._tree.scores) > 0)

    @staticmethod
    def _doubtful(winners: np.ndarray) -> np.ndarray:
        """A tie goes to the first action, so only one that comes before a winner can gain by it."""
        return ~winners & np.logical_or.accumulate(winners[:, ::-1], axis=1)[:, ::-1]

    def taken(self, leaf: int) -> np.ndarray:
        """Which actions some state of the box takes in the leaf: its winners, and those of ties."""
        taken, unsure = self._found
        if unsure[leaf]:
            self._settle([leaf])
        return taken[leaf]

    def all_taken(self) -> np.ndarray:
        taken, unsure = self._found
        for start in range(0, len(leaves := np.flatnonzero(unsure)), _LEAVES_PER_CALL):
            self._settle(leaves[start : start + _LEAVES_PER_CALL])
        return taken

    def _settle(self, chosen: Sequence[int] | np.ndarray) -> None:
        (taken, unsure), tree, leaves = self._found, self._tree, np.array(chosen, np.int64)
        sloped = leaves[tree.scores[leaves, :, :-1].any(axis=(1, 2))]  # level scores tie throughout
        rows, doubtful = 64 + taken.shape[1], self._doubtful(tree.winners[sloped])
        while len(sloped):
            planes, sides = np.empty((rows, len(self._inputs) + 2)), np.empty(rows, np.int64)
            arrays = tree, self.parents, sloped, planes, sides, np.ascontiguousarray(doubtful)
            if not Workspace(self._inputs).run(_mark_ties, *arrays, taken):
                break
            rows *= 2
        unsure[leaves] = False
