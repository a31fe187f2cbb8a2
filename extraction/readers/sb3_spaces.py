"""A policy's spaces, live or pickled, as inputs in the order in which Gymnasium flattens them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from extraction.errors import InputError
from extraction.models.inputs import Inputs
from extraction.readers.chain import MAX_INPUTS, refuse
from extraction.readers.sb3_pickles import Record, array_of, fields_of

Space = tuple[str, Mapping[str, Any]]  # its kind, such as "Box", and its attributes


class Part(NamedTuple):
    """An observation, or one key of a Dict observation."""

    key: str | None
    kind: str
    low: np.ndarray  # in the observation's shape, or flat for one-hot inputs
    high: np.ndarray
    sizes: tuple[int, ...] = ()  # of its one-hot groups

    def is_stack(self, frames: int, axis: int = -1) -> bool:
        """Whether the bounds are as VecFrameStack states them: each one `frames` times in a row."""
        if self.kind != "Box" or not self.low.ndim or self.low.shape[axis] % frames:
            return False
        ends = (self.low, self.high)
        return all((_frame(x, frames, axis).repeat(frames, axis) == x).all() for x in ends)

    def restacked(self, frames: int, axis: int = -1) -> "Part":
        """With the bounds in the order of the values, which come frame after frame."""
        if not self.is_stack(frames, axis):
            return self
        ends = (self.low, self.high)
        low, high = (np.concatenate([_frame(x, frames, axis)] * frames, axis) for x in ends)
        return self._replace(low=low, high=high)


def _frame(bounds: np.ndarray, frames: int, axis: int) -> np.ndarray:
    return bounds.take(range(0, bounds.shape[axis], frames), axis)


def space_of(space: Any) -> Space:
    kinds = [x for x in type(space).__mro__ if x.__module__.startswith(("gym.", "gymnasium."))]
    kind = type(space) if isinstance(space, Record) or not kinds else kinds[0]
    return kind.__name__, fields_of(space)


def action_bounds(space: Space) -> np.ndarray | None:
    """A continuous action's low and high, flat, as two rows. None for discrete actions."""
    kind, fields = space
    if kind != "Box":
        return None
    return np.array([array_of(fields[end]).ravel() for end in ("low", "high")], np.float64)


def count_actions(space: Space) -> int:
    """Or a continuous action's outputs."""
    kind, fields = space
    if kind == "Box":
        return array_of(fields["low"]).size
    if kind != "Discrete":
        refuse(f"{kind} actions")
    if array_of(fields.get("start", 0)).any():
        raise InputError(
            "its actions do not count from 0, and Stable-Baselines3 ignores their start. "
            "Train it behind an ActionWrapper that counts from 0."
        )
    return int(array_of(fields["n"]).item())


def _part(key: str | None, kind: str, fields: Mapping[str, Any]) -> Part:
    if kind == "Box":
        low, high = array_of(fields["low"]), array_of(fields["high"])
        return Part(key, kind, low, high)
    if kind not in ("Discrete", "MultiDiscrete", "MultiBinary"):
        refuse(f"a {kind} observation")
    counts = fields["nvec" if kind == "MultiDiscrete" else "n"]
    listed = counts if isinstance(counts, list | tuple) else [counts]
    sizes = tuple(int(size) for each in listed for size in array_of(each).ravel())
    shape = sizes if kind == "MultiBinary" else (sum(sizes),)
    if math.prod(shape) > MAX_INPUTS:
        raise InputError(f"it has {math.prod(shape):,} inputs, over the limit of {MAX_INPUTS:,}.")
    if array_of(fields.get("start", 0)).any():
        raise InputError(
            "a discrete observation does not count from 0, and Stable-Baselines3 ignores its "
            "start. Train it behind gymnasium.wrappers.FlattenObservation."
        )
    return Part(key, kind, np.zeros(shape), np.ones(shape), () if kind == "MultiBinary" else sizes)


def parts_of(space: Space) -> list[Part]:
    kind, fields = space
    if kind != "Dict":
        return [_part(None, kind, fields)]
    return [_part(key, *space_of(each)) for key, each in fields["spaces"].items()]


def refuse_images(parts: Sequence[Part]) -> None:
    """Stable-Baselines3 scales these, and may turn their axes."""
    for _, _, low, high, _ in parts:
        if low.dtype == np.uint8 and low.ndim == 3 and not low.any() and (high == 255).all():
            refuse("images")


def _names(part: Part) -> list[str]:
    count = len(part.sizes) or part.low.size
    if part.key is None:
        stems = ["state"] if len(part.sizes) == 1 else [f"x{i}" for i in range(count)]
    else:
        stems = (
            [part.key] if part.kind == "Discrete" else [f"{part.key}[{i}]" for i in range(count)]
        )
    groups = zip(stems, part.sizes, strict=False)
    return [f"{stem} is {level}" for stem, size in groups for level in range(size)] or stems


def inputs_of(parts: Sequence[Part]) -> Inputs:
    names, groups = list[str](), list[range]()
    for part in parts:
        ends = len(names) + np.cumsum([0, *part.sizes])
        groups += map(range, ends[:-1], ends[1:])
        names += _names(part)
    low, high = (
        np.concatenate([getattr(x, end).ravel() for x in parts]) for end in ("low", "high")
    )
    return Inputs(low, high, names, categories=groups)


def split(parts: Sequence[Part], states: Any) -> Any:
    """A batch of flat states, as an array or a tensor, in the observation's shapes and keys."""
    found, start = {}, 0
    for part in parts:
        values = states if part.key is None else states[:, start : start + part.low.size]
        found[part.key] = values if part.low.ndim == 1 else values.reshape(-1, *part.low.shape)
        start += part.low.size
    return found.get(None, found)


def observations_of(parts: Sequence[Part], states: np.ndarray) -> Any:
    """States as the policy's environment gives them."""
    found = split(parts, states.astype(np.float32))
    found = found if isinstance(found, dict) else {None: found}
    for part in parts:
        if part.sizes:
            groups = np.split(found[part.key], np.cumsum(part.sizes)[:-1], axis=1)
            chosen = np.stack([group.argmax(axis=1) for group in groups], axis=1)
            found[part.key] = chosen[:, 0] if part.kind == "Discrete" else chosen
    return found.get(None, found)
