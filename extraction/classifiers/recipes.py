"""The recipes: the best single network, a plain one, and an ensemble. None sees a held-out row.

The ensemble is that of the paper on significance rules: a pool of 100 networks, of which a genetic
algorithm chooses some. The paper leaves the rest open. Here each network learns from a bootstrap
sample, and a choice is as fit as its vote is accurate.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from extraction.classifiers.genetic import choose_members
from extraction.classifiers.pool import Pool, train
from extraction.errors import InputError
from extraction.tables.raw_table import Progress

POOL_SIZE = 100
SCALES = ("standard", "0..1", "-1..1", "none")
_PRIORS = (0.03, 0.3, 1.0, 3.0, 10.0)  # weight decays, times the number of rows
_FOLDS, _STARTS = 4, 4
_VALIDATION_ROWS = 10_000
_FEWEST_TO_VALIDATE = 25  # fewer rows get the least decay, as a truth table needs
_LARGE_TABLE = 1_500
_MOST_COPIES = 50


@dataclasses.dataclass(frozen=True)
class TrainingTask:
    """Scaled states in a random order, and the shape of the networks that learn from them."""

    states: np.ndarray
    labels: np.ndarray
    widths: Sequence[int]
    activation: str
    rng: np.random.Generator
    progress: Progress | None

    @property
    def period(self) -> int:
        """Rows that are this far apart count alike, which keeps the pool's counts small."""
        return min(len(self.labels), _VALIDATION_ROWS)

    def stage(self, number: int, stages: int) -> "TrainingTask":
        """The same task, with its progress shown as one of several stages."""

        def progress(step: int, steps: int) -> None:
            if self.progress:
                self.progress(number * steps + step, stages * steps)

        return dataclasses.replace(self, progress=progress)

    def _rows(self) -> np.ndarray:
        """Row numbers. A rare class is oversampled, up to a tenth of an even share."""
        sizes = np.bincount(self.labels)[self.labels]
        copies = np.ceil(len(sizes) / (10 * self.widths[-1]) / sizes).clip(1, _MOST_COPIES)
        return np.repeat(np.arange(len(sizes)), copies.astype(int))

    def trained(self, counts: np.ndarray, priors: np.ndarray) -> Pool:
        pool = Pool.random(len(counts), self.widths, self.activation, self.rng)
        rows = self._rows()
        steps, size = (4_000, 256) if len(rows) > _LARGE_TABLE else (1_500, 128)
        passes = [self.rng.permutation(rows) for _ in range(-(-steps * size // len(rows)))]
        batches = np.concatenate(passes)[: steps * size].reshape(steps, size)
        decays = priors / max(len(self.labels), 100)
        train(pool, self.states, self.labels, batches, steps, counts, decays, self.progress)
        return pool

    def evaluated(self, pool: Pool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some rows' numbers, and for each network and row its decision and its loss."""
        rows = self.rng.permutation(self._rows())[:_VALIDATION_ROWS]
        logs = pool.log_probabilities(self.states[rows])
        return rows, logs.argmax(axis=1), -logs[:, self.labels[rows], np.arange(len(rows))]


def _cross_validated(task: TrainingTask) -> tuple[Pool, int, float]:
    """A pool with every weight decay, its best network, and the prior that generalises best.

    Small networks often stop in a poor minimum, so each decay gets several starts.
    """
    folds = np.argsort(np.argsort(task.labels[: task.period], kind="stable")) % _FOLDS
    tested = folds == np.arange(_FOLDS + _STARTS)[:, None]  # the last networks test on no row
    priors = np.repeat(_PRIORS, len(tested))
    pool = task.trained(np.tile(~tested, (len(_PRIORS), 1)), priors)
    rows, _, losses = task.evaluated(pool)
    losses = losses.reshape(len(_PRIORS), len(tested), -1)
    # One confident mistake on a rare class must not outweigh all else.
    prior = (losses.clip(max=5) * tested[:, rows % task.period]).sum(axis=(1, 2)).argmin()
    prior *= len(task.labels) >= _FEWEST_TO_VALIDATE
    penalties = (pool.penalties() * priors).reshape(len(_PRIORS), -1) / len(task.labels)
    objective = losses[prior].mean(axis=1) + penalties[prior]
    return pool, int(prior * len(tested) + objective.argmin()), _PRIORS[prior]


def best_network(task: TrainingTask) -> tuple[Pool, np.ndarray]:
    pool, best, _ = _cross_validated(task)
    return pool, np.array([best])


@dataclasses.dataclass(frozen=True)
class Schedule:
    """Plain training for `fit`: one start, a constant learning rate, and no weight decay.

    The defaults are those of Nguyen, Kasmarik and Abbass (https://arxiv.org/abs/2003.04675).

    Attributes:
        epochs: Passes over the training rows.
        rate: Adam's learning rate.
        batch: Rows in each step.
        scale: What the network sees of each input: "standard" is its distance from the mean in
            deviations, "0..1" and "-1..1" its place in the table's range, and "none" its value.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> from extraction import Schedule, fit
        >>> fit(load_iris(as_frame=True).frame, "target", schedule=Schedule(50, rate=0.01)).network
        <Network 4-5-5-3>
    """

    epochs: int = 500
    rate: float = 0.001
    batch: int = 128
    scale: str = "standard"

    def __post_init__(self) -> None:
        if self.scale not in SCALES:
            raise InputError(f"Unknown scale {self.scale!r}. Choose from {', '.join(SCALES)}.")
        if min(self.epochs, self.batch) < 1 or not 0 < self.rate <= 1:
            raise InputError(
                "A schedule needs epochs and a batch of 1 or more, and a rate up to 1."
            )


def plain_network(task: TrainingTask, schedule: Schedule) -> tuple[Pool, np.ndarray]:
    pool, count = Pool.random(1, task.widths, task.activation, task.rng), len(task.labels)
    starts = range(0, count, schedule.batch)
    orders = (task.rng.permutation(count) for _ in range(schedule.epochs))
    batches = (order[start : start + schedule.batch] for order in orders for start in starts)
    train(
        pool, task.states, task.labels, batches, schedule.epochs * len(starts),
        np.ones((1, 1)), np.zeros(1), task.progress, schedule.rate,
    )  # fmt: skip
    return pool, np.array([0])


def best_ensemble(task: TrainingTask, size: int) -> tuple[Pool, np.ndarray]:
    period, rng = task.period, task.rng
    counts = rng.multinomial(period, np.full(period, 1 / period), POOL_SIZE)
    *_, prior = _cross_validated(task.stage(0, 2))
    pool = task.stage(1, 2).trained(counts, np.full(POOL_SIZE, prior))
    rows, decisions, losses = task.evaluated(pool)
    votes = decisions[:, None] == np.arange(task.widths[-1])[:, None]
    labels, doubts = task.labels[rows], (1 - np.exp(-losses)).mean(axis=1)

    def fitness(members: np.ndarray) -> float:
        """The rows that the vote gets right. The members' doubt, below 1, only breaks ties."""
        right = votes[members].sum(axis=0, dtype=np.uint8).argmax(axis=0) == labels
        return float(right.sum() - doubts[members].mean())

    return pool, choose_members(POOL_SIZE, size, fitness, rng)
