"""The report's opening words: what came out, where, and who played."""

import dataclasses
from collections.abc import Callable, Iterable

from agents import Comparison, Controller, Heuristic, Result
from experiments.formatting.tables import TUNED, counted, figure, joined, percent
from extraction import Network, Rules
from extraction.methods import METHODS
from shepherd_env import Scenario
from shepherd_env.scenario.built_in import SCENARIOS

_NOT_THE_FIELD = ("sheep", "neighbours", "dogs", "max_steps", "delay", "max_turn", "noise")
_BEHAVIOURS = {"collect": "Collecting", "drive": "Driving", "whole": "The whole task"}


def _they(names: Iterable[str], one: str, many: str) -> str:
    listed = list(names)
    return f"{joined(listed)} {many if listed[1:] else one}"


def _mean_steps(result: Result) -> str:
    return f"{figure(result.mean_steps)} step{'s' * (figure(result.mean_steps) != '1')} on average"


def _best(comparison: Comparison) -> str:
    top = max(result.success_rate for result in comparison.values())
    if not top:
        return "No controller succeeds in any episode."
    best = {name: x for name, x in comparison.items() if x.success_rate == top}
    fewest = min(x.mean_steps or 0 for x in best.values())
    quickest = [name for name, x in best.items() if x.mean_steps == fewest]
    steps, episodes = _mean_steps(best[quickest[0]]), len(comparison.seeds)
    share = f"{round(top * episodes):,} of {counted(episodes, 'episode')}"
    if len(comparison) == 1:
        return f"{quickest[0]} succeeds in {share}, in {steps}."
    who = f"{_they(best, 'succeeds', 'succeed')} most often,"
    if len(best) == len(comparison):
        who = "Every controller succeeds"
    if len(quickest) == len(best):
        return f"{who} in {share}, taking {steps}."
    return f"{who} in {share}. Of these, {_they(quickest, 'is', 'are')} quickest, at {steps}."


def _against_reference(comparison: Comparison) -> str:
    def beyond(figure_name: str, sign: int) -> list[str]:
        paired = {name: getattr(x, figure_name) for name, x in comparison.items()}
        ends = {name: x.interval for name, x in paired.items() if x and x.interval}
        return [name for name, (low, high) in ends.items() if min(sign * low, sign * high) > 0]

    findings = [
        (beyond("success_difference", 1), "succeeds more often", "succeed more often"),
        (beyond("success_difference", -1), "succeeds less often", "succeed less often"),
        (beyond("steps_difference", -1), "is quicker", "are quicker"),
        (beyond("steps_difference", 1), "is slower", "are slower"),
    ]
    clear = "; ".join(_they(*finding) for finding in findings if finding[0])
    reference = comparison[str(comparison.reference)]
    pace = "" if reference.mean_steps is None else f", {_mean_steps(reference)}"
    opening = f"Against {comparison.reference} ({percent(reference.success_rate)} success{pace})"
    if not clear:
        return f"{opening}, no difference is beyond its 95% interval."
    return f"{opening}, {clear}. Any other difference is within its 95% interval."


def result_sentences(comparison: Comparison) -> list[str]:
    """The reference must have a row. The first sentence is the headline."""
    compared = comparison.reference is not None and len(comparison) > 1
    return [_best(comparison), *([_against_reference(comparison)] if compared else [])]


def failure_sentences(comparison: Comparison) -> list[str]:
    """For each controller that fails: how often in each way, most first, and a seed to replay."""
    sentences = []
    for name, result in comparison.items():
        kinds = sorted(
            filter(result.failures.get, result.failures), key=lambda x: -result.failures[x]
        )
        ways = [
            f"{result.failures[kind]:,} {kind.replace('_', ' ')} (first on seed "
            f"{comparison.seeds[result.failure_kinds == kind][0]})"
            for kind in kinds
        ]
        if ways:
            failed = counted(sum(result.failures.values()), "episode")
            sentences.append(f"{name} fails in {failed}: {joined(ways)}.")
    return sentences


def field_name(scenario: Scenario) -> str | None:
    """The built-in scenario that this is, or else the one that it is but for its animals."""

    def with_animals(other: Scenario) -> Scenario:
        animals = {key: getattr(scenario, key) for key in _NOT_THE_FIELD}
        return dataclasses.replace(other, **animals)

    changes: list[Callable[[Scenario], Scenario]] = [lambda other: other, with_animals]
    found = (name for change in changes for name, x in SCENARIOS.items() if change(x) == scenario)
    return next(found, None)


def _policy_meaning(policy: object) -> str:
    if isinstance(policy, Network):
        return "The trained neural network."
    if not isinstance(policy, Rules):
        return "A policy of your own."
    kind = "Laws (rules that compute a heading)" if policy.continuous else "Rules"
    if policy.tuned:
        return f"{kind} that were {TUNED}."
    if method := METHODS.get(policy.method):
        how = method.help.removeprefix(f"{method.title}: ")
        return f"{kind} extracted by the {method.title} method. {how}."
    if policy.method == "distill":
        return f"{kind} in a short list that copies the network."
    return f"{kind} that were written or edited as text, or made by a method of your own."


def meaning_of(controller: object) -> str:
    """What a controller is, for a reader who knows only its name."""
    if isinstance(controller, Heuristic):
        return (
            "Strömbom's hand-written dog, which learns nothing. It heads for the point behind the "
            "furthest sheep, or behind the gathered flock"
            + (", along a planned route round the walls" * controller.routed)
            + (", by the nearest of four compass moves." if controller.four_moves else ".")
        )
    if controller is None:
        return "The reference."
    if not isinstance(controller, Controller):
        return "A controller of your own."
    meanings = {name: _policy_meaning(policy) for name, policy in controller.policies.items()}
    if len(set(meanings.values())) == 1:
        return next(iter(meanings.values()))
    parts = (f"{_BEHAVIOURS[name]}: {text[0].lower()}{text[1:]}" for name, text in meanings.items())
    return f"A mix. {' '.join(parts)}"
