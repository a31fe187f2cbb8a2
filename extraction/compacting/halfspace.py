"""The sparse linear test that takes in the most gain, as compiled kernels.

Each state has a gain, or a loss, for being on the test's true side. The sign of that gain is
regressed on the inputs, over the states near the boundary alone. The fit's own slope then narrows
that band, so far-off states soon have no pull, and the test settles where the 0/1 loss is least.

`states` is (inputs, states), standardised. A test is `test[:-1] · x > test[-1]`.
"""

import functools

import numpy as np

from extraction.models.compiling import kernel

_kernel = functools.partial(kernel, _nrt=True, fastmath=True)
_MOST_STEPS, _PATIENCE = 14, 2
_BAND, _SETTLED = 0.8, 3.0  # a regression's own margin; and in bands, where a state stays put
_WIDEST = 1e100


@_kernel
def _margins(states: np.ndarray, rows: np.ndarray, test: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        out[i] = -test[-1]
    for position in range(len(states)):
        weight = test[position]
        if weight != 0:
            for i in range(len(rows)):
                out[i] += weight * states[position, rows[i]]


@_kernel
def _products(
    states: np.ndarray, rows: np.ndarray, gains: np.ndarray, inputs: np.ndarray
) -> np.ndarray:
    """The weighted Gram matrix of these inputs, the bound's constant, and the gain's sign."""
    count = len(inputs)
    columns, products = np.empty((count + 2, len(rows))), np.empty((count + 2, count + 2))
    for i in range(len(rows)):
        root = np.sqrt(abs(gains[rows[i]]))
        columns[count, i], columns[count + 1, i] = -root, root if gains[rows[i]] > 0 else -root
    for a in range(count):
        for i in range(len(rows)):
            columns[a, i] = -columns[count, i] * states[inputs[a], rows[i]]
    for a in range(count + 2):
        for b in range(a + 1):
            total = 0.0
            for i in range(len(rows)):
                total += columns[a, i] * columns[b, i]
            products[a, b] = products[b, a] = total
    return products


@_kernel
def _regress(products: np.ndarray, inputs: np.ndarray, terms: int, test: np.ndarray) -> int:
    """Forward selection by Gauss-Jordan steps. The inputs taken move to the front of `inputs`."""
    count = len(inputs)
    tiny, taken, pivot = 1e-9 * products[count, count], np.zeros(count + 1, np.bool_), count
    for _ in range(terms + 1):
        taken[pivot], scale = True, 1 / products[pivot, pivot]
        for b in range(count + 2):
            products[pivot, b] *= scale
        for a in range(count + 2):
            factor = products[a, pivot] * (a != pivot)
            for b in range(count + 2):
                products[a, b] -= factor * products[pivot, b]
        pivot, most = -1, 0.0
        for a in range(count):
            if not taken[a] and products[a, a] > tiny:
                explained = products[a, -1] ** 2 / products[a, a]
                if explained > most:
                    pivot, most = a, explained
        if pivot < 0:
            break
    for position in range(len(test)):
        test[position] = 0
    test[-1], used = products[count, -1], 0
    for a in range(count):
        if taken[a]:
            test[inputs[a]] = products[a, -1]
            inputs[a], inputs[used] = inputs[used], inputs[a]
            used += 1
    return used


@_kernel
def _gain(rows: np.ndarray, gains: np.ndarray, margins: np.ndarray) -> float:
    total = 0.0
    for i in range(len(rows)):
        total += gains[rows[i]] * (margins[i] > 0)
    return total


@_kernel
def _reach(margins: np.ndarray, share: float) -> float:
    """About how far from the boundary this share of the states lies."""
    stride, reach = len(margins) // 64 + 1, _WIDEST
    for i in range(0, len(margins) * (share < 1), stride):
        nearer = 0
        for j in range(0, len(margins), stride):
            nearer += abs(margins[j]) < abs(margins[i])
        if nearer * stride >= share * len(margins):
            reach = min(reach, abs(margins[i]))
    return reach


@_kernel
def fit_test(
    states: np.ndarray,
    rows: np.ndarray,
    gains: np.ndarray,
    start: np.ndarray,
    inputs: np.ndarray,
    terms: int,
    share: float,
) -> tuple[float, np.ndarray]:
    """A test on up to `terms` of `inputs`, and the gain that it takes in among `rows`.

    The first band is the `share` of the rows nearest to the test `start`. No gain may be 0.
    """
    test, best, inputs = start.copy(), start.copy(), inputs.copy()
    margins, moving, band = np.empty(len(rows)), rows.copy(), rows.copy()
    _margins(states, rows, test, margins)
    width, settled, most, stale = _reach(margins, share), 0.0, -_WIDEST, 0
    for step in range(_MOST_STEPS):
        near = kept = 0
        for i in range(len(moving)):
            row, far = moving[i], step > 1 and abs(margins[i]) > _SETTLED * width
            band[near] = moving[kept] = row
            near += abs(margins[i]) <= width
            kept += not far
            settled += gains[row] * (far and margins[i] > 0)
        moving = moving[:kept]
        if near < 2 * terms + 4:
            break
        used = _regress(_products(states, band[:near], gains, inputs), inputs, terms, test)
        if not used:
            break
        inputs = inputs[: used if step else len(inputs)]  # two steps choose the terms
        _margins(states, moving, test, margins)
        gain, width, stale = settled + _gain(moving, gains, margins), _BAND, stale + 1
        if gain > most:
            most, best, stale = gain, test.copy(), 0
        if stale > _PATIENCE:
            break
    _margins(states, rows, best, margins)
    return _gain(rows, gains, margins), best


@_kernel
def holds(states: np.ndarray, test: np.ndarray) -> np.ndarray:
    sums, verdicts = np.zeros(states.shape[1]), np.empty(states.shape[1], np.bool_)
    for position in range(len(states)):
        weight = test[position]
        if weight != 0:
            for i in range(len(sums)):
                sums[i] += weight * states[position, i]
    for i in range(len(sums)):
        verdicts[i] = sums[i] > test[-1]
    return verdicts
