"""What one figure for fidelity hides: how much each rule decides, and where it is wrong."""

import dataclasses
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError, OutsideBoxWarning
from extraction.evaluation.measurement import (
    FIDELITY_STATES,
    Sample,
    evaluation_states,
)
from extraction.evaluation.subgroups import Range, describe, within
from extraction.evaluation.table_scores import check_table_fit, held_out_by_all
from extraction.models.model import Model, check_order, shared_batch
from extraction.rules.tree import Rules
from extraction.tables.table import Table

SHORT_LIST = 32  # the most rules that are broken down unasked
_MOST_GROUPS = 5
NUDGE = 0.01  # of an input's range
_MOST_NUDGED = 20_000_000  # numbers


def is_short_list(policy: object) -> bool:
    return isinstance(policy, Rules) and 0 < len(policy.listed) <= SHORT_LIST


@dataclasses.dataclass(frozen=True)
class Disagreement:
    """The states in which one rule fires and the network takes one other action."""

    rule: int
    action: int
    network_action: int
    share: float  # of all the states
    ranges: tuple[Range, ...]  # where they lie, if some inputs set them apart
    share_in_ranges: float  # of these states
    rate_in_ranges: float  # of the rule's states within the ranges, the share that are these
    near_misses: float | None  # the share in which a `NUDGE` of one input makes the rules agree


@dataclasses.dataclass(frozen=True)
class Habit:
    """The states in which the rules take one action."""

    action: int
    share: float  # of all the states
    ranges: tuple[Range, ...]
    share_in_ranges: float  # of these states
    rate_in_ranges: float  # of all states within the ranges, the share that are these


@dataclasses.dataclass(frozen=True)
class Usage:
    """Rules on one set of states. Rule n is at position n - 1. Without a network, None."""

    states: int
    fidelity: float | None
    shares: tuple[float, ...]
    precisions: tuple[float | None, ...]  # None too for a rule that never fires
    disagreements: tuple[Disagreement, ...]  # the largest few, largest first
    habits: tuple[Habit, ...]  # the commonest few actions, commonest first


@dataclasses.dataclass(frozen=True, eq=False)
class Breakdown:
    """Each rule's share of the states and its precision, and where rules and network differ.

    `observed` and `box` each have `states`, `fidelity`, `shares`, `precisions`, `disagreements` and
    `habits`. Rule n is at position n - 1. Its precision is the share of its states in which the
    network takes its action.

    A disagreement has a `rule`, its `action`, the `network_action`, its `share` of all states, and
    the `ranges` of inputs that set it apart. `share_in_ranges` of it lies in them, and there it
    makes up `rate_in_ranges` of the rule's states. In `near_misses` of it, moving one input by 1%
    of its range makes the rules agree. A habit places all the states of one `action` likewise.
    Laws have neither.

    Attributes:
        rules: What was measured.
        box: On 100,000 fresh states, uniform in the rules' box.
        observed: On the steps, rows or states that were given, or None if there were none.
        unit: What those are: "steps", "rows" or "states".
        source: Where they came from, in words.

    Examples:
        >>> from agents import load_run
        >>> from extraction import break_down
        >>> run = load_run("open")
        >>> found = break_down(run.rules("small", "drive"), run.drive)
        >>> [round(share, 2) for share in found.box.shares], found.observed
        ([0.38, 0.55, 0.08], None)
    """

    rules: Rules
    box: Usage
    observed: Usage | None = None
    unit: str = "states"
    source: str = "that were given"

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `shepherd show --json` prints them.

        Returns:
            A dictionary, ready for JSON.
        """
        content: dict[str, Any] = {"unit": self.unit, "source": self.source}
        for name, usage in (("observed", self.observed), ("box", self.box)):
            content[name] = usage and dataclasses.asdict(usage)
            for group in content[name]["disagreements"] + content[name]["habits"] if usage else ():
                group["ranges"] = [each._asdict() for each in group["ranges"]]
        return content


def _placed(
    rules: Rules, states: np.ndarray, members: np.ndarray
) -> tuple[tuple[Range, ...], float, float]:
    """Ranges, the share of the members in them, and the share of their states that are members."""
    inside = within(ranges := describe(states, members, rules.inputs), states)
    return ranges, float(inside[members].mean()), float(members[inside].mean())


def _near_misses(rules: Rules, states: np.ndarray, wanted: int) -> float | None:
    inputs, near = rules.inputs, np.zeros(len(states), bool)
    if states.size * len(inputs) > _MOST_NUDGED:
        return None
    for nudge in np.diag(NUDGE * (inputs.high - inputs.low))[inputs.numeric]:
        near |= (rules.predict(states + nudge) == wanted) | (
            rules.predict(states - nudge) == wanted
        )
    return float(near.mean())


def _commonest(keys: np.ndarray) -> list[int]:
    distinct, counts = np.unique(keys, return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")[:_MOST_GROUPS]].tolist()


def _disagreements(
    rules: Rules, states: np.ndarray, theirs: np.ndarray, fired: np.ndarray, wrong: np.ndarray
) -> Iterator[Disagreement]:
    width = int(theirs.max()) + 1
    for pair in _commonest((fired * width + theirs)[wrong & (fired > 0)]):
        number, action = divmod(pair, width)
        own, members = states[fired == number], theirs[fired == number] == action
        yield Disagreement(
            number, rules.rule(number).action, action, int(members.sum()) / len(states),
            *_placed(rules, own, members), _near_misses(rules, own[members], action),
        )  # fmt: skip


def usage_on(rules: Rules, sample: Sample) -> Usage:
    """`sample` holds at least one state."""
    states, theirs = sample.states, sample.reference
    with warnings.catch_warnings(action="ignore", category=OutsideBoxWarning):  # they count too
        fired, mine = rules.fired(states), rules.predict(states)
        counts = np.bincount(fired, minlength=len(rules) + 1)[1:].tolist()
        shares = tuple(count / len(states) for count in counts)
        habits = tuple(
            Habit(action, float(np.mean(mine == action)), *_placed(rules, states, mine == action))
            for action in ([] if rules.continuous else _commonest(mine))
        )
        if theirs is None:
            return Usage(len(states), None, shares, (None,) * len(rules), (), habits)
        agreeing = sample.agreeing(mine)
        right = np.bincount(fired[agreeing], minlength=len(rules) + 1)[1:].tolist()
        precisions = tuple(x / n if n else None for x, n in zip(right, counts, strict=True))
        groups = (
            () if rules.continuous else (*_disagreements(rules, states, theirs, fired, ~agreeing),)
        )
    return Usage(len(states), float(agreeing.mean()), shares, precisions, groups, habits)


def check_pair(rules: Rules, network: Model | None) -> None:
    """Refuse rules and a network whose actions cannot be compared."""
    if not isinstance(rules, Rules) or not isinstance(network, Model | None):
        raise InputError("Give rules and then their network, from load_rules and load_network.")
    if network is None:
        return
    ours, theirs = ((len(each.inputs), len(each.actions)) for each in (rules, network))
    if ours[0] != theirs[0] or ours[1] < theirs[1]:
        raise InputError(
            f"The rules have {ours[0]} inputs and {ours[1]} actions, and the network has "
            f"{theirs[0]} and {theirs[1]}. Give the network that they were made from."
        )
    check_order(rules, network)
    if rules.inputs.named and network.inputs.named and rules.inputs.names != network.inputs.names:
        message = "The rules and the network name their inputs differently. Are they for one task?"
        warnings.warn(message, stacklevel=3)


def break_down(
    rules: Rules,
    network: Model | None = None,
    states: ArrayLike | Table | None = None,
    *,
    seed: int = 0,
) -> Breakdown:
    """Measure each rule's share and precision, and find where rules and network differ most.

    Args:
        rules: A list or a tree.
        network: The model to match. Without one, there are only shares.
        states: A batch, or a table, of which the held-out rows count. The box is always measured.
        seed: For the states in the box.

    Returns:
        The figures on those states, and in the box.

    Examples:
        >>> from agents import load_run
        >>> from extraction import break_down
        >>> run = load_run("open")
        >>> states = [[90, 1, 100, 8], [80, 2, 100, 8], [-5, 2, 100, 8], [70, 0, 50, 6]]
        >>> break_down(run.rules("small", "drive"), run.drive, states).observed.shares
        (0.75, 0.25, 0.0)
    """
    check_pair(rules, network)
    words = {}
    if isinstance(states, Table):
        models = {"The rules file": rules, "The network": network or rules}
        for name, model in models.items():
            check_table_fit(name, model, states)
        states = states.states[held_out_by_all(models, states)]
        words = {
            "unit": "rows",
            "source": "that are held out, which fit and extract never learn from",
        }
    given = () if states is None else shared_batch(states, rules, network)
    with warnings.catch_warnings(action="ignore", category=OutsideBoxWarning):  # of other rules
        box = usage_on(rules, Sample.of(network, evaluation_states(rules, FIDELITY_STATES, seed)))
        observed = usage_on(rules, Sample.of(network, np.asarray(given))) if len(given) else None
    return Breakdown(rules, box, observed, **words)
