"""What the networks make of each step of an episode, whichever policies played it."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents import Controller, Episode
from experiments.formatting.tables import counted
from experiments.maps.pairing import reference_for
from extraction import Decision, InputError, Network, OutsideBoxWarning
from extraction.local.significance import input_significance
from extraction.models.model import Model, check_order

Reference = Controller | Model | None


class NetworkMoves(NamedTuple):
    """A row for each step. Each is None where there is nothing that could tell.

    A step of the planner's is no disagreement, has no lead, and does not count toward fidelity.
    """

    moves: np.ndarray | None = None  # the reference's, unless networks herded
    agreeing: np.ndarray | None = None  # whether those are the episode's
    leads: np.ndarray | None = None  # how far the move taken is rated above any other, or below
    significance: np.ndarray | None = None  # each input's share in the network's decision
    fidelity: float | None = None  # the share of steps in which the reference would do the same
    judge: str = "network"  # whose scores the leads are: "rules" if there is no network to ask


def planned_steps(episode: Episode) -> np.ndarray:
    return np.zeros(episode.steps, bool) if episode.planned is None else episode.planned


def inputs_of(episode: Episode, behaviour: str) -> np.ndarray:
    """Every step's inputs, without the padding that this behaviour's have."""
    assert episode.inputs is not None
    player = episode.controller
    width = len(player.frame.inputs[behaviour]) if isinstance(player, Controller) else None
    return episode.inputs[:, :width]


def policies_of(player: object) -> dict[str, Any]:
    """By behaviour. In a Gymnasium environment, one model does the whole task."""
    if isinstance(player, Model):
        return {"whole": player}
    return player.policies if isinstance(player, Controller) else {}


def _by_step(episode: Episode, models: Mapping[str, Any], measure: Any) -> np.ndarray:
    """`measure(behaviour, inputs)`, with each step going to the behaviour that took it."""
    rows = {name: np.flatnonzero(episode.behaviours == name) for name in models}
    parts = [
        measure(name, inputs_of(episode, name)[at].astype(float))
        for name, at in rows.items()
        if len(at)
    ]
    return np.concatenate(parts)[np.concatenate([*rows.values()]).argsort()]


def _leads(scores: np.ndarray, moves: np.ndarray) -> np.ndarray:
    taken = np.arange(scores.shape[1]) == moves[:, None]
    return scores[taken] - np.where(taken, -np.inf, scores).max(axis=1)


def _all_networks(policies: Mapping[str, Any]) -> bool:
    return all(isinstance(policy, Network) for policy in policies.values())


def check_reference(player: object, reference: Reference) -> None:
    if reference is None:
        return
    if isinstance(player, Model) != isinstance(reference, Model):
        raise InputError(
            "The reference is a Controller for a flock, and a network in any other environment."
        )
    if isinstance(player, Model) and isinstance(reference, Model):
        check_order(player, reference)
        ours, theirs = (
            f"{counted(len(x.inputs), 'input')} and {counted(len(x.actions), 'action')}"
            for x in (player, reference)
        )
        if ours != theirs:
            raise InputError(
                f"The reference has {theirs}, and what plays has {ours}. "
                "Give a network for this environment."
            )


def _peer(episode: Episode, reference: Reference) -> Reference:
    player = episode.controller
    if not (isinstance(player, Controller) and isinstance(reference, Controller)):
        return reference
    peer = reference_for(player, reference)
    laws = [isinstance(x, Model) and x.continuous for x in policies_of(peer).values()]
    return peer if set(laws) == {np.asarray(episode.moves).ndim == 2} else None


def _compared(episode: Episode, peer: Controller | Model) -> tuple[np.ndarray, np.ndarray]:
    models, mine = policies_of(peer), np.asarray(episode.moves)
    ask = peer.moves if isinstance(peer, Controller) else lambda _, states: peer.decide(states)
    moves, agreeing = _by_step(episode, models, ask), np.empty(episode.steps, bool)
    for name, model in models.items():
        if (rows := episode.behaviours == name).any():
            agreeing[rows] = getattr(model, "decision", Decision()).agrees(mine[rows], moves[rows])
    return moves, agreeing | planned_steps(episode)


def _significance(episode: Episode, models: Mapping[str, Any]) -> np.ndarray:
    def padded(name: str, states: np.ndarray) -> np.ndarray:
        missing = np.asarray(episode.inputs).shape[1] - states.shape[1]
        return np.pad(input_significance(models[name], states), ((0, 0), (0, missing)))

    return _by_step(episode, models, padded)


def network_moves_of(episode: Episode, reference: Reference) -> NetworkMoves:
    """Those of `reference` if its moves compare with the episode's, and else the player's own."""
    own = policies_of(episode.controller)
    if not own or episode.moves is None:
        return NetworkMoves()
    check_reference(episode.controller, reference)
    peer = _peer(episode, reference)
    models = policies_of(peer) or own
    moves = agreeing = leads = significance = fidelity = None
    decided = ~planned_steps(episode)
    wanted = episode.env or not _all_networks(own)
    if wanted and peer is not None and peer is not episode.controller:
        with warnings.catch_warnings(action="ignore", category=OutsideBoxWarning):
            moves, agreeing = _compared(episode, peer)
        fidelity = float(agreeing[decided].mean()) if decided.any() else None
    if episode.moves.ndim == 2:
        return NetworkMoves(moves, agreeing, fidelity=fidelity)
    if all(getattr(model, "has_scores", False) for model in models.values()):
        widths = {len(model.actions) for model in models.values()}
        if len(widths) == 1 and max(episode.moves.max(), 1) < min(widths):
            scores = _by_step(episode, models, lambda name, x: models[name].scores(x))
            leads = _leads(scores, episode.moves) * decided
    if _all_networks(models):
        significance = _significance(episode, models)
    judge = "network" if peer is not None or _all_networks(own) else "rules"
    return NetworkMoves(moves, agreeing, leads, significance, fidelity, judge)
