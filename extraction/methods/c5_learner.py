"""c50py's classifier, with short cuts that leave its trees as they are.

They hold for what `fit_c5` gives it: finite numbers, with no weights, at the default settings.
"""

import functools
from typing import Any

import numpy as np
from c50py import C5Classifier

_CLEAR = 1e-9  # in bits; far above the rounding of either way to add up an entropy
_MOST_VALUES = 8_000_000  # c50py takes one feature at a time, which needs less memory
_NO_SPLIT = (None,) * 5


class QuickC5(C5Classifier):
    def fit(self, features: np.ndarray, actions: np.ndarray) -> "QuickC5":
        counts = np.arange(len(features) + 1)
        self._bits = functools.partial(np.take, counts * np.log2(counts.clip(1)))  # n log n
        return super().fit(np.asarray(features, np.float64), actions)

    def _best_split(self, features: np.ndarray, actions: np.ndarray, weights: np.ndarray) -> Any:
        split = self._clear_split(features, actions) if features.size <= _MOST_VALUES else None
        return split or super()._best_split(features, actions, weights)

    def _clear_split(self, features: np.ndarray, actions: np.ndarray) -> tuple | None:
        """C4.5's split, from all features at once. None if rounding could decide it."""
        count, bits, columns = len(actions), self._bits, np.ascontiguousarray(features.T)
        order, below = columns.argsort(), np.arange(1, count)
        values, labels = np.take_along_axis(columns, order, 1), actions[order[:, :-1]]
        parting = bits(count) - bits(below) - bits(count - below)
        gains = np.tile(parting, (len(columns), 1))  # all gains are times `count`
        for action, total in enumerate(np.bincount(actions).tolist()):
            if total:
                left = np.arange(total + 1)
                gains += (bits(left) + bits(total - left) - bits(total))[
                    (labels == action).cumsum(1)
                ]
        distinct = values[:, :-1] != values[:, 1:]
        least = max(self.min_samples_leaf, min(25, 0.1 * count / len(self.classes_)))
        gains[~(distinct & (below >= least) & (count - below >= least))] = -np.inf
        places, best, margin = gains.argmax(axis=1), gains.max(axis=1), _CLEAR * count
        net = best - np.log2(np.maximum(np.count_nonzero(distinct, axis=1), 1))  # the MDL penalty
        if net.max() < -margin:
            return _NO_SPLIT
        bar = max(net[net > -np.inf].mean(), 0)
        rivals = np.flatnonzero(net >= bar - margin)
        ratios = net[rivals] / parting[places[rivals]]
        feature = int(rivals[ratios.argmax()])
        if (
            net[feature] <= bar + margin
            or np.count_nonzero(ratios >= ratios.max() - _CLEAR) > 1
            or np.count_nonzero(gains[rivals] >= best[rivals, None] - margin) > len(rivals)
        ):
            return None
        size = int(places[feature]) + 1
        threshold = 0.5 * float(values[feature, size - 1] + values[feature, size])
        return feature, threshold, "numeric", size / count, (count - size) / count

    def _route(self, node: Any, *cases: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        left = cases[0][:, node.feature_index] <= node.threshold
        sides = left.nonzero()[0], (~left).nonzero()[0]
        return [tuple(array.take(rows, axis=0) for array in cases) for rows in sides]
