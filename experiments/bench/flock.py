"""The vector environment against a lean NumPy step, and against itself in other scenarios.

Every sheep senses the dog throughout, which is the dearest case.
"""

import functools
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from scipy.spatial import KDTree

from experiments.bench.timing import Row, Settings, best_of, timed
from shepherd_env import Scenario

_STEPS = 200
_ALWAYS_IN_RANGE = 10_000


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.hypot(vectors[:, :1], vectors[:, 1:]), 1e-12)


def _numpy_step_time(scenario: Scenario, seed: int) -> float:
    """One flock: all differences as an N×N×2 array, cohesion to the centre, no loop or sort."""
    rng = np.random.default_rng(seed)
    sheep = rng.uniform(75, 150, (scenario.sheep, 2))
    heading, dog = np.zeros_like(sheep), np.array([40.0, 40.0])

    def steps() -> None:
        nonlocal sheep, heading
        for _ in range(_STEPS):
            apart = sheep[:, None] - sheep[None]
            distance = np.sqrt(np.einsum("ijk,ijk->ij", apart, apart))
            weight = (distance < scenario.repulsion_range) / np.maximum(distance, 1e-12)
            heading = _unit(
                scenario.inertia_weight * heading
                + scenario.cohesion_weight * _unit(sheep.mean(axis=0) - sheep)
                + scenario.repulsion_weight * _unit(np.einsum("ij,ijk->ik", weight, apart))
                + scenario.dog_weight * _unit(sheep - dog)
                + scenario.noise_weight * _unit(rng.standard_normal(sheep.shape))
            )
            sheep = np.clip(sheep + heading, 0, scenario.field_side)

    return timed(steps) / _STEPS


class _Herd:
    """`Shepherd-v0` from `make_vec`, under random moves."""

    def __init__(self, sheep: int, flocks: int, seed: int, **options: Any) -> None:
        self.envs = gymnasium.make_vec(
            "Shepherd-v0", flocks, sheep=sheep, sensing_range=_ALWAYS_IN_RANGE, **options
        )
        shape = _STEPS, *np.shape(self.envs.action_space.sample())
        self.moves, self.seed = np.random.default_rng(seed).integers(4, size=shape), seed

    def step_time(self, first: int, stop: int) -> float:
        """The mean time of one flock's step, between these steps of an episode."""
        self.envs.reset(seed=self.seed)
        for moves in self.moves[:first]:
            self.envs.step(moves)
        timed_moves = self.moves[first:stop]
        seconds = timed(lambda: [self.envs.step(moves) for moves in timed_moves])
        return seconds / (len(timed_moves) * self.envs.num_envs)

    def close_pairs(self) -> int:
        sheep = self.envs.unwrapped.state.sheep[0]  # type: ignore[attr-defined]
        return len(KDTree(sheep).query_pairs(Scenario().repulsion_range))


def flock_speed(settings: Settings) -> Iterator[Row]:
    for sheep in (20, 100):
        ours = functools.partial(_Herd(sheep, 256, settings.seed).step_time, 0, _STEPS)
        peer = functools.partial(_numpy_step_time, Scenario(sheep=sheep), settings.seed)
        mine, theirs = best_of(15, ours, peer)
        name = f"A step of {sheep} sheep, in make_vec with 256 environments"
        note = f"{1 / mine:,.0f} against {1 / theirs:,.0f} steps a second"
        yield Row(name, mine, "a NumPy step of one flock", theirs, at_least=200, note=note)


def grid_scaling(settings: Settings) -> Iterator[Row]:
    herds = [_Herd(sheep, 32, settings.seed) for sheep in (2_000, 200)]
    phases = {
        "from the start (steps 1 to 50)": (0, 50),
        "packed by the dog (151 to 200)": (150, 200),
    }
    for phase, span in phases.items():
        large, small = best_of(5, *(functools.partial(herd.step_time, *span) for herd in herds))
        pairs = " against ".join(f"{herd.close_pairs():,}" for herd in herds)
        note = f"{pairs} pairs of sheep repel at the last step"
        yield Row(
            f"A step of 2,000 sheep, {phase}", large, "200 sheep", small, at_most=15, note=note
        )


def _strewn(count: int, length: float, seed: int) -> list[dict[str, Any]]:
    """Trees, or walls of this length, anywhere but at the target."""
    rng = np.random.default_rng(seed)
    starts, angles = rng.uniform(12, 145, (count, 2)), rng.uniform(0, 2 * np.pi, count)
    ends = starts + length * np.column_stack([np.cos(angles), np.sin(angles)])
    radius = 0.3 if length else 1.0
    return [{"points": pair, "radius": radius} for pair in zip(starts, ends, strict=True)]


def field_costs(settings: Settings) -> Iterator[Row]:
    """In the goal frame, so that each step also finds the waypoints and the planner's moves."""
    seed = settings.seed
    worlds: dict[str, dict[str, Any]] = {
        "a plain paddock": {},
        "3 dogs": {"dogs": 3},
        "the 40 trees of orchard": {"scenario": "orchard"},
        "the walls of gate": {"scenario": "gate"},
    }
    rivals = dict.fromkeys([*worlds][1:], "a plain paddock")
    for kind, length in (("trees", 0), ("walls of 3 m", 3)):
        worlds |= {f"{n} {kind}": {"obstacle": _strewn(n, length, seed)} for n in (40, 400)}
        rivals |= {f"40 {kind}": "a plain paddock", f"400 {kind}": f"40 {kind}"}
    for sheep in (20, 100):
        herds = [_Herd(sheep, 256, seed, frame="goal", **keys) for keys in worlds.values()]
        timers = (functools.partial(herd.step_time, 0, _STEPS) for herd in herds)
        times = dict(zip(worlds, best_of(7, *timers), strict=True))
        for name, rival in rivals.items():
            subject = f"A step of {sheep} sheep with {name}"
            yield Row(subject, times[name], rival, times[rival], at_most=2)
