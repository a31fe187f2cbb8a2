"""Tables that are read for a network which exists already."""

import gzip
import os
import threading

import numpy as np
import pytest

from extraction import InputError, Inputs, Layer, Network
from extraction.tables.reader import read_table

NETWORK = Network([Layer(np.eye(2), [0, 0])], Inputs([0, 0], [1, 1]), ["left", "right"])
EXPECTED = [[1.5, -2], [0.25, 4000]]


def fitted_on(path, text, **options):
    """A network with the inputs and classes that fit would give it."""
    path.write_text(text)
    table = read_table(path, **options)
    weights = np.ones((len(table.classes), len(table.inputs)))
    return Network([Layer(weights, weights[:, 0])], table.inputs, table.classes)


@pytest.mark.filterwarnings("ignore:.*not UTF-8")
@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1.5,-2\n0.25,4e3\n", ("x0", "x1")),
        ("größe,b\r\n1.5,-2\r\n\r\n0.25,4000\r\n,\r\n", ("größe", "b")),
        ('Log of 2 runs\n\n"a, m";b\n1,5;-2\n0,25;4000\n', ("a, m", "b")),
        ("# a\n 1.5   -2\n .25  4000", ("x0", "x1")),
        ("a\tb\t\n1.5\t-2\t\n0.25\t4000\t\n", ("a", "b")),
        ("# pos,vel\n1.5,-2\n0.25,4000\n", ("pos", "vel")),
        ("0,1\n1.5,-2\n0.25,4000.0\n", ("x0", "x1")),
        ("x1,label,x0\n-2,yes,1.5\n4000,no,0.25\n", ("x0", "x1")),
        (",a,b\n0,1.5,-2\n1,0.25,4000\n", ("a", "b")),
        ("a,b\n1.5,-2\n#DIV/0!,2\n1,NA\n0.25,4000\x1a", ("a", "b")),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_tables_as_people_save_them(tmp_path, text, names, encoding, recwarn):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(text.encode(encoding)))
    table = read_table(tmp_path / "t.csv.gz", NETWORK)
    assert (table.states.tolist(), table.inputs.names) == (EXPECTED, names)


def test_actions_with_no_names_are_the_classes_in_order(tmp_path):
    (tmp_path / "t.csv").write_text("1.5,-2,10\n0.25,4000,9\n")
    with pytest.warns(UserWarning, match="taken to be 9, 10"):
        table = read_table(tmp_path / "t.csv", Network(NETWORK.layers, NETWORK.inputs), label=2)
    assert table.labels.tolist() == [1, 0]


def test_dropping_columns_and_arrays(tmp_path):
    (tmp_path / "t.csv").write_text(",a,b,act\n0,1.5,-2,right\n1,0.25,4000,left\n")
    assert read_table(tmp_path / "t.csv", NETWORK, drop=["0", "act"]).states.tolist() == EXPECTED
    assert read_table(tmp_path / "t.csv", NETWORK, label="act").labels.tolist() == [1, 0]
    np.save(tmp_path / "t.npy", EXPECTED)
    assert read_table(tmp_path / "t.npy", NETWORK).states.tolist() == EXPECTED
    np.save(tmp_path / "t.npy", np.column_stack([[1, 0], EXPECTED, [7, 7]]))
    table = read_table(tmp_path / "t.npy", NETWORK, label=0, drop="3")
    assert (table.states.tolist(), table.labels.tolist()) == (EXPECTED, [1, 0])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["1.5,-2\n0.25,4000\n"], daemon=True).start()
    assert read_table(pipe, NETWORK).states.tolist() == EXPECTED


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("1,2,3\n4,5,6\n", {}, "3 columns.*--drop"),
        ("1,2\n3,4\n5,6,7\n", {}, "line 3 has 3 cells"),
        ("1,200;3\n4,500;6\n", {}, "thousands"),
        ("", {}, "no row"),
        ("1,2,up\n3,4,down\n", {"label": 2}, "'up'.*left, right"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, text, options, words):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        read_table(tmp_path / "t.csv", NETWORK, **options)


NAMED = "id,size,colour,kind\n7,1.5,red,a\n8,2.5,blue,b\n9,3.5,red,b\n10,4.5,blue,a\n"


@pytest.mark.parametrize(
    ("text", "options", "labels"),
    [
        ("id,size,colour,kind\n1,2,red,b\n2,3,blue,a\n", {}, [1, 0]),
        ("id,size,colour,kind\n1,2,red,b\n2,3,blue,a\n", {"label": "kind", "drop": "id"}, [1, 0]),
        ("Kind;extra;COLOUR;size\nB;0;Red;2\na;0;blue;3\n", {}, [1, 0]),
        ("colour,size\nred,2\nblue,3\n", {}, None),
        ("colour,size,kind\nred,2,\nblue,3,\n", {}, None),
        ("1,2,red,b\n2,3,blue,a\n", {}, [1, 0]),
        ("2,red\n3,blue\n", {}, None),
        ("b,2,red\na,3,blue\n", {"label": 0}, [1, 0]),
    ],
)
def test_a_fitted_network_finds_its_columns(tmp_path, text, options, labels):
    network = fitted_on(tmp_path / "first.csv", NAMED, label="kind", drop="id")
    (tmp_path / "t.csv").write_text(text)
    table = read_table(tmp_path / "t.csv", network, **options)
    assert table.states.tolist() == [[2, 0, 1], [3, 1, 0]]
    assert labels == (None if table.labels is None else table.labels.tolist())


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("id,length,colour,kind\n1,2,red,b\n2,3,blue,a\n", {}, "no column 'size'"),
        (NAMED, {"drop": "size"}, "reads column 'size'"),
        ("2,red,b\n3,blue,a\n", {}, "3 columns.*--label"),
        ("size,colour,kind\n2,red,c\n3,blue,d\n", {}, "'c', 'd'.*a, b"),
    ],
)
def test_a_fitted_network_refuses_other_columns(tmp_path, text, options, words):
    network = fitted_on(tmp_path / "first.csv", NAMED, label="kind", drop="id")
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        read_table(tmp_path / "t.csv", network, **options)


def test_new_categories_and_classes_are_reported(tmp_path):
    network = fitted_on(tmp_path / "first.csv", NAMED, label="kind", drop="id", missing="-9")
    rows = "2,red,b\n3,pink,a\n-9.0,red,a\n4,red,c\n5,red,a\n"
    (tmp_path / "t.csv").write_text("size,colour,kind\n" + rows)
    with pytest.warns(UserWarning) as caught:
        table = read_table(tmp_path / "t.csv", network)
    assert (table.states[:, 0].tolist(), table.labels.tolist()) == ([2, 4, 5], [1, -1, 0])
    assert [each.lines for each in table.report.dropped.values()] == [[4], [3]]
    assert "'pink' in 'colour'" in str(caught[0].message)
    assert "class of 1 row" in str(caught[-1].message)
