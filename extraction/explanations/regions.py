"""The convex region around a state in which rules, or a network, keep their action."""

import functools
from typing import NamedTuple

import numpy as np

from extraction.errors import UnsuitedError
from extraction.models.circuit import (
    BREAKPOINTS,
    FIRST,
    INTERCEPT,
    SLOPE,
    SOURCE,
    STOP,
    UPPER,
    WEIGHTS_AT,
    Circuit,
    make_circuit,
)
from extraction.models.compiling import inline_kernel, kernel
from extraction.models.network import Network, smooth_activation
from extraction.rules.rule import Condition, Rule
from extraction.rules.tree import Rules


class Region(NamedTuple):
    """The states below all the `planes` (see `cutting`), or on one that is not strict."""

    number: int  # of the rule; 0 if it has none
    action: int
    planes: np.ndarray
    strict: np.ndarray

    def rule(self, rows: np.ndarray) -> Rule:
        conditions = [
            Condition(tuple([-weight for weight in plane[:-2]]), ">", plane[-2])
            if strict
            else Condition(tuple(plane[:-2]), "<=", -plane[-2])
            for plane, strict in zip(
                self.planes[rows].tolist(), self.strict[rows].tolist(), strict=True
            )
        ]
        return Rule(self.number, tuple(conditions), self.action)


class TreeRegions:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._largest = np.append(np.maximum(abs(rules.inputs.low), abs(rules.inputs.high)), 1)
        self.of_leaf = functools.lru_cache(maxsize=50_000)(self._of_leaf)

    def _of_leaf(self, leaf: int, action: int) -> Region:
        rule = self.rules.leaf_rule(leaf, action)
        strict = np.array([condition.op == ">" for condition in rule.conditions], bool)
        rows = np.reshape(
            [(*c.weights, -c.bound) for c in rule.conditions], (-1, len(self._largest))
        )
        planes = np.column_stack(
            [np.where(strict[:, None], -rows, rows), abs(rows) @ self._largest]
        )
        return Region(rule.number, action, planes, strict)

    def at(self, state: np.ndarray) -> Region:
        return self.of_leaf(*self.rules.locate(state[None])[:, 0].tolist())


class ListRegions(TreeRegions):
    """`of_leaf` is a rule alone. `at` also keeps out the earlier rules with other actions."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        own = [self.of_leaf(leaf, rule.action) for leaf, rule in enumerate(rules.listed)]
        self._planes = np.vstack([each.planes for each in own])
        self._strict = np.concatenate([each.strict for each in own])
        self._owners = np.repeat(np.arange(len(own)), [len(each.strict) for each in own])
        self._actions = np.array([each.action for each in own])[self._owners]
        widths = rules.inputs.high - rules.inputs.low
        self._sizes = np.linalg.norm(self._planes[:, :-2] * widths, axis=1) + 1e-300

    @staticmethod
    def flipped(planes: np.ndarray) -> np.ndarray:
        return np.concatenate([-planes[..., :-1], planes[..., -1:]], axis=-1)

    def at(self, state: np.ndarray) -> Region:
        own = super().at(state)
        rows = np.flatnonzero((self._owners < own.number - 1) & (self._actions != own.action))
        excess = (self._planes[rows, :-2] @ state + self._planes[rows, -2]) / self._sizes[rows]
        # Each is kept out by the condition that the state breaks most; on a plane, a strict one.
        rows = rows[np.lexsort((~self._strict[rows], -excess, self._owners[rows]))]
        rows = rows[np.unique(self._owners[rows], return_index=True)[1]]
        planes = np.vstack([own.planes, self.flipped(self._planes[rows])])
        return own._replace(planes=planes, strict=np.append(own.strict, ~self._strict[rows]))


@inline_kernel
def _write_plane(source: np.ndarray, level: float, sign: float, plane: np.ndarray) -> None:
    """The plane that has below it: sign × (source - level) <= 0."""
    for i in range(len(plane) - 2):
        plane[i] = sign * source[i]
    plane[-2], plane[-1] = sign * (source[-2] - level), source[-1] + abs(level)


@inline_kernel
def _value(plane: np.ndarray, state: np.ndarray) -> float:
    total = 0.0
    for i in range(len(state)):
        total += plane[i] * state[i]
    return total + plane[len(state)]


@kernel
def _local_planes(
    circuit: Circuit, state: np.ndarray, maps: np.ndarray, planes: np.ndarray, strict: np.ndarray
) -> tuple[int, int]:
    """The paper's local EC-DT: hold each unit on its piece, then the winner ahead of each rival.

    `maps` has a plane for each unit, the inputs' own in front. Returns the action and the count.
    """
    count = 0
    for layer in range(len(circuit.layers)):
        shape, pieces = circuit.layers[layer], circuit.pieces[layer]
        width = shape[STOP] - shape[FIRST]
        for row in range(width):
            unit = maps[shape[FIRST] + row]
            for i in range(len(state)):
                unit[i] = 0.0
            unit[-2] = circuit.biases[shape[FIRST] + row]
            unit[-1] = abs(unit[-2])
            for source in range(shape[FIRST] - shape[SOURCE]):
                weight = circuit.weights[np.uint64(shape[WEIGHTS_AT] + source * width + row)]
                earlier = maps[np.uint64(shape[SOURCE] + source)]
                for i in range(len(state) + 1):
                    unit[i] += weight * earlier[i]
                unit[-1] += abs(weight * earlier[-2])
            piece, value = 0, _value(unit, state)
            while value > pieces[piece, UPPER]:
                piece += 1
            if piece > 0:
                _write_plane(unit, pieces[piece - 1, UPPER], -1.0, planes[count])
                strict[count], count = True, count + 1
            if piece < shape[BREAKPOINTS]:
                _write_plane(unit, pieces[piece, UPPER], 1.0, planes[count])
                strict[count], count = False, count + 1
            for i in range(len(unit)):
                unit[i] *= pieces[piece, SLOPE]
            unit[-2] += pieces[piece, INTERCEPT]
    scores, action = maps[circuit.layers[-1, FIRST] :], 0
    for rival in range(len(scores)):
        action = rival if _value(scores[rival], state) > _value(scores[action], state) else action
    for rival in range(len(scores)):
        if rival != action:
            for i in range(len(state) + 1):
                planes[count, i] = scores[rival, i] - scores[action, i]
            planes[count, -1] = scores[rival, -1] + scores[action, -1]
            strict[count], count = rival < action, count + 1
    return action, count


class NetworkRegions:
    """A region's last planes are the winner's leads over its rivals, in the actions' order."""

    def __init__(self, network: Network) -> None:
        if smooth := smooth_activation(network.hidden):
            raise UnsuitedError(
                f"A {smooth} network has no exact local rule. "
                f"Explain it with --method anchor or lime, or explain its c5 rules."
            )
        self._circuit = make_circuit([*network.hidden, network.scoring])
        self._maps = np.eye(len(self._circuit.biases), len(network.inputs) + 2)

    def at(self, state: np.ndarray) -> Region:
        units, width = self._maps.shape
        planes, strict = np.empty((2 * units, width)), np.empty(2 * units, bool)
        action, count = _local_planes(self._circuit, state, self._maps, planes, strict)
        return Region(0, action, planes[:count], strict[:count])


Regions = TreeRegions | NetworkRegions
