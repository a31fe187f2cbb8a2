"""What each size of list buys, and which size to take."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from agents.evaluation.comparison import Comparison
from extraction import Measurement

# What a shorter list may give up: points of success, and shares of the return, steps and fidelity.
_SUCCESS, _RETURN, _STEPS, _FIDELITY = 0.01, 0.01, 0.05, 0.01


@dataclasses.dataclass(frozen=True)
class Point:
    """One rule model, or the network. What was not played is None."""

    measurement: Measurement
    success_rate: float | None = None
    mean_steps: float | None = None
    mean_return: float | None = None

    @property
    def fidelity(self) -> float | None:
        return self.measurement.out_of_sample.fidelity

    def to_dict(self) -> dict[str, Any]:
        sizes = "rules", "conditions_per_rule", "tuned"
        figures = self.measurement.figures(*sizes, "fidelity", "fidelity_visited")
        figures |= self.measurement.figures("fidelity_held_out", "accuracy")
        return figures | {name: x for name, x in vars(self).items() if name != "measurement"}


@dataclasses.dataclass(frozen=True)
class Frontier:
    """Lists of several sizes beside other rules and the network, from `sweep_sizes`.

    Attributes:
        sizes: For each `max_rules`, the list's `measurement`, and in closed loop its
            `success_rate` and `mean_steps`, or its `mean_return`.
        others: The same by name, for other rules, "network" and any other controller.
        episodes: How many each played, or 0.
        min_fidelity: The fidelity that a recommended list should keep.

    Examples:
        >>> from agents import load_run, sweep_sizes
        >>> found = sweep_sizes(load_run("open").drive, sizes=[1, 3], others=[], samples=1_000)
        >>> found.sizes[1].measurement.rules, found.recommended
        (1, 3)
    """

    sizes: dict[int, Point]
    others: dict[str, Point]
    episodes: int = 0
    min_fidelity: float | None = None

    @property
    def recommended(self) -> int:
        """The `max_rules` to take: by success or return first, then steps, fidelity and size."""
        return recommended([self])

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `shepherd extract --sweep --json` prints them.

        Returns:
            A dictionary, ready for JSON.
        """
        return {
            "sizes": [{"max_rules": size} | x.to_dict() for size, x in self.sizes.items()],
            "others": {name: point.to_dict() for name, point in self.others.items()},
            "episodes": self.episodes,
            "recommended": self.recommended,
        }


def frontier_of(
    comparison: Comparison, names: Mapping[int, str], min_fidelity: float | None = None
) -> Frontier:
    """`names` has the controller of each size."""
    points = {n: Point(x.measurement, x.success_rate, x.mean_steps) for n, x in comparison.items()}
    sizes = {size: points.pop(name) for size, name in names.items()}
    return Frontier(sizes, points, len(comparison.seeds), min_fidelity)


def recommended(frontiers: Sequence[Frontier]) -> int:
    """Each figure in turn, as its mean over the frontiers, keeps the sizes near the best."""
    first = frontiers[0]
    sizes = sorted(first.sizes, key=lambda size: (first.sizes[size].measurement.rules, size))
    copies = not any(point.measurement.tuned for point in first.sizes.values())

    def keep(figure: str, sign: int, enough: Callable[[float], float]) -> list[int]:
        def mean(points: list[Point]) -> float:
            values = [getattr(point, figure) for point in points]
            return -np.inf if None in values else sign * float(np.mean(values))

        values = {size: mean([each.sizes[size] for each in frontiers]) for size in sizes}
        if (best := max(values.values())) == -np.inf:
            return sizes
        network = mean([each.others.get("network", Point(Measurement())) for each in frontiers])
        if copies and network > -np.inf:  # a copy that beats its network does so by luck
            best = min(best, network)
        return [size for size in sizes if values[size] >= enough(best) - 1e-9]

    sizes = keep("success_rate", 1, lambda best: best - _SUCCESS)
    sizes = keep("mean_return", 1, lambda best: best - _RETURN * abs(best))
    sizes = keep("mean_steps", -1, lambda best: best - _STEPS * abs(best))
    if copies:
        least = first.min_fidelity
        sizes = keep("fidelity", 1, lambda x: x - _FIDELITY if least is None else min(x, least))
    return sizes[0]
