"""Comparing methods: a one-way ANOVA, and Welch's two-sample t-tests."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats


class Statistic(NamedTuple):
    statistic: float
    p: float


class MethodTests(NamedTuple):
    """`best` holds every method with the best mean. The t-tests set the first against the rest."""

    best: tuple[str, ...]
    anova: Statistic | None
    t_tests: dict[str, Statistic | None]

    @property
    def p(self) -> float | None:
        """The level at which the best method beats every other."""
        tests = [self.anova, *self.t_tests.values()]
        return max(test.p for test in tests if test) if all(tests) else None


def _test(samples: Sequence[np.ndarray], welch: bool) -> Statistic | None:
    """None where a sample is too small to have a deviation."""
    if len(samples) < 2 or min(map(len, samples)) < 2:
        return None
    if not any(map(np.ptp, samples)):  # SciPy's answer would be NaN, or rounding's noise
        gap = samples[0][0] - next((x[0] for x in samples if x[0] != samples[0][0]), samples[0][0])
        return (
            Statistic(np.copysign(np.inf, gap if welch else 1), 0.0) if gap else Statistic(0.0, 1.0)
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about one constant sample, as EC-DT's fidelity is
        found = stats.ttest_ind(*samples, equal_var=False) if welch else stats.f_oneway(*samples)
    return Statistic(float(found.statistic), float(found.pvalue))


def compare_methods(samples: Mapping[str, np.ndarray], higher_is_better: bool) -> MethodTests:
    means = {name: values.mean() for name, values in samples.items()}
    top = (max if higher_is_better else min)(means.values())
    best = tuple(name for name, mean in means.items() if np.isclose(mean, top, rtol=1e-12, atol=0))
    t_tests = {
        name: _test([samples[best[0]], values], welch=True)
        for name, values in samples.items()
        if name != best[0]
    }
    return MethodTests(best, _test(list(samples.values()), welch=False), t_tests)
