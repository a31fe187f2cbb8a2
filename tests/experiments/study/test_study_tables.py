import subprocess

import numpy as np
import pytest
from scipy import stats

from experiments.formatting.typesetting import Sheet, cells, latex, latex_document, markdown
from experiments.study.jobs.rules import papers_counts
from experiments.study.paper_tables import spread_text
from experiments.study.published import Spread
from experiments.study.statistics import compare_methods
from extraction import Inputs, Layer, Network, extract
from tests.references.programs import needs

NAMES = ["=1+1", "R&D 5% a_b", r"\input{x} $#~^", "[a]|*b* <i>", '--"`', "Größe 羊 ő"]
SHEET = Sheet("rules", NAMES[1], NAMES[1:3], [cells(name, "1 ± 2") for name in NAMES], NAMES)


def test_the_tests_are_the_textbook_ones():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(3, 1, 8), rng.normal(1, 2, 11), rng.normal(2, 1, 5)
    found = compare_methods({"b": b, "a": a, "c": c}, higher_is_better=True)
    between = sum(len(x) * (x.mean() - np.r_[a, b, c].mean()) ** 2 for x in (a, b, c)) / 2
    within = sum(len(x) * x.var() for x in (a, b, c)) / 21
    assert found.anova == pytest.approx((between / within, stats.f.sf(between / within, 2, 21)))
    errors = np.array([a.var(ddof=1) / 8, b.var(ddof=1) / 11])
    t, freedom = (
        (a.mean() - b.mean()) / errors.sum() ** 0.5,
        errors.sum() ** 2 / (errors**2 / [7, 10]).sum(),
    )
    assert found.t_tests["b"] == pytest.approx((t, 2 * stats.t.sf(t, freedom)))
    assert found.best == ("a",) and found.p >= max(x.p for x in found.t_tests.values())
    assert compare_methods({"a": a, "b": b}, higher_is_better=False).best == ("b",)


def test_constant_and_single_samples_give_no_false_verdict():
    exact = np.ones(5)
    assert compare_methods({"a": exact, "b": exact * 0.9}, True).p == 0
    tied = compare_methods({"a": exact, "b": exact, "c": np.linspace(0.1, 0.2, 5)}, True)
    assert (tied.best, tied.p) == (("a", "b"), 1)
    assert compare_methods({"a": exact[:1], "b": np.linspace(0.1, 0.2, 5)}, True).p is None


def test_only_an_exact_share_reads_100():
    assert spread_text(Spread(99.999, 0.001), share=True) == "99.99 ± 0.00"
    assert spread_text(Spread(100, None), share=True) == "100.00"


def test_the_papers_counts_on_a_network_that_can_be_counted_by_hand():
    same = Layer(np.eye(2), [0, 0], "relu")
    network = Network([same, same, Layer([[0, 0], [1, 0]], [0.5, 0])], Inputs([-1, -1], [1, 1]))
    exact = extract(network)
    assert len(exact) == 6 and papers_counts(exact, network) == (4, 2 + 2 + 1)
    c5, cnet = (extract(network, x, samples=200, rule_set=True) for x in ("c5", "cnet"))
    assert papers_counts(c5, network) == (2, 1) and papers_counts(cnet, network) == (2, 2 + 1)


def test_names_stay_text_in_latex_and_markdown():
    tex, text = (" ".join(write(SHEET).split()) for write in (latex, markdown))
    assert r"R\&D 5\% a\_b & 1 $\pm$ 2 \\" in tex and r"\input" not in tex
    assert r"| \[a\]\|\*b\* \<i\> | 1 ± 2 |" in text


@needs("pdflatex")
def test_latex_compiles_any_name(tmp_path):
    (tmp_path / "latex").mkdir()
    (tmp_path / "latex/rules.tex").write_text(latex(SHEET), "utf-8")
    (tmp_path / "tables.tex").write_text(latex_document([SHEET]))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "tables"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert ran.returncode == 0, ran.stdout[-1_000:]
