"""What a model's last observations show of the wrappers that it was trained under.

A model keeps `_last_obs`, which the policy saw. Under `VecNormalize`, `_last_original_obs` is raw:
the first observation for an on-policy model, and the last for an off-policy one. Without it, an
on-policy model has none, and an off-policy one keeps the observation of the step before.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from extraction.readers.sb3_pickles import array_of
from extraction.readers.sb3_spaces import Part

_USUAL_FRAMES = 4  # fewer equal bounds in a row are common in any environment, as in x, y and z


class StatisticsWarning(UserWarning):
    """A policy seems to need `VecNormalize` statistics that were not given."""


class Traces(NamedTuple):
    last: Any  # each is None, or has a row for each environment
    original: Any
    off_policy: bool

    def of(self, part: Part) -> tuple[np.ndarray | None, np.ndarray | None]:
        last, original = (
            None if x is None else array_of(x if part.key is None else x[part.key])
            for x in (self.last, self.original)
        )
        return last, original


def _within(part: Part, seen: np.ndarray) -> np.ndarray:
    return (seen == 0) | ((part.low <= seen) & (seen <= part.high))  # stacks are padded with 0


def true_bounds(part: Part, traces: Traces) -> Part:
    """VecFrameStack states its bounds in another order than its values. This mends what shows."""
    last, original = traces.of(part)
    if last is not None and original is not None and last.shape != original.shape:
        axis = -1 if last.shape[-1] != original.shape[-1] else 0
        return part.restacked(last[0].shape[axis] // original[0].shape[axis], axis)
    length = part.low.shape[-1] if part.low.ndim else 0
    stacks = {n: part.restacked(n) for n in range(length // 2, 1, -1) if part.is_stack(n)}
    if all(np.array_equal(x[2:4], part[2:4]) for x in stacks.values()):
        return part
    if last is not None and original is not None:
        for frames, stack in stacks.items():
            older = last[..., : -length // frames]
            if older.any() and np.array_equal(older, original[..., length // frames :]):
                return stack
    raw = last if original is None else original
    if raw is not None and raw.shape[1:] != part.low.shape:
        return part
    for frames, stack in stacks.items():
        if raw is not None and not _within(stack, raw).all():
            continue
        stated = f"VecFrameStack states the bounds of {frames} frames in the wrong order"
        if raw is not None and not _within(part, raw).all():
            message = f"{stated}, and this policy seems to use it, so they are reordered."
            warnings.warn(f"{message} If it does not, pass --low and --high.", stacklevel=2)
            return stack
        if frames >= _USUAL_FRAMES:
            message = f"{stated}, and these look like such. If this policy uses it, pass"
            warnings.warn(f"{message} --low and --high, or the live model.", stacklevel=2)
        break
    return part


def _is_scaled(part: Part, last: np.ndarray, original: np.ndarray) -> bool:
    """Whether `last` is more like `original` standardised than like the step after it."""
    if last.shape != original.shape or last.dtype != original.dtype:
        return True
    if (((last == original) | (last == 0)) & (original != 0)).any():  # scaling moves every value
        return False
    if (_within(part, original) & ~_within(part, last)).any():
        return True
    last, original = (x.reshape(len(x), -1).astype(np.float64) for x in (last, original))
    if (angles := _angles(original)).any():
        return bool((np.abs(np.hypot(last[:, :-1], last[:, 1:]) - 1)[:, angles] > 1e-4).all())
    sizes, before = np.abs(last), np.abs(original)
    if not 0.1 < sizes.max() <= 10 or (last == last.round()).all():  # these are no standard scores
        return False
    changes = np.sort(np.abs(last - original), axis=None)
    if changes[len(changes) // 4] < 0.03:  # a step leaves some values nearly as they were
        return False
    if len(last) > 3 and _on_rising_lines(last, original):
        return True
    # Values that are drawn afresh at each step jump too, but about the whole of their box.
    reach = np.maximum(np.abs(part.low), np.abs(part.high)).ravel()
    grown = np.mean(sizes > 8 * before) >= 1 / 6 and (np.maximum(sizes, before) < reach / 10).any()
    return bool(grown or (before > np.maximum(10, 8 * sizes)).any())


def _angles(seen: np.ndarray) -> np.ndarray:
    """Which neighbouring inputs are an angle's cosine and sine, as they are at every step."""
    a, b = seen[:, :-1], seen[:, 1:]
    return ((np.abs(np.hypot(a, b) - 1) < 1e-6) & (np.abs(a * b) > 0.01)).all(axis=0)


def _on_rising_lines(last: np.ndarray, original: np.ndarray) -> bool:
    """Whether one scaling takes each environment's `original` to its `last`."""
    varying = np.ptp(original, axis=0) * np.ptp(last, axis=0) > 0
    a, b = ((x - x.mean(axis=0))[:, varying] for x in (last, original))
    return bool(varying.any() and np.allclose(a / a.std(axis=0), b / b.std(axis=0), atol=1e-3))


def _seems_normalised(part: Part, traces: Traces) -> bool:
    last, original = traces.of(part)
    if part.kind != "Box" or original is None or (last is not None and last.dtype.kind != "f"):
        return False
    return not traces.off_policy or (last is not None and _is_scaled(part, last, original))


def warn_of_statistics(
    parts: Sequence[Part], traces: Traces, saved_nearby: Callable[[], bool] = bool
) -> None:
    ruled_out = traces.last is not None and traces.original is None
    if any(_seems_normalised(part, traces) for part in parts) or (not ruled_out and saved_nearby()):
        message = (
            "This policy seems to be trained under VecNormalize. Pass --vecnormalize FILE.pkl."
        )
        warnings.warn(message, StatisticsWarning, stacklevel=2)


def warn_of_masks(policy_module: str) -> None:
    if "maskable" in policy_module:
        warnings.warn(
            "This policy was trained with action masks, which are no part of its network, so its "
            "rules may pick a forbidden action. Apply the masks to outputs(states) yourself.",
            stacklevel=2,
        )
