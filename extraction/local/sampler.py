"""The states that LIME, s-LIME and Anchor put to a model: like the data, or uniform in the box."""

import functools

import numpy as np

from extraction.local.bins import RULE_BINS, Bins
from extraction.models.inputs import Inputs

_QUANTILES = 2**12  # a table of this many stands for each attribute's distribution
_UNIFORM_ROWS, _COVERAGE_ROWS = 9_600, 2_400


def _evenly(bins: Bins, rng: np.random.Generator) -> np.ndarray:
    """A Latin hypercube, so that chance makes no bin commoner than another."""
    low, high, columns = bins.inputs.low, bins.inputs.high, []
    for _, (first, *_), levels in bins.attributes:
        start, end = (-0.5, len(levels) - 0.5) if levels else (low[first], high[first])
        shares = (rng.permutation(_UNIFORM_ROWS) + 0.5) / _UNIFORM_ROWS
        columns.append(start + shares * (end - start))
    return bins.states(np.column_stack(columns))


class Sampler:
    def __init__(self, inputs: Inputs, data: np.ndarray | None, bins: int = RULE_BINS) -> None:
        if data is None:
            inputs.require_box()
        self.bins, self._uniform = Bins(inputs, data, bins), data is None
        rng = np.random.default_rng(0)
        states = _evenly(self.bins, rng) if data is None else data
        self._rows = self.bins.values(states)
        self._sorted = np.sort(self._rows.T.copy(), axis=1)
        # Bin b runs from `ends[b]` to `ends[b + 1]`, and likewise `starts` in the sorted values.
        shape = len(self._sorted), self.bins.everything.max() + 2
        self._ends, self._starts = np.zeros(shape), np.full(shape, len(states))
        for column, edges in enumerate(self.bins.edges):
            low, high = self._extent(column)
            self._ends[column, : len(edges) + 2] = low, *edges, high
            starts = np.searchsorted(self._sorted[column], edges, side="right")
            self._starts[column, : len(edges) + 1] = 0, *starts
        chosen = rng.permutation(len(states))[:_COVERAGE_ROWS]
        self.reference = np.asfortranarray(self.bins.codes(states[chosen]))  # to count coverage on

    def _extent(self, column: int) -> tuple[float, float]:
        inputs, (_, (first, *_), levels) = self.bins.inputs, self.bins.attributes[column]
        if levels:
            return -0.5, len(levels) - 0.5
        if self._uniform:
            return inputs.low[first], inputs.high[first]
        return self._sorted[column, 0], self._sorted[column, -1]

    def _quantiles(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        from scipy.special import ndtr, ndtri

        starts, ends = self._starts[column], self._ends[column]
        ranks = (np.arange(_QUANTILES) + 0.5) / _QUANTILES * starts[-1]
        codes = np.searchsorted(starts, ranks, side="right") - 1
        values = np.empty(_QUANTILES)
        for code in np.unique(codes):
            own, mine = self._sorted[column, starts[code] : starts[code + 1]], codes == code
            values[mine] = own[0]
            if own[0] < own[-1]:
                low, high = ndtr((ends[code : code + 2] - own.mean()) / own.std())
                shares = (ranks[mine] - starts[code]) / len(own)
                values[mine] = own.mean() + own.std() * ndtri(low + shares * (high - low))
        return values, codes.astype(np.int32)

    @functools.cached_property
    def _tables(self) -> tuple[np.ndarray, np.ndarray]:
        values, codes = zip(*map(self._quantiles, range(len(self._starts))), strict=True)
        return np.concatenate(values), np.concatenate(codes)

    def perturbed(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """LIME's states, and their bins as (attributes, count).

        Each attribute takes a bin as often as the data does, and in it a value from a normal
        distribution with the bin's mean and deviation, cut off at its edges.
        """
        (values, codes), width = self._tables, len(self._starts)
        places = rng.integers(_QUANTILES, size=(width, count), dtype=np.uint16).astype(np.intp)
        places += np.arange(width)[:, None] * _QUANTILES
        return self.bins.states(values.take(places).T), codes.take(places)

    def within(
        self, spans: np.ndarray, count: int, state: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Anchor's states: `count` in each of the spans around `state`, one span after another.

        Each is a row of the data, in which a value outside the span is replaced by one from the
        rows inside it. Where no row is inside, it is the state's own.
        """
        first, last, columns = spans[:, None, :, 0], spans[:, None, :, 1], np.arange(spans.shape[1])
        if self._uniform:
            low, high = self._ends[columns, first], self._ends[columns, last + 1]
            values = high - rng.random((len(spans), count, len(columns))) * (high - low)
            return self.bins.states(values.reshape(-1, len(columns)))
        values = self._rows[rng.integers(len(self._rows), size=(len(spans), count))]
        held = np.flatnonzero(self.bins.constrained(spans).any(axis=0))
        start, stop = self._starts[held, first[..., held]], self._starts[held, last[..., held] + 1]
        own, now = self.bins.values(state[None])[0, held], values[..., held]
        flat, offsets, empty = self._sorted.ravel(), held * len(self._rows), start == stop
        least, most = (flat.take(offsets + place, mode="clip") for place in (start, stop - 1))
        places = (rng.random(now.shape) * (stop - start)).astype(np.intp) + (offsets + start)
        now = np.where((now < least) | (now > most), flat.take(places, mode="clip"), now)
        values[..., held] = np.where(empty, own, now) if empty.any() else now
        return self.bins.states(values.reshape(-1, len(columns)))
