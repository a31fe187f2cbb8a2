"""Each attribute cut into bins, and rules as a range of bins for each."""

import numpy as np

from extraction.models.inputs import Inputs
from extraction.rules.rule import Condition

RULE_BINS = 8


def _quantile_edges(column: np.ndarray, count: int) -> np.ndarray:
    distinct = np.unique(column)
    if len(distinct) <= count:
        return distinct[:-1]
    # An edge at the largest value would leave nothing above it.
    edges = np.quantile(column, np.arange(1, count) / count)
    return np.unique(np.where(edges < distinct[-1], edges, distinct[-2]))


class Bins:
    """Quantiles of `data`, or equal parts of the box. A category is a bin of its own.

    Bin b runs from just above `edges[b - 1]` to `edges[b]`, and the outer two have no end. A state
    is held as its *values*, one an attribute, with a category as its number. A *span* is
    (attributes, 2): the first and the last bin that a rule admits.
    """

    def __init__(self, inputs: Inputs, data: np.ndarray | None, count: int = RULE_BINS) -> None:
        self.inputs, self.attributes = inputs, inputs.attributes
        self.categorical = np.array([bool(each.levels) for each in self.attributes])
        self.edges = [self._edges(column, data, count) for column in range(len(self.attributes))]
        self.everything = np.array([(0, len(edges)) for edges in self.edges])
        self._edges_by_rank = np.full((self.everything.max(), len(self.edges)), np.inf)
        for column, edges in enumerate(self.edges):
            self._edges_by_rank[: len(edges), column] = edges

    def _edges(self, column: int, data: np.ndarray | None, count: int) -> np.ndarray:
        _, (first, *others), levels = self.attributes[column]
        if levels:
            return np.arange(len(others)) + 0.5
        if data is not None:
            return _quantile_edges(data[:, first], count)
        low, high = self.inputs.low[first], self.inputs.high[first]
        return np.linspace(low, high, count + 1)[1:-1] if low < high else np.empty(0)

    def values(self, states: np.ndarray) -> np.ndarray:
        if not self.categorical.any():
            return states
        columns = [
            states[:, positions].argmax(axis=1) if levels else states[:, positions[0]]
            for _, positions, levels in self.attributes
        ]
        return np.column_stack(columns).astype(float)

    def states(self, values: np.ndarray) -> np.ndarray:
        if not self.categorical.any():
            return values
        states = np.empty((len(values), len(self.inputs)))
        for column, (_, positions, levels) in zip(
            values.T[:, :, None], self.attributes, strict=True
        ):
            states[:, positions] = np.rint(column) == np.arange(len(levels)) if levels else column
        return states

    def codes(self, states: np.ndarray) -> np.ndarray:
        """Each attribute's bin, (states, attributes)."""
        values = self.values(states)
        codes = np.zeros(values.shape, np.int16)
        for edges in self._edges_by_rank:  # several times quicker than a search in each column
            codes += values > edges
        return codes

    def span(self, codes: np.ndarray, used: np.ndarray) -> np.ndarray:
        """The spans that hold the `used` attributes in their bins."""
        return np.where(used[..., None], codes[..., None], self.everything)

    def constrained(self, spans: np.ndarray) -> np.ndarray:
        return np.any(spans != self.everything, axis=-1)

    def touching(self, spans: np.ndarray, span: np.ndarray) -> np.ndarray:
        """Which of `spans` overlap or adjoin `span` on every attribute. Categories never adjoin."""
        gaps = np.maximum(spans[..., 0] - span[:, 1], span[:, 0] - spans[..., 1])
        return (gaps <= ~self.categorical).all(axis=-1)

    @staticmethod
    def hull(span: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The least span that contains both."""
        both = np.maximum(span, other)
        both[:, 0] = np.minimum(span[:, 0], other[:, 0])
        return both

    def inside(self, codes: np.ndarray, span: np.ndarray) -> np.ndarray:
        """Which of the states with these codes the span admits."""
        admitted = np.ones(len(codes), bool)
        for column in np.flatnonzero(self.constrained(span)):
            admitted &= (span[column, 0] <= codes[:, column]) & (
                codes[:, column] <= span[column, 1]
            )
        return admitted

    def conditions(self, span: np.ndarray) -> tuple[Condition, ...]:
        def on(position: int) -> tuple[float, ...]:
            return tuple(float(i == position) for i in range(len(self.inputs)))

        conditions = []
        for column in np.flatnonzero(self.constrained(span)):
            (first, last), edges = span[column], self.edges[column].tolist()
            positions = self.attributes[column].positions
            if self.categorical[column]:
                conditions.append(Condition(on(positions[first]), ">", 0.5))
                continue
            if first > 0:
                conditions.append(Condition(on(positions[0]), ">", edges[first - 1]))
            if last < len(edges):
                conditions.append(Condition(on(positions[0]), "<=", edges[last]))
        return tuple(conditions)
