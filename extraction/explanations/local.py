"""One decision, explained by a method that approximates: it works on any discrete network."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.explanations.counterfactuals import counterfactual
from extraction.explanations.explainer import attribute_significance, checked_state, regions_of
from extraction.explanations.local_explanation import LocalExplanation
from extraction.explanations.regions import Regions
from extraction.local.sampler import Sampler
from extraction.local.significance import refuse_continuous
from extraction.methods import LOCAL_METHODS, METHODS, check_settings
from extraction.methods.method import LocalMethod
from extraction.methods.request import LocalRequest
from extraction.methods.settings import MethodSettings
from extraction.models.network import Network
from extraction.rules.rule import Condition
from extraction.rules.tree import Rules

_MOST_SAMPLES, _EVALUATION_SAMPLES = 1_000_000, 10_000


class LocalExplainer:
    """Explains states approximately, for discrete actions. Only state and seed set the result.

    Args:
        model: A network or an ensemble. LIME, s-LIME and Anchor take rules too.
        method: "lime", "slime", "anchor", "significance" or "min-links".
        data: States that samples should resemble. Without it they are uniform in the box.
        seed: For the samples.
        samples: How many LIME and s-LIME draw.
        bins: The number of bins of an input.
        features: How many inputs LIME and s-LIME keep.
        precision: The precision that Anchor must reach.
        threshold: The significance above which "significance" uses an input.

    Examples:
        >>> from agents import load_run
        >>> from extraction import LocalExplainer
        >>> explainer = LocalExplainer(load_run("paddock").drive, "lime", features=2)
        >>> len(explainer.explain([12, -130, 90, -135]).chosen) <= 2
        True
    """

    def __init__(
        self,
        model: Network | Rules,
        method: str,
        *,
        data: ArrayLike | None = None,
        seed: int = 0,
        samples: int | None = None,
        bins: int | None = None,
        features: int | None = None,
        precision: float | None = None,
        threshold: float | None = None,
    ) -> None:
        local = _checked_method(model, method, seed, samples)
        settings = MethodSettings(
            bins=bins, features=features, precision=precision, threshold=threshold
        )
        check_settings(settings, [method])
        model.inputs.require_box()
        self.model, self.method, self._seed = model, method, seed
        states = None if data is None else model.inputs.batch(data)
        if states is not None and not len(states):
            raise InputError("data holds no states. Give some, or leave it out.")
        self._sampler = Sampler(model.inputs, states, bins or local.bins)
        self._find = local.start(LocalRequest(model, self._sampler, samples, seed, settings))

    @functools.cached_property
    def _regions(self) -> Regions | None:
        return regions_of(self.model)

    def conditions(self, state: ArrayLike) -> tuple[Condition, ...]:
        """Find only the rule, without measuring it.

        Args:
            state: One state inside the box.

        Returns:
            The rule's conditions.
        """
        point = checked_state(self.model.inputs, state)
        span, _ = self._find(point, int(self.model.decide(point[None])[0]))
        return self._sampler.bins.conditions(span)

    def explain(self, state: ArrayLike) -> LocalExplanation:
        """Explain one decision.

        Args:
            state: One state inside the box.

        Returns:
            The explanation.
        """
        model, sampler, bins = self.model, self._sampler, self._sampler.bins
        point = checked_state(model.inputs, state)
        action = int(model.decide(point[None])[0])
        span, own = self._find(point, action)
        own.setdefault("chosen", tuple(np.flatnonzero(bins.constrained(span)).tolist()))
        fresh = sampler.within(
            span[None], _EVALUATION_SAMPLES, point, np.random.default_rng([self._seed, 1])
        )
        return LocalExplanation(
            method=self.method,
            state=tuple(point.tolist()),
            action=action,
            conditions=bins.conditions(span),
            precision=float(np.mean(model.decide(fresh) == action)),
            coverage=float(bins.inside(sampler.reference, span).mean()),
            counterfactual=counterfactual(model, self._regions, point)[0],
            attributes=tuple(each.name for each in bins.attributes),
            significance=attribute_significance(model, point),
            model=model,
            **own,
        )


def _checked_method(model: object, method: str, seed: int, samples: int | None) -> LocalMethod:
    if not isinstance(model, Network | Rules):
        raise InputError("Explanations need a Network or Rules. Use load_network or load_rules.")
    if method not in METHODS or (local := METHODS[method].local) is None:
        raise InputError(
            f"Unknown local method {method!r}. Choose from {', '.join(LOCAL_METHODS)}."
        )
    refuse_continuous(model, method)
    if isinstance(model, Rules) and local.reads_weights:
        raise InputError(
            f"{method} reads a network's weights, and rules have none. Give the network."
        )
    if seed < 0:
        raise InputError(f"seed must not be negative, but it is {seed}.")
    if samples is not None and not local.takes_samples:
        owners = [name for name, x in METHODS.items() if x.local and x.local.takes_samples]
        raise InputError(f"--samples applies only to {' and '.join(owners)}. Change --method.")
    if samples is not None and not 10 <= samples <= _MOST_SAMPLES:
        raise InputError(f"LIME takes 10 to {_MOST_SAMPLES:,} samples, not {samples:,}.")
    return local
