"""Trials of a rule list in any Gymnasium environment."""

import contextlib
import math
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from agents.rollout.gym_episodes import GymEpisodes, play_in_env
from agents.rollout.gym_task import GymTask
from agents.trials.env_workers import Player, players, returns_of
from extraction import Network, load_network
from extraction.evaluation.trials import POLICY, Drafts, Review, States

_WATCHED_EPISODES, _WATCHED_STATES = 20, 3_000
_REVIEWED_STEPS, _REVIEWED_EPISODES = 30_000, (20, 100)  # as many episodes as take about so long
_TROUBLED_EPISODES = 5
_USUAL_STEPS = 88
_GRACE = 50  # steps beyond the patience, which is no guide where episodes are short
_LOWER_TO_MEND, _LOWER_TO_WARN = 0.003, 0.01  # as shares of the network's return
# `compare` plays the first 100,000 seeds of each million. These also suit 32-bit generators.
_SEEDS = 600_000, 1_000_000


class EnvTrials:
    """A cost is the return given up, as a share of the network's, plus 1.

    `network` has a box: where a bound was missing, it lies well beyond the states that it visits.
    """

    def __init__(self, network: Network, task: GymTask, rng: np.random.Generator) -> None:
        self.network, self._task, self._rng = network, task, rng
        played, inputs = self._play(None, self._seeds(_WATCHED_EPISODES)), network.inputs
        self._return, self._typical = float(played.returns.mean()), float(played.steps.mean())
        self._scale = max(abs(self._return), float(played.returns.std())) or 1
        self._players: Player | None = None
        self._episodes = int(np.clip(_REVIEWED_STEPS / played.steps.mean(), *_REVIEWED_EPISODES))
        least, most = played.visited.min(axis=0), played.visited.max(axis=0)
        margin = np.maximum(most - least, abs(most) / 100) + (most == least)
        low = np.where(np.isinf(inputs.low), least - margin, inputs.low)
        high = np.where(np.isinf(inputs.high), most + margin, inputs.high)
        self.network = load_network(network, low=low.tolist(), high=high.tolist())

    def _seeds(self, episodes: int) -> np.ndarray:
        return self._rng.integers(*_SEEDS, size=episodes)

    def _play(self, drafts: Drafts | None, seeds: np.ndarray) -> GymEpisodes:
        network = self.network
        model = network if drafts is None else drafts[POLICY].rules(network, {"method": "distill"})
        return play_in_env("The network", model, self._task, seeds)

    def watch(self, drafts: Drafts | None) -> States:
        """These episodes also reset what is typical."""
        played = self._play(drafts, self._seeds(_WATCHED_EPISODES))
        self._typical = float(np.median(played.steps))
        return {POLICY: self._rng.permutation(played.visited)[:_WATCHED_STATES]}

    def review(self, drafts: Drafts | None) -> Review:
        """The network plays the same episodes, so that luck counts less."""
        seeds = self._seeds(self._episodes)
        theirs = self._play(None, seeds)
        ours = theirs if drafts is None else self._play(drafts, seeds)
        lost, scale = theirs.returns - ours.returns, abs(self._return) or 1
        worst = np.argsort(-lost, kind="stable")[:_TROUBLED_EPISODES]
        worst = worst[lost[worst] > max(theirs.returns.std(), 3 * _LOWER_TO_WARN * scale)]
        troubles = self._play(drafts, seeds[worst]).visited if len(worst) else ours.visited[:0]
        chance = min(lost.std(), theirs.returns.std()) / len(seeds) ** 0.5
        return Review(
            {POLICY: self._rng.permutation(ours.visited)},
            {POLICY: troubles},
            lost.mean() / scale,
            bool(lost.mean() <= _LOWER_TO_MEND * scale + chance),
            bool(lost.mean() > _LOWER_TO_WARN * scale + 2 * chance),
            f"a return of {ours.returns.mean():.4g}, against {theirs.returns.mean():.4g}",
        )

    @contextlib.contextmanager
    def tuning(self) -> Iterator[None]:
        """`costs` needs this."""
        with players(self._task) as self._players:
            yield

    def costs(
        self, candidates: Sequence[Drafts], episodes: int, patience: float, pairs: bool = False
    ) -> np.ndarray:
        """Long episodes are fewer, so that tuning takes about as many steps in any task."""
        assert self._players is not None
        typical, lists = self._typical, [drafts[POLICY] for drafts in candidates]
        limit = math.ceil(min(patience * typical + _GRACE, sys.maxsize / 2))
        count, group = (
            max(1, int(episodes * min(1, _USUAL_STEPS / typical))),
            2 if pairs else len(lists),
        )
        seeds = self._seeds(len(lists) // group * count).reshape(-1, count).repeat(group, axis=0)
        returns = returns_of(self._players, lists, seeds, limit).mean(axis=1)
        return 1 + (self._return - returns) / self._scale
