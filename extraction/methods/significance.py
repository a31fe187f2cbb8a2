"""Significance rules: each case gives a rule on the inputs whose share is above a threshold.

`extraction.local.significance` has the shares and their source, and `case_rules` makes the list.
"""

import numpy as np

from extraction.errors import InputError
from extraction.evaluation.measurement import fidelity_on
from extraction.local.significance import THRESHOLD, significant
from extraction.methods.case_rules import case_local, case_rules
from extraction.methods.method import Method
from extraction.methods.ordering import Cases, in_play
from extraction.methods.settings import MethodSettings
from extraction.models.network import Network
from extraction.models.streams import CHOOSING_STREAM
from extraction.rules.tree import Rules

THRESHOLDS = tuple(n / 100 for n in (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50))
_TRIAL_STATES = 20_000


def _threshold(settings: MethodSettings) -> float:
    return THRESHOLD if settings.threshold is None else settings.threshold


def _at(cases: Cases, threshold: float) -> Rules:
    used = significant(cases.request.network, cases.states, threshold)
    return case_rules(cases, used, threshold=float(threshold))


def _swept(cases: Cases) -> list[Rules]:
    swept, progress = [], cases.request.progress
    for threshold in THRESHOLDS:
        swept.append(_at(cases, threshold))
        if progress:
            progress(len(swept), len(THRESHOLDS))
    return swept


def _simplest(cases: Cases, least: float) -> Rules:
    """The fewest antecedents that keep this fidelity, on the data or else on other states."""
    request = cases.request
    trial = request.draw(_TRIAL_STATES, CHOOSING_STREAM) if request.data is None else cases.states
    expected = request.network.predict(trial)
    fidelity = {rules: fidelity_on(rules.decide(trial), expected) for rules in _swept(cases)}
    faithful = [rules for rules in fidelity if fidelity[rules] >= least]
    if not faithful:
        best = max(fidelity, key=fidelity.__getitem__)
        raise InputError(
            f"No threshold keeps a fidelity of {least:.1%}: the best is {fidelity[best]:.2%}, at "
            f"{best.origin['threshold']:g}. Lower --min-fidelity, or try other --bins."
        )
    return min(faithful, key=lambda rules: (rules.origin["antecedents"], -fidelity[rules]))


def significance(cases: Cases) -> Rules:
    settings = cases.request.settings
    least = settings.min_fidelity
    return _at(cases, _threshold(settings)) if least is None else _simplest(cases, least)


def _used(network: Network, states: np.ndarray, settings: MethodSettings) -> np.ndarray:
    return significant(network, states, _threshold(settings))


METHOD = Method(
    name="significance",
    title="significance",
    help="A list on the inputs that contribute most to each decision",
    extract=lambda request: significance(Cases(request)),
    together=in_play(significance),
    version=2,
    settings=("bins", "threshold", "min_fidelity", "selection"),
    sweep=lambda request: _swept(Cases(request)),
    local=case_local(_used),
)
