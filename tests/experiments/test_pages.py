"""The pages, in a real browser."""

import base64
import functools
import io
import re

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from agents import Controller, compare, load_run, record, record_in_env
from experiments.formatting.breakdowns import share_text
from experiments.replay import page_data, save_replay
from experiments.replay.env_commentary import commentaries_of
from experiments.results import save_report
from experiments.results.notable import notable_episodes
from extraction import Inputs, Layer, Network, Rules, extract, load_network
from extraction.local.significance import input_significance
from shepherd_env import load_scenario
from shepherd_env.drawing.field import viewport_of
from shepherd_env.drawing.palette import ACTIONS, GRASS, on_grass, pale, shades
from tests.references import watched
from tests.references.laws import pendulum_laws
from tests.references.postcard import box_list, moves_standing_at, postcard

HOSTILE = "</script><b>x"


@pytest.fixture(scope="module")
def pair(paddock, tmp_path_factory):
    episodes = {name: record(paddock.controller(name), "paddock", 1) for name in ("network", "c5")}
    path = tmp_path_factory.mktemp("page") / "pair.html"
    save_replay(episodes, path, reference=paddock.controller("network"))
    return path, episodes


def step_of(page):
    return int(page.input_value("#scrub"))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Makes each of `watched.CASES` once, and gives its file and its episode."""

    @functools.cache
    def make(case):
        episode, path = watched.episode_of(case), tmp_path_factory.mktemp("page") / "page.html"
        save_replay(episode, path)
        return path, episode

    return make


@pytest.mark.slow
@pytest.mark.parametrize("case", ["flocks", "pendulum", "lander", "lander laws"])
def test_play_step_scrub_and_link(visit, pages, request, case):
    path, played = request.getfixturevalue("pair") if case == "flocks" else pages(case)
    last = max(each.steps for each in (played.values() if case == "flocks" else [played]))
    page = visit(path, "#step=40")
    assert step_of(page) == 40
    (
        page.click("#forward"),
        page.keyboard.press("Shift+ArrowRight"),
        page.keyboard.press("ArrowLeft"),
    )
    assert step_of(page) == 50 and page.get_attribute("#link", "href").endswith("#step=50")
    page.click("h1"), page.keyboard.press("Space")
    expect(page.locator("#link")).not_to_contain_text("step 50 ")
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Play")
    timeline = page.locator(".timeline canvas").first
    timeline.click(position={"x": (timeline.bounding_box()["width"] + 78) / 2, "y": 30})
    assert step_of(page) == pytest.approx(last / 2, abs=3)
    page.keyboard.press("ArrowUp"), page.keyboard.press("ArrowUp"), page.keyboard.press("Space")
    expect(page.locator("#scrub")).to_have_value(str(last), timeout=20_000)
    assert page.input_value("#speed") == "480"
    page.keyboard.press("Home")
    assert step_of(page) == 0
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_the_pages_action_rule_and_polygons_equal_pythons(visit, pair, paddock):
    page = visit(pair[0])
    for place, (name, episode) in enumerate(pair[1].items()):
        side = page.locator(".side").nth(place)
        models = {
            b: paddock.rules("ecdt" if name == "network" else name, b) for b in paddock.networks
        }
        for step in range(0, episode.steps, episode.steps // 12):
            page.fill("#scrub", str(step))
            state, behaviour = episode.inputs[step].astype(float), episode.behaviours[step]
            rules, move = models[behaviour], paddock.frame.moves[episode.moves[step]]
            number = rules.fired([state])[0]
            assert side.locator(".words").text_content().split()[0].rstrip(",") == move
            assert side.locator(".rule").text_content().startswith(f"Rule {number:,} ")
            drawn = side.locator(".map canvas").evaluate("canvas => ({...canvas.dataset})")
            assert drawn == {
                "rule": str(number),
                "polygons": str(len(list(rules.cells({0: state[0], 2: state[2]})))),
            }
            differs = paddock.networks[behaviour].predict(state) != episode.moves[step]
            assert bool(side.locator(".notice").text_content()) == differs


@pytest.mark.slow
def test_the_jump_to_the_first_disagreement(visit, pair):
    page, (first, second) = visit(pair[0], "#step=300"), pair[1].values()
    parting = next(
        step for step, (a, b) in enumerate(zip(first.moves, second.moves, strict=False)) if a != b
    )
    page.click("#jump")
    assert step_of(page) == parting
    text = page.inner_text("#parting")
    assert "by rule" in text and all(
        f"after {episode.steps:,} steps" in text for episode in (first, second)
    )


@pytest.mark.slow
def test_pointing_shows_a_rule_and_the_list_leads_to_its_steps(visit, pair, paddock):
    page, episode = visit(pair[0]), pair[1]["network"]
    side, rules = page.locator(".side").first, paddock.rules("ecdt", "collect")
    size = side.locator(".map canvas").evaluate("canvas => canvas.clientWidth") - 62
    side.locator(".map canvas").hover(position={"x": 50 + size / 2, "y": 8 + size / 4})
    state = episode.inputs[0] * [1, 0, 1, 0] + [0, 0, 0, 90]
    expect(side.locator(".tip")).to_contain_text(f"Rule {rules.fired([state])[0]}:")
    counts = [int(text.rstrip("×")) for text in side.locator(".list .faint").all_text_contents()]
    assert counts == sorted(counts, reverse=True) and sum(counts) == episode.steps
    (button := side.locator(".list button").first).click()
    assert side.locator(".rule").text_content().split()[1] == button.inner_text().split()[-2]


def test_names_stay_text(visit, paddock, tmp_path):
    network = load_network(paddock.collect, names=[HOSTILE, "b", "c", "d"])
    controller = Controller(extract(network), paddock.drive)
    scenario = load_scenario(max_steps=6)
    table = compare({HOSTILE: controller}, scenario, 2, reference=paddock.controller("network"))
    page = visit(
        save_report(table, {HOSTILE: controller}, tmp_path, reference=paddock.controller("network"))
    )
    assert HOSTILE in page.inner_text("table") and not page.locator("b").count()
    page = visit(tmp_path / "typical.html")
    assert page.inner_text("h1") == HOSTILE and HOSTILE in page.inner_text(".ranges")
    assert "x" not in page.locator("b").all_text_contents()


@pytest.mark.slow
def test_a_long_failure_of_a_large_flock_is_small_and_opens(visit, tmp_path):
    episode = record(lambda state: state.centre - state.dog, load_scenario("open", sheep=100), 0)
    save_replay({"chaser": episode}, path := tmp_path / "long.html")
    assert episode.steps == 8_000 and path.stat().st_size < 5e6
    assert visit(path, "#step=99999").text_content(".status").startswith("out of time")


@pytest.mark.slow
def test_the_report_links_to_the_notable_episodes(visit, paddock, tmp_path):
    stubborn = extract(Network([Layer(np.zeros((4, 4)), [1, 0, 0, 0])], paddock.drive.inputs))
    players = {name: paddock.controller(name) for name in ("network", "ecdt")}
    players["north"] = Controller(paddock.collect, stubborn)
    table = compare(players, load_scenario(max_steps=550), 9)
    typical, worst, upset = notable_episodes(table)
    assert table["ecdt"].steps[typical.place] == np.median(table["ecdt"].steps)
    assert not table[worst.controller].success[worst.place]
    assert upset.controller == "north" and table["network"].success[upset.place]
    page = visit(save_report(table, players, tmp_path))
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert page.locator(".stencil").count() == 3 and page.locator(".charts figure").count() == 3
    page.click("text=The network wins, and the rules lose")
    expect(page.locator(".outcome").first).to_contain_text("runs out of time")
    expect(page.locator(".outcome").last).to_contain_text("succeeds")
    for path in (tmp_path / "upset.html", tmp_path / "report.html"):
        page.set_viewport_size({"width": 360, "height": 740})
        assert visit(path).evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_a_list_says_when_earlier_rules_or_the_default_decide(visit, paddock, tmp_path):
    rules = box_list(paddock.collect, 200)
    episode = record(Controller(rules, paddock.drive), load_scenario(max_steps=90), 3)
    save_replay(episode, tmp_path / "a.html", reference=paddock.controller("network"))
    page, states, said = visit(tmp_path / "a.html"), episode.inputs.astype(float), set()
    for step in range(0, 90, 9):
        page.fill("#scrub", str(step))
        holding = [r for r in rules.listed[:-1] if all(c.holds(states[step]) for c in r.conditions)]
        rivals = [rule.number for rule in holding if rule.action != holding[0].action]
        text, number = page.inner_text(".precedence"), holding[0].number if holding else 201
        assert (f"Rule {number} is the first" if holding else "the default decides") in text
        assert f"overrules rule {rivals[0]}," in text if rivals else "overrules" not in text
        assert page.get_attribute(".map canvas", "data-rule") == str(number)
        shares = [int(each[:-1]) for each in page.locator(".shares b").all_text_contents()]
        expected = 100 * input_significance(paddock.collect, states[step])
        assert shares == pytest.approx(expected, abs=0.51)
        said.add((bool(holding), bool(rivals)))
    assert len(said) == 3


@pytest.mark.slow
def test_a_long_lists_late_steps_keep_their_rule(visit, paddock, tmp_path, monkeypatch):
    monkeypatch.setattr(page_data, "_FULL_STEPS", 5)
    monkeypatch.setattr(page_data, "_MOST_LIST_WORK", 402)
    rules = box_list(paddock.collect, 200)
    episode = record(Controller(rules, paddock.drive), load_scenario(max_steps=20), 2)
    save_replay(episode, tmp_path / "a.html")
    page = visit(tmp_path / "a.html", "#step=11")
    assert "only every 10 steps" in page.inner_text(".change")
    assert page.get_attribute(".map canvas", "data-rule") == str(rules.fired(episode.inputs)[11])
    page.click("#back")
    assert "smallest change" in page.inner_text(".change")


def field_pixels(page, shares):
    address = page.locator(".field canvas").evaluate("canvas => canvas.toDataURL()")
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB")
    x, y = (shares * picture.width).astype(int).T
    return np.asarray(picture, int)[::-1][y, x]


@pytest.mark.slow
def test_the_goal_frames_map_lies_on_the_field(visit, tmp_path):
    episode = record(postcard(), load_scenario("open", max_steps=40), 0)
    save_replay(
        {"card": episode}, tmp_path / "a.html", reference=load_run("open").network_controller
    )
    page, shares = visit(tmp_path / "a.html", "#step=30"), np.random.default_rng(0).random((400, 2))
    pixels = field_pixels(page, shares)[:, None]
    tints = [ImageColor.getrgb(on_grass(colour)) for colour in ACTIONS[:4]]
    matches, (left, bottom, side) = (
        abs(pixels - tints).max(axis=2) <= 2,
        viewport_of(episode.states),
    )
    expected, plain = moves_standing_at(episode, 30, (left, bottom) + side * shares), matches.any(1)
    assert plain.mean() > 0.6 and len(set(expected)) == 4
    assert np.mean(matches.argmax(axis=1)[plain] == expected[plain]) > 0.98
    assert page.inner_text("h1") == "card (tuned)" and "network's move in" in page.inner_text(
        "#about"
    )
    number = episode.controller.collect.fired(episode.inputs)[30]
    assert page.inner_text(".fires").startswith(f"{number}.")
    assert page.inner_text("#glossary").startswith(
        "The line runs"
    ) and "Bearings" not in page.inner_text("body")
    page.uncheck(".overlay input")
    assert np.mean((field_pixels(page, shares) == ImageColor.getrgb(GRASS)).all(axis=1)) > 0.9


@pytest.mark.slow
def test_the_report_and_its_replay_say_where_a_short_list_is_wrong(visit, paddock, tmp_path):
    rules, scenario = paddock.rules("small", "collect"), load_scenario(max_steps=30)
    dogs, networks = {HOSTILE: Controller(rules, paddock.drive)}, paddock.network_controller
    states = record(dogs[HOSTILE], scenario, 0).inputs.astype(float)
    fired, same = rules.fired(states), rules.predict(states) == paddock.collect.predict(states)
    own = fired == fired[9]
    share, precision = share_text(own.mean()), share_text(same[own].mean())
    page = visit(save_report(compare(dogs, scenario, 1), dogs, tmp_path, reference=networks))
    section = page.locator("section.list")
    row = section.locator("tbody tr").nth(fired[9] - 1).locator("td").all_text_contents()
    assert row[1:3] == [share, precision] and HOSTILE in section.locator("h2").inner_text()
    assert (
        "not meant to copy" in section.inner_text() and "where the network" in section.inner_text()
    )

    page = visit(tmp_path / "typical.html", "#step=9")
    assert f"decides {share} of the collecting steps" in page.inner_text(".use")
    assert f"move in {precision} of those" in page.inner_text(".use")
    canvas, said = page.locator(".map canvas"), set()
    size = canvas.evaluate("canvas => canvas.clientWidth") - 62
    for x, y in np.random.default_rng(0).integers(5, size - 5, (8, 2)).tolist():
        state = states[9] * [1, 0, 1, 0] + [0, 360 * x / size - 180, 0, 180 - 360 * y / size]
        canvas.hover(position={"x": 50 + x, "y": 8 + y})
        theirs = paddock.collect.predict(state)
        differs = theirs != rules.predict(state)
        expected = f"Here the network goes {paddock.frame.moves[theirs]}." if differs else ""
        assert page.text_content(".differs") == expected
        said.add(differs)
    assert len(said) == 2


def map_colours(page, places):
    """At shares of the map's side, from its lower left."""
    address = page.locator(".map canvas").evaluate("canvas => canvas.toDataURL()")
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB")
    size = picture.width - 62
    x, y = ((50, 8 + size) + places * (size, -size)).astype(int).T
    return np.asarray(picture, int)[y, x]


@pytest.mark.slow
@pytest.mark.parametrize("case", watched.CASES)
def test_any_environments_page_shows_what_python_decides(visit, pages, case):
    path, episode = pages(case)
    page, model = visit(path), episode.controller
    (commentary,), places = commentaries_of(episode), np.random.default_rng(0).random((300, 2))
    assert not re.search("dog|sheep|flock", path.read_text().partition("<script")[0], re.I)
    assert not re.search("dog|sheep|flock", page.inner_text("body"), re.I)
    said = re.search(r"return of (\S+) in (\d+) steps", page.inner_text("#about"))
    assert float(said[1].replace(",", "")) == pytest.approx(episode.rewards.sum(), 0.01)
    assert int(said[2]) == episode.steps
    for step in range(0, episode.steps, episode.steps // 3):
        page.fill("#scrub", str(step))
        state, action = episode.inputs[step], episode.moves[step]
        assert f"reward {episode.rewards[step] + 0:.3g}," in page.text_content(".status")
        if episode.pictures:
            assert page.get_attribute(".field img", "data-step") == str(step)
            assert page.locator(".field img").evaluate("x => x.decode().then(() => x.width)") > 200
        if isinstance(model, Rules):
            assert page.get_attribute(".map canvas", "data-rule") == str(model.fired([state])[0])
        states = commentary.view(step).states(places)
        if not model.continuous:
            assert page.inner_text(".words").startswith(model.actions[action])
            colours = [
                (pale if number == len(model) else str)(ACTIONS[model.rule(number).action])
                for number in model.fired(states)
            ]
            right = (map_colours(page, places) == [*map(ImageColor.getrgb, colours)]).all(axis=1)
            assert right.mean() > 0.85
            continue
        for output, (low, high) in enumerate(
            zip(model.decision.low, model.decision.high, strict=True)
        ):
            if output:
                page.select_option(".scale select", index=output)
            expected = shades((model.predict(states)[:, output] - low) / (high - low))
            assert np.mean(abs(map_colours(page, places) - expected).max(axis=1) < 12) > 0.7
            assert f"{action[output] + 0:.3g}" in page.inner_text(".words")
        if len(action) > 1:
            page.select_option(".scale select", index=0)
        if isinstance(model, Rules):
            clipped = (model.outputs(state) != action) & (not model.decision.squash)
            told = ["clipped" in text for text in page.locator(".law b").all_text_contents()]
            assert told == clipped.tolist()


@pytest.mark.slow
def test_a_page_with_no_picture_keeps_names_as_text_and_marks_differences(visit, tmp_path):
    laws = pendulum_laws()
    inputs = Inputs(laws.inputs.low, laws.inputs.high, [HOSTILE, "b", "c"])
    named = Rules(laws.tree, inputs, [HOSTILE], laws.decision, laws.origin, laws.listed)
    network = Network([Layer([[0, -0.8, 0.45]], [0.1])], inputs, [HOSTILE], laws.decision)
    episode = record_in_env(named, "Pendulum-v1", pictures=False)
    save_replay({HOSTILE: episode}, tmp_path / "a.html", reference=network)
    page = visit(tmp_path / "a.html")
    differs = abs(network.predict(episode.inputs) - episode.moves)[:, 0] > 0.2
    assert f"differs: {differs.sum()} steps" in page.inner_text(".timeline .legend")
    for step in (differs.argmin(), differs.argmax()):
        page.fill("#scrub", str(step))
        assert ("would set" in page.text_content(".notice")) == differs[step]
    assert page.locator(".field canvas").is_visible() and not page.locator(".field img").count()
    page.locator(".map canvas").hover(position={"x": 90, "y": 90})
    assert all(HOSTILE in page.inner_text(part) for part in (".law", ".tip", ".words", "h1"))
    assert "x" not in page.locator("b").all_text_contents()


@pytest.mark.slow
def test_a_dogs_laws_lie_on_the_field_and_have_no_fidelity_to_discrete_networks(visit, tmp_path):
    dogs, networks = {"laws": watched.steering_dog()}, load_run("open").network_controller
    table = compare(dogs, load_scenario("open", max_steps=40), 1)
    text = visit(save_report(table, dogs, tmp_path, reference=networks)).inner_text("section.list")
    assert "set forward = " in text and "network" not in text
    page, episode = (
        visit(tmp_path / "typical.html", "#step=30"),
        record(dogs["laws"], table.scenario),
    )
    assert "network" not in page.inner_text("main")
    forward, outward = episode.moves[30]
    assert page.text_content(".words") == f"forward = {forward:.3g}, outward = {outward:.3g}"
    number = dogs["laws"].collect.fired(episode.inputs)[30]
    assert page.get_attribute(".map canvas", "data-rule") == str(number)
