"""Whole episodes in compiled code, for heuristics, networks and rules.

It takes the same steps as `Controller.headings` and `Flocks.advance`, with no Python between them.
"""

from typing import NamedTuple, TypeGuard, TypeVar

import numpy as np

from agents.control.compiling import inline_kernel, kernel
from agents.control.controller import Controller, ControllerLike
from agents.control.heuristic import Heuristic, heuristic_heading
from agents.control.sensing import misjudge
from extraction import Layer, Network, Rules
from extraction.models.circuit import Circuit, circuit_action, make_circuit
from extraction.models.network import smooth_activation
from extraction.models.overrides import overridden
from extraction.rules.arrays import TreeArrays, tree_decision
from shepherd_env import Frame
from shepherd_env.kernel.flock import step_flock, survey, unit
from shepherd_env.kernel.frames import move_heading, observe
from shepherd_env.kernel.layout import DRIVE, WHOLE
from shepherd_env.kernel.points import switch
from shepherd_env.kernel.starts import start_flock

ANY_HEADING, FOUR_MOVES, TWO_POLICIES, ONE_POLICY = range(4)
_Stock = TypeVar("_Stock")
_NO_CIRCUIT = make_circuit([Layer([[0.0]], [0.0])])
_NO_TREE = TreeArrays(
    np.empty((0, 0)), np.empty((0, 2), np.int32), np.empty((0, 0), bool), np.empty((0, 0, 0))
)


class CompiledController(NamedTuple):
    """A controller as arrays. Each policy is a tree, or a circuit if its tree has no leaves."""

    kind: int
    frame: int
    trees: tuple[TreeArrays, TreeArrays]  # collecting (or the one policy), then driving
    circuits: tuple[Circuit, Circuit]
    noise: float = 0.0  # metres of error in the positions that it sees


def _is_stock(instance: object, base: type[_Stock]) -> TypeGuard[_Stock]:
    return type(instance) is base and not overridden(instance, base)


def compile_controller(controller: ControllerLike) -> CompiledController | None:
    """None if the controller needs Python. Subclasses and patches do: they may decide otherwise."""
    if _is_stock(controller, Heuristic):
        kind = FOUR_MOVES if controller.four_moves else ANY_HEADING
        return CompiledController(kind, 0, (_NO_TREE, _NO_TREE), (_NO_CIRCUIT, _NO_CIRCUIT))
    if not (_is_stock(controller, Controller) and _is_stock(controller.frame, Frame)):
        return None
    trees, circuits = [], []
    for policy in controller.policies.values():
        if getattr(policy, "continuous", False):
            return None
        if _is_stock(policy, Rules):
            trees.append(policy.tree)
            circuits.append(_NO_CIRCUIT)
        elif _is_stock(policy, Network) and not smooth_activation(policy.hidden):
            trees.append(_NO_TREE)
            circuits.append(make_circuit([*policy.hidden, policy.scoring]))
        else:
            return None
    kind = TWO_POLICIES if len(trees) == 2 else ONE_POLICY
    return CompiledController(
        kind, controller.frame.code, (trees[0], trees[-1]), (circuits[0], circuits[-1])
    )


@inline_kernel
def _move(tree: TreeArrays, circuit: Circuit, inputs: np.ndarray, values: np.ndarray) -> int:
    for i in range(len(inputs)):
        values[i] = inputs[i]
    if len(tree.winners):
        return tree_decision(tree, values)[1]
    return circuit_action(circuit, values)


@kernel
def play_episodes(
    worlds: np.ndarray,
    compiled: CompiledController,
    seeds: np.ndarray,
    ends: np.ndarray,
    kept: np.ndarray,
    stride: int,
    sheep: np.ndarray,
    inputs: np.ndarray,
    values: np.ndarray,
    work: np.ndarray,
    index: np.ndarray,
    cancelled: np.ndarray,
) -> None:
    """Play each seed to its end, and leave its last status in `ends`.

    The first `len(kept)` episodes copy their status at every `stride`-th step into `kept`.
    `sheep` to `index` are scratch. Another thread may set `cancelled[0]`.
    """
    world = worlds[0]
    for episode in range(len(seeds)):
        status = ends[episode]
        start_flock(world, WHOLE, seeds[episode], sheep, status)
        while not cancelled[0]:
            if episode < len(kept) and status.step % stride == 0:
                kept[episode, status.step // stride] = status
            dog = status.dog_x, status.dog_y
            if compiled.noise:
                misjudge(world, compiled.noise, sheep, status, work)
            if compiled.kind <= FOUR_MOVES:
                x, y = heuristic_heading(world, status, compiled.kind == FOUR_MOVES)
            else:
                behaviour = WHOLE if compiled.kind == ONE_POLICY else switch(status)
                observe(world, compiled.frame, behaviour, status, inputs)
                if behaviour == DRIVE:
                    move = _move(compiled.trees[1], compiled.circuits[1], inputs, values)
                else:
                    move = _move(compiled.trees[0], compiled.circuits[0], inputs, values)
                x, y = move_heading(world, compiled.frame, behaviour, status, move)
            if compiled.noise:  # back to the truth
                status.dog_x, status.dog_y = dog
                survey(world, sheep, status)
            step_flock(world, sheep, status, unit(x, y), work, index)
            if status.arrived or status.step >= world.max_steps:
                break
