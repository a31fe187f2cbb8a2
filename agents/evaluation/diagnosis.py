"""Why an episode failed: its kind, when it began, and the rules that were deciding."""

import dataclasses
import warnings
from typing import Any

import numpy as np

from agents.control.controller import Controller
from agents.rollout.episode import Episode
from agents.rollout.failures import Failure, failure_of
from agents.rollout.trace import moments_of, trace_stride
from extraction import OutsideBoxWarning, Rules

_MOST_RULES, _LEAST_SHARE, _COVERED = 4, 0.05, 0.9
_FOLLOWED = 0.9  # a logged dog that agrees less often than this was not moved by these rules
# What the deciders did, and what happened if nothing is known to have decided.
_DEEDS = {
    "runaway": ("sent {dog} away from the flock", "{dog} ran away from the flock"),
    "stalled": ("left {dog} standing or trembling", "{dog} stood or trembled"),
    "looping": (
        "sent {dog} over the same ground again and again",
        "{dog} went over the same ground",
    ),
    "driven": ("drove the flock away from the target", "the flock went away from the target"),
    "scattered": ("let the flock scatter", "the flock scattered"),
    "fence": ("held {dog} against the fence", "{dog} was held by the fence"),
    "dog": ("held {dog} against an obstacle", "{dog} was held by an obstacle"),
    "flock": ("pressed the flock against an obstacle", "the flock was held by an obstacle"),
    "stray": ("left an obstacle between the flock and a stray", "an obstacle cut a stray off"),
    "slow": ("kept {dog} at work, but too slowly", "{dog} was at work, but too slowly"),
}


@dataclasses.dataclass(frozen=True)
class Diagnosis:
    """Why an episode failed, from `diagnose`.

    Attributes:
        kind: "runaway", "stalled", "looping", "flock_lost", "blocked" or "slow".
        from_step: When it began.
        behaviour: The one that was mostly in charge then.
        rules: The numbers of its rules that fired most, most first. Empty if it has no rules.
        words: All that in a sentence or two.
        dog: Which of a team, from 1.

    Examples:
        >>> from agents import Heuristic, diagnose, record
        >>> from shepherd_env import Scenario
        >>> diagnose(record(Heuristic(), Scenario(max_steps=50))).kind
        'slow'
    """

    kind: str
    from_step: int
    behaviour: str
    rules: tuple[int, ...]
    words: str
    dog: int = 1

    def to_dict(self) -> dict[str, Any]:
        """The diagnosis, as `shepherd replay --json` prints it.

        Returns:
            A dictionary, ready for JSON.
        """
        return dataclasses.asdict(self) | {"rules": list(self.rules)}


def _first_step(own: Episode, failure: Failure, stride: int) -> int:
    """A trace has only every `stride`-th step, but the dog's stop or turn can be found exactly."""
    if failure.kind == "stalled":
        moves = np.diff(own.states.dog[failure.step :], axis=0)
        return failure.step + int(
            np.append((moves[1:] * moves[:-1]).sum(axis=1) <= 0, True).argmax()
        )
    if failure.kind != "runaway":
        return failure.step
    first = max(failure.step - stride, 0)
    states = own.states[first : failure.step + stride + 1]
    outward = ((states.dog - states.centre)[:-1] * np.diff(states.dog, axis=0)).sum(axis=1)
    return min(first + int(np.append(0, outward.cumsum()).argmin()), own.steps - 1)


def _telling_steps(own: Episode, failure: Failure, first: int) -> np.ndarray:
    """A flock that is left alone grazes apart, and other rules take over that are not to blame."""
    steps = np.arange(first, own.steps)
    if failure.kind == "runaway":
        gone = np.linalg.norm(own.states.dog[first:-1] - own.states.dog[first], axis=1)
        return steps[np.maximum.accumulate(gone) <= own.scenario.diagonal]
    return steps


def _fired(own: Episode) -> np.ndarray:
    """Each step's rule, or 0."""
    fired = np.zeros(own.steps, int)
    if isinstance(own.controller, Controller) and own.inputs is not None:
        for behaviour, rules in own.controller.policies.items():
            steps = (own.behaviours == behaviour) & ~own.planned
            if isinstance(rules, Rules) and steps.any():
                with warnings.catch_warnings(action="ignore", category=OutsideBoxWarning):
                    fired[steps] = rules.fired(own.inputs[steps, : len(rules.inputs)])
    return fired


def _most_fired(fired: np.ndarray) -> tuple[int, ...]:
    numbers, counts = np.unique(fired[fired > 0], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:_MOST_RULES]
    shares = counts[order] / max(counts.sum(), 1)
    kept = (shares.cumsum() - shares < _COVERED) & (shares >= min(_LEAST_SHARE, *shares[:1], 1))
    return tuple(numbers[order][kept].tolist())


def _named(behaviour: str, rules: tuple[int, ...], policy: Any) -> str:
    default = len(policy.listed)
    *others, last = (f"{rule} (the default)" if rule == default else str(rule) for rule in rules)
    listed = f"rules {', '.join(others)} and {last}" if others else f"rule {last}"
    return listed if behaviour == "whole" else f"{behaviour} {listed}"


def _length(metres: Any) -> str:
    return f"{metres / 1000:,.1f} km" if metres >= 1000 else f"{float(f'{metres:.3g}'):g} m"


def _ending(own: Episode, failure: Failure) -> str:
    states, end = own.states, own.states[-1:]
    if failure.kind == "runaway":
        furthest = np.linalg.norm(states.dog - states.centre, axis=1).max()
        return f"It got as far as {_length(furthest)} from the flock."
    words = f"The flock ended {_length(np.linalg.norm(end.target - end.centre))} from the target"
    if end.gathered[0]:
        return f"{words}."
    radius, most = _length(end.radius[0]), _length(own.scenario.gathering_radius)
    return f"{words}, not gathered: its radius was {radius}, and must be within {most}."


def _limits(own: Episode) -> str:
    given = [key for key in ("delay", "max_turn", "noise") if getattr(own.scenario, key)]
    advice = f" Try it without {' and '.join(given)}, which may be the cause."
    return advice if given and own.logged is None else ""


def diagnose(episode: Episode) -> Diagnosis | None:
    """Say how a flock's episode failed. `compare` counts the same kinds.

    Args:
        episode: From `record`, `load_episode` or `shadow`. Rules are named if its controller has
            them, and for a log, if the dog mostly moved as they would have.

    Returns:
        None for a success.

    Examples:
        >>> from agents import diagnose, record
        >>> found = diagnose(record(lambda state: state.dog - state.centre, "open"))
        >>> found.kind, found.from_step
        ('runaway', 0)
    """
    if episode.success:
        return None
    stride = trace_stride(episode.steps)
    headings = np.stack([each.headings for each in episode.team], axis=1)
    if episode.logged is not None:
        headings = np.diff(episode.states.dogs, axis=0)
    trace = moments_of(episode.states[:-1:stride], headings[::stride])
    failure = failure_of(episode.scenario, trace, stride, timed=True)
    own = episode.team[failure.dog]
    first = _first_step(own, failure, stride)
    steps = _telling_steps(own, failure, first)
    names, counts = np.unique(own.behaviours[steps], return_counts=True)
    behaviour, fired = str(names[counts.argmax()]), _fired(own)
    followed = own.logged is None or (episode.agreement or 0) >= _FOLLOWED
    rules = _most_fired(fired[steps][own.behaviours[steps] == behaviour]) if followed else ()
    deed, event = _DEEDS[failure.cause or failure.kind]
    what, led = event, float(own.planned[first:].mean()) * followed
    if rules:
        theirs = (own.behaviours == behaviour) & np.isin(fired, rules)
        first += int(theirs[first:].argmax()) * (failure.kind != "slow")
        share = min(float(theirs[first:].mean()), 0.99)
        alone = (theirs | own.planned)[first:].all()
        rest = "and no other rule fired" if alone else f"deciding {share:.0%} of the steps"
        controller: Any = own.controller
        what = f"{_named(behaviour, rules, controller.policies[behaviour])} {deed}, {rest}"
    what = what.format(dog=f"dog {failure.dog + 1}" if episode.others else "the dog")
    planner = f" The planner led it in {led:.0%} of the steps." if led >= _LEAST_SHARE else ""
    words = f"From step {first:,}, {what}.{planner} {_ending(own, failure)}{_limits(own)}"
    return Diagnosis(failure.kind, first, behaviour, rules, words, failure.dog + 1)
