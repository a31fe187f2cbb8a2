"""The paper's local EC-DT, compiled: the planes that bound a network's region around one state."""

import numpy as np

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
)
from extraction.models.compiling import inline_kernel, kernel

_CLOSE = 1e-12  # of the size of their terms: between closer scores, rounding may decide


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
def local_planes(
    circuit: Circuit, state: np.ndarray, sizes: np.ndarray, action: int, maps: np.ndarray,
    planes: np.ndarray, strict: np.ndarray,
) -> tuple[int, int, bool]:  # fmt: skip
    """Hold each unit on its piece, then `action`, or for -1 the winner, ahead of each rival.

    `maps` has a plane for each unit, the inputs' own in front. Returns the action, the number of
    planes, and whether rounding may have chosen the winner.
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
            for i in range(len(state)):
                unit[-1] += abs(unit[i]) * sizes[i]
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
    scores, best, close = maps[circuit.layers[-1, FIRST] :], 0, False
    for rival in range(len(scores)):
        best = rival if _value(scores[rival], state) > _value(scores[best], state) else best
    action = best if action < 0 else action
    for rival in range(len(scores)):
        if rival != action:
            for i in range(len(state) + 1):
                planes[count, i] = scores[rival, i] - scores[action, i]
            planes[count, -1] = scores[rival, -1] + scores[action, -1]
            close |= _value(planes[count], state) >= -_CLOSE * planes[count, -1]
            strict[count], count = rival < action, count + 1
    return action, count, close
