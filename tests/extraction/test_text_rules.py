import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction import InputError, Inputs, Rules, load_rules
from extraction.rules import parsing, text_writer
from extraction.rules.rule import Condition

STORED = Path(__file__).parents[1] / "formats" / "text-v1" / "rules.txt"
HEAD = "input x: 0 to 10 m\ninput y: -1 to 1\nactions: left, right\n"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("text") / "rules.txt"


def loaded(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return load_rules(path)


def test_version_1(path):
    rules = load_rules(STORED)
    states = [
        [8, 90, 1, 0, 0, 1, 0],
        [9, 22, 1, 0, 0, 1, 0],
        [9, 22, 0, 1, 0, 1, 0],
        [20, 0, 0, 0, 1, 0, 1],
        [10, 0, 0, 0, 1, 0, 1],
    ]
    assert rules.fired(states).tolist() == [1, 2, 4, 3, 4]
    assert rules.predict(states).tolist() == [0, 1, 2, 0, 2]
    assert rules.inputs.categories == ((2, 3, 4), (5, 6)) and rules.inputs.schema.label.name == "do"
    assert rules.inputs.units[:2] == ("m/s", "m") and rules.actions[1] == "slow down"
    rules.save(path)
    again = load_rules(path)
    assert again.inputs.schema == rules.inputs.schema
    np.testing.assert_array_equal(again.fired(states), rules.fired(states))


def test_nothing_of_the_method_outlives_an_edit(paddock, path):
    rules = paddock.rules("ecdt", "drive")
    rules.save(path)
    text, states = path.read_text("utf-8"), rules.inputs.sample(5_000, np.random.default_rng(0))
    assert not re.search("ecdt|exact|fidelity", text, re.IGNORECASE)
    number, action = rules.fired(states[0])[0], (rules.predict(states[0]) + 1) % 4
    text = re.sub(rf"(?s)(rule {number}\n.*?then )\w+", rf"\1{rules.actions[action]}", text)
    edited = loaded(path, text)
    assert edited.origin == {"method": "text"} and len(edited) == len(rules)
    expected = np.where(rules.fired(states) == number, action, rules.predict(states))
    np.testing.assert_array_equal(edited.predict(states), expected)
    with pytest.raises(InputError, match="not outputs"):
        edited.outputs(states)


@pytest.mark.parametrize(
    "body",
    [
        "if x > 5 and y <= 0 then right else left",
        "IF x>5m AND y<=0, THEN right; OTHERWISE left\n",
        "rule 1:\n\tif 5 < x  # far\n\n\tand 0 >= y\n\tthen right\nrule 2:\n\talways left",
        'if x <= 5: left\nelif y > 0: "left"\nelse: right',
        "if x <= 5 then left\nelse if y > 0 then left\nelse right",
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_people_write_one_thing_in_many_ways(path, body, encoding, newline):
    rules = loaded(path, (HEAD + body).replace("\n", newline), encoding)
    assert rules.predict([[5, 0], [6, 0], [6, 0.1]]).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + "if x > 1\nand z > 2 then left\nelse right", "line 5: unknown input 'z'"),
        (HEAD + "if x > 1 then lefft\nelse right", "line 4: unknown action 'lefft'. Did you mean left?"),
        (HEAD + "if x > 1\n\nelse right", "line 4: expected 'and' or 'then'"),
        (HEAD + "if x > 1 then\nelse right", "line 4: expected one of left, right"),
        (HEAD + "if x > 1 then left\n\n", "line 4: no rule takes the remaining"),
        (HEAD + "else left\n\nif x > 1 then left", "line 6: nothing may follow"),
        (HEAD + "if x > 1 then left\nwhen x > 2", "line 5: expected 'if' or 'else'"),
        (HEAD + "if x > 1 then left\ninput z: 0 to 1", "line 5: inputs and actions are named above"),
        (HEAD + "input x: 0 to 1", "line 4: there is already an input 'x'"),
        (HEAD + "table: {}\nelse left", "line 4: this does not describe a table"),
        (HEAD + "group: x, z", "line 4: unknown input 'z'"),
        ("input x: 3 to 1", "line 1: a range runs from low to high"),
        ("input x 0 to 1", "line 1: expected a colon"),
        ("actions: a, b, a", "line 1: a name comes twice"),
        ("\n1,2,3\n", "line 2: expected 'input', 'actions', 'if' or a # comment"),
        ("format: shepherd-rules-text 3", "Upgrade"),
        ("# nothing", "holds no rules"),
        ("if x > 1 then left else right", "names no inputs or actions"),
        ("input x: 0 to 1\nelse left", "names no actions. Above the rules, write a line such as 'actions"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_with_its_line(path, text, words):
    with pytest.raises(InputError) as raised:
        loaded(path, text)
    assert str(raised.value).startswith(f"{path}: ") and words in str(raised.value)


def test_a_table_line_does_not_outlive_a_change_of_order(path):
    lines = STORED.read_text("utf-8").splitlines()
    swapped = [*lines[:3], lines[4], lines[3], *lines[5:]]
    for text in (
        "\n".join(swapped),
        "\n".join(lines).replace("stop, slow down", "slow down, stop"),
    ):
        with pytest.raises(InputError, match="line 11: this does not describe a table"):
            loaded(path, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_names_survive_every_encoding_and_a_guess_is_pointed_out(path, encoding, recwarn):
    rules = loaded(path, "input €5: 0 to 90°\nactions: arrêt, go\nelse go", encoding)
    assert (rules.inputs.names, rules.inputs.units, rules.actions[0]) == (("€5",), ("°",), "arrêt")
    assert ["read as cp1252" in str(x.message) for x in recwarn] == [True] * (encoding == "cp1252")


def test_a_mark_that_is_not_the_rules_number_is_pointed_out(path):
    with pytest.warns(UserWarning, match="line 5: the rule marked 1 is rule 2"):
        rules = loaded(path, HEAD + "if y > 0 then left\nrule 1 if x > 1 then right\nelse left")
    assert rules.fired([2, 0]) == 2


def test_what_could_not_be_read_is_not_written(paddock, path, monkeypatch):
    rules = paddock.rules("ecdt", "drive")
    rules.save(path)
    before = path.read_bytes()
    for module, limit in ((text_writer, "MAX_BYTES"), (parsing, "_MOST_CONDITIONS")):
        monkeypatch.undo(), monkeypatch.setattr(module, limit, 999)
        with pytest.raises(InputError, match="too big for text"):
            rules.save(path)
    with pytest.raises(InputError, match="at most 999 conditions"):
        load_rules(path)
    assert path.read_bytes() == before


WORDS = [*"ab m-+−.,:;#*/[]()<=\"'\\\n\t°é\u2028\xa01", "e5", "if", "And", " is ", "not", "then", "one of", "to", "input", "deg"]  # fmt: skip
NAMES = st.lists(st.sampled_from(WORDS), max_size=4).map("".join)
NUMBERS = st.sampled_from([0.0, 1.0, -1.0, 0.5]) | st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=80)
@given(st.data())
def test_any_names_and_numbers_come_back_to_the_bit(path, data):
    def names(count):
        return data.draw(st.lists(NAMES, min_size=count, max_size=count, unique=True))

    column, *plain = names(4)
    levels = [f"{column} is {level}" for level in names(2)]
    units = [*names(3), "", ""]
    if set(levels) & set(plain):
        return
    inputs = Inputs([-1e-7, 0, 2, 0, 0], [1e9, 0, 3, 1, 1], plain + levels, units, [(3, 4)])
    one = st.sampled_from(list(map(tuple, np.eye(5).tolist())))
    condition = st.builds(Condition, one | st.tuples(*[NUMBERS] * 5), st.sampled_from(["<=", ">"]), NUMBERS)  # fmt: skip
    entry = st.tuples(st.lists(condition, min_size=1, max_size=3), st.integers(0, 1))
    entries = data.draw(st.lists(entry, max_size=2))
    rules = Rules.from_list(entries, 1, inputs, names(2), {"method": "text"})
    rules.save(path)
    again = load_rules(path)
    assert again.inputs.labels() == inputs.labels() and again.actions == rules.actions
    assert (again.inputs.limits == inputs.limits).all() and again.listed == rules.listed


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 1100), st.integers(0, 12), NAMES), min_size=1, max_size=3))
def test_any_edit_is_refused_in_one_line_or_still_decides(path, edits):
    text = STORED.read_text("utf-8")
    for place, cut, insert in edits:
        text = text[:place] + insert + text[place + cut :]
    try:
        with warnings.catch_warnings(action="ignore"):
            rules = loaded(path, text)
    except InputError as error:
        assert "\n" not in str(error) and re.search(r"line \d+|names no|Upgrade", str(error))
    else:
        assert rules.predict(rules.inputs.low) in range(len(rules.actions))
