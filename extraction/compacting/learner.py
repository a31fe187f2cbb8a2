"""One network's list, as it learns from more and more kinds of state."""

import dataclasses
import itertools
import math
from collections.abc import Callable

import numpy as np

from extraction.compacting.examples import Examples, around, labelled, mixed
from extraction.compacting.law_search import LawSearch
from extraction.compacting.list_search import ListSearch
from extraction.compacting.rounding import rounded
from extraction.compacting.style import Style
from extraction.errors import InputError
from extraction.evaluation.measurement import Sample
from extraction.models.model import Model
from extraction.rules.draft import Draft

SAMPLES = 16_000
_POOL = 4  # states drawn for each that is kept
_ROWS_WORTH_HALF = 3_000  # so many real rows weigh as much as all the blurred ones
_MARGIN, _INDEPENDENT = 2.5, 5_000  # standard errors; and the most states that count toward one
_CHECKED_STATES = 20_000
_PRICE_STEP, _LEAST_PRICE, _MOST_PRICE = 1.7, 2e-5, 0.05  # of a term, on the way to a fidelity
_CYCLES_A_PRICE = 2


@dataclasses.dataclass(frozen=True)
class Goal:
    """The most faithful list within `max_rules`, or the shortest that keeps `min_fidelity`."""

    max_rules: int
    min_fidelity: float | None = None
    style: Style = Style()  # noqa: RUF009
    samples: int | None = None


class Learner:
    def __init__(self, network: Model, goal: Goal, rng: np.random.Generator) -> None:
        self.network, self._goal, self._rng, self._style = network, goal, rng, goal.style
        self._samples = goal.samples or SAMPLES
        self._parts: dict[str, list[Examples]] = {}
        self._shares: dict[str, float] = {}
        self._checks: list[tuple[float, Sample]] = []
        self._best: Draft | None = None
        self._most_price = _MOST_PRICE

    def add(self, kind: str, share: float, states: np.ndarray, part: float) -> None:
        """Learn from up to this `part` of the samples. Sets of one kind divide its `share`."""
        if len(states):
            count = math.ceil(part * self._samples)
            found = labelled(self.network, states, count, self._style.by_regret, self._rng)
            self._parts.setdefault(kind, []).append(found)
            self._shares[kind] = share

    def add_uniform(self, share: float, part: float) -> None:
        self.add("uniform", share, self._uniform(part), part)

    def add_rows(self, rows: np.ndarray, share: float, part: float) -> None:
        """Learn from the user's states, and check on them. A few are eked out with blurred ones."""
        real, count = len(rows) / (len(rows) + _ROWS_WORTH_HALF), self._pool(part)
        rows = self._rng.permutation(rows)[: _POOL * count]
        near = around(rows, 2 * count, self.network.inputs, self._rng)
        self.add("rows", share * real, rows, part)
        self.add("near", share * (1 - real), near[:count], part * max(1 - real, 0.2))
        self.check_on(rows, real)
        self.check_on(near[count:], 1 - real)

    def check_on(self, states: np.ndarray, share: float = 1) -> None:
        """`min_fidelity` is kept on these states. With none, it is kept on fresh uniform ones."""
        if len(states):
            self._checks.append((share, Sample.of(self.network, states[:_CHECKED_STATES])))

    @property
    def term_price(self) -> float:
        return self._style.term_price

    def cap_price(self, most: float) -> None:
        """For a list that keeps its fidelity and still plays badly: it may not be so short."""
        if self._goal.min_fidelity is not None:
            self._most_price = max(most, _LEAST_PRICE)
            self._style = self._style._replace(term_price=min(self.term_price, self._most_price))

    def fit(self, cycles: int, tick: Callable[[], None]) -> Draft:
        """A rounded list. The search goes on from the last one."""
        examples = mixed(
            [(self._shares[kind] / len(x), each) for kind, x in self._parts.items() for each in x]
        )
        if not self._checks:
            self.check_on(self._uniform(1))
        draft, least = self._searched(examples, cycles, tick), self._goal.min_fidelity
        if least is None:
            return draft
        draft = self._simplest(examples, draft)
        if (best := self.fidelity(draft)) < least:
            raise InputError(
                f"No list of up to {self._goal.max_rules} rules was found that keeps {least:.1%}: "
                f"the best keeps {best:.2%}. Lower --min-fidelity, or raise --max-rules or "
                f"--max-terms."
            )
        return draft

    def fidelity(self, draft: Draft) -> float:
        shares = [x.agreeing(draft.decide(x.states)).mean() for _, x in self._checks]
        return float(np.average(shares, weights=[weight for weight, _ in self._checks]))

    def _searched(self, examples: Examples, cycles: int, tick: Callable[[], None]) -> Draft:
        search = (LawSearch if examples.aim else ListSearch)(examples, self._style, self._rng)
        for draft in itertools.islice(search.improved(self._best, self._goal.max_rules), cycles):
            self._best = draft
            tick()
        usual, inputs = self._checks[0][1].states, self.network.inputs
        return rounded(draft, examples, usual, inputs, self._style.digit_price)

    def _simplest(self, examples: Examples, draft: Draft) -> Draft:
        """Terms get cheaper until the list is faithful enough, and dearer while it stays so.

        A list that is cut down from a long one is shorter than one that grows to the same fidelity.
        """
        while not self._enough(draft) and self.term_price > _LEAST_PRICE:
            draft = self._repriced(examples, 1 / _PRICE_STEP)
        while (
            self._enough(draft)
            and draft.terms
            and _PRICE_STEP * self.term_price <= self._most_price
        ):
            before = self._best, self._style
            if not self._enough(simpler := self._repriced(examples, _PRICE_STEP)):
                self._best, self._style = before
                break
            draft = simpler
        return draft

    def _repriced(self, examples: Examples, factor: float) -> Draft:
        self._style = self._style._replace(term_price=factor * self.term_price)
        return self._searched(examples, _CYCLES_A_PRICE, lambda: None)

    def _enough(self, draft: Draft) -> bool:
        wrong, count = 1 - self.fidelity(draft), min(len(self._checks[0][1].states), _INDEPENDENT)
        error = math.sqrt(max(wrong * (1 - wrong), 0) / count)
        return 1 - wrong - _MARGIN * error >= (self._goal.min_fidelity or 0) - 1e-12

    def _pool(self, part: float) -> int:
        return _POOL * math.ceil(part * self._samples)

    def _uniform(self, part: float) -> np.ndarray:
        return self.network.inputs.sample(self._pool(part), self._rng)
