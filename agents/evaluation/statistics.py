"""95% intervals for shares, and for paired differences."""

import dataclasses
import math

import numpy as np
from scipy.special import ndtri, stdtrit

_Z = float(ndtri(0.975))


@dataclasses.dataclass(frozen=True)
class Difference:
    """A mean paired difference. `interval` is None if there was only one pair."""

    mean: float
    interval: tuple[float, float] | None
    pairs: int


def share_interval(successes: np.ndarray) -> tuple[float, float]:
    """Wilson's score interval."""
    from scipy.stats import binomtest  # slow to import

    low, high = binomtest(int(successes.sum()), len(successes)).proportion_ci(method="wilson")
    return float(low), float(high)


def share_difference(mine: np.ndarray, theirs: np.ndarray) -> Difference:
    """Bonett and Price's adjusted Wald interval, which stays honest when few pairs disagree."""
    count = len(mine)
    wins, losses = int((mine & ~theirs).sum()), int((theirs & ~mine).sum())
    won, lost = (wins + 1) / (count + 2), (losses + 1) / (count + 2)
    half = _Z * math.sqrt((won + lost - (won - lost) ** 2) / (count + 2))
    interval = max(won - lost - half, -1.0), min(won - lost + half, 1.0)
    return Difference((wins - losses) / count, interval, count)


def mean_difference(differences: np.ndarray) -> Difference | None:
    """Student's interval. None if there are no pairs."""
    count = len(differences)
    if count < 2:
        return Difference(float(differences[0]), None, 1) if count else None
    mean = float(differences.mean())
    half = float(stdtrit(count - 1, 0.975) * differences.std(ddof=1) / math.sqrt(count))
    return Difference(mean, (mean - half, mean + half), count)
