"""The same decisions from fewer, shorter rules."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

from extraction.errors import InputError, UnsuitedError
from extraction.proofs import Effort, certify_equivalent
from extraction.proofs.deciders import ALWAYS
from extraction.proofs.sweeper import Meter
from extraction.rules.tree import Rules
from extraction.simplification.covering import ListShortener, action_orders, widened
from extraction.simplification.edit_proofs import EditProver
from extraction.simplification.pruning import pruned, unfolded

__all__ = ["simplify"]
_MOST_LISTED = 2_000  # a longer list is slow to run, and nobody reads it
_MOST_UNFOLDING = 8  # tests for each rule, in a tree that is made from a list
_SWEEP_OF_A_LIST = Effort(cells=300_000, seconds=30)


def _size(rules: Rules) -> tuple[int, float]:
    return len(rules), rules.conditions_per_rule


def _rebuilt(rules: Rules, prover: EditProver, origin: dict[str, Any]) -> Iterator[Rules]:
    """A pruned tree and, if it is small, lists that cover its leaves."""
    inputs, actions = rules.inputs, rules.actions
    draft = unfolded(rules, prover, _MOST_UNFOLDING * len(rules) + _MOST_LISTED)
    if draft is None:
        return
    draft = pruned(draft, prover)
    yield (tree := Rules(draft.arrays(len(actions)), inputs, actions, rules.decision, origin))
    if len(tree) <= _MOST_LISTED:
        leaves, truth = list(draft.entries()), draft.decider(len(actions))
        for order in action_orders(leaves):
            entries = list(widened(leaves, order, truth, prover))
            shortener = ListShortener(entries, order[-1], len(inputs), truth, prover)
            shortener.drop_rules()
            yield Rules.from_list(shortener.entries(), order[-1], inputs, actions, origin)


def _edited(rules: Rules, prover: EditProver, origin: dict[str, Any]) -> Rules:
    """A list in its own order, less the rules and conditions that it can spare."""
    *listed, default = rules.listed
    entries = [(rule.conditions, rule.action) for rule in listed]
    shortener = ListShortener(entries, default.action, len(rules.inputs), prover.original, prover)
    shortener.drop_rules()
    shortener.drop_conditions()
    shortener.drop_rules()
    return Rules.from_list(shortener.entries(), default.action, rules.inputs, rules.actions, origin)


def _unchanged(rules: Rules, cause: str) -> Rules:
    warnings.warn(f"The rules were not simplified: {cause}.", stacklevel=3)
    return rules


def simplify(
    rules: Rules,
    *,
    effort: Effort = Effort(),  # noqa: B008
    progress: Callable[[float, float], None] | None = None,
) -> Rules:
    """A tree or a list that is certified to decide as `rules` do, in their box.

    It holds actions and no scores. Where nothing smaller is found, the result is `rules` itself.
    `effort` limits the search, then the certificate. `progress(done, total)` is called meanwhile.
    """
    if not isinstance(rules, Rules):
        raise InputError(f"simplify takes Rules, not {type(rules).__name__}. Use extract first.")
    if rules.continuous:
        raise UnsuitedError(
            "Simplifying joins regions that take one action, and each of these has its own law. "
            "For a few laws, use --method compact."
        )
    if rules.listed:  # its cells may be exponentially many
        trial = EditProver(rules, Meter(_SWEEP_OF_A_LIST))
        if not trial.alike(ALWAYS, trial.original, trial.original):
            return _unchanged(rules, "this list cuts the box into too many cells for a proof")
    prover = EditProver(rules, Meter(effort), progress)
    origin = {"simplified_from": len(rules)} | rules.origin
    edited = [_edited(rules, prover, origin)] if 0 < len(rules.listed) <= _MOST_LISTED else []
    candidates = sorted([*edited, *_rebuilt(rules, prover, origin)], key=_size)
    smaller = [candidate for candidate in candidates if _size(candidate) < _size(rules)]
    for candidate in smaller:
        found = certify_equivalent(candidate, rules, effort=effort)
        if found.holds:
            return candidate
        if found.reason:
            return _unchanged(rules, "their equivalence could not be decided within the limits")
    if smaller or prover.meter.spent:
        return _unchanged(rules, "no smaller ones could be proved equivalent")
    return rules
