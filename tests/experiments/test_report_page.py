"""The comparison's report, in a real browser."""

import io
import itertools
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor

from agents import Heuristic, compare, load_run, record
from experiments import cli
from experiments.replay import save_replay
from experiments.results import episode_pages, save_report
from extraction.methods import METHODS
from shepherd_env import load_scenario
from shepherd_env.drawing.palette import THEME

RUN = "Ann's <b> run"
PLAYERS = ["heuristic", "heuristic4", "routed", "small", "ecdt", "ecdt/network", "network/ecdt"]
WORDS = """() => [...document.querySelectorAll("figure :is(span, figcaption)")].map((x) => {
  const {left, top, right, bottom} = x.getBoundingClientRect();
  return [x.textContent, parseFloat(getComputedStyle(x).fontSize), left, top + 3, right, bottom - 3];
})"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """One short episode, which all fail. The network is only the reference."""
    folder = tmp_path_factory.mktemp("report")
    shutil.copytree(load_run("gate").path, folder / RUN)
    (folder / "short gate.toml").write_text('base = "gate"\nmax_steps = 30')
    options = "--episodes 1 --seed 2 --sheep 7 --neighbours 1 --dogs 2 --noise 0.1234567 --out out"
    players = ["--controllers", ",".join(PLAYERS), "--scenario", "short gate.toml"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert cli.run(["compare", RUN, *players, *options.split()]) == 0
    return folder / "out" / "report.html"


def still(state):
    return 0 * state.dog


@pytest.mark.slow
def test_every_controller_is_explained_and_the_reference_has_a_row(visit, report):
    page = visit(report)
    names = [*PLAYERS[:3], "small (tuned)", *PLAYERS[4:], "network"]
    assert page.locator("table").first.locator("tbody th").all_text_contents() == names
    assert page.locator("dt").all_text_contents() == names
    said = dict(zip([*PLAYERS, "network"], page.locator("dd").all_text_contents(), strict=True))
    assert len(set(said.values())) == len(names)
    assert "four compass moves" in said["heuristic4"] and "route" in said["routed"]
    assert METHODS["ecdt"].help in said["ecdt"] and "closed loop" in said["small"]
    assert re.search("Collecting: rules .*EC-DT.* Driving: the trained", said["ecdt/network"])
    assert page.inner_text("#summary").startswith("No controller succeeds")
    assert "Every controller fails on this seed" in page.inner_text("li:has([href='worst.html'])")


@pytest.mark.slow
def test_a_pasted_command_replays_that_episode(visit, report, shepherd, monkeypatch):
    words = shlex.split(visit(report).inner_text("li:has([href='worst.html']) code"))
    monkeypatch.chdir(report.parents[1])
    assert words[0] == "shepherd" and shepherd("", *words[1:]).status == 0
    again, linked = (x.read_text() for x in (Path(words[-1]), report.with_name("worst.html")))
    assert again.partition('id="data"')[2] == linked.partition('id="data"')[2] != ""


@pytest.mark.slow
def test_an_episode_names_its_run_and_leads_back(visit, report):
    page = visit(report.with_name("typical.html"))
    assert RUN in page.inner_text("header") and RUN in page.title()
    page.click("header a")
    assert page.url == report.as_uri() and RUN in page.inner_text("h1")


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1200])
def test_the_figures_fit_and_their_words_are_legible_and_apart(visit, report, width):
    page = visit(report)
    page.set_viewport_size({"width": width, "height": 800})
    words = page.evaluate(WORDS)
    assert [text for text, *_ in words].count("network/ecdt") == 4  # in each chart
    assert all(size >= 12 and left >= 0 and right <= width for _, size, left, _, right, _ in words)
    for first, second in itertools.combinations(words, 2):
        starts, ends = np.maximum(first[2:4], second[2:4]), np.minimum(first[4:], second[4:])
        assert (ends - starts).min() <= 0.5, (first, second)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    cut = page.locator(".scroll").evaluate_all("x => x.some(y => y.scrollWidth > y.clientWidth)")
    assert cut == (width == 390)


@pytest.mark.slow
def test_the_dark_theme_has_no_white_figure_and_shows_the_field(visit, report):
    page = visit(report)
    page.emulate_media(color_scheme="dark")
    pixels = np.asarray(Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB"))
    assert (pixels.min(axis=2) > 240).mean() < 0.01
    assert page.inner_text("#field h2") == "The field: short gate.toml"
    field = Image.open(io.BytesIO(page.locator("#field svg").screenshot())).convert("RGB")
    colours = {colour for _, colour in field.getcolors(2**24)}
    for name in ("grass", "obstacle", "target", "player"):
        assert ImageColor.getrgb(THEME[name][1]) in colours, name


@pytest.mark.slow
def test_a_maps_departures_are_where_the_network_differs(visit, paddock, tmp_path):
    dogs, scenario = {"c5": paddock.controller("c5/network")}, load_scenario(max_steps=1)
    table = compare(dogs, scenario, 1)
    page = visit(save_report(table, dogs, tmp_path, reference=paddock.network_controller))
    picture = Image.open(io.BytesIO(page.locator(".stencil").screenshot())).convert("RGB")
    red = np.asarray(picture.resize((200, 200)))[::-1, :, 1] < 140
    across, up = np.meshgrid(*[np.linspace(-179.1, 179.1, 200)] * 2)
    states = np.stack(np.broadcast_arrays(40, across, 40, up), axis=-1).reshape(-1, 4)
    differs = dogs["c5"].collect.predict(states) != paddock.collect.predict(states)
    assert (red.ravel() & differs).sum() > 0.7 * (red.ravel() | differs).sum()


@pytest.mark.slow
def test_one_of_a_thing_is_never_plural(visit, report, shepherd):
    ones = "--controllers heuristic --episodes 1 --neighbours 1"
    texts = [visit(x).inner_text("body") for x in (report, report.with_name("typical.html"))]
    texts += [shepherd(f"compare open {ones} {x}").out for x in ("", "--sheep 1,2 --out a.tex")]
    texts += [x.read_text() for x in (Path("a.tex"), report.with_name("comparison.tex"))]
    for text in texts:
        assert re.search(r"\b1 (episode|neighbour)\b", text)
        assert not re.search(r"(?<![\d.,])1 (episode|neighbour|step)s|eeds (\d+) to \2\b", text)


@pytest.mark.slow
def test_a_worker_writes_the_same_page_and_is_given_no_users_code(paddock, tmp_path, monkeypatch):
    dogs, networks = {"small": paddock.controller("small")}, paddock.network_controller
    table, own = compare(dogs, load_scenario(max_steps=9), 1), {"still": still}
    save_report(table, dogs, tmp_path / "here", reference=networks)
    fetched, fetch = [], episode_pages._fetch
    monkeypatch.setattr(episode_pages, "_fetch", lambda *x: fetched.append(x[2]) or fetch(*x))
    monkeypatch.setattr(episode_pages, "_LONG", 0)
    monkeypatch.setattr(episode_pages, "_SPARE_CORES", 1)
    save_report(table, dogs, tmp_path / "away", reference=networks)
    save_report(compare(own, table.scenario, 1), own, tmp_path / "own")
    assert [each.exception() for each in fetched] == [None]
    here, away = (
        {x.name: x.read_text() for x in tmp_path.glob(f"{y}/*")} for y in ("here", "away")
    )
    assert here == away and len(here) == 3


def test_the_result_comes_first_and_a_call_replays_an_episode(visit, tmp_path, monkeypatch):
    controllers = {"it's still": still, "any": Heuristic(), "four": Heuristic(four_moves=True)}
    scenario = load_scenario(max_steps=1500)
    comparison = compare(controllers, scenario, 6, reference="four")
    page = visit(save_report(comparison, controllers, tmp_path))
    first, second, *_ = page.locator("#summary p").all_text_contents()
    assert first == (
        "any and four succeed most often, in 6 of 6 episodes. "
        f"Of these, any is quickest, at {comparison['any'].mean_steps:.0f} steps on average."
    )
    assert (
        second.startswith("Against four (100% success, ") and "it's still succeeds less" in second
    )
    assert page.inner_text("dd") == "A controller of your own."
    assert page.inner_text("#field h2") == "The field: paddock"
    worst = page.locator("li:has([href='worst.html'])")
    assert "No other controller fails" in worst.inner_text()
    monkeypatch.chdir(tmp_path)
    known = {"controllers": controllers, "comparison": comparison}
    exec(worst.locator("code").inner_text(), known | {"record": record, "save_replay": save_replay})
    again = visit(tmp_path / "episode.html").inner_text("#about")
    assert again == visit(tmp_path / "worst.html").inner_text("#about")
