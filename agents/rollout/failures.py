"""The kind of a failure, from its trace. Points here are complex numbers.

Every threshold is a multiple of one of the scenario's own lengths, so it holds in any arena.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from agents.rollout.trace import CENTRE, DOG, GAP, RADIUS, SENT, STRAY
from shepherd_env import Scenario
from shepherd_env.scenario.capsules import are_clear, as_complex, capsules_of, clearances

KINDS = {
    "runaway": "the dog leaves the flock",
    "stalled": "the dog stands or trembles, and nothing moves on",
    "looping": "the dog goes round, or to and fro, and gains nothing",
    "flock_lost": "the flock is scattered, or driven away from the target",
    "blocked": "an obstacle or the fence holds the dog or the flock",
    "slow": "the work is still going on when time runs out",
}
_STILL_STEPS, _STILL_SPAN = 4, 32  # a still dog stays within so many of its steps, for so long
_WINDING = 2.5  # path over extent: 1 for a straight line, and pi for one lap
_LEAST_MOMENTS, _UNTIMED = 8, -1
_TESTED_MOMENTS = 24  # against the obstacles
_capsules = functools.lru_cache(maxsize=8)(capsules_of)


class Failure(NamedTuple):
    kind: str
    dog: int  # whose it is
    step: int  # when it began
    cause: str = ""  # which form of the kind


def _path(points: np.ndarray) -> float:
    return float(abs(np.diff(points)).sum())


def _extent(points: np.ndarray) -> float:
    """The greatest distance between two of them, or nearly."""
    return float(abs(points - points[abs(points - points[0]).argmax()]).max())


class _Reading:
    """One dog's trace. A method for each kind gives its first moment and its cause, or None."""

    def __init__(self, scenario: Scenario, trace: np.ndarray, stride: int) -> None:
        self.scenario, self.stride, self.count = scenario, stride, len(trace)
        self.dog, self.centre, self.stray = (as_complex(trace[:, x:]) for x in (DOG, CENTRE, STRAY))
        self.radius, self.gap, self.sent = trace[:, RADIUS], trace[:, GAP], trace[:, SENT] > 0
        self.target = complex(scenario.target_x, scenario.target_y)
        self.distance = abs(self.centre - self.target)
        self.spread = np.maximum(self.radius - scenario.gathering_radius, 0)
        self.work = self.distance + 2 * self.spread  # what is left to do, in metres
        self.half, self.late = self.count // 2, 3 * self.count // 4
        self.near = self.gap < scenario.sensing_range

    def _grazing(self, moments: int) -> float:
        """More than sheep wander by themselves in this time."""
        scenario = self.scenario
        chance = max(scenario.graze_probability, 0.01)
        return 3 * scenario.sheep_speed * math.sqrt(chance * moments * self.stride)

    def _gains(self, first: int) -> bool:
        """Whether less is left to do after this moment than ever before."""
        before, after = self.work[: first + 1].min(), self.work[first:].min()
        return bool(before - after > self._grazing(self.count - first))

    def _last_gain(self) -> int:
        return int((self.work <= self.work.min() + self.scenario.gathering_radius / 2).argmax())

    @functools.cached_property
    def _still(self) -> np.ndarray:
        """Whether the dog stays where it is, over the span that follows each moment."""
        span = min(max(_STILL_SPAN // self.stride, 4), max(self.count // 4, 1), self.count - 1)
        windows = np.lib.stride_tricks.sliding_window_view(self.dog, span + 1)
        reach = min(_STILL_STEPS, span * self.stride / 2) * self.scenario.dog_speed
        still = abs(windows - windows[:, :1]).max(axis=1) <= reach
        return np.append(still, [still[-1]] * span).astype(bool)

    def _stands(self) -> bool:
        return bool(self._still[self.late :].mean() > 0.8)

    def _orbits(self) -> bool:
        """Whether the dog goes round the flock, which it may push along."""
        around = self.dog - self.centre
        laps = np.angle(around[1:] * around[:-1].conjugate()) / (2 * math.pi)
        idly = abs(laps.sum()) > 0.7 and abs(laps[self.late :].sum()) > 0.1 and not self._presses()
        return bool(idly or abs(laps[self.half :].sum()) > 2)

    def _circles(self) -> bool:
        track = self.dog[self.half :]
        return not self._stands() and (_path(track) > _WINDING * _extent(track) or self._orbits())

    def _presses(self) -> bool:
        """Whether some sheep sense the dog, late on, for most of the time."""
        return bool(self.near[self.late :].mean() > 0.5)

    def _sheep_move(self, first: int) -> bool:
        """Whether the flock is going somewhere, after this moment."""
        most = self.scenario.sheep_speed * self.stride * (self.count - first)
        return _extent(self.centre[first:]) > most / 4

    def _settled(self, holds: np.ndarray) -> int:
        """When this began to hold for most of what is left."""
        return int(np.cumsum(np.where(holds, 1, -1)[::-1])[::-1].argmax())

    @functools.cached_property
    def _on_fence(self) -> np.ndarray:
        scenario, sides = self.scenario, np.array([self.dog.real, self.dog.imag])
        room = np.minimum(sides, scenario.field_side - sides).min(axis=0)
        return np.asarray((room < scenario.dog_speed / 2) & scenario.fence & self.sent)

    def runaway(self) -> tuple[int, str] | None:
        """Gone at the end; or gone far, or to the fence, before other rules brought it back."""
        scenario, reach = self.scenario, self.scenario.sensing_range
        outward = self.dog - self.centre
        gone = np.append(0, (np.diff(self.dog) / np.exp(1j * np.angle(outward[:-1]))).real.cumsum())
        left, away = gone - np.minimum.accumulate(gone), self.gap > 0.8 * reach
        cornered = self._on_fence & away & (left > 0)
        waits = cornered & self._still
        walled = scenario.obstacle and self._holders(np.array([self.count - 1]))["dog"][0]
        far = (left > scenario.diagonal) & (abs(outward) - self.radius > scenario.diagonal)
        if far.any() and (far[-1] or not self._orbits()):
            moment = int(far.argmax())
        elif max(cornered[self.half :].mean() / 3, waits[self.half :].mean()) > 0.1 and not walled:
            moment = int(cornered.argmax())
        elif away[-1] and self.gap[self.late :].min() > reach / 2 and not self._circles():
            enough = min(reach, 0.5 * scenario.dog_speed * self.stride * self.count)
            moment = self.count - 1 if left[-1] > enough else 0
        else:
            return None
        return (int(np.flatnonzero(left[:moment] == 0)[-1]), "") if moment else None

    def _holders(self, moments: np.ndarray) -> dict[str, np.ndarray]:
        """At these moments, whether each thing is held."""
        scenario, held = self.scenario, {"fence": self._on_fence[moments]}
        if scenario.obstacle:
            capsules, near = _capsules(scenario.obstacle), self.near[moments]
            dog, centre, stray = self.dog[moments], self.centre[moments], self.stray[moments]
            reach = np.minimum(scenario.gathering_radius / np.maximum(self.distance, 1e-9), 1)
            ahead = centre + reach[moments] * (self.target - centre)
            loose = self.spread[moments] > 0
            held["dog"] = self.sent[moments] & (clearances(capsules, dog) < scenario.dog_speed)
            held["flock"] = near & ~loose & ~are_clear(capsules, centre, ahead)
            held["stray"] = near & loose & ~are_clear(capsules, stray, centre)
        return held

    def blocked(self) -> tuple[int, str] | None:
        if not (self.scenario.fence or self.scenario.obstacle):
            return None
        late = np.linspace(self.late, self.count - 1, _TESTED_MOMENTS).astype(int)
        held = self._holders(late)
        share = np.any([*held.values()], axis=0).mean()
        if share < (0.75 if self._gains(self.late) else 1 / 3) or self._sheep_move(self.late):
            return None
        return _UNTIMED, max(held, key=lambda name: held[name].sum())

    def flock_lost(self) -> tuple[int, str] | None:
        scenario, best = self.scenario, int(self.work.argmin())
        driven = self.distance[-1] - self.distance[best]
        scattered = self.spread[-1] - self.spread[0]
        lost, cause = max((driven, "driven"), (scattered, "scattered"))
        reach, grazed = scenario.sensing_range, self._grazing(self.count)
        idle = not self._presses() and (cause == "scattered" or self._stands() or self._circles())
        if lost > (max(scenario.diagonal, 2 * grazed) if idle else 1.25 * reach):
            orbited = cause == "driven" and self._orbits() and not self.spread[-1]
            return None if orbited else (best, cause)
        return None

    def split(self) -> tuple[int, str] | None:
        """A dog that works for long on a flock that will not gather has lost it."""
        scenario, near = self.scenario, self.near[self.half :].mean()
        crossing = scenario.diagonal / min(scenario.dog_speed, scenario.sheep_speed)
        least, most = self.spread[self.half :].min(), self.spread[self.late :].max()
        grazed_apart = max(self.spread[0] + self._grazing(self.count), scenario.sensing_range)
        works = near > 0.75 or (near > 0.02 and least > grazed_apart)
        loose = (
            self.spread[self.half :] > 0
        ).mean() > 0.75 and most > 2 * scenario.gathering_radius
        if works and loose and self.count * self.stride > 3 * crossing:
            return self._last_gain(), "scattered"
        return None

    def stalled(self) -> tuple[int, str] | None:
        creeps = self._still[self.half :].mean() > 0.5 and not self._sheep_move(self.half)
        lasts = (self.count - self.late) * self.stride > 2 * _STILL_SPAN
        if not (creeps or (lasts and self._stands() and not self._sheep_move(self.late))):
            return None
        return self._settled(self._still), ""

    def looping(self) -> tuple[int, str] | None:
        if not self._circles() or self._gains(self.half):
            return None
        return _UNTIMED, ""

    def looping_since(self) -> int:
        """When the dog joined the track that it repeats, unless that drifts."""
        track = self.dog[self.half :]
        near = max(self.stride, 2) * self.scenario.dog_speed
        joined = self._settled(abs(self.dog[:, None] - track).min(axis=1) <= near)
        return joined if joined < 0.9 * self.half else self._last_gain()

    def blocked_since(self) -> int:
        moments = np.arange(0, self.count, max(self.count // (8 * _TESTED_MOMENTS), 1))
        return int(moments[self._settled(np.any([*self._holders(moments).values()], axis=0))])


def failure_of(scenario: Scenario, trace: np.ndarray, stride: int, timed: bool = False) -> Failure:
    """The first of the kinds, in this order, that any dog shows. Only `timed` sets every step."""
    if len(trace) < _LEAST_MOMENTS:
        return Failure("slow", 0, 0)
    readings = [_Reading(scenario, trace[:, dog], stride) for dog in range(trace.shape[1])]
    for test in ("runaway", "flock_lost", "blocked", "stalled", "split", "looping"):
        found = [(dog, getattr(reading, test)()) for dog, reading in enumerate(readings)]
        if test == "stalled" and not all(shown for _, shown in found):
            continue
        for dog, (moment, cause) in ((dog, shown) for dog, shown in found if shown):
            if moment == _UNTIMED and timed:
                moment = getattr(readings[dog], f"{test}_since")()
            return Failure("flock_lost" if test == "split" else test, dog, moment * stride, cause)
    return Failure("slow", 0, 0)
