"""`extract`: checking what was asked, and handing it to the method."""

import dataclasses
import numbers

from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.geometry.builder import Budget, Progress
from extraction.methods import check_settings, check_suited, find_method
from extraction.methods.request import Request
from extraction.methods.settings import MethodSettings
from extraction.methods.unhelpful import QUICK_STATES, warn_if_unhelpful
from extraction.models.network import Network
from extraction.rules.tree import Rules

MAX_SAMPLES = 5_000_000


def check_samples(samples: int | None) -> None:
    if samples is not None and not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"Rules learn from 1 to {MAX_SAMPLES:,} samples, not {samples:,}.")


def within(budget: Budget, max_rules: int | None) -> Budget:
    if max_rules is None:
        return budget
    if not isinstance(max_rules, numbers.Integral) or max_rules < 1:
        raise InputError(f"max_rules is a whole number from 1, not {max_rules!r}.")
    most = max_rules if budget.rules == Budget.rules else min(max_rules, budget.rules)
    return dataclasses.replace(budget, rules=int(most))


def make_request(
    network: Network,
    method: str,
    data: ArrayLike | None,
    samples: int | None,
    seed: int,
    budget: Budget,
    progress: Progress | None,
    settings: MethodSettings,
) -> Request:
    if not isinstance(network, Network):
        raise InputError(
            f"extract takes a Network, not {type(network).__name__}. Use load_network."
        )
    if seed < 0:
        raise InputError(f"seed must not be negative, but it is {seed}.")
    states = None if data is None else network.inputs.batch(data)
    check_samples(samples if states is None else len(states))
    check_settings(settings, [method])
    check_suited(method, network)
    return Request(network, method, states, samples, seed, budget, progress, settings)


def extract(
    network: Network,
    method: str = "ecdt",
    *,
    data: ArrayLike | None = None,
    samples: int | None = None,
    seed: int = 0,
    max_rules: int | None = None,
    budget: Budget = Budget(),  # noqa: B008
    progress: Progress | None = None,
    rule_set: bool = False,
    bins: int | None = None,
    precision: float | None = None,
    threshold: float | None = None,
    min_fidelity: float | None = None,
    max_terms: int | None = None,
    selection: str | None = None,
) -> Rules:
    """Turn a network into rules over its box.

    Args:
        network: From `load_network`. Every input needs bounds.
        method: "ecdt" is exact. The others approximate: "compact", "cnet", "c5", "lime", "slime",
            "anchor", "significance" and "min-links".
        data: States for an approximate method to learn from.
        samples: Without `data`, the number of uniform states to learn from.
        seed: For every random choice.
        max_rules: The size of a "compact" list, 16 by default. Any other method fails past it.
        budget: The limits on the rules' size.
        progress: Called during long work with the amount done and the likely total.
        rule_set: C5.0's rule-set mode, for "c5" and "cnet".
        bins: The number of bins of an input, for the methods that make lists.
        precision: The precision that "anchor" must reach.
        threshold: The significance above which "significance" uses an input.
        min_fidelity: Make the simplest "compact" or "significance" list that keeps this fidelity.
        max_terms: The most inputs in a condition of "compact", 4 by default.
        selection: How a list on bins is chosen from its candidate rules. "precise", the default,
            keeps those that raise its fidelity, and joins neighbours. "paper" keeps them all.

    Returns:
        The rules.

    Raises:
        InputError: The method cannot take this network, or does not read a setting.
        BudgetError: The rules would pass the budget.

    Examples:
        >>> from agents import load_run
        >>> from extraction import extract, fidelity
        >>> network = load_run("paddock").drive
        >>> rules = extract(network, "ecdt")
        >>> rules.kind, fidelity(rules, network)
        ('tree', 1.0)
    """
    settings = MethodSettings(
        rule_set=rule_set, bins=bins, precision=precision, threshold=threshold,
        min_fidelity=min_fidelity, max_terms=max_terms, selection=selection,
    )  # fmt: skip
    budget = within(budget, max_rules)
    request = make_request(network, method, data, samples, seed, budget, progress, settings)
    rules = find_method(method).extract(request)
    warn_if_unhelpful(rules, request, most_states=QUICK_STATES)
    return rules
