"""Controllers: whatever turns the positions of a batch of flocks into the dog's headings."""

import copy
import dataclasses
import inspect
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from agents.control.heuristic import by_flock
from agents.control.scaling import rescaled_policy, scale_between, warn_if_unscaled
from agents.control.steering import ControllerLike
from extraction import InputError, Inputs, OutsideBoxWarning, Rules
from extraction.models.model import Model
from shepherd_env import Frame, Scenario, State
from shepherd_env.frames import BEHAVIOUR_CODES, get_frame
from shepherd_env.frames.actions import checked_headings, checked_moves
from shepherd_env.frames.frame import COMPASS_AXES
from shepherd_env.frames.registry import frame_with_inputs
from shepherd_env.routing import detours, has_walls
from shepherd_env.state import each_dog


class Policy(Protocol):
    def predict(self, observations: Any, /) -> Any:
        """One move for each row of inputs: an index, or a vector."""


Switch = Callable[[State], ArrayLike]
_SMALL_FIELD = 5  # a field this many times smaller is unlikely to hold the same flock


@dataclasses.dataclass(frozen=True, init=False)
class Controller:
    """Two policies and a switch: by default, drive a gathered flock and collect any other.

    A policy is anything with `predict` on a batch: a network, rules, or a Stable-Baselines3 model,
    which is asked for its greedy action. `policies` holds them by behaviour.

    A continuous policy gives a vector, of which only the direction counts. It is (east, north),
    unless the policy's `actions` are the frame's `axes`, such as (forward, outward).

    A team's dogs share the policies. In the goal frame, a planner leads a dog that a wall parts
    from its work.

    Args:
        collect: The policy while the flock is not gathered.
        drive: The policy once it is.
        frame: What they see and what their moves mean: "world", "goal" or a `Frame`.
        switch: From a `State` to a boolean for each flock, true to drive. None is `state.driving`.

    Examples:
        >>> from agents import Controller, load_run, record
        >>> run = load_run("paddock")
        >>> mixed = Controller(run.rules("ecdt", "collect"), run.drive, run.frame)
        >>> record(mixed, run.scenario, seed=1).success
        True
    """

    policies: dict[str, Policy]  # by behaviour
    frame: Frame
    switch: Switch | None = None
    _made_for: Scenario | None = dataclasses.field(default=None, repr=False, compare=False)

    def __init__(
        self,
        collect: Policy,
        drive: Policy,
        frame: str | Frame = "world",
        switch: Switch | None = None,
    ) -> None:
        if switch is not None and not callable(switch):
            raise InputError("switch must be a function of a State, which is true to drive.")
        vars(self).update(switch=switch)
        self._adopt({"collect": collect, "drive": drive}, frame)

    @classmethod
    def of(cls, policies: dict[str, Any], frame: str | Frame = "world") -> "Controller":
        """Make a controller from policies by behaviour.

        Args:
            policies: For "collect" and "drive", or for "whole" if one `Shepherd-v0` policy does
                all.
            frame: Their frame.

        Returns:
            The controller.
        """
        if set(policies) not in ({"collect", "drive"}, {"whole"}):
            raise InputError(f"Give collect and drive policies, or a whole one, not {[*policies]}.")
        controller = cls.__new__(cls)
        controller._adopt(dict(sorted(policies.items())), frame)
        return controller

    def _adopt(self, policies: dict[str, Policy], frame: str | Frame) -> None:
        vars(self).update(policies=policies, frame=get_frame(frame))
        for behaviour, policy in policies.items():
            check_policy(policy, self.frame, behaviour)

    @property
    def collect(self) -> Policy:
        """The collecting policy."""
        return self.policies["collect"]

    @property
    def drive(self) -> Policy:
        """The driving policy."""
        return self.policies["drive"]

    def sees_as(self, other: "Controller") -> bool:
        """Check whether two controllers' moves can be compared.

        Args:
            other: Another controller.

        Returns:
            True if they have one frame, the same behaviours, and in each the same kind of move.
        """
        return self.frame is other.frame and self._kinds() == other._kinds()

    def _kinds(self) -> dict[str, tuple[bool, bool]]:
        return {
            behaviour: (is_continuous(policy), steers_along_axes(policy, self.frame))
            for behaviour, policy in self.policies.items()
        }

    def split(self, state: State) -> Iterator[tuple[str, np.ndarray]]:
        """Choose between collecting and driving for each flock's first dog.

        Args:
            state: A batch of flocks.

        Yields:
            Each behaviour that is in charge of some flocks, with their rows.
        """
        driving = state.driving if self.switch is None else checked_switch(self.switch, state)
        for behaviour in self.policies:
            mine = driving == (behaviour == "drive")
            rows = np.arange(len(state)) if behaviour == "whole" else np.flatnonzero(mine)
            if len(rows):
                yield behaviour, rows

    def moves(self, behaviour: str, inputs: np.ndarray) -> np.ndarray:
        """Ask one of the policies.

        Args:
            behaviour: Which one.
            inputs: A batch, as the frame observes it.

        Returns:
            A move's index for each row; or from a continuous policy, a vector.
        """
        predict = self.policies[behaviour].predict
        moves = predict(inputs, **_greedy_options(predict))
        moves = moves[0] if isinstance(moves, tuple) else moves
        if np.shape(moves) == (len(inputs), 2) and np.asarray(moves).dtype.kind == "f":
            return checked_headings(moves, len(inputs))
        return checked_moves(moves, len(inputs), len(self.frame.moves))

    def headings(self, state: State) -> np.ndarray:
        """Steer the dog.

        Args:
            state: A batch of flocks.

        Returns:
            An (east, north) vector for each flock, or for a team, (B, D, 2). It is a unit vector
            for a discrete move.
        """
        flocks, state = state, each_dog(state)
        headings, planning = np.empty((len(state), 2)), _plans(self, state)
        for behaviour, rows in self.split(state):
            part = state[rows]
            moves = self.moves(behaviour, self.frame.observe(part, behaviour))
            if moves.ndim == 1:
                headings[rows] = self.frame.headings(part, behaviour, moves)
            elif steers_along_axes(self.policies[behaviour], self.frame):
                headings[rows] = self.frame.on_field(part, behaviour, moves)
            else:
                headings[rows] = moves
            if planning:
                planned = detours(part, BEHAVIOUR_CODES[behaviour])
                headings[rows[planned.any(axis=1)]] = planned[planned.any(axis=1)]
        return by_flock(headings, flocks)

    def rescaled(self, factor: float) -> "Controller":
        """Make the same controller for an arena of another size. `Run.rescaled` finds the factor.

        Args:
            factor: Multiplies every length in its networks or rules. A switch stays as it is.

        Returns:
            A controller that moves in the scaled arena as this one does in its own.
        """
        other = copy.copy(self)
        policies = {b: rescaled_policy(x, self.frame, b, factor) for b, x in self.policies.items()}
        made_for = self._made_for and self._made_for.scaled(factor)
        vars(other).update(policies=policies, _made_for=made_for)
        return other

    def warn_if_outside(self, scenario: Scenario) -> None:
        """Give an `OutsideBoxWarning` if a scenario's inputs reach outside the rules' box.

        Args:
            scenario: The scenario to be played.
        """
        for behaviour, policy in self.policies.items():
            corners = np.array(self.frame.box(behaviour, scenario), np.float64)
            if isinstance(policy, Rules) and policy.inputs.outside(corners).any():
                message = (
                    "This scenario's inputs reach outside the rules' box, where the rules may "
                    "differ from the network."
                )
                warnings.warn(message, OutsideBoxWarning, stacklevel=4)


def made_for(scenario: Scenario, controller: Controller) -> Controller:
    """Let a new controller know the scenario whose lengths its policies have."""
    vars(controller).update(_made_for=scenario)
    return controller


def check_scale(controller: ControllerLike, scenario: Scenario) -> None:
    """Warn of policies that were made at another size. Without a run, only their box can tell."""
    if not isinstance(controller, Controller):
        return
    if controller._made_for:
        warn_if_unscaled(scale_between(controller._made_for, scenario))
        return
    for behaviour, policy in controller.policies.items():
        metres = [x.unit == "m" and not x.compute for x in controller.frame.inputs[behaviour]]
        reach = max(policy.inputs.high[metres], default=0) if isinstance(policy, Model) else 0
        if _SMALL_FIELD * scenario.diagonal < reach < np.inf:
            warn_if_unscaled(scenario.diagonal / reach)


def checked_switch(switch: Switch, state: State) -> np.ndarray:
    driving = np.asarray(switch(state))
    if driving.shape != (len(state),) or driving.dtype != bool:
        raise InputError(
            f"switch must return one boolean a flock, shape ({len(state)},), not {driving.dtype} "
            f"of shape {driving.shape}."
        )
    return driving


def _plans(controller: Controller, state: State) -> bool:
    return controller.frame.routed and has_walls(state.scenario)


def is_planned(controller: Controller, state: State, behaviour: str) -> np.ndarray:
    """For each flock, whether the planner moves its first dog, and not the policy."""
    if not _plans(controller, state):
        return np.zeros(len(state), bool)
    return np.asarray(detours(state, BEHAVIOUR_CODES[behaviour]).any(axis=1))


def decisions(controller: Controller, state: State) -> Iterator[tuple[str, np.ndarray]]:
    """As `split`, without the planner's moves: each policy, and the rows that it decides."""
    for behaviour, rows in controller.split(state):
        if len(rows := rows[~is_planned(controller, state[rows], behaviour)]):
            yield behaviour, rows


def sees_sheep(controller: ControllerLike) -> bool:
    """Whether the user's code chooses its policy or computes its inputs."""
    return isinstance(controller, Controller) and bool(controller.switch or controller.frame.base)


def is_continuous(policy: object) -> bool:
    space = getattr(policy, "action_space", None)  # as Stable-Baselines3's models have
    return policy.continuous if isinstance(policy, Model) else isinstance(space, spaces.Box)


def steers_along_axes(policy: object, frame: Frame) -> bool:
    """Whether a continuous policy's vectors are in the frame, and not (east, north)."""
    return isinstance(policy, Model) and policy.actions == frame.axes != COMPASS_AXES


def peer_of(rules: Model, policy: object) -> Any:
    """A run's policy, if its moves are of the same kind as those of these rules."""
    axes = policy.actions if isinstance(policy, Model) else COMPASS_AXES
    alike = is_continuous(policy) == rules.continuous
    return policy if alike and (not rules.continuous or rules.actions == axes) else None


def _greedy_options(predict: Callable[..., Any]) -> dict[str, bool]:
    """Stable-Baselines3's models explore unless they are told not to."""
    code = getattr(inspect.unwrap(predict), "__code__", None)
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if code else ()
    return {"deterministic": True} if "deterministic" in names else {}


def check_sizes(policy: Model, frame: Frame, behaviour: str) -> None:
    names = [each.name for each in frame.inputs[behaviour]]
    if len(policy.inputs) != len(names):
        raise InputError(
            f"The {behaviour} policy takes {len(policy.inputs)} inputs. "
            f"It must take {len(names)}: {', '.join(names)}."
        )
    if policy.continuous:
        if len(policy.actions) != 2:
            raise InputError(
                f"The {behaviour} policy's continuous action has {len(policy.actions)} outputs. "
                f"It must have 2: {', '.join(frame.axes)}."
            )
        if set(policy.actions) & {*frame.moves, *COMPASS_AXES} and policy.actions not in (
            frame.axes,
            COMPASS_AXES,
        ):
            raise InputError(
                f"The {behaviour} policy's outputs are {', '.join(policy.actions)}. In the "
                f"{frame.name} frame they must be {', '.join(frame.axes)}, in that order."
            )
    elif len(policy.actions) not in (4, len(frame.moves)):
        raise InputError(
            f"The {behaviour} policy has {len(policy.actions)} actions. "
            f"It must have 4 ({', '.join(frame.moves[:4])}), or all {len(frame.moves)} moves."
        )


def check_policy(policy: object, frame: Frame, behaviour: str) -> None:
    if not callable(getattr(policy, "predict", None)):
        raise InputError(f"The {behaviour} policy has no predict method. Give a network or rules.")
    if not isinstance(policy, Model):
        return
    check_sizes(policy, frame, behaviour)
    if policy.inputs.names == tuple(each.name for each in frame.inputs[behaviour]):
        return
    theirs, role = frame_with_inputs(policy.inputs.names) or (frame, behaviour)
    if theirs.name != frame.name and (theirs.code != frame.code or theirs.base or frame.base):
        message = f"The {behaviour} policy has the {theirs.name} frame's inputs. Give that frame."
        warnings.warn(message, stacklevel=4)
    elif role != behaviour:
        message = f"The {behaviour} policy has the inputs of {role}. Are they swapped?"
        warnings.warn(message, stacklevel=4)


def frame_inputs(frame: Frame, behaviour: str, scenario: Scenario) -> Inputs:
    """The box, names and units of a behaviour's inputs."""
    names, units = zip(*((x.name, x.unit) for x in frame.inputs[behaviour]), strict=True)
    return Inputs(*frame.box(behaviour, scenario), names, units)
