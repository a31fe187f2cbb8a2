"""Which of a graph's outputs is the policy, and the network that it makes."""

import math
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from extraction.errors import InputError
from extraction.models.activations import Smooth
from extraction.models.inputs import Inputs
from extraction.models.network import Network
from extraction.readers.chain import NOISE, refuse, show_continuous
from extraction.readers.checking import RunSource
from extraction.readers.closing import is_probability
from extraction.readers.steps import VARYING, Choice, Level, Ranking, Unread
from extraction.readers.values import Values

CRITIC = re.compile(r"(?<![a-z])(critics?|values?|val|vf?|qf?[12]|qf|baseline)(?![a-z])", re.I)
BATCH = 8  # states that a source is given at once: enough to show if it mixes them
_SATURATED = 8  # a float32 sigmoid can hardly tell higher logits apart


class Output(NamedTuple):
    name: str
    result: Any  # a constant, or one of the forms in `steps`
    size: int | None  # its numbers for one state, if known
    whole: bool  # whether they are whole numbers, as an action is


def _scores(output: Output) -> Values | None:
    found = getattr(output.result, "scores", output.result)
    return found if isinstance(found, Values) else None


def _rank(output: Output) -> int:
    """How much it looks like a policy. At 0 it is one number, as a critic's value is."""
    if isinstance(output.result, Choice | Ranking):
        return 4 if isinstance(output.result, Choice) else 3
    return 2 if output.size != 1 else int(is_probability(output.result))


def _named(outputs: Sequence[Output], wanted: str) -> Output:
    for names in ([x.name for x in outputs], [str(i) for i in range(len(outputs))]):
        if wanted in names:
            return outputs[names.index(wanted)]
    raise no_such_output(wanted, [x.name for x in outputs])


def no_such_output(wanted: str, names: Iterable[str]) -> InputError:
    hint = " The result's file is named by --out." if "." in wanted else ""
    return InputError(f"it has no output {wanted!r}. Choose from {', '.join(names)}.{hint}")


def _likeliest(outputs: Sequence[Output]) -> Output:
    outputs = [x for x in outputs if isinstance(x.result, VARYING)] or outputs
    if outputs[0].whole and _scores(outputs[0]) is None:
        return outputs[0]  # its own decision, which the scores beside it do not stand for
    best = max(outputs, key=_rank)
    scores = _scores(best)
    others = [
        x
        for x in outputs
        if x is not best and not (scores and (own := _scores(x)) and scores.same_as(own))
    ]
    if not others or scores is None:
        return best
    listed, unread = ", ".join(x.name for x in outputs), [x for x in others if not _scores(x)]
    equals = [x for x in others if _rank(x) == _rank(best)]
    if any(x.size == best.size for x in equals) or (equals and best is not outputs[0]):
        reasons = [f" Output {x.name} uses {x.result.part}." for x in equals if x in unread]
        raise InputError(
            f"its outputs are {listed}, and it does not say which is the policy. "
            f"Pass --output NAME.{''.join(reasons[:1])}"
        )
    doubtful = _rank(best) < 3 and (unread or scores.is_bare)  # bare: a hidden layer's features?
    if doubtful or any(map(_rank, others)):
        message = f"Of the outputs {listed}, {best.name} is taken for the policy. Pass --output."
        warnings.warn(message, stacklevel=2)
    return best


def is_actor(outputs: Sequence[Output], names: Iterable[str]) -> bool:
    """Whether the names of its outputs or of its weights show that its action is continuous."""
    picks = any(isinstance(x.result, Choice | Ranking) for x in outputs)
    return not picks and show_continuous([*names, *(x.name for x in outputs)])


def _last_weights(values: Values | None) -> list[np.ndarray]:
    """Those of the last dense layer on the way to these values."""
    if values is None or not values.is_bare:
        return [x for x in values.terms.values() if isinstance(x, np.ndarray)] if values else []
    return [x for units in values.terms for x in _last_weights(units.sums)]


def without_helpers(outputs: Sequence[Output], weights: Mapping[str, Any]) -> list[Output]:
    """An actor's outputs but its value and its noise, by their own names or their layers'.

    What is drawn at random goes too, and so does a log-probability, which follows the action.
    """
    helps = [name for name in weights if CRITIC.search(name) or NOISE.search(name)]
    kept = list[Output]()
    for output in outputs:
        part, own = getattr(output.result, "part", ""), _last_weights(_scores(output))
        named = CRITIC.search(output.name) or NOISE.search(output.name)
        layered = any(np.array_equal(x, weights[name]) for x in own for name in helps)
        unread = isinstance(output.result, Unread) and (kept or part.startswith("random"))
        kept += [] if named or layered or unread else [output]
    return kept or [*outputs]


def policy_among(outputs: Sequence[Output], wanted: str | None) -> Output:
    policy = _likeliest(outputs) if wanted is None else _named(outputs, wanted)
    if isinstance(policy.result, Unread | Level):
        others = " or ".join(x.name for x in outputs if _scores(x) and _rank(x))
        where = f" in its output {policy.name} (--output can name {others} instead)"
        refuse(policy.result.part + where * bool(others))
    if _scores(policy) is None:
        refuse("outputs that do not depend on its input")
    return policy


def network_of(result: Any, continuous: bool, names: Sequence[str] | None = None) -> Network:
    scores, picked = getattr(result, "scores", result), isinstance(result, Choice | Ranking)
    decision = result.decision if isinstance(result, Choice) else None
    logit, factors = scores.logit() or (None, ())
    pair = logit and [*factors, *scores.bias.flat] == [-1, 1, 1, 0]  # 1 - p and p
    continuous = continuous and not picked
    if pair and not continuous and getattr(decision, "kind", "") != "lowest":
        scores, decision = logit, None
    if scores.is_bare and not any(units.depth for units in scores.terms) and not picked:
        raise InputError("it holds no dense layer. Check that it is the policy.")
    chain = scores.chain()
    if picked:
        chain.pick_highest()
    unbounded, labels = np.full(chain.inputs, np.inf), getattr(result, "labels", None)
    network = chain.network(Inputs(-unbounded, unbounded, names), labels, continuous)
    if not network.continuous and sum(size > 1 for size in result.shape) > 1:
        refuse(f"outputs of shape {result.shape}, for several decisions or a distribution")
    return network.relabelled(network.inputs, network.actions, decision)


def comparable(result: Any, network: Network, run: Callable[[np.ndarray], Any]) -> RunSource:
    """`run` gives the source's numbers for `result`. This puts them as the check takes them."""
    scores = getattr(result, "scores", result)
    squashed = scores.is_bare and all(x.activation == Smooth("sigmoid") for x in scores.terms)

    def run_source(states: np.ndarray) -> np.ndarray:
        theirs = np.reshape(run(states), (len(states), -1))
        if isinstance(result, Choice):
            labels = result.labels or np.arange(len(network.actions))
            firsts = (theirs.astype(str) if result.labels else theirs) == np.array(labels)
        elif network.continuous or (isinstance(result, Values) and not squashed):
            return theirs.astype(np.float64)
        else:
            theirs = np.hstack([1 - theirs, theirs]) if theirs.shape[1] == 1 else theirs
            firsts = theirs == theirs.max(axis=1, keepdims=True)
        if squashed and scores.size > 1:
            firsts[np.abs(network.scores(states).max(axis=1)) > _SATURATED] = True
        return firsts

    return run_source


def in_batches(run: Callable[[np.ndarray], Any], states: np.ndarray, size: int) -> np.ndarray:
    """One row of results for each state, from a source that takes `size` states at a time."""
    batches = np.resize(states, (math.ceil(len(states) / size), size, states.shape[1]))
    return np.vstack([np.reshape(run(batch), (size, -1)) for batch in batches])[: len(states)]


def takes_batches(run: Callable[[np.ndarray], Any], states: np.ndarray) -> bool:
    try:
        return np.size(run(states[:BATCH])) == BATCH * np.size(run(states[:1]))
    except Exception:  # a source that was written for one state may raise anything
        return False
