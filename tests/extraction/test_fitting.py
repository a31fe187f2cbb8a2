import itertools

import numpy as np
import pandas as pd
import pytest

from extraction import InputError, extract, fidelity, load_network
from extraction.classifiers.fitting import fit
from extraction.classifiers.genetic import choose_members
from extraction.classifiers.pool import Pool
from extraction.evaluation.table_scores import compare_on_table, held_out_by_all
from extraction.tables.reader import read_table


def frame(count=300):
    """The class needs a tiny column, a far-off one and a category, among useless columns."""
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, count))
    colour = rng.choice(["red", 'so "blue", é'], count)
    columns = {"tiny: m": a * 1e-6, "far": 1e9 + b, "colour": colour, "constant": 9.0}
    zeros = (np.arange(count) % 100 == 0) * 1.5
    kind = np.where(colour == "red", np.where(a > 0, 0.5, 2.0), np.where(b > 0, 0.5, 10.0))
    return pd.DataFrame(columns | {"zeros": zeros, "class": kind})


@pytest.fixture(scope="module")
def fitted():
    return fit(frame(), "class")


def test_a_network_speaks_in_the_tables_words_and_units(fitted, tmp_path):
    fitted.network.save(tmp_path / "n.npz")
    network, rows = load_network(tmp_path / "n.npz"), frame()
    inputs = network.inputs
    assert (network.shape, network.actions) == ("6-5-5-3", ("0.5", "2.0", "10.0"))
    assert inputs.names[:4] == ("tiny: m", "far", "colour is red", 'colour is so "blue", é')
    assert (inputs.schema, inputs.categories) == (fitted.network.inputs.schema, ((2, 3),))
    assert (inputs.low[1], inputs.high[1]) == (rows["far"].min(), rows["far"].max())
    red = rows["colour"] == "red"
    states = np.column_stack([rows["tiny: m"], rows["far"], red, ~red, rows.iloc[:, 3:5]])
    right = np.array(network.actions, float)[network.predict(states)] == rows["class"]
    assert fitted.accuracy == right[fitted.table.held_out].mean() > 0.9
    rules = extract(network, "ecdt")
    assert fidelity(rules, network) == fidelity(rules, network, states) == 1


def test_the_order_of_rows_and_columns_makes_no_difference(fitted):
    other = fit(frame().iloc[::-1, ::-1], "class")
    assert (other.table.held_out[::-1] == fitted.table.held_out).all()
    outputs = [each.network.outputs(each.table.states) for each in (fitted, other)]
    np.testing.assert_allclose(outputs[0], outputs[1][::-1], atol=1e-4)


def test_held_out_rows_shape_nothing(fitted):
    table = read_table(frame(), label="class")
    table.labels[table.held_out] = 0
    spoiled = fit(table)
    assert spoiled.accuracy < 0.7
    np.testing.assert_array_equal(
        spoiled.network.layers[0].weights, fitted.network.layers[0].weights
    )


def test_a_row_is_held_out_in_any_table_that_has_it(fitted):
    part = read_table(frame()[::3].drop(columns="class"), fitted.network)
    assert (part.held_out == fitted.table.held_out[::3]).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_split_is_even_and_spares_a_class_of_two_rows(seed):
    rows = frame()
    rows.loc[:1, "class"] = 99
    table = read_table(rows, label="class", seed=seed)
    assert not table.held_out[:2].any()
    assert all(0.14 < table.held_out[table.labels == code].mean() < 0.26 for code in range(3))


def test_copies_of_a_row_go_to_both_sides():
    xor = pd.DataFrame([(a, b, a != b) for a in "pq" for b in "pq"] * 25, columns=["a", "b", "c"])
    table = read_table(xor, label="c")
    assert len(np.unique(table.states[table.held_out], axis=0)) == 4
    assert len(np.unique(table.states[~table.held_out], axis=0)) == 4


def test_a_truth_table_is_learnt():
    xor = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "c": [0, 1, 1, 0]})
    result = fit(xor, "c")
    assert (result.training_accuracy, result.accuracy) == (1, None)


def test_a_rare_class_is_learnt_despite_wild_values():
    values = np.random.default_rng(0).normal(size=(1_200, 2))
    values[:10] = values[:10] / 5 + 2.2
    values[10:13] = -1e7
    rows = pd.DataFrame(values, columns=["a", "b"]).assign(c=np.arange(1_200) < 10)
    assert min(fit(rows, "c").class_accuracy.values()) > 0.98


def test_an_ensemble_of_sigmoid_networks(fitted):
    result = fit(frame(), "class", ensemble=5, seed=1)
    members = result.network.members
    assert len({member.layers[0].weights.tobytes() for member in members}) == 5
    assert members[0].hidden[0].activation.name == "sigmoid" and result.accuracy > 0.9
    models = {"one": fitted.network, "five": result.network}
    held = held_out_by_all(models, fitted.table)
    assert (held == fitted.table.held_out & result.table.held_out).all()
    right = result.network.predict(result.table.states) == result.table.labels
    assert compare_on_table(models, fitted.table)["five"].accuracy == right[held].mean()


def test_the_genetic_algorithm_finds_what_brute_force_does():
    gains = np.random.default_rng(0).normal(size=(18, 18))

    def fitness(members):
        return gains[np.ix_(members, members)].sum()

    best = max(itertools.combinations(range(18), 4), key=fitness)
    assert tuple(choose_members(18, 4, fitness, np.random.default_rng(1))) == best


@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh"])
def test_gradients_match_finite_differences(activation):
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=shape) for shape in [(2, 4, 3), (2, 3, 4), (2, 2, 3)]]
    pool = Pool(weights, [rng.normal(size=(2, x.shape[1], 1)) for x in weights], activation)
    states, labels, shares = rng.normal(size=(9, 3)), rng.integers(2, size=9), rng.random((2, 9))

    def loss():
        return -(pool.log_probabilities(states)[:, labels, range(9)] * shares).sum()

    gradients = pool.gradients(states, labels, shares, 0)
    for array, gradient in zip(pool.weights + pool.biases, gradients, strict=True):
        before, step = loss(), 1e-7 * rng.normal(size=array.shape)
        array += step
        assert loss() - before == pytest.approx((gradient * step).sum(), rel=1e-3)


@pytest.mark.parametrize(
    "options", [{"hidden": []}, {"hidden": [5, 0]}, {"activation": "elu"}, {"ensemble": 101}]
)
def test_a_bad_shape_is_refused(options):
    with pytest.raises(InputError):
        fit(frame(), "class", **options)


@pytest.mark.parametrize(
    ("name", "label", "drop", "shape"),
    [
        ("crx.data", 15, (), (653, 15, 2)),
        ("breast-cancer-wisconsin.data", 10, 0, (683, 9, 2)),
        ("datatest.txt", 7, (0, 1), (2665, 5, 2)),
        ("ecoli.data", 8, 0, (336, 7, 8)),
        ("segmentation.data", 0, (), (210, 19, 7)),
    ],
)
def test_published_tables(reference_tables, name, label, drop, shape):
    table = read_table(reference_tables / name, label=label, drop=drop)
    assert (len(table), len(table.inputs.attributes), len(table.classes)) == shape
    assert not table.report.warnings
