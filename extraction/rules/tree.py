"""Rules: a tree of linear tests, or an ordered list with a default."""

import dataclasses
import functools
import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError, OutsideBoxWarning
from extraction.files.writing import PathLike
from extraction.geometry.polytope import Polytope
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.rules import lists, storage, text
from extraction.rules.arrays import TreeArrays, count_path_conditions, decide_batch, score_batch
from extraction.rules.leaves import Leaves
from extraction.rules.rule import Rule, as_law, restrict

_PRINTED_RULES = 2_000


@dataclasses.dataclass(frozen=True)
class Cell:
    """A convex part of the box, in which one rule fires."""

    rule: int
    action: int
    polytope: Polytope


class Rules(Model):
    """A rule model, from `extract`, `load_rules` or `from_list`. It decides without the network.

    In a tree, a rule is a leaf together with an action that wins somewhere in it. In a list, the
    first rule whose conditions hold decides, and the last, the default, has none. `len`, `print`
    and iteration give the rules. Outside the box the same tests still give an action, which may not
    be the network's: that raises `OutsideBoxWarning`.

    If the action is `continuous`, each rule is a law: its outputs are affine in the inputs, and
    the `decision` clips or squashes them.

    Args:
        tree: The arrays of tests and leaves.
        inputs: Their box, names and units.
        actions: Their names.
        decision: How a leaf's outputs become an action.
        origin: The method, and what it was given.
        listed: For a list, its rules. `tree` then tries them in order.

    Examples:
        >>> from agents import load_run
        >>> rules = load_run("open").rules("small", "drive")
        >>> rules.kind, len(rules), rules.inputs.names
        ('list', 3, ('behind_flock', 'off_line', 'target_distance', 'flock_radius'))
        >>> state = [60, 5, 100, 8]
        >>> rules.actions[rules.predict(state)], rules.fired([state]).tolist()
        ('forward', [1])
    """

    def __init__(
        self,
        tree: TreeArrays,
        inputs: Inputs,
        actions: Sequence[str],
        decision: Decision,
        origin: Mapping[str, Any],
        listed: tuple[Rule, ...] = (),
    ) -> None:
        super().__init__(inputs, tree.scores.shape[1], actions, decision)
        self.tree = tree
        self.origin = dict(origin)  # the method, and what it was given
        self.listed = listed  # a list's rules, of which `tree` is the chain
        self.leaves = Leaves(tree, inputs)

    @classmethod
    def from_list(
        cls,
        entries: Sequence[lists.Entry],
        default: lists.Outcome,
        inputs: Inputs,
        actions: Sequence[str],
        origin: Mapping[str, Any],
        decision: Decision | None = None,
    ) -> "Rules":
        """Make an ordered list from other rules' conditions. To write new ones, use a rule text.

        Args:
            entries: For each rule, its conditions, as in `rule(n).conditions`, and its action or
                its law, as in `rule(n).law`.
            default: The action or the law where no rule holds.
            inputs: Their box, names and units.
            actions: Their names.
            origin: How the rules were made. It must name a "method".
            decision: For laws, their bounds. By default they have none.

        Returns:
            The list.

        Examples:
            >>> from agents import load_run
            >>> from extraction import Rules
            >>> old = load_run("open").rules("small", "drive")
            >>> entries = [(old.rule(1).conditions, old.rule(1).action)]
            >>> len(Rules.from_list(entries, 2, old.inputs, old.actions, {"method": "mine"}))
            2
        """
        inputs.require_box()
        listed = lists.numbered(entries, default)
        tree = lists.chain(listed, len(inputs), len(actions))
        bounded = decision is not None and decision.continuous
        if bounded and not listed[-1].law:
            raise InputError("A continuous decision needs a law in each rule, and not an action.")
        plain = Decision("continuous" if listed[-1].law else "highest")
        return cls(
            tree, inputs, actions, decision if decision and bounded else plain, origin, listed
        )

    @property
    def kind(self) -> Literal["tree", "list"]:
        """Either "tree" or "list"."""
        return "list" if self.listed else "tree"

    @property
    def method(self) -> str:
        """The name of the method that made them."""
        return str(self.origin["method"])

    @property
    def tuned(self) -> bool:
        """Whether they were tuned in closed loop, and so are no copy of their network."""
        return bool(self.origin.get("tuned"))

    @property
    def n_regions(self) -> int:
        """The number of leaves. For EC-DT these are the network's activation regions."""
        return len(self.tree.winners)

    def __len__(self) -> int:
        return int(self._rules_before[-1])

    def __iter__(self) -> Iterator[Rule]:
        return map(self.rule, range(1, len(self) + 1))

    def __repr__(self) -> str:
        return f"<Rules: {len(self):,} by {self.method}>"

    def __str__(self) -> str:
        lines = list(text.listing(self, itertools.islice(self, _PRINTED_RULES)))
        left = len(self) - _PRINTED_RULES
        return "\n".join(lines) + f"\n\n... and {left:,} more rule{'s' * (left > 1)}" * (left > 0)

    def save(self, path: PathLike) -> None:
        """Write a file that `load_rules` reads.

        Args:
            path: It ends in `.json`, in `.npz` for a big tree, or in `.txt` for a text to edit,
                which keeps no outputs. A file there is replaced.
        """
        storage.write_rules(path, self)

    def simplified(self, *, progress: Callable[[float, float], None] | None = None) -> "Rules":
        """Find fewer, shorter rules that are proved to decide alike in the box.

        Args:
            progress: Called with the work done and the total.

        Returns:
            New rules, which have no outputs.
        """
        from extraction.simplification import simplify  # it builds on this class

        return simplify(self, progress=progress)

    def same_as(self, other: "Rules") -> bool:
        """Compare two rule models as stored.

        Args:
            other: Any rules.

        Returns:
            True if saving one over the other would lose nothing.
        """
        headers = [storage.header_of(rules) for rules in (self, other)]
        return headers[0] == headers[1] and all(map(np.array_equal, self.tree, other.tree))

    def _checked(self, states: ArrayLike) -> np.ndarray:
        batch = self.inputs.batch(states)
        if self.inputs.outside(batch).any():
            message = "A state is outside the rules' box, where they may differ from the network."
            warnings.warn(message, OutsideBoxWarning, stacklevel=3)
        return batch

    def locate(self, states: np.ndarray) -> np.ndarray:
        """Find each state's leaf.

        Args:
            states: An array from `inputs.batch`.

        Returns:
            Two rows: the leaves, and the actions, which are 0 for laws.
        """
        leaves_and_actions = np.empty((2, len(states)), np.int64)
        decide_batch(self.tree, states, leaves_and_actions)
        return leaves_and_actions

    def _decide(self, states: np.ndarray) -> np.ndarray:
        if self.continuous:
            return self.decision.actions(self.scores(states))
        return self.locate(states)[1]

    @property
    def has_scores(self) -> bool:
        return len(self.tree.scores) > 0

    def scores(self, states: np.ndarray) -> np.ndarray:
        if not self.has_scores:
            raise InputError("These rules hold actions, not outputs. Use ecdt rules, unsimplified.")
        scores = np.empty((len(states), len(self.actions)))
        score_batch(self.tree, np.ascontiguousarray(states, np.float64), scores)
        return scores

    @functools.cached_property
    def _rules_before(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.tree.winners.sum(axis=1))])

    def fired(self, states: ArrayLike) -> np.ndarray:
        """Find the rule that decides each state.

        Args:
            states: A batch.

        Returns:
            The rules' numbers, from 1. A number is 0 where the action wins no volume of its leaf,
            which happens on an exact tie or outside the box.
        """
        leaves, actions = self.locate(self._checked(states))
        winners, rows = self.tree.winners[leaves], np.arange(len(leaves))
        numbers = self._rules_before[leaves] + winners.cumsum(axis=1)[rows, actions]
        return np.where(winners[rows, actions], numbers, 0)

    def rule(self, number: int) -> Rule:
        """Read one rule.

        Args:
            number: From 1.

        Returns:
            A rule, with `conditions` and an `action`; or if `continuous`, a `law`: for each output,
            a weight for each input and then a constant.
        """
        if not 1 <= number <= len(self):
            raise InputError(f"There is no rule {number}. They run from 1 to {len(self):,}.")
        leaf = int(np.searchsorted(self._rules_before, number)) - 1
        action = np.flatnonzero(self.tree.winners[leaf])[number - self._rules_before[leaf] - 1]
        return self.leaf_rule(leaf, int(action))

    def leaf_rule(self, leaf: int, action: int) -> Rule:
        """Read the rule for an action in a leaf.

        Args:
            leaf: As `locate` gives it.
            action: The action's index.

        Returns:
            A rule. Its number is 0 if the action wins no volume there.
        """
        if self.listed:
            return self.listed[leaf]
        if self.continuous:
            return Rule(leaf + 1, tuple(self.leaves.path(leaf)), 0, as_law(self.tree.scores[leaf]))
        winners = self.tree.winners[leaf]
        number = (self._rules_before[leaf] + winners[: action + 1].sum()) * winners[action]
        leads = self.leaves.leads(leaf, action, self.leaves.taken(leaf))
        return Rule(int(number), (*self.leaves.path(leaf), *leads), int(action))

    @functools.cached_property
    def conditions_per_rule(self) -> float:
        """The mean number of conditions that `rule` lists, less any that only settle a tie."""
        if self.listed:
            return sum(len(rule.conditions) for rule in self.listed) / len(self)
        counts = np.zeros(len(self.leaves.parents), np.int64)
        count_path_conditions(self.tree, self.leaves.parents, counts)
        rules = np.diff(self._rules_before)
        return float(rules @ (counts[::-1][: self.n_regions] + rules - 1) / len(self))

    def cells(self, held: Mapping[int, float] | None = None) -> Iterator[Cell]:
        """Cut the box into convex cells, in each of which one rule fires.

        Args:
            held: Values by input position, to cut only that slice of the box.

        Yields:
            Disjoint cells, each with its `rule`, `action` and `polytope`.
        """
        low, high = self.inputs.low.copy(), self.inputs.high.copy()
        for position, value in (held or {}).items():
            low[position] = high[position] = value
        stack = [(0 if self.n_regions > 1 else -1, Polytope.box(low, high))]
        while stack:
            node, polytope = stack.pop()
            if node >= 0:
                test = self.tree.tests[node]
                parts = zip(
                    self.tree.children[node], polytope.cut(test[:-1], test[-1]), strict=True
                )
                stack += [(child, part) for child, part in parts if part][::-1]
                continue
            winners = self.tree.winners[leaf := -1 - node]
            for offset, action in enumerate(np.flatnonzero(winners).tolist()):
                if part := restrict(polytope, self.leaves.leads(leaf, action, winners)):
                    yield Cell(int(self._rules_before[leaf]) + offset + 1, action, part)


def load_rules(path: PathLike) -> Rules:
    """Read stored rules.

    Args:
        path: A `.json`, `.npz` or `.txt` file.

    Returns:
        The rules.

    Examples:
        >>> from pathlib import Path
        >>> from extraction import load_rules
        >>> lines = ["input gap: 0 to 99 m", "actions: stop, go"]
        >>> lines += ["if gap < 5 m then stop", "else go"]
        >>> _ = Path("brake.txt").write_text("\\n".join(lines))
        >>> load_rules("brake.txt").predict([[3], [40]]).tolist()
        [0, 1]
    """
    return Rules(*storage.read_rules(path))
