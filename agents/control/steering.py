"""Asking any controller for headings, step after step, with a memory for each episode."""

import inspect
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from extraction import InputError
from shepherd_env import State
from shepherd_env.frames.actions import checked_headings


class Steering(Protocol):
    def headings(self, state: State, /) -> ArrayLike:
        """(east, north): (B, 2), or for a team (B, D, 2). Only direction counts; zero stands."""


class Remembering(Protocol):
    def new_memory(self, state: State, /) -> ArrayLike:
        """An array with a row for each flock, whose episode is about to begin."""

    def headings(self, state: State, memory: np.ndarray, /) -> ArrayLike:
        """As in `Steering`. `memory` has these flocks' rows, and keeps what is written to it."""


ControllerLike = Steering | Remembering | Callable[[State], ArrayLike]


class Helm:
    """A controller over one batch of episodes, which all begin at the first call."""

    def __init__(self, controller: ControllerLike) -> None:
        self._steer: Any = getattr(controller, "headings", controller)
        self._new_memory = getattr(controller, "new_memory", None)
        self._memory: np.ndarray | None = None
        if not callable(self._steer) or inspect.isclass(controller):
            raise InputError(
                f"{controller!r} is not a controller. Give Controller(collect, drive), a function "
                f"from a State to headings, or an object with such a headings method."
            )

    def __call__(self, state: State, rows: np.ndarray) -> np.ndarray:
        """Checked headings, (B, D, 2). `rows` are the episodes that are still going."""
        state.sheep.flags.writeable = False  # the controller must not rewrite the record
        if self._new_memory is None:
            headings = self._steer(state)
        else:
            if self._memory is None:
                self._memory = _checked_memory(self._new_memory(state), len(state))
            headings = self._steer(state, own := self._memory[rows])
            self._memory[rows] = own
        return checked_headings(headings, *state._status.shape).reshape(len(state), -1, 2)


def _checked_memory(given: ArrayLike, flocks: int) -> np.ndarray:
    if (memory := np.array(given)).shape[:1] != (flocks,):
        raise InputError(
            f"new_memory must return an array with a row for each flock, {flocks} here, and not "
            f"one of shape {memory.shape}. For example: np.zeros((len(state), 2))."
        )
    return memory
