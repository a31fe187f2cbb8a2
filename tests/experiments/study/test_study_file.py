import collections
from pathlib import Path

import pytest

from experiments.study.run import plan_study
from experiments.study.study_file import BUILT_IN, load_study
from extraction import Inputs, Layer, Network

P2 = '[[table]]\ndata = "P2"\nrows = 50\n'
ROOT = Path(__file__).parents[3]
MISTAKES = {
    "": ["no problem"],
    "title = ": ["Write TOML"],
    "version = 2\n" + P2: ["version 2", "Upgrade"],
    "titel = 'x'\n" + P2: ["'titel'", "'title'"],
    "[[tabel]]": ["'tabel'", "'table'"],
    "[table]\ndata = 'P2'": ["[[table]]", "double brackets"],
    "data = 'wine'": ["data belongs to one problem"],
    "episodes = 5\n" + P2: ["None of its problems takes episodes"],
    "base = 'papres'": ["'papers'"],
    "base = 'uci'\nonly = ['vine']": ["'vine'", "'wine'"],
    "method = 'c5'\n" + P2: ["methods = [...]"],
    P2 + "epoch = 5": ["[[table]] number 1", "'epochs'"],
    P2 + "networks = 0": ["networks", "from 1"],
    P2 + "networks = true": ["networks", "True"],
    P2 + "learning_rate = nan": ["learning_rate", "nan"],
    P2 + "hidden = [5, 500]": ["hidden layers of 1 to 256"],
    P2 + "hidden = '5,5'": ["hidden", "'5,5'"],
    P2 + "methods = ['c50']": ["[[table]] 'P2'", "'c50'", "'c5'"],
    P2 + "name = '''a\nb'''": ["name", "one line"],
    P2 + "label = 1": ["label applies only to a file"],
    P2 + P2: ["[[table]] number 2", "named 'P2'"],
    P2 + "splits = 1000\nnetworks = 1000": ["over 200,000 jobs"],
    P2 + "[method.lime]\nthreshold = 0.1": ["[method.lime]", "no setting threshold"],
    P2 + "[method.mine]\nbins = 4": ["[method.mine]", "Unknown method"],
    P2 + "[method.network]\nuse = 'c5'": ["another method or controller"],
    P2 + "[method.anchor]\nprecision = 95": ["precision", "95"],
    P2 + "protocol = 'papers'": ["protocol", "'paper'"],
    P2 + "scale = '0-1'": ["scale", "0..1"],
    P2 + "paper_lists = 1": ["paper_lists needs"],
    P2 + "[method.lime]\nselection = 'best'": ["selection", "'best'"],
    P2 + "[method.lime]\nfeatures = 2": ["lime sets features"],
    P2 + "protocol = 'paper'\n[method.lime]\nselection = 'paper'": ["lime's selection"],
    P2 + "name = 'shepherding-c'\n[[shepherding]]": ["'shepherding-c'"],
    "[[table]]": ["either data", "or file"],
    "[[table]]\ndata = 'iris'": ["'iris'"],
    "[[table]]\nfile = 'mine.csv'": ["Give label"],
    P2 + "[[table]]\nfile = 'absent.csv'\nlabel = 0": ["absent.csv", "No such file"],
    P2 + "[[table]]\nfile = 'mine.csv'\nlabel = 'colour'": ["[[table]] 'mine'", "'colour'"],
    "[[ensemble]]\ndata = 'P2'\nmethods = ['ecdt']": ["ecdt needs one network"],
    "[[shepherding]]\nscenario = 'padock'": ["'paddock'"],
    "[[shepherding]]\nframe = 'polar'": ["frame", "'polar'"],
    "[[shepherding]]\nrun = 'absent'": ["absent", "does not exist"],
    "[[shepherding]]\nrun = 'paddock'\nsteps = 9": ["trained already"],
    "[[network]]": ["needs file"],
    "[[network]]\nfile = 'tanh.npz'": ["no bounds", "low and high"],
    "[[network]]\nfile = 'tanh.npz'\nlow = [0]\nhigh = [1]": ["ecdt does not suit"],
    "[[scaling]]\nvary = 'units'": ["needs values"],
    "[[scaling]]\nvary = 'units'\nvalues = [1]": ["values", "from 2"],
}


@pytest.mark.parametrize("text", MISTAKES, ids=lambda text: " ".join(MISTAKES[text]))
def test_a_mistake_is_named_before_any_job_starts(shepherd, study_file, tmp_path, text):
    (tmp_path / "mine.csv").write_text("size,kind\n" + "1,a\n2,b\n" * 10)
    layers = [Layer([[1]], [0], "tanh"), Layer([[1], [0]], [0, 0])]
    Network(layers, Inputs([float("-inf")], [float("inf")])).save(tmp_path / "tanh.npz")
    shepherd("study --out out", study_file(text)).refused(*MISTAKES[text])
    assert not (tmp_path / "out").exists()


def test_bad_arguments_are_refused(shepherd, tmp_path):
    shepherd("study quik --out out").refused("'quick'")
    shepherd("study absent.toml --out out").refused("absent.toml")
    shepherd("study quick").refused("--out")
    shepherd("study quick --out out --data absent").refused("absent is no folder")
    (tmp_path / "report.md").write_text("mine")
    shepherd("study quick --out .").refused("report.md", "another --out")
    shepherd("study quick --out report.md").refused("is a file")


def test_the_built_in_studies_have_the_papers_repeats():
    counts = collections.Counter(
        (entry.problem, entry.stage, entry.place.get("method"))
        for entry in plan_study("papers", None, fetch=False).entries
        if entry.protocol == "held-out"
    )
    for name in ("P2", "wine", "HIGGS"):
        assert counts[name, "network", None] == counts[name, "rules", "anchor"] == 100
    assert counts["shepherding", "network", None] == 10
    assert (
        counts["shepherding", "rules", "cnet"]
        == 2 * counts["shepherding", "herding", "cnet"]
        == 200
    )
    assert counts["shepherding", "rules", "ecdt"] == 20
    assert counts["breast-cancer", "rules", "min-links"] == 5
    assert {key[2] for key in counts if key[:2] == ("samples", "rules")} == {"c5", "cnet", "ecdt"}


@pytest.mark.parametrize("source", [*BUILT_IN, *ROOT.glob("docs/studies/*.toml")], ids=str)
def test_every_study_that_ships_loads(source):
    assert load_study(source).problems


def test_the_first_version_of_the_format_keeps_its_meaning():
    study = load_study(ROOT / "tests/formats/study-v1/study.toml")
    wine, mine, dog = study.problems
    assert (wine.data, wine.splits, wine.networks, wine.epochs) == ("wine", 10, 2, 100)
    assert (mine.file.name, mine.reading, mine.networks) == ("mine.csv", {"label": "kind"}, 3)
    assert not dog.scenario.fence and dog.methods == ("c5", "coarse")
    assert study.methods["c5"].settings == {"rule_set": True}
    assert (study.methods["coarse"].use, study.methods["coarse"].settings) == ("lime", {"bins": 4})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_alike(study_file, encoding):
    text = 'title = "Über"\n' + P2
    assert load_study(study_file(text)) == load_study(
        study_file(text.replace("\n", "\r\n"), encoding)
    )


def test_a_changed_setting_makes_new_jobs_only_of_what_it_touches(study_file):
    start = P2 + "splits = 2\nnetworks = 2\n[[shepherding]]\nnetworks = 1\nextractions = 2\n"

    def new_jobs(text, seed=None):
        old = {x.job.key for x in plan_study(study_file(start), None, fetch=False).entries}
        entries = plan_study(load_study(study_file(text), seed), None, fetch=False).entries
        return [entry for entry in entries if entry.job.key not in old], len(old)

    def touched(text, *keys):
        places = [{"stage": x.stage, "problem": x.problem, **x.place} for x in new_jobs(text)[0]]
        return {tuple(map(place.get, keys)) for place in places}

    assert not touched('title = "Other"\n' + start + 'name = "renamed"')
    assert touched(start + "episodes = 7", "stage") == {("herding",)}
    assert touched(start + "[method.anchor]\nbins = 4", "method") == {("anchor",)}
    assert touched(start.replace("networks = 2", "networks = 3"), "network") == {(3,)}
    assert touched(start.replace("extractions = 2", "extractions = 3"), "extraction") == {(3,)}
    assert touched(start + "list_extractions = 3", "method") == {("lime",), ("slime",), ("anchor",)}
    assert touched("epochs = 9\n" + start, "problem") == {("P2",)}
    assert ("ecdt",) not in touched(start + "samples = 99", "method")
    reseeded, count = new_jobs(start, seed=1)
    assert len(reseeded) == count
