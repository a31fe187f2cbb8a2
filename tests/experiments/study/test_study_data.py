import functools
import gzip
import http.server
import threading
import zipfile

import numpy as np
import pytest

from experiments.study.data_sets import DATA_SETS, find_files, p2_table, read_data_set
from experiments.study.description import TableProblem
from experiments.study.jobs.packing import packed_table
from experiments.study.sources import MissingDataError, Sources


def made_up(name, count=None):
    """Rows with the shape of a known set: their features, and their classes."""
    known, rng = DATA_SETS[name], np.random.default_rng(0)
    count = count or known.shape[0]
    features = rng.normal(size=(count, known.shape[1] - 1)).round(3)
    return features, np.arange(count) % known.classes


def text(features, classes, label=0, separator=",", word="{}"):
    rows = [[*map(str, row)] for row in features.tolist()]
    for row, each in zip(rows, classes, strict=True):
        row.insert(label, word.format(each))
    return "".join(separator.join(row) + "\n" for row in rows)


def table_of(name, folder=None, rows=None, sources=None):
    sources = sources or Sources(folder, True, lambda text: None)
    return sources.table(TableProblem(name=name, data=name, rows=rows), 0)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that a server of our own offers as the repository, and the paths asked for."""
    folder, asked = tmp_path / "served", []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("SHEPHERD_DATA_URL", f"http://127.0.0.1:{server.server_port}/")

    def offer(path):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        return folder / path

    yield offer, asked
    server.shutdown()
    server.server_close()


def test_p2_is_uniform_in_its_ring():
    table = p2_table(5_000, 3)
    squares = (table.states**2).sum(axis=1)
    assert ((np.array(table.classes)[table.labels] == "outside") == (squares >= 5)).all()
    square = np.random.default_rng(0).uniform(0, 6**0.5, (100_000, 2))
    ring = square[abs((square**2).sum(axis=1) - 5) <= 1]
    ours, plain = (
        np.histogram2d(*x.T, 4, [(0, 2.45)] * 2)[0] / len(x) for x in (table.states, ring)
    )
    assert abs(squares - 5).max() < 1.00001 and abs(ours - plain).max() < 0.02


def test_the_label_is_found_first_or_last(tmp_path):
    features, classes = made_up("new-thyroid")
    for label in (0, 5):
        (tmp_path / "new-thyroid.data").write_text(text(features, classes, label))
        table = table_of("new-thyroid", tmp_path)
        assert (table.states == features).all() and (table.labels == classes).all()


def test_originals_with_their_headers_read_as_copies_without(tmp_path):
    features, classes = made_up("segment")
    names = ",".join(f"MEAN-{letter}" for letter in "ABCDEFGHIJKLMNOPQRS")
    lisp = ";;; -*- Mode:Common-Lisp; Base:10 -*-\n;;; *-* Last-edit: 21-Nov-90 *-*\n"
    tables = []
    for top in (f"class,{names}\n\n", f"\n\n\n{names}\n\n", f"{lisp}\n{names}\n\n"):
        for suffix, rows in (("data", slice(210)), ("test", slice(210, None))):
            body = text(features[rows], classes[rows], word="KIND{}")
            (tmp_path / f"segmentation.{suffix}").write_text(top + body)
        tables.append(table_of("segment", tmp_path))
    assert (tables[0].states == features).all() and len(set(map(packed_table, tables))) == 1

    features, classes = made_up("climate")
    header = "Study Run " + " ".join(f"vconst_{n}" for n in range(18)) + " outcome\n"
    (tmp_path / "below").mkdir()
    content = header + text(features, classes, 20, "   ")
    (tmp_path / "below/pop_failures.dat.gz").write_bytes(gzip.compress(content.encode()))
    assert (table_of("climate", tmp_path).states == features[:, 2:]).all()


@pytest.mark.parametrize(
    ("name", "rows", "attributes"),
    [("new-thyroid", 215, 5), ("dermatology", 358, 34), ("segment", 2310, 19), ("ecoli", 336, 7),
     ("climate", 540, 18), ("breast-cancer", 683, 9), ("credit-screening", 653, 15)],
)  # fmt: skip
def test_the_real_sets_have_their_known_sizes(reference_tables, name, rows, attributes):
    known = DATA_SETS[name]
    table = read_data_set(known, find_files(known, reference_tables), None)
    assert (len(table), len(table.inputs.attributes)) == (rows, attributes)
    assert len(table.classes) == known.classes


def test_a_set_is_downloaded_once_and_a_bad_download_is_not_kept(served):
    offer, asked = served
    with pytest.raises(MissingDataError, match="answers 404"):
        table_of("wine")
    features, classes = made_up("wine")
    offer("wine/wine.data").write_text(text(features[:100], classes[:100]))
    with pytest.raises(MissingDataError, match="expected 178 rows"):
        table_of("wine")
    offer("wine/wine.data").write_text(text(features, classes))
    asked.clear()
    assert (table_of("wine").states == features).all() and len(table_of("wine", rows=50)) == 50
    assert asked == ["/wine/wine.data"]


def test_an_archive_gives_only_the_files_that_are_wanted(served, tmp_path):
    features, classes = made_up("occupancy")
    served[0]("00357/occupancy_data.zip").write_text("<html>Moved</html>")
    with pytest.raises(MissingDataError, match="not a zip file"):
        table_of("occupancy")
    with zipfile.ZipFile(served[0]("00357/occupancy_data.zip"), "w") as archive:
        archive.writestr("../stray.txt", "x")
        for name, rows in zip(
            DATA_SETS["occupancy"].files, np.array_split(range(20_560), 3), strict=True
        ):
            archive.writestr(name, text(features[rows], classes[rows], 7))
    assert (table_of("occupancy").states == features[:, 2:]).all()
    assert not list(tmp_path.rglob("stray.txt"))


def test_only_the_first_rows_of_higgs_are_read(served):
    features, classes = made_up("HIGGS", 2_000)
    whole = gzip.compress(text(features, classes, word="{:.18e}").encode())
    (path := served[0]("00280/HIGGS.csv.gz")).write_bytes(whole[: len(whole) // 2])
    for folder in (None, path.parent):
        table = table_of("HIGGS", folder, rows=60)
        assert (table.states == features[:60]).all() and (table.labels == classes[:60]).all()
        with pytest.raises(MissingDataError, match="ended before"):
            table_of("HIGGS", folder, rows=1_900)


def test_a_silent_server_is_tried_once():
    sources = Sources(None, True, (said := []).append)
    for name in ("wine", "wifi"):
        with pytest.raises(MissingDataError, match=r"does not answer.*--data"):
            table_of(name, sources=sources)
    assert said == ["Downloading wine"]


def test_a_dry_run_names_missing_data_and_touches_nothing(shepherd, served, tmp_path):
    listed = shepherd("study significance --out out --dry-run --json").json
    assert listed["to_download"] == ["breast-cancer", "credit-screening"]
    assert list(listed["skipped"]) == ["pima"] and listed["likely_cpu_seconds"] > 0
    assert listed["jobs_to_run"] == len(listed["jobs"]) == 2 * 5 * (1 + 2 * (1 + 12))
    assert "Would skip wine: . lacks wine.data." in shepherd("study uci --dry-run --data .").out
    shepherd("study uci --out out --data .").refused("None of the study's data")
    made = [x for x in tmp_path.rglob("*") if "matplotlib" not in x.parts and x.name != "cache"]
    assert not served[1] and not made
