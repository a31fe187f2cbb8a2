"""The page for fields, teams and frames of one's own, in a real browser."""

import base64
import gzip
import json

import numpy as np
import pytest
from PIL import ImageColor

from agents import Controller, Heuristic, load_run, record
from experiments.replay import save_replay
from extraction import extract
from shepherd_env import load_scenario
from shepherd_env.drawing.field import viewport_of
from shepherd_env.drawing.palette import THEME
from tests.experiments.test_pages import field_pixels
from tests.references import watched
from tests.references.postcard import postcard

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    episode = record(postcard(), load_scenario("gate", dogs=3, max_steps=90), 1)
    path = tmp_path_factory.mktemp("page") / "team.html"
    save_replay(episode, path, reference=load_run("open").network_controller, dog=2)
    return path, episode


def shares_of(episode, points):
    left, bottom, side = viewport_of(episode.states)
    return (np.array(points) - (left, bottom)) / side


def picked(page):
    return int(page.inner_text("#dogs [aria-pressed=true]"))


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_walls_the_waypoint_and_the_planners_trail_are_on_the_field(visit, team, theme):
    page, episode = visit(team[0], "#step=80"), team[1]
    page.emulate_media(color_scheme=theme)
    page.uncheck(".overlay input")
    led = episode.team[1].states.dog[np.flatnonzero(episode.team[1].planned)[10]]
    places = {"obstacle": (110, 60), "grass": (130, 20), "planner": led}
    places["route"] = episode.states.waypoint[80]
    near = np.array([(x, y) for x in (-0.4, 0, 0.4) for y in (-0.4, 0, 0.4)])
    for name, place in places.items():
        colour = ImageColor.getrgb(THEME[name][theme == "dark"])
        pixels = field_pixels(page, shares_of(episode, place + near))
        assert (pixels == colour).all(axis=1).any(), name


def test_each_dog_has_its_own_rules_and_the_planner_has_none(visit, team):
    page, episode = visit(team[0]), team[1]
    for number, own in enumerate(episode.team, 1):
        page.keyboard.press(str(number))
        assert f"planner leads: {own.planned.sum()} steps" in page.inner_text(".timeline .legend")
        counts = page.locator(".list .faint").all_text_contents()
        assert sum(int(text[:-1]) for text in counts) == (~own.planned).sum()
        for step in (int(own.planned.argmax()), int(own.planned.argmin()), 89):
            page.fill("#scrub", str(step))
            rules, led = episode.controller.policies[own.behaviours[step]], own.planned[step]
            fired = "" if led else str(rules.fired(own.inputs[[step]])[0])
            assert page.get_attribute(".map canvas", "data-rule") == fired
            assert ("planner leads the dog" in page.inner_text(".words")) == led
            assert page.locator(".fires").count() == (not led)
            assert not (led and page.text_content(".notice"))
            shown = float(page.locator(".ranges b").first.inner_text().split()[0])
            assert shown == pytest.approx(own.inputs[step, 0], abs=0.06)


def test_a_dog_is_picked_by_click_button_key_or_link(visit, team):
    page, episode = visit(team[0], "#step=5"), team[1]
    assert picked(page) == 2
    canvas = page.locator(".field canvas")
    x, y = shares_of(episode, episode.states.dogs[5, 2]) * (side := canvas.bounding_box()["width"])
    canvas.click(position={"x": x, "y": side - y})
    assert picked(page) == 3 and page.text_content(".status").startswith("dog 3,")
    canvas.click(position={"x": side - 5, "y": side - 5})
    page.keyboard.press("9")
    assert picked(page) == 3
    page.keyboard.press("n")
    assert picked(page) == 1
    page.click("[aria-label='Dog 2']")
    assert page.get_attribute("#link", "href").endswith("#step=5&dog=2")
    page.goto("about:blank")
    assert picked(visit(team[0], "#step=7&dog=3")) == 3
    page.goto("about:blank")
    assert picked(visit(team[0], "#dog=40")) == 2


def test_a_team_stores_its_sheep_and_its_rules_once(team):
    packed = team[0].read_text().partition('id="data">')[2].partition("<")[0]
    text = gzip.decompress(base64.b64decode(packed)).decode()
    assert len(json.loads(text)["sides"][0]["dogs"]) == 3
    assert text.count('"sheep":[') == 1 and text.count('"listed"') == 2


def test_two_teams_of_sixteen_fit_a_phone_and_part_over_one_dog(visit, tmp_path):
    scenario = load_scenario("gate", dogs=16, max_steps=6)
    dogs = {"routed": Heuristic(routed=True), "plain": Heuristic()}
    episodes = {name: record(dog, scenario, 1) for name, dog in dogs.items()}
    save_replay(episodes, tmp_path / "a.html", dog=16)
    page = visit(tmp_path / "a.html")
    page.set_viewport_size({"width": 360, "height": 740})
    page.click("#jump")
    assert episodes["routed"].planned[0] and picked(page) == 1
    assert "routed is led by the planner" in page.inner_text("#parting")
    assert ["route" in x for x in page.locator(".field .legend").all_text_contents()] == [1, 0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("case", ["field", "plain", "strip"])
def test_a_frame_of_ones_own_is_shown_in_its_words(visit, tmp_path, case):
    frame = watched.own_frame(case)
    networks = watched.random_networks(frame)
    rules = {behaviour: extract(network) for behaviour, network in networks.items()}
    dog = Controller(rules["collect"], rules["drive"], frame, lambda state: state.step > 2)
    episode = record(dog, load_scenario("team", max_steps=6))
    save_replay(episode, tmp_path / "a.html", reference=Controller.of(networks, frame), dog=3)
    page = visit(tmp_path / "a.html")
    for step, behaviour in ((1, "collect"), (4, "drive")):
        page.fill("#scrub", str(step))
        phrases = [each.phrase for each in frame.inputs[behaviour]]
        state = episode.team[2].inputs[step, : len(phrases)]
        number = rules[behaviour].fired([state])[0]
        assert page.get_attribute(".map canvas", "data-rule") == str(number)
        assert page.locator(".shares .phrase").all_text_contents() == phrases
        said = page.locator(".ranges .phrase").all_text_contents()
        assert [text.partition(":")[0] for text in said] == phrases
    assert page.locator(".overlay").is_visible() == (case == "field")
