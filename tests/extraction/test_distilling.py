import numpy as np
import pytest

from extraction.distillation.edits import Editor, pruning_path, simpler
from extraction.distillation.tuning import POLISH, Tuner
from extraction.evaluation.trials import successive_halving
from extraction.rules.draft import Draft
from tests.extraction.drafts import ORIGIN, model, random_draft


@pytest.mark.parametrize("seed", range(3))
def test_every_edit_is_a_list_that_decides_as_its_rules_do(seed):
    rng, like = np.random.default_rng(seed), model([0, 0, 0], [1, 10, 100])
    states, draft = like.inputs.sample(200, rng), random_draft(rng, like.inputs)
    fewer = [*simpler(draft, states), *pruning_path(draft, states)]
    assert all(each.terms < draft.terms for each in fewer)
    for limit in (5, 6):
        edits = Editor(draft, states, 3, limit, rng).edits(30)
        assert max(map(len, edits)) == limit
        for each in edits + fewer:
            assert np.array_equal(each.decide(states), each.rules(like, ORIGIN).predict(states))


class Guessing:
    """Trials in which an episode is one state, and a wrong action costs 1."""

    def __init__(self, right):
        self.right, self.rng = right, np.random.default_rng(0)

    def watch(self, drafts):
        return {"only": self.rng.random((200, 2))}

    def costs(self, candidates, episodes, patience):
        states = self.rng.random((20 * episodes, 2))
        right = self.right(*states.T)
        return 1 + np.array([np.mean(x["only"].decide(states) != right) for x in candidates])


def above(bound):
    return {"only": Draft(np.array([[1.0, 0, bound]]), np.array([0]), np.array([1, 0]))}


def test_a_race_finds_the_best_of_many():
    candidates = [above(bound) for bound in np.linspace(0, 1, 21)]
    assert successive_halving(Guessing(lambda x, y: x > 0.7), candidates, 60, 0) is candidates[14]


def test_tuning_moves_a_bound_and_finds_a_missing_rule():
    trials = Guessing(lambda x, y: np.select([y > 0.8, x > 0.3], [2, 1], 0))
    tuner = Tuner(trials, {"only": model([0, 0], [1, 1])}, 3, POLISH, 0.2, np.random.default_rng(0))
    tuned = tuner.tune(above(0.6), lambda: None)
    assert len(tuned["only"]) == 3 and trials.costs([tuned], 100, 1)[0] < 1.05
