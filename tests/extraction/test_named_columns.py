"""Named columns reach the right inputs by every way in. Plain arrays are the reference."""

import collections
import decimal

import numpy as np
import pandas as pd
import pytest

from extraction import (
    InputError,
    Inputs,
    Layer,
    LocalExplainer,
    Network,
    break_down,
    explain,
    extract,
    fidelity,
    read_table,
)

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["income", "debt", "age"]
STATES = np.random.default_rng(0).random((60, 3))
FRAME = pd.DataFrame(STATES, columns=NAMES)
TURNED = FRAME[["age", "income", "debt"]]


def echo(inputs):
    """Its outputs are its inputs."""
    return Network([Layer(np.eye(len(inputs)), np.zeros(len(inputs)))], inputs)


NAMED, UNNAMED = (echo(Inputs([0] * 3, [1] * 3, names)) for names in (NAMES, None))
BATCHES = {
    "frame": TURNED,
    "more columns": TURNED.assign(note="text", when=pd.Timestamp(0)).iloc[:, ::-1],
    "other spelling": TURNED.rename(columns=lambda name: f" {name.title()}"),
    "nullable": TURNED.astype("Float64"),
    "numbered": pd.DataFrame(STATES),
    "dictionary": TURNED.to_dict("list"),
    "structured": TURNED.to_records(),
    "records": TURNED.to_dict("records"),
    "tuples": list(TURNED.itertuples()),
}
SINGLES = {
    "series": TURNED.iloc[0],
    "unnamed series": pd.Series(STATES[0]),
    "dictionary": TURNED.iloc[0].to_dict(),
    "record": TURNED.to_records()[0],
    "tuple": collections.namedtuple("Row", TURNED.columns)(*TURNED.iloc[0]),
}


@pytest.mark.parametrize("form", BATCHES)
def test_a_batch_in_each_form(form):
    np.testing.assert_array_equal(NAMED.outputs(BATCHES[form]), STATES, strict=True)


@pytest.mark.parametrize("form", SINGLES)
def test_one_state_in_each_form(form):
    np.testing.assert_array_equal(NAMED.outputs(SINGLES[form]), STATES[0], strict=True)
    assert NAMED.predict(SINGLES[form]).shape == ()


def test_every_way_in():
    rules = extract(NAMED)
    expected = STATES.argmax(axis=1)
    np.testing.assert_array_equal([NAMED.predict(TURNED), rules.predict(TURNED)], [expected] * 2)
    np.testing.assert_array_equal(rules.fired(TURNED), rules.fired(STATES))
    assert extract(NAMED, "c5", data=TURNED).same_as(extract(NAMED, "c5", data=STATES))
    assert str(explain(rules, TURNED.iloc[0])) == str(explain(rules, STATES[0]))
    local = [LocalExplainer(NAMED, "lime", data=x, samples=50) for x in (TURNED, STATES)]
    assert str(local[0].explain(TURNED.iloc[0])) == str(local[1].explain(STATES[0]))
    assert fidelity(rules, UNNAMED, TURNED) == fidelity(UNNAMED, rules, TURNED) == 1
    shares = break_down(extract(UNNAMED), NAMED, TURNED).observed.shares
    np.testing.assert_allclose(shares, np.bincount(expected) / len(expected))
    np.testing.assert_array_equal(read_table(TURNED, NAMED).states, STATES)


def test_other_columns_go_by_position(tmp_path):
    other, partly = FRAME.set_axis([*"abc"], axis=1), TURNED.rename(columns={"income": "pay"})
    for frame, words in ((other, "'?a'?, '?b'?, '?c"), (partly, "pay")):
        np.save(tmp_path / "t.npy", frame.to_records(index=False))
        for read in (NAMED.outputs, lambda _: read_table(tmp_path / "t.npy", NAMED).states):
            with pytest.warns(UserWarning, match=f"{words}.*taken in order"):
                np.testing.assert_array_equal(read(frame), STATES)
    for frame in (other, FRAME.set_axis(["x1", "x2", "x3"], axis=1)):
        np.testing.assert_array_equal(UNNAMED.outputs(frame), STATES)
    np.testing.assert_array_equal(
        UNNAMED.outputs(TURNED.set_axis(["x2", "x0", "x1"], axis=1)), STATES
    )
    with pytest.warns(UserWarning, match="several columns are called 'age'"):
        read_table(pd.concat([FRAME, FRAME["age"] / 2], axis=1), NAMED)


@pytest.mark.parametrize(
    ("states", "words"),
    [
        (FRAME[["age", "debt"]], "no 'income' among 'age', 'debt'"),
        (pd.concat([FRAME, FRAME["age"]], axis=1), "2 columns are called 'age'"),
        (FRAME[["age"]][:3], "no 'income', 'debt'"),
        ({"income": 0, "debt": 0, "years": 0}, "no 'age'"),
        ({"income": [0, 1], "debt": [0, 1], "age": 0}, "from 1 to 2 values"),
        (FRAME.assign(age=pd.Timestamp(0)), "age holds a value that is not a number"),
        (FRAME.assign(age="old"), "age holds a value that is not a number"),
        (FRAME.astype("Float64").shift(), "NaN|not a number"),
        (np.zeros((2, 2)), r"shape \(2, 2\)"),
    ],
)
def test_what_cannot_be_placed_is_refused(states, words):
    with pytest.raises(InputError, match=words):
        NAMED.predict(states)


def test_one_observation_with_rows_of_its_own():
    network, frames = echo(Inputs([0] * 6, [1] * 6)), STATES[:2]
    np.testing.assert_array_equal(network.outputs(frames), frames.ravel(), strict=True)
    np.testing.assert_array_equal(network.outputs(frames[None]), [frames.ravel()], strict=True)
    assert explain(network, frames).action == frames.argmax()
    pairs = echo(Inputs([0] * 4, [1] * 4, categories=[[0, 1], [2, 3]]))
    assert pairs.outputs([[0, 1], [1, 1]]).tolist() == [[1, 0, 0, 1], [0, 1, 0, 1]]


def typed_frame():
    frame = {
        "zone": pd.Categorical([3, 1, 2] * 4),
        "zip": pd.array(["01", "1", "1.0", "01"] * 3, "string"),
        "country": ["NA", "DE"] * 6,
        "owner": pd.array([True, False, False] * 3 + [True, False, None], "boolean"),
        "rooms": pd.array([1, 2, 5, 3] * 3, "Int64"),
        "size": np.float32([1.25, 873, 3.927] * 4),
        "price": [decimal.Decimal("1.250"), decimal.Decimal("900")] * 6,
        "tag": ["#a", "# b"] * 6,
        "class": ["no", "yes", "yes"] * 4,
    }
    return pd.DataFrame(frame)


def test_a_data_frames_types_are_believed():
    frame = typed_frame()
    for turned in (frame, frame.iloc[:, ::-1][["tag", *frame.columns.drop("tag")]]):
        table = read_table(turned, label="class", decimal="comma")
        assert {each.name: set(each.levels) for each in table.inputs.attributes} == {
            "zone": {"1", "2", "3"},
            "zip": {"01", "1", "1.0"},
            "country": {"NA", "DE"},
            "owner": {"True", "False"},
            "tag": {"#a", "# b"},
            **{name: set() for name in ("rooms", "size", "price")},
        }
        for name in ("rooms", "size", "price"):
            found = table.states[:, table.inputs.index(name)]
            np.testing.assert_array_equal(found, frame[name][:11].astype(float))
        assert table.report.rows_dropped == 1


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (pd.date_range("2020", periods=2).repeat(6), "dates or times"),
        (pd.to_timedelta([1, 2] * 6, "s"), "dates or times"),
        (pd.period_range("2020", periods=2, freq="Y").repeat(6), "dates or times"),
        ([str(7 * i) for i in range(12)], "to_numeric"),
    ],
)
def test_times_and_ids_of_digits_are_left_out(values, words):
    with pytest.warns(UserWarning, match=f"'more'.*{words}"):
        table = read_table(typed_frame()[["size", "class"]].assign(more=values), label="class")
    assert table.inputs.names == ("size",)


def test_a_frame_of_nothing_but_text_is_read_as_its_file_is(tmp_path):
    typed_frame()[["size", "class"]].assign(rooms=[1, 2, 3] * 4).to_csv(
        path := tmp_path / "flats.csv", index=False
    )
    table = read_table(pd.read_csv(path, dtype=str), label="class")
    np.testing.assert_array_equal(table.states, read_table(path, label="class").states)
    assert table.inputs.names == ("size", "rooms") and "as in a file" in str(table.report)


def test_many_fractions_in_text_are_amounts_and_a_few_are_categories():
    amounts = np.arange(40) / 8
    frame = pd.DataFrame({"amount": amounts.astype(str), "version": ["1.1", "1.10"] * 20})
    table = read_table(frame.assign(label=np.arange(40) // 20), label="label")
    np.testing.assert_array_equal(table.states[:, 0], amounts)
    assert table.inputs.names[1:] == ("version is 1.1", "version is 1.10")


def test_numbers_that_pandas_could_not_parse_are_read_as_in_a_file():
    columns = {"a": ["1.5", "2", "3"] * 3 + ["?"], "b": ["0,5", "1,25"] * 5, "c": [0, 1] * 5}
    table = read_table(pd.DataFrame(columns), label="c")
    assert table.states[:2].tolist() == [[1.5, 0.5], [2, 1.25]] and len(table) == 9


def test_a_fitted_tables_own_rows_are_states():
    frame = typed_frame()[:11]
    table = read_table(frame, label="class")
    network = echo(table.inputs)
    for rows in (
        frame,
        frame.iloc[:, ::-1],
        frame.astype({"zone": float}),
        frame.to_dict("records"),
    ):
        np.testing.assert_array_equal(network.outputs(rows), table.states)
    np.testing.assert_array_equal(network.outputs(frame.iloc[4]), table.states[4], strict=True)
    one_hot = pd.DataFrame(table.states, columns=table.inputs.names).iloc[:, ::-1]
    np.testing.assert_array_equal(network.outputs(one_hot), table.states)
    with pytest.raises(InputError, match="zone has no category '0'"):
        network.predict(frame.assign(zone=0))


def test_a_table_with_numbered_columns_and_its_label_first():
    frame = pd.DataFrame(np.c_[np.arange(60) % 2, STATES])
    network = echo(read_table(frame, label="x0").inputs)
    for rows in (frame, frame[[3, 1, 2]], pd.DataFrame(STATES)):
        np.testing.assert_array_equal(network.outputs(rows), STATES)
