"""Whole episodes in compiled code, for heuristics, networks and rules.

It takes the same steps as `Controller.headings` and `Flocks.advance`, with no Python between them.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeGuard, TypeVar

import numpy as np

from agents.control.compiling import inline_kernel, kernel
from agents.control.controller import Controller, sees_sheep, steers_along_axes
from agents.control.heuristic import Heuristic, heuristic_heading
from agents.control.steering import ControllerLike
from agents.rollout.trace import add_moment
from extraction import Layer, Network, Rules
from extraction.models.circuit import Circuit, circuit_action, make_circuit
from extraction.models.network import smooth_activation
from extraction.models.overrides import overridden
from extraction.rules.arrays import TreeArrays, leaf_score, tree_decision
from shepherd_env import Frame
from shepherd_env.kernel.flock import step_flock
from shepherd_env.kernel.frames import WORLD_FRAME, field_vector, move_heading, observe
from shepherd_env.kernel.layout import DRIVE, WHOLE, Record, X, Y
from shepherd_env.kernel.points import detour, switch
from shepherd_env.kernel.sensing import sight
from shepherd_env.kernel.starts import start_flock
from shepherd_env.kernel.terrain import MaybeTerrain

ANY_HEADING, FOUR_MOVES, TWO_POLICIES, ONE_POLICY = range(4)
_Stock = TypeVar("_Stock")
_NO_CIRCUIT = make_circuit([Layer([[0.0]], [0.0])])
_NO_TREE = TreeArrays(
    np.empty((0, 0)), np.empty((0, 2), np.int32), np.empty((0, 0), bool), np.empty((0, 0, 0))
)
CONTINUOUS, FRAME, SQUASH, LOW, HIGH = 0, 1, 2, 3, 5  # LOW and HIGH take two columns each
_NO_STEERING = np.zeros((2, 7))


class CompiledController(NamedTuple):
    """A controller as arrays. Each policy is a tree, or a circuit if its tree has no leaves."""

    kind: int
    frame: int
    trees: tuple[TreeArrays, TreeArrays]  # collecting (or the one policy), then driving
    circuits: tuple[Circuit, Circuit]
    steering: np.ndarray = _NO_STEERING  # a row for each policy, with the columns above
    routed: bool = False


def _is_stock(instance: object, base: type[_Stock]) -> TypeGuard[_Stock]:
    return type(instance) is base and not overridden(instance, base)


def compile_controller(controller: ControllerLike) -> CompiledController | None:
    """None if the controller needs Python. Subclasses and patches do: they may decide otherwise."""
    if _is_stock(controller, Heuristic):
        kind = FOUR_MOVES if controller.four_moves else ANY_HEADING
        nothing = (_NO_TREE, _NO_TREE), (_NO_CIRCUIT, _NO_CIRCUIT), _NO_STEERING
        return CompiledController(kind, 0, *nothing, bool(controller.routed))
    if not (_is_stock(controller, Controller) and _is_stock(controller.frame, Frame)):
        return None
    if sees_sheep(controller):
        return None
    trees, circuits = [], []
    for policy in controller.policies.values():
        if _is_stock(policy, Rules):
            trees.append(policy.tree)
            circuits.append(_NO_CIRCUIT)
        elif _is_stock(policy, Network) and not smooth_activation(policy.hidden):
            trees.append(_NO_TREE)
            circuits.append(make_circuit([*policy.hidden, policy.scoring]))
        else:
            return None
    kind = TWO_POLICIES if len(trees) == 2 else ONE_POLICY
    steering = np.array([_steering(x, controller.frame) for x in controller.policies.values()])
    both = (trees[0], trees[-1]), (circuits[0], circuits[-1]), steering[[0, -1]]
    return CompiledController(kind, controller.frame.code, *both, controller.frame.routed)


def _steering(policy: Any, frame: Frame) -> Sequence[float]:
    if not policy.continuous:
        return _NO_STEERING[0].tolist()
    code = frame.code if steers_along_axes(policy, frame) else WORLD_FRAME
    return 1.0, code, policy.decision.squash, *policy.decision.low, *policy.decision.high


@inline_kernel
def _bounded(steering: np.ndarray, output: int, value: float) -> float:
    low, high = steering[LOW + output], steering[HIGH + output]
    if steering[SQUASH]:
        return (low + high) / 2 + (high - low) / 2 * math.tanh(value)
    return min(max(value, low), high)


@inline_kernel
def _decide(
    tree: TreeArrays, circuit: Circuit, steering: np.ndarray, inputs: np.ndarray, values: np.ndarray
) -> tuple[int, float, float]:
    """A move, or a continuous policy's two outputs."""
    for i in range(len(inputs)):
        values[i] = inputs[i]
    first = second = 0.0
    if len(tree.winners):
        leaf, move = tree_decision(tree, values)
        if steering[CONTINUOUS]:
            first, second = leaf_score(tree, leaf, 0, values), leaf_score(tree, leaf, 1, values)
    else:
        move, end = circuit_action(circuit, values), len(circuit.biases)
        first, second = values[end - 2], values[end - 1]
    return move, _bounded(steering, 0, first), _bounded(steering, 1, second)


@inline_kernel
def add_turn(turns: np.ndarray, east: float, north: float) -> None:
    """Count one of the dog's steps. `turns` holds the degrees, their number and the last step."""
    if east == 0.0 and north == 0.0:
        return
    last_east, last_north = turns[2], turns[3]
    if last_east != 0.0 or last_north != 0.0:
        across, along = east * last_north - north * last_east, east * last_east + north * last_north
        turns[0], turns[1] = turns[0] + math.degrees(math.atan2(abs(across), along)), turns[1] + 1
    turns[2], turns[3] = east, north


@kernel
def add_turns(turns: np.ndarray, rows: np.ndarray, steps: np.ndarray) -> None:
    for place in range(len(rows)):
        for dog in range(steps.shape[1]):
            add_turn(turns[rows[place], dog], steps[place, dog, 0], steps[place, dog, 1])


@inline_kernel
def _heading(
    world: Record,
    compiled: CompiledController,
    status: Record,
    inputs: np.ndarray,
    values: np.ndarray,
) -> tuple[float, float]:
    if compiled.kind <= FOUR_MOVES:
        return heuristic_heading(world, status, compiled.kind == FOUR_MOVES, compiled.routed)
    behaviour = WHOLE if compiled.kind == ONE_POLICY else switch(status)
    observe(world, compiled.frame, behaviour, status, inputs)
    which = int(behaviour == DRIVE)
    steering = compiled.steering[which]
    if which:
        move, x, y = _decide(compiled.trees[1], compiled.circuits[1], steering, inputs, values)
    else:
        move, x, y = _decide(compiled.trees[0], compiled.circuits[0], steering, inputs, values)
    if steering[CONTINUOUS]:
        return field_vector(world, int(steering[FRAME]), behaviour, status, x, y)
    return move_heading(world, compiled.frame, behaviour, status, move)


class Scratch(NamedTuple):
    sheep: np.ndarray
    seen: np.ndarray  # a ring of sightings of the team
    headings: np.ndarray
    places: np.ndarray  # of the dogs, before a step
    inputs: np.ndarray
    values: np.ndarray
    work: np.ndarray
    grid_index: np.ndarray


class Film(NamedTuple):
    """Every step of one episode; or with no rows, of none."""

    sheep: np.ndarray
    teams: np.ndarray
    headings: np.ndarray


@inline_kernel
def _add_frame(film: Film, sheep: np.ndarray, team: np.ndarray, headings: np.ndarray) -> None:
    """The state, and the headings that led to it."""
    step = team[0].step
    for i in range(sheep.shape[1]):
        film.sheep[step, i, X], film.sheep[step, i, Y] = sheep[X, i], sheep[Y, i]
    for dog in range(len(team)):
        film.teams[step, dog] = team[dog]
        film.headings[step, dog, X], film.headings[step, dog, Y] = (
            headings[dog, X],
            headings[dog, Y],
        )


@kernel
def play_episodes(
    worlds: np.ndarray,
    terrain: MaybeTerrain,
    compiled: CompiledController,
    seeds: np.ndarray,
    ends: np.ndarray,
    turns: np.ndarray,
    kept: np.ndarray,
    stride: int,
    traces: np.ndarray,
    trace_stride: int,
    film: Film,
    scratch: Scratch,
    cancelled: np.ndarray,
) -> None:
    """Play each seed to its end, and leave its team's last statuses in `ends`.

    `turns` has a row for each dog of each episode, as in `add_turn`; or none, which is quicker.
    At every `stride`-th step, the first `len(kept)` episodes copy a status into `kept`, of each dog
    in turn. `traces` has a row for each episode, or none. Another thread may set `cancelled[0]`.
    """
    world, (sheep, seen, headings, places, inputs, values, work, index) = worlds[0], scratch
    for episode in range(len(seeds)):
        team = ends[episode]
        status, dogs = team[0], len(team)
        start_flock(world, terrain, WHOLE, seeds[episode], sheep, team, work)
        while not cancelled[0]:
            if len(film.teams):
                _add_frame(film, sheep, team, headings)
            if (status.arrived and status.step) or status.step >= world.max_steps:
                break
            if episode < len(kept) and status.step % stride == 0:
                kept[episode, status.step // stride, 0] = team[status.step // stride % dogs]
            shown = team
            if world.noise or world.delay:
                sight(world, terrain, sheep, team, work, seen[status.step % len(seen)], work)
                shown = seen[max(status.step - world.delay, 0) % len(seen)]
            for dog in range(dogs):
                own, x, y = shown[dog], 0.0, 0.0
                if terrain is not None and world.walls and compiled.routed:
                    x, y = detour(world, terrain, own, WHOLE)
                if not (x or y):
                    x, y = _heading(world, compiled, own, inputs, values)
                headings[dog, 0], headings[dog, 1] = x, y
                places[dog, 0], places[dog, 1] = team[dog].dog_x, team[dog].dog_y
            if len(traces) and status.step % trace_stride == 0:
                add_moment(sheep, team, headings, traces[episode, status.step // trace_stride])
            step_flock(world, terrain, sheep, team, headings, work, index)
            for dog in range(dogs if len(turns) else 0):
                x, y = team[dog].dog_x - places[dog, 0], team[dog].dog_y - places[dog, 1]
                add_turn(turns[episode, dog], x, y)
