"""Small models with whole weights, and a state of every kind that they tell apart, in exact integers.

A row (weights, constant) is a linear function. A point (inputs, w) stands for the state inputs / w.
Only x and y, the first two inputs, vary as numbers, so all rows are lines in their plane. Every
corner, edge and cell that the lines make has a corner, and gets a point an instant away from it.
"""

import itertools
from typing import NamedTuple

import numpy as np

from extraction import Inputs, Layer, Network, Rules
from extraction.rules.rule import Condition

ACTIONS = ("a", "b", "c")
_ALONG, _ACROSS = 2**14, 2**7  # each step is so much shorter than the last that it passes no line


class Box(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    group: tuple[int, ...]  # the one-hot inputs

    def slices(self):
        """For each category, the matrix that makes a point of (x, y, w)."""
        for chosen in self.group or [None]:
            matrix = np.zeros((3, len(self.low) + 1), np.int64)
            matrix[0, 0] = matrix[1, 1] = 1
            matrix[2, 2:] = [*self.low[2:], 1]
            matrix[2, [chosen] if self.group else []] = 1
            yield matrix

    def halves(self):
        """Every state whose numbers are whole or halves."""
        x, y = (range(2 * self.low[i], 2 * self.high[i] + 1) for i in (0, 1))
        plane = np.array(list(itertools.product(x, y, [2])))
        return np.vstack([plane @ matrix for matrix in self.slices()])


def meets(conditions, points):
    """A condition (row, strict) holds where the row is above 0 if strict, and at most 0 if not."""
    met = np.ones(len(points), bool)
    for row, strict in conditions:
        met &= (points @ row > 0) == strict
    return met


class WholeList(NamedTuple):
    entries: list  # of (conditions, action)
    default: int

    def decide(self, points):
        actions = np.full(len(points), self.default)
        for conditions, action in reversed(self.entries):
            actions[meets(conditions, points)] = action
        return actions

    def rows(self):
        return [row for conditions, _ in self.entries for row, _ in conditions]


class WholeNetwork(NamedTuple):
    layers: list  # of rows, with ReLU between them

    def decide(self, points):
        values = points
        for layer in self.layers[:-1]:
            values = np.column_stack([np.maximum(values @ layer.T, 0), points[:, -1]])
        return (values @ self.layers[-1].T).argmax(axis=1)

    def rows(self):
        """Each unit and each difference of scores, under every pattern of active units."""
        found, maps = [], [np.eye(self.layers[0].shape[1], dtype=np.int64)]
        for layer in self.layers[:-1]:
            sums = [layer @ each for each in maps]
            patterns = np.array(list(itertools.product((0, 1), repeat=len(layer))))
            maps = [np.vstack([x * on[:, None], maps[0][-1]]) for x in sums for on in patterns]
            found += [row for each in sums for row in each]
        leads = np.array([a - b for a, b in itertools.combinations(self.layers[-1], 2)])
        return found + [row for each in maps for row in leads @ each]


class Kinds(NamedTuple):
    points: np.ndarray
    corners: np.ndarray  # the state that each point is an instant away from
    roomy: np.ndarray  # whether states of its kind have volume


def _lines(rows, matrix, box, state):
    own = [[1, 0, -box.low[0]], [1, 0, -box.high[0]], [0, 1, -box.low[1]], [0, 1, -box.high[1]]]
    lines = np.vstack([*(matrix @ row for row in rows), own, [2, 0, -state[0]], [0, 2, -state[1]]])
    lines = lines[lines[:, :2].any(axis=1)]
    lines //= np.gcd.reduce(lines, axis=1, keepdims=True)
    lines *= np.sign(np.where(lines[:, :1], lines[:, :1], lines[:, 1:2]))
    assert abs(lines[:, :2]).max() < _ACROSS / 2
    return np.array(sorted(set(map(tuple, lines.tolist()))))


def every_kind(box, rows, state):
    """A point of each kind, also at each line's nearest point to `state`, which is in halves."""
    found, widths = [], (box.high - box.low)[:2]
    for matrix in box.slices():
        lines = _lines(rows, matrix, box, state)
        normals = np.cross([*state[:2], 2], lines * [*np.maximum(widths, 1) ** 2, 0])
        corners = np.concatenate(
            [np.cross(lines[:, None], lines), np.cross(lines, normals)[:, None]], 1
        )
        corners *= np.sign(corners[..., 2:])
        kept = (corners[..., 2] > 0) & _within(box, corners)
        line, corners = lines[np.nonzero(kept)[0]], corners[kept]
        along, across = line[:, [1, 0, 2]] * [1, -1, 0], np.sign(line) * [1, 1, 0]
        for forward, aside in [(0, 0), *itertools.product((-1, 1), (-1, 0, 1))]:
            points = (corners * _ALONG + forward * along) * 2 * _ACROSS + aside * across
            inside = _within(box, points)
            roomy = np.full(inside.sum(), bool(aside if widths[1] else forward))
            if not widths[1]:  # a step aside that stays in a flat box moves along it
                roomy &= line[inside, 0] == 0
            found.append((points[inside] @ matrix, corners[inside] @ matrix, roomy))
    points, corners, roomy = map(np.concatenate, zip(*found, strict=True))
    assert abs(points).max() < 2**52
    return Kinds(points, corners[:, :-1] / corners[:, -1:], roomy)


def _within(box, points):
    plane, w = points[..., :2], points[..., 2:]
    return ((box.low[:2] * w <= plane) & (plane <= box.high[:2] * w)).all(axis=-1)


class Units(NamedTuple):
    """Other units for the same models: a number is scaled and shifted, and a sum is `gain` times."""

    scale: float
    shift: float
    gain: float

    @property
    def exact(self):
        return np.frexp(self.scale)[0] == 0.5

    def _of(self, box):
        numeric = ~np.isin(np.arange(len(box.low)), box.group)
        return np.where(numeric, self.scale, 1.0), np.where(numeric, self.shift, 0.0)

    def states(self, box, points):
        scales, shifts = self._of(box)
        return points[..., :-1] / points[..., -1:] * scales + shifts

    def back(self, box, states):
        scales, shifts = self._of(box)
        return (np.asarray(states) - shifts) / scales

    def inputs(self, box):
        low, high = (self.states(box, np.append(end, 1)) for end in (box.low, box.high))
        return Inputs(low, high, categories=[box.group] if box.group else [])

    def rows(self, box, rows):
        scales, shifts = self._of(box)
        weights = rows[..., :-1] * (self.gain / scales)
        return weights, rows[..., -1] * self.gain - weights @ shifts

    def condition(self, box, row, strict):
        weights, constant = self.rows(box, row)
        return Condition(tuple(weights.tolist()), ">" if strict else "<=", -float(constant))

    def whole_condition(self, box, condition):
        (scales, shifts), weights = self._of(box), np.array(condition.weights)
        row = np.append(weights * scales, weights @ shifts - condition.bound) / self.gain
        assert abs(row - row.round()).max() < 1e-9
        return row.round().astype(np.int64), condition.op == ">"

    def model(self, box, whole):
        if isinstance(whole, WholeList):
            entries = [([self.condition(box, *c) for c in cs], a) for cs, a in whole.entries]
            origin = {"method": "written"}
            return Rules.from_list(entries, whole.default, self.inputs(box), ACTIONS, origin)
        first, *rest = whole.layers
        parts = [self.rows(box, first), *((x[:, :-1], x[:, -1] * self.gain) for x in rest)]
        layers = [*(Layer(*part, "relu") for part in parts[:-1]), Layer(*parts[-1])]
        return Network(layers, self.inputs(box), ACTIONS)

    def whole_list(self, box, rules):
        """Rules without scores, as they read. The last has what the others leave."""
        *listed, last = rules
        entries = [([self.whole_condition(box, c) for c in x.conditions], x.action) for x in listed]
        return WholeList(entries, last.action)


def random_box(rng, units):
    """x, y, which may be flat, and at times a flat input or a one-hot group."""
    low, widths = rng.integers(-2, 2, 3), [rng.integers(1, 5), rng.integers(0, 5), 0]
    if not units.exact:  # rounding would decide whole cells, which are no ties
        low *= np.array(widths) > 0
    count = 2 + (rng.random() < 0.2)
    hot = rng.choice([0, 0, 0, 2, 3]) * (units.exact or units.gain == 1)
    low, high = low[:count], (low + widths)[:count]
    return Box(
        np.array([*low, *[0] * hot]),
        np.array([*high, *[1] * hot]),
        tuple(range(count, count + hot)),
    )


def random_row(rng, box):
    """Its line passes through a whole state, which is often on a face or at a corner."""
    weights = rng.choice([-2, -1, -1, 0, 0, 0, 1, 1, 2], len(box.low))
    if rng.random() < 0.4 or not weights.any():
        weights = np.eye(len(weights), dtype=np.int64)[rng.integers(len(weights))] * rng.choice(
            [-1, 1]
        )
    ends = np.where(rng.random(len(weights)) < 0.5, box.low, box.high)
    through = np.where(rng.random(len(weights)) < 0.5, ends, rng.integers(box.low, box.high + 1))
    return np.append(weights, -weights @ through)


def random_conditions(rng, rows, count):
    """Drawn from a few rows, either way round, so that they meet."""
    return [
        (rows[rng.integers(len(rows))] * rng.choice([-1, 1]), bool(rng.integers(2)))
        for _ in range(count)
    ]


def random_list(rng, box):
    rows = [random_row(rng, box) for _ in range(rng.integers(1, 5))]
    entries = [
        (random_conditions(rng, rows, rng.integers(1, 4)), int(rng.integers(3)))
        for _ in range(rng.integers(1, 5))
    ]
    return WholeList(entries, int(rng.integers(3)))


def random_network(rng, box):
    first, *widths = [(3,), (1, 3), (2, 3), (2, 3), (3, 3), (2, 2, 3)][rng.integers(6)]
    layers = [np.array([random_row(rng, box) for _ in range(first)])]
    if first > 1 and rng.random() < 0.4:  # a crease, as in |x|
        layers[0][1] = -layers[0][0]
    for width in widths:
        layers.append(rng.choice([-1, 0, 0, 1, 1], (width, len(layers[-1]) + 1)))
        layers[-1][:, -1] *= rng.random(width) < 0.4
    return WholeNetwork(layers)
