"""What the networks make of each step of an episode, whichever policies played it."""

from typing import Any, NamedTuple

import numpy as np

from agents import Controller, Episode
from extraction import Network
from extraction.local.significance import input_significance


class NetworkMoves(NamedTuple):
    """A row for each step. Each is None where there is nothing that could tell."""

    moves: np.ndarray | None = None  # the reference's, unless networks played the episode
    leads: np.ndarray | None = None  # how far the move taken is rated above any other
    significance: np.ndarray | None = None  # each input's share in the network's decision

    def fidelity(self, episode: Episode) -> float | None:
        """The share of the episode's steps in which the reference would have moved the same."""
        return None if self.moves is None else float(np.mean(self.moves == episode.moves))


def _by_step(episode: Episode, scorer: Controller, measure: Any) -> np.ndarray:
    """`measure(behaviour, inputs)`, with each step going to the behaviour that took it."""
    assert episode.inputs is not None
    rows = {name: np.flatnonzero(episode.behaviours == name) for name in scorer.policies}
    parts = [
        measure(name, episode.inputs[at].astype(float)) for name, at in rows.items() if len(at)
    ]
    return np.concatenate(parts)[np.concatenate([*rows.values()]).argsort()]


def _leads(scores: np.ndarray, moves: np.ndarray) -> np.ndarray:
    taken = np.arange(scores.shape[1]) == moves[:, None]
    return scores[taken] - np.where(taken, -np.inf, scores).max(axis=1)


def _all_networks(controller: Controller) -> bool:
    return all(isinstance(policy, Network) for policy in controller.policies.values())


def network_moves_of(episode: Episode, reference: Controller | None) -> NetworkMoves:
    """Those of `reference` if its moves compare with the episode's, and else the player's own."""
    player = episode.controller
    if not isinstance(player, Controller) or episode.moves is None:
        return NetworkMoves()
    scorer = reference if reference is not None and reference.sees_as(player) else player
    models: dict[str, Any] = scorer.policies
    moves = leads = significance = None
    if scorer is not player and not _all_networks(player):
        moves = _by_step(episode, scorer, scorer.moves)
    if all(getattr(model, "has_scores", False) for model in models.values()):
        widths = {len(model.actions) for model in models.values()}
        if len(widths) == 1 and episode.moves.max() < min(widths):
            scores = _by_step(episode, scorer, lambda name, x: models[name].scores(x))
            leads = _leads(scores, episode.moves)
    if _all_networks(scorer):
        significance = _by_step(
            episode, scorer, lambda name, x: input_significance(models[name], x)
        )
    return NetworkMoves(moves, leads, significance)
