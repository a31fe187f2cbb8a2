"""Checking what was read against the source itself, wherever the source can be run."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from extraction.errors import InputError
from extraction.models.activations import Piecewise
from extraction.models.network import Network

# From float64 states (states, inputs) to one of: the actions' indices; the outputs, as floats; or
# booleans (states, actions) that mark each action which the source ranks first. For a continuous
# network it gives the action itself.
RunSource = Callable[[np.ndarray], ArrayLike]
FLOAT32 = float(np.finfo(np.float32).eps)
_EACH = 128  # states of each kind
_ROUNDINGS = 100  # how many typical rounding errors still count as none


class UncheckedError(Exception):
    """From a `run_source` whose library cannot run this source, though it is valid."""


class Runnable(NamedTuple):
    """A reader may return this for a network. `load_network` checks it once the box is known."""

    network: Network
    run_source: RunSource
    what: str  # "the module"
    precision: float = FLOAT32


def check_against(
    network: Network, run_source: RunSource, what: str, precision: float = FLOAT32
) -> None:
    """Raise `InputError` if `what` differs from the network by more than its own rounding."""
    states = _states(network)
    with np.errstate(all="ignore"):
        try:
            theirs = np.asarray(run_source(states.copy()))
        except UncheckedError as error:
            message = f"The network could not be checked against {what} ({error})."
            warnings.warn(f"{message} Compare the two on states of your own.", stacklevel=2)
            return
        sizes = _sizes(network, states)
        slack = _ROUNDINGS * precision * sizes
        if network.continuous:
            wrong = _other_amounts(network, states, theirs, slack, precision)
        elif theirs.dtype.kind == "f":
            wrong = _other_outputs(network.outputs(states), theirs, slack)
        else:  # a softmax rounds scores that are this close to one probability
            wrong = _other_actions(network.scores(states), theirs, slack + 4 * precision)
    largest = 1e28 if precision <= FLOAT32 else 1e3  # beyond this, the source may overflow
    wrong &= np.maximum(sizes, np.abs(states).max(axis=1)) < largest
    if wrong.any():
        state = ", ".join(f"{value:.4g}" for value in states[wrong.argmax()][:8])
        raise InputError(
            f"{what} differs from the layers that were read from it, on {wrong.sum()} of "
            f"{len(states)} states, such as ({state}). It does more than dense layers do to one "
            f"state. Give those layers alone, as an nn.Sequential or an .npz."
        )


def _other_amounts(
    network: Network, states: np.ndarray, theirs: np.ndarray, slack: np.ndarray, precision: float
) -> np.ndarray:
    """The source's action must be one that outputs within `slack` of ours would give."""
    decision, outputs = network.decision, network.scores(states)
    if theirs.size != outputs.size:
        return np.ones(len(states), bool)
    least, most = (decision.actions(outputs + way * slack[:, None]) for way in (-1, 1))
    ends = np.nan_to_num(np.abs([decision.low, decision.high]), posinf=0).max(axis=0)
    room, theirs = 8 * precision * ends, theirs.reshape(outputs.shape)  # for the head's own sums
    return ((theirs < least - room) | (theirs > most + room)).any(axis=1)


def _other_outputs(ours: np.ndarray, theirs: np.ndarray, slack: np.ndarray) -> np.ndarray:
    if theirs.size != ours.size:
        return np.ones(len(ours), bool)
    gaps = ours - theirs.reshape(ours.shape)
    # Several outputs may all be shifted alike, as by a log-softmax.
    return (np.ptp(gaps, axis=1) if ours.shape[1] > 1 else np.abs(gaps[:, 0])) > slack


def _other_actions(scores: np.ndarray, theirs: np.ndarray, slack: np.ndarray) -> np.ndarray:
    if theirs.size == len(scores):
        theirs = theirs.reshape(-1, 1) == np.arange(scores.shape[1])
    if theirs.shape != scores.shape:
        return np.ones(len(scores), bool)
    return scores.max(axis=1) - np.where(theirs, scores, -np.inf).max(axis=1) > slack


def _sizes(network: Network, states: np.ndarray) -> np.ndarray:
    """For each state, how far the outputs move if every term of every sum is off by its size."""
    values, errors = states, np.zeros_like(states)
    for layer in network.layers:
        sums = values @ layer.weights.T + layer.bias
        errors = np.sqrt((errors**2 + values**2) @ (layer.weights**2).T + layer.bias**2)
        values, step = layer.activation(sums), _ROUNDINGS * FLOAT32
        # A unit that stays flat within its error passes none of it on.
        moved = layer.activation(sums + step * errors) - layer.activation(sums - step * errors)
        errors = np.abs(moved) / (2 * step)
    return errors.max(axis=1)


def _states(network: Network) -> np.ndarray:
    """In the box: uniform, at many scales, and around where the first layer bends."""
    inputs, rng = network.inputs, np.random.default_rng(0)
    shape = _EACH, len(inputs)
    scaled = rng.normal(size=shape) * np.logspace(-4, 7, _EACH)[:, None]
    centre, spread = _sensitive(network)
    near = centre + spread * rng.normal(size=shape) * np.logspace(-1, 2, _EACH)[:, None]
    span = inputs.high - inputs.low
    with np.errstate(invalid="ignore"):
        uniform = np.where(np.isfinite(span), inputs.low + span * rng.random(shape), near[::-1])
    states = np.vstack([uniform, near, scaled]).clip(inputs.low, inputs.high).clip(-1e30, 1e30)
    for group in inputs.categories:
        states[:, group] = np.eye(len(group))[rng.integers(len(group), size=len(states))]
    return states.astype(np.float32).astype(np.float64)  # so that both see the same numbers


def _sensitive(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """The state nearest to all the first layer's bends, and the change that moves a unit by 1."""
    first = network.layers[0]
    bends = first.activation.breakpoints if isinstance(first.activation, Piecewise) else ()
    weights, targets = first.weights[:512], np.mean(bends or 0.0) - first.bias[:512]
    largest = np.abs(weights).max(axis=0)
    spread = 1 / np.where(largest > 1e-30, largest, 1)
    return spread * np.linalg.lstsq(weights * spread, targets)[0], spread
