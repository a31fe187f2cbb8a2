"""Checks on what a policy returns, before compiled code, which checks nothing, sees it."""

import numpy as np
from numpy.typing import ArrayLike

from shepherd_env.errors import SettingError


def checked_moves(moves: ArrayLike, dogs: int, choices: int) -> np.ndarray:
    """One move for each of so many dogs, as int64."""
    moves = np.asarray(moves)
    if moves.size != dogs:
        raise SettingError(f"Expected {dogs} move(s), one a dog, but got shape {moves.shape}.")
    if moves.dtype.kind not in "iu":
        raise SettingError(f"A move is an integer from 0 to {choices - 1}, not {moves.flat[0]!r}.")
    moves = moves.astype(np.int64).reshape(dogs)
    if dogs and moves.view(np.uint64).max() >= choices:  # negative numbers wrap to huge ones
        wrong = moves[(moves < 0) | (moves >= choices)][0]
        raise SettingError(f"A move is an integer from 0 to {choices - 1}, not {wrong}.")
    return moves


def checked_headings(headings: ArrayLike, flocks: int, dogs: int = 1) -> np.ndarray:
    """A row of float64 (east, north) for each dog of each flock. Only its direction counts."""
    shape = (flocks, 2) if dogs == 1 else (flocks, dogs, 2)
    try:
        vectors = np.array(headings, np.float64, order="C")
    except (TypeError, ValueError):
        raise SettingError("Headings must be numbers: an (east, north) vector a flock.") from None
    if vectors.shape not in (shape, (flocks, dogs, 2)):
        raise SettingError(
            f"Expected headings of shape {shape}, an (east, north) vector a dog, "
            f"but got shape {vectors.shape}."
        )
    if not np.isfinite(vectors).all():
        raise SettingError("A heading holds NaN or infinity. Use (0, 0) to stand still.")
    return vectors.reshape(-1, 2)
