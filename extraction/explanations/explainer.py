"""Finding the exact explanation of one decision."""

import functools
import warnings

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError, UnsuitedError
from extraction.explanations.counterfactuals import counterfactual
from extraction.explanations.explanation import Explanation
from extraction.explanations.laws import law_fields, tangent
from extraction.explanations.ranges import Range, input_ranges, ways_of
from extraction.explanations.regions import (
    ListRegions,
    NetworkRegions,
    Region,
    Regions,
    TreeRegions,
)
from extraction.geometry.contacts import Workspace
from extraction.geometry.facets import needed_planes
from extraction.local.significance import input_significance
from extraction.methods.extracting import extract
from extraction.models.inputs import Inputs
from extraction.models.network import Network, smooth_activation
from extraction.readers import load_network
from extraction.rules.rule import Rule
from extraction.rules.tree import Rules

_MOST_OUTSIDE = 1e-3  # of an input's range. Far from zero, float32's rounding can exceed the box


def checked_state(inputs: Inputs, state: ArrayLike) -> np.ndarray:
    """One state, inside the box and with real categories."""
    batch = inputs.batch(state)
    if len(batch) != 1:
        raise InputError(f"Explain one state at a time, not {len(batch)}.")
    for group in inputs.categories:
        if sorted(batch[0, list(group)].tolist()) != [0] * (len(group) - 1) + [1]:
            name, _, levels = inputs.attribute_of(group[0])
            raise InputError(f"{name} must be exactly one of {', '.join(levels[:12])}. Choose one.")
    for i, (value, low, high) in enumerate(
        zip(batch[0].tolist(), *inputs.limits.tolist(), strict=True)
    ):
        start, end = inputs.low.item(i), inputs.high.item(i)
        slack = _MOST_OUTSIDE * (end - start) or np.inf
        if not (low <= value <= high and start - slack <= value <= end + slack):
            raise InputError(
                f"{inputs.names[i]} = {value:.15g} is outside the box, which runs from "
                f"{start:.15g} to {end:.15g}. Give a state inside it."
            )
    return batch[0]


def _regions(model: Network | Rules) -> Regions:
    if isinstance(model, Network):
        return NetworkRegions(model)
    return ListRegions(model) if model.listed else TreeRegions(model)


def regions_of(model: Network | Rules) -> Regions | None:
    """None for a model that is not piecewise linear."""
    try:
        return _regions(model)
    except UnsuitedError:
        return None


class Explainer:
    """Explains many states of one model exactly. Not for two threads at once.

    A network is explained by local EC-DT, which needs no tree and works at any size. A smooth
    network with a continuous action has no exact law, and is explained by its tangent.

    Args:
        model: Rules, or a network that is piecewise linear or continuous. All inputs need bounds.

    Examples:
        >>> from agents import load_run
        >>> from extraction import Explainer
        >>> explainer = Explainer(load_run("open").rules("small", "drive"))
        >>> [explainer.explain([behind, 5, 100, 8]).rule for behind in (60, 10, 30)]
        [1, 2, 3]
    """

    def __init__(self, model: Network | Rules) -> None:
        if not isinstance(model, Network | Rules):
            raise InputError(
                "Explanations need a Network or Rules. Use load_network or load_rules."
            )
        self.model = (
            extract(model) if isinstance(model, Network) and model.inputs.discrete else model
        )
        self.inputs, self._given = model.inputs, model
        if not model.continuous:
            self._regions = _regions(self.model)  # so that a smooth one is refused at once
        self.inputs.require_box()
        self._space, self._ways = Workspace(self.inputs), ways_of(self.inputs)
        self._widths = (self.inputs.high - self.inputs.low).tolist()

    @functools.cached_property
    def _regions(self) -> Regions:
        return _regions(self.model)

    def _rule(self, region: Region, state: np.ndarray) -> Rule:
        return region.rule(needed_planes(self._space, region.planes, region.strict, state))

    def rule(self, state: ArrayLike) -> Rule:
        """Find only the rule that fires.

        Args:
            state: One state inside the box.

        Returns:
            The rule, without redundant conditions, the tightest first.
        """
        point = checked_state(self.inputs, state)
        return self._rule(self._regions.at(point), point)

    def shortened(self, leaf: int, action: int) -> Rule:
        """Drop a tree rule's redundant conditions.

        Args:
            leaf: As `Rules.locate` gives it.
            action: The action's index.

        Returns:
            The rule.
        """
        assert isinstance(self._regions, TreeRegions)
        return self._rule(
            self._regions.of_leaf(leaf, action), (self.inputs.low + self.inputs.high) / 2
        )

    def explain(self, state: ArrayLike) -> Explanation:
        """Explain one decision.

        Args:
            state: One state inside the box.

        Returns:
            The explanation.
        """
        point, inputs, model = checked_state(self.inputs, state), self.inputs, self.model
        explanation = functools.partial(
            Explanation,
            state=tuple(point.tolist()),
            runner_up=None,
            margin=None,
            counterfactual=None,
            model=model,
            category_actions=tuple(self._by_category(point, g) for g in inputs.categories),
        )
        if isinstance(model, Network) and smooth_activation(model.hidden):
            fields = law_fields(model, tangent(model, point), point)
            return explanation(rule=None, conditions=(), ranges=(), exact=False, **fields)
        region = self._regions.at(point)
        ranges = input_ranges(self._regions, region, point, self._ways)
        ranges.sort(key=lambda each: _room(each, point) / self._widths[each.input])
        explanation = functools.partial(
            explanation,
            rule=region.number or None,
            conditions=self._rule(region, point).conditions,
            ranges=tuple(ranges),
        )
        if region.law:
            return explanation(**law_fields(model, region.law, point))
        runner_up, margin = self._second(point, region.action)
        other, certain = counterfactual(self.model, self._regions, point, ranges)
        return explanation(
            action=region.action,
            runner_up=runner_up,
            margin=margin,
            counterfactual=other,
            significance=attribute_significance(self._given, point),
            everywhere=certain and other is None,
        )

    def _by_category(self, state: np.ndarray, group: tuple[int, ...]) -> tuple:
        states = np.tile(state, (len(group), 1))
        states[:, group] = np.eye(len(group))
        actions = self.model.decide(states).tolist()
        return tuple(map(tuple, actions) if self.model.continuous else actions)

    def _second(self, state: np.ndarray, action: int) -> tuple[int | None, float | None]:
        if not self.model.has_scores:
            return None, None
        scores = self.model.scores(state[None])[0]
        own, scores[action] = scores[action], -np.inf
        return int(scores.argmax()), max(float(own - scores.max()), 0.0)


def attribute_significance(model: Network | Rules, state: np.ndarray) -> tuple[float, ...] | None:
    if not isinstance(model, Network):
        return None
    return tuple(input_significance(model, state).tolist())


def _room(each: Range, state: np.ndarray) -> float:
    ends = [
        end
        for end, beyond in ((each.low, each.below), (each.high, each.above))
        if beyond is not None
    ]
    return min((abs(state.item(each.input) - end) for end in ends), default=np.inf)


def with_box_around(model: Network | Rules, state: ArrayLike) -> Network | Rules:
    """The model with any missing bounds filled in, and a warning that says so."""
    inputs = model.inputs
    missing = np.isinf(inputs.high - inputs.low)
    if not missing.any():
        return model
    reach = np.maximum(2 * np.abs(inputs.batch(state)[0]), 1)
    low, high = (
        np.where(np.isinf(end), np.sign(end) * reach, end) for end in (inputs.low, inputs.high)
    )
    assumed = [f"{inputs.names[i]} from {low[i]:g} to {high[i]:g}" for i in np.flatnonzero(missing)]
    message = f"Bounds are missing, so this takes {', '.join(assumed[:4])}. Pass --low and --high."
    warnings.warn(message, stacklevel=3)
    return load_network(model, low=low, high=high)


def explain(model: Network | Rules, state: ArrayLike) -> Explanation:
    """Say exactly why a state gets its action. For many states, an `Explainer` is quicker.

    Args:
        model: Rules, or a network that is piecewise linear or continuous. Missing bounds are
            assumed, with a warning.
        state: One state inside the box.

    Returns:
        The explanation. Printing it gives words.

    Examples:
        >>> from agents import load_run
        >>> from extraction import explain
        >>> print(explain(load_run("open").rules("small", "drive"), [60, 5, 100, 8]))
        forward while behind_flock stays above 52.4 m
        ...
    """
    return Explainer(with_box_around(model, state)).explain(state)
