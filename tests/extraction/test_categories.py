"""Inputs that mix numbers and categories, in words and in explanations."""

import itertools

import numpy as np
import pytest

from extraction import InputError, Inputs, Layer, Network, explain, extract
from extraction.models.schema import Column, Schema
from extraction.rules.rule import Condition, Rule
from extraction.rules.text import box_ranges, condition_text, rule_lines
from tests.references.models import balanced, has_real_categories, mixed_inputs


@pytest.mark.parametrize(
    ("weights", "op", "bound", "words"),
    [
        ((0, 1, 0, 0, 0, 0, 0), ">", 0.5, "colour is red"),
        ((0, 0, 1, 0, 0, 0, 0), "<=", 0, "colour is not dark, blue"),
        ((0, -2, 0, 0, 0, 0, 0), "<=", -1, "colour is red"),
        ((2, 6, 0, 0, 0, 0, 0), "<=", 1, "size + 3 [colour is red] <= 0.5"),
        ((1, 0, 0, 0, 0, 3, 5), ">", 4, "size - 2 [shape is round] > -1"),
    ],
)
def test_conditions_in_the_tables_words(weights, op, bound, words):
    assert condition_text(Condition(weights, op, bound), mixed_inputs()) == words


def test_a_category_makes_its_rivals_needless():
    network, axes = balanced("7-2", 0, inputs=mixed_inputs()), np.eye(7).tolist()
    conditions = (
        Condition(axes[3], "<=", 0),
        Condition(axes[1], ">", 0),
        Condition(axes[5], "<=", 0),
    )
    lines = rule_lines(Rule(1, conditions, 0), network)
    assert lines == ["if  colour is red", "and shape is not round", "then action 0"]
    assert "shape: one of 2 (round, square)" in box_ranges(network.inputs)


def all_real_states(inputs, steps=61):
    line = np.linspace(-1, 1, steps)
    choices = itertools.product(line, np.eye(3), line, np.eye(2))
    return np.array([np.hstack(choice) for choice in choices])


@pytest.mark.parametrize("method", ["network", "ecdt", "c5", "lime"])
def test_the_counterfactual_is_the_nearest_real_state(method):
    network = balanced("7-4-3", 5, "relu", mixed_inputs())
    first, last = network.layers
    weak = Layer(first.weights * [0.3, 1, 1, 1, 0.3, 1, 1], first.bias, "relu")
    network = Network([weak, last], network.inputs)  # so that numbers alone often cannot do it
    model = network if method == "network" else extract(network, method, samples=1_000)
    inputs, grid, recategorised = model.inputs, all_real_states(model.inputs), 0
    actions = model.predict(grid)
    for state in inputs.sample(10, np.random.default_rng(0)):
        found = explain(model, state)
        other, widths = found.counterfactual, inputs.high - inputs.low
        assert has_real_categories(inputs, other.at) and model.predict(other.at) != found.action
        least = np.linalg.norm((grid[actions != found.action] - state) / widths, axis=1).min()
        assert other.distance == pytest.approx(np.linalg.norm((other.at - state) / widths))
        assert least - 0.03 <= other.distance <= least + 1e-6
        assert [each.input for each in sorted(found.ranges, key=lambda x: x.input)] == [0, 4]
        recategorised += other.distance > 1.4
    assert recategorised and "dark, blue" in "".join(box_ranges(inputs))


def test_half_a_category_is_refused():
    with pytest.raises(InputError, match="colour must be exactly one of red"):
        explain(balanced("7-2", 0, inputs=mixed_inputs()), [0, 0.5, 0.5, 0, 0, 1, 0])


def test_categories_that_all_hold_the_word_is_keep_their_column():
    column, label = Column("note", 0, ("this is a", "this is b")), Column("y", 1, ("0", "1"))
    names, schema = ["note is this is a", "note is this is b"], Schema((column,), label)
    inputs = Inputs([0, 0], [1, 1], names, categories=[(0, 1)], schema=schema)
    assert inputs.attributes == (("note", (0, 1), column.levels),)
