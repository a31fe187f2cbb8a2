"""New tables, as people save them."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction import InputError
from extraction.tables import limits
from extraction.tables.numbers import parse_numbers
from extraction.tables.reader import read_table

HEADER = ["größe, cm", "income", "colour", "class"]
_rng = np.random.default_rng(0)
ROWS = [
    [round(_rng.normal(), 2), round(_rng.uniform(500, 9e4), 1), colour, kind]
    for colour, kind in zip(
        ["red", "dark green", "café"] * 8, ["yes", "no", "no", "yes"] * 6, strict=True
    )
]
STATES = [[a, b, c == "café", c == "dark green", c == "red"] for a, b, c, _ in ROWS]
LABELS = [row[3] == "yes" for row in ROWS]
BODY = "".join(f"{i / 4},{i * 7 % 5},{'ab'[i % 2]}\n" for i in range(1, 21))


@pytest.fixture
def read(tmp_path):
    def read(content, label="c", **options):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, label=label, **options)

    return read


def delimited(rows, separator=",", **style):
    csv.writer(text := io.StringIO(), delimiter=separator, **style).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def assert_is_the_table(table):
    assert (table.states.tolist(), table.labels.tolist()) == (STATES, LABELS)


@pytest.mark.filterwarnings("ignore:.*not UTF-8")
@settings(max_examples=60)
@given(
    separator=st.sampled_from(",;\t| "),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    number=st.sampled_from(["{}", "{:.6e}", "{:,}"]),
    missing=st.sampled_from(["?", "NA", "n/a", "#N/A", "NaN"]),
    ways=st.sets(st.sampled_from(["comma", "title", "header", "gaps", "names", "quotes", "gzip"])),
)
def test_every_way_of_saving_gives_the_same_table(
    tmp_path_factory, separator, encoding, line_end, number, missing, ways
):
    marks = str.maketrans(".,", ",.") if "comma" in ways else {}
    rows = [[*(number.format(x).translate(marks) for x in row[:2]), *row[2:]] for row in ROWS]
    rows = [[missing, *rows[0][1:]], *rows, [*rows[0][:3], missing]]
    row_names = {"names", "header"} <= ways
    if row_names:  # as R writes them
        rows = [[i, *row] for i, row in enumerate(rows, 1)]
    if "gaps" in ways:
        rows = [*rows[:3], [], *rows[3:], []]
    rows = [["Survey 2024"], []] * ("title" in ways) + [HEADER] * ("header" in ways) + rows
    text = delimited(rows, separator, lineterminator=line_end, quoting=int("quotes" in ways))
    path = tmp_path_factory.getbasetemp() / "saved"
    path.write_bytes((gzip.compress if "gzip" in ways else bytes)(text.encode(encoding)))
    table = read_table(path, label=3 + row_names)
    assert_is_the_table(table)
    assert table.report.rows_dropped == 2
    assert table.inputs.names[0] == (HEADER[0] if "header" in ways else "x0")


@pytest.mark.parametrize(
    "rows",
    [
        [["Exported", "today"], [], HEADER, *ROWS],
        [["Body", "", "Other", ""], HEADER, *ROWS],
        [HEADER, ["[cm]", "€", "", ""], *ROWS],
        [HEADER, *ROWS[:9], HEADER, *ROWS[9:]],
        [HEADER, *ROWS, ["Total", 1, "red", "no"]],
        [HEADER, *ROWS, [*(sum(row[i] for row in ROWS) for i in (0, 1)), "red", "no"]],
        [HEADER, *ROWS[:9], ["# second day"], *ROWS[9:], [], ["Source: our survey"]],
        [[], *(["", *row, ""] for row in [HEADER, *ROWS])],
        [["", *HEADER], *([i, *row] for i, row in enumerate(ROWS))],
    ],
)
@pytest.mark.parametrize("save", [delimited, lambda rows: workbook(notes=[["Hello"]], data=rows)])
def test_what_surrounds_a_table_is_skipped(read, rows, save):
    table = read(save(rows), "class")
    assert_is_the_table(table)
    assert table.inputs.names[:3] == ("größe, cm", "income", "colour is café")


def test_a_data_frame_and_numbered_columns(read):
    assert_is_the_table(read_table(pd.DataFrame(ROWS, columns=HEADER), label="class"))
    assert_is_the_table(read(pd.DataFrame(ROWS).to_csv(index=False), 3))


def test_the_report_says_how_and_why(read):
    table = read("Title\na;b;c\n" + "?;1;a\n1;2\n" + BODY.replace(",", ";").replace(".", ","))
    assert str(table.report).split("t.csv ")[1].splitlines() == [
        "as semicolon-separated text in utf-8, with the header on line 2, decimal commas.",
        "Skipped 1 line above the table.",
        "Kept 20 rows, and dropped 2.",
        "  1 for having too few cells (line 4)",
        "  1 for a missing value in a, c (line 3)",
    ]


THOUSANDS = "a;c\n" + "".join(f"{i},250;{'xy'[i % 2]}\n" for i in range(1, 9))


@pytest.mark.parametrize(
    ("content", "words", "options", "first"),
    [
        (THOUSANDS, "'1,250'.*--decimal", {"decimal": "comma"}, 1.25),
        (THOUSANDS, "'1,250'.*--decimal", {"decimal": "point"}, 1250),
        (THOUSANDS.replace(",", "."), "'1.250'.*--decimal", {"decimal": "comma"}, 1250),
        ("a,b,c\n9,n.d.,a\n" + BODY, "line 2 has 'n.d.'.*--missing", {"missing": "n.d."}, 0.25),
        ("a,b,c\n9,n.d.,a\n" + BODY, "--drop", {"drop": "b"}, 9),
        ("a\tc\n" + "873\tx\n3.927\ty\n" * 4, "'3.927'.*--decimal", {"decimal": "point"}, 873),
        ("400,500,kind\n" + BODY, "--header 1", {"header": 1}, 0.25),
        ("x,y\n" + BODY, "2 names.*3 cells", {"header": "none"}, 0.25),
        (workbook(one=[[2, "a"], [2, "b"]] * 4, two=[[3, "a"], [3, "b"]] * 4), "one, two.*--sheet", {"sheet": "two"}, 3),
        (BODY.replace(",", ":"), "--separator", {"separator": ":"}, 0.25),
    ],
    ids=range(10),
)  # fmt: skip
def test_an_ambiguity_names_the_option_that_settles_it(read, content, words, options, first):
    with pytest.raises(InputError, match=words):
        read(content, -1)
    assert read(content, -1, **options).states[0, 0] == first


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no rows"),
        ("a,b,c\n" + BODY + "1,5,2,a\n", "line 22 has 4 cells, not 3"),
        ('a,b,c\n1,2,"a\n' + BODY, "quote on line 2"),
        ("a,b,c\n(1.5),2,a\n" + BODY, r"line 2 has '\(1.5\)'"),
        ('a,b,c\n"1,5",2,a\n' + BODY, "line 2 has '1,5'"),
        ("a,b,c\n1e99,2,a\n" + BODY, "too large"),
        ("a,b,c\n5%,2,a\n" + BODY, "only some numbers.*%"),
        ("a,b,c\n" + BODY.replace(",", " kg,").replace("kg,a", ",a").replace("kg,b", ",b"), "'0.25 kg'"),
        ("a b c\n1 a\n" + BODY.replace(",", " "), "line 2 has 2 cells"),
        ("a,c,c\n" + BODY, "columns 1, 2"),
        ("a,b,d\n" + BODY, "no column 'c'.*a, b, d"),
        ("c,b,a\n" + BODY, "too many different values"),
        ("a,b,c\n" + BODY.replace("b", "a"), "one class"),
        (gzip.compress(BODY.encode())[:-9], "damaged"),
        (workbook(data=ROWS)[:-40], "damaged"),
        (bytes(range(256)), "not text"),
        (b"\xd0\xcf\x11\xe0", ".xls"),
    ],
    ids=range(17),
)  # fmt: skip
def test_what_cannot_be_read_is_named(read, content, words):
    with pytest.raises(InputError, match=f"t.csv.*{words}"):
        read(content)


@pytest.mark.parametrize(
    ("cell", "words", "inputs"),
    [
        (lambda i: i + 1, "looks like an id.*add --drop 0", 3),
        (lambda i: f"P{i}", "looks like an id.*left out", 2),
        (lambda i: f"2024-01-{i % 3 + 10}", "dates", 2),
        (lambda i: "", "is empty", 2),
        (lambda i: ["red", "blue", "Red"][i % 3], "'red' and 'Red'.*count as one", 4),
        (lambda i: ["Aa", "aa"][i % 2], "count as different", 4),
        (lambda i: ["1", "2", "more"][i % 3], "mixes numbers with words", 5),
    ],
)
def test_an_odd_column_is_pointed_out(read, cell, words, inputs):
    rows = "".join(f"{cell(i)},{row}" for i, row in enumerate(BODY.splitlines(True)))
    with pytest.warns(UserWarning, match=words):
        assert len(read("z,a,b,c\n" + rows).inputs) == inputs


def test_categories_as_written_and_other_encodings(read):
    text = "страна,b,c\n" + "NA,1,a\nDE,2,b\nFR,2,a\n" * 4
    with pytest.warns(UserWarning):
        guessed = read(text.encode("cp1251"))
    assert "--encoding" in guessed.report.warnings[0] and len(guessed) == 8
    table = read(text.encode("cp1251"), encoding="cp1251", categorical="страна,b")
    assert table.inputs.names[2:] == ("страна is NA", "b is 1", "b is 2")


@pytest.mark.filterwarnings("ignore:.*not UTF-8")
@pytest.mark.parametrize("word", ["€5", "°C", "naïve", "ÄÖÜ", "½"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_text_that_is_unlike_prose_keeps_its_encoding(read, word, encoding):
    table = read(f"{word},b,c\n{BODY}".encode(encoding))
    assert table.inputs.names[0] == word and table.report.read_as[0].endswith(encoding)


@pytest.mark.parametrize(("byte", "encoding"), [(b"\xe9", "cp1252"), (b"\x81", "latin-1")])
def test_the_last_line_can_decide_the_encoding(read, byte, encoding):
    with pytest.warns(UserWarning, match=f"read as {encoding}, which gives 'caf"):
        read(("a,b,c\n" + BODY * 2_000).encode() + b"# caf" + byte)


@pytest.mark.parametrize(
    ("top", "row"),
    [("", "{},5 {}"), ("# logger 1, Monday\n# units: m, s\n", "{},5;{}"), ("", '"{},5", "{}"')],
)
def test_a_decimal_comma_is_not_a_separator(read, top, row):
    table = read(top + "".join(row.format(i, i % 2) + "\n" for i in range(12)), 1)
    assert table.states[:, 0].tolist() == [i + 0.5 for i in range(12)]


def test_a_title_is_no_header_over_row_names(read):
    table = read("My data\n" + "".join(f"{i * 7 % 13} {i} {'ab'[i % 2]}\n" for i in range(9)), 2)
    assert table.inputs.names == ("x0", "x1")


def test_a_hash_can_start_a_category(read):
    rows = "".join(f"{['#1', 'x'][i % 2]},{row}" for i, row in enumerate(BODY.splitlines(True)))
    table = read("# a comment\nz,a,b,c\n" + rows)
    assert (len(table), table.inputs.names[0]) == (20, "z is #1")


def test_names_with_commas_can_be_dropped(read):
    table = read(delimited([HEADER, *ROWS]), "class", drop="größe, cm,2")
    assert table.inputs.names == ("income",)


@given(st.lists(st.floats(-1e30, 1e30) | st.none(), max_size=20), st.sampled_from(".,"))
def test_numbers_keep_every_bit(values, mark):
    cells = ["?" if x is None else repr(x).replace(".", mark) for x in values]
    parsed = parse_numbers(np.array(cells, np.dtypes.StringDType()), mark)
    np.testing.assert_array_equal(parsed, np.array(values, float))


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=100)
@given(st.lists(st.sampled_from([*'\n\n\n,,,; \t"#.-?01', "a", "b", "2.5", BODY]), max_size=30))
def test_no_text_gives_a_crash(tmp_path_factory, parts):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_text("".join(parts))
    try:
        table = read_table(path, label=-1)
    except InputError as error:
        assert "damaged" not in str(error)  # which is how a fault of the reader's own would show
    else:
        assert np.isfinite(table.states).all() and table.labels.min() == 0


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_BYTES", 2**20), ("MAX_ROWS", 5_000), ("MAX_CELLS", 15_000)]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_table_past_a_limit_is_refused_before_it_is_parsed(read, monkeypatch, limit, value, pack):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="over the limit"):
        read(pack(("a,b,c\n1,2,3,4\n" + BODY * 7_000).encode()))
