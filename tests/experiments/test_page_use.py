"""Using the episode page: its pointer, keys and address, and reading its numbers."""

import base64
import io
import itertools
import math
import re
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from agents import Controller, Heuristic, load_run, record
from experiments.replay import save_replay, scene
from experiments.replay.env_commentary import commentaries_of
from experiments.replay.scenes import Scenes
from extraction import Rules
from extraction.rules.rule import Condition
from shepherd_env import load_scenario
from shepherd_env.drawing.palette import ALERT, LAWS, THEME
from tests.experiments.test_pages import step_of

ROW_LABELS = 78
EACH_STEP = """(read) => Array.from({length: Number(scrub.max)}, (_, step) => {
  scrub.value = step;
  scrub.dispatchEvent(new Event("input"));
  return read.map((part) => [...document.querySelectorAll(part)].map((x) => x.textContent));
})"""


def saved(folder, episodes, **keywords):
    save_replay(episodes, path := folder / "page.html", **keywords)
    return path


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    run = load_run("scattered")
    episode = record(run.controller("small"), load_scenario("scattered", max_steps=725), 3)
    folder = tmp_path_factory.mktemp("page")
    return saved(folder, {"small": episode}, reference=run.network_controller), episode, run


@pytest.fixture(scope="module")
def pair(paddock, tmp_path_factory):
    scenario, networks = load_scenario(max_steps=140), paddock.network_controller
    episodes = {
        name: record(paddock.controller(name), scenario, 1) for name in ("compact", "small")
    }
    return saved(tmp_path_factory.mktemp("page"), episodes, reference=networks)


def swipe(page, start, by):
    touch = page.context.new_cdp_session(page)
    for kind, share in [("Start", 0), *(("Move", x / 6) for x in range(1, 7))]:
        point = {"x": start[0] + share * by[0], "y": start[1] + share * by[1]}
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def centred(locator):
    locator.evaluate("x => x.scrollIntoView({block: 'center'})")
    return locator.bounding_box()


def test_the_margin_has_a_sign_and_an_owner(visit, tuned):
    path, episode, run = tuned
    page = visit(path)
    for step in (300, 718):
        page.fill("#scrub", str(step))
        scores = run.networks[episode.behaviours[step]].scores(episode.inputs[[step]].astype(float))
        gap = scores.max() - scores[0, episode.moves[step]]
        assert f"the network's margin here: \N{MINUS SIGN}{gap:.3g}" in page.inner_text(".timeline")
    assert "close call" not in page.inner_text(".timeline")
    address = page.locator(".timeline canvas").evaluate("canvas => canvas.toDataURL()")
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB")
    column = np.asarray(picture, int)[
        :, int(ROW_LABELS + 300.5 / 725 * (picture.width - ROW_LABELS))
    ]
    red = abs(column - ImageColor.getrgb(ALERT)).max(axis=1) < 12
    assert not red[42:63].any() and red[65:70].all()  # the row's zero is at 64


def test_without_a_network_the_margin_is_the_rules_own(visit, paddock, tmp_path):
    episode = record(paddock.controller("ecdt"), load_scenario(max_steps=1), 1)
    page = visit(saved(tmp_path, episode))
    assert "the rules' margin here: +" in page.inner_text(".timeline")
    assert "after 1 step;" in page.inner_text("#about")


@pytest.mark.parametrize("width", [pytest.param(1280, marks=pytest.mark.slow), 800])
def test_a_drag_follows_the_pointer_and_the_timeline_keeps_still(visit, pair, width):
    page = visit(pair)
    page.set_viewport_size({"width": width, "height": 900})
    box = centred(canvas := page.locator(".timeline canvas").last)
    left, span = box["x"] + ROW_LABELS, box["width"] - ROW_LABELS
    page.mouse.move(left, box["y"] + 5)
    page.mouse.down()
    for step in range(20, 141, 20):
        page.mouse.move(left + span * step / 140, box["y"] + 5 - step / 2)  # a hand drifts off it
        assert step_of(page) == step
        assert canvas.bounding_box()["y"] == pytest.approx(box["y"], abs=1)
    page.mouse.up()
    page.mouse.move(left, box["y"] + 5)
    assert step_of(page) == 140


def test_a_finger_scrolls_over_the_timeline_and_seeks_along_it(phone, tuned):
    page = phone(tuned[0], "#step=9")
    box, before = centred(canvas := page.locator(".timeline canvas")), page.evaluate("scrollY")
    x, y = box["x"] + (box["width"] + ROW_LABELS) / 2, box["y"] + 40
    page.touchscreen.tap(x, y)
    assert step_of(page) == pytest.approx(725 / 2, abs=4)
    swipe(page, (x, y), (-(box["width"] - ROW_LABELS) / 4, 5))
    assert (step := step_of(page)) == pytest.approx(725 / 4, abs=4)
    before = page.evaluate("scrollY")
    swipe(page, (x, canvas.bounding_box()["y"] + 40), (6, -150))
    page.wait_for_function(f"() => scrollY > {before} + 50")
    assert step_of(page) == step


def test_a_tapped_rule_closes(phone, tuned):
    page = phone(tuned[0])
    tip, canvas = page.locator(".tip"), page.locator(".map canvas")
    for elsewhere in (tip, page.locator(".map h3").first):
        canvas.tap(position={"x": 150, "y": 60})
        expect(tip).to_be_visible()
        box = elsewhere.bounding_box()
        page.touchscreen.tap(box["x"] + 150, box["y"] + 10)
        expect(tip).to_be_hidden()


@pytest.mark.slow
def test_the_address_follows_the_step_and_adds_no_history(visit, tuned):
    page = visit(tuned[0], "#step=40")
    entries = page.evaluate("history.length")
    for step in (41, 42):
        page.click("#forward")
        expect(page).to_have_url(re.compile(f"#step={step}$"))
        page.click("#link")
    page.click("#play")
    expect(page).not_to_have_url(re.compile("#step=42$"))
    page.click("#play")
    expect(page).to_have_url(re.compile(f"#step={step_of(page)}$"))
    assert page.evaluate("history.length") == entries


@pytest.mark.parametrize("screen", ["visit", pytest.param("phone", marks=pytest.mark.slow)])
def test_the_disagreement_opens_in_view_and_then_keeps_still(request, pair, screen):
    page = request.getfixturevalue(screen)(pair, "#step=99")
    page.evaluate("scrollTo(0, 900)")
    page.keyboard.press("D")
    card, controls = page.locator("#parting").bounding_box(), page.locator("nav").bounding_box()
    assert f"part at step {step_of(page)}" in page.inner_text("#parting")
    assert controls["y"] + controls["height"] <= card["y"] < 800 - card["height"]
    top = page.locator("main").bounding_box()["y"]
    page.keyboard.press("ArrowRight")
    assert page.locator("main").bounding_box()["y"] == top


def test_keys_keep_their_usual_jobs(visit, tuned):
    page = visit(tuned[0], "#step=9")
    page.evaluate(
        "window.taken = []; addEventListener('keydown', x => taken.push(x.defaultPrevented))"
    )
    page.keyboard.press("ArrowDown"), page.keyboard.press("End")
    assert page.evaluate("taken") == [False, False]  # so they scroll
    assert (step_of(page), page.input_value("#speed")) == (9, "30")
    page.press("#forward", "Space")
    assert (step_of(page), page.inner_text("#play")) == (10, "Play")
    page.keyboard.press("+")
    assert page.input_value("#speed") == "120"
    page.press("#speed", "ArrowDown")
    assert page.input_value("#speed") == "480"
    page.press(".timeline canvas", "End")
    assert step_of(page) == 725


def reads_true(condition, values):
    """As a reader would work it out: in decimals."""
    terms, op, limit = re.fullmatch(r"(.*) ([<>]=?) (-?[\d.]+)\D*", condition).groups()
    gap = -Fraction(limit)
    for sign, weight, name in re.findall(r"([+-]) (?:([\d.e-]+) )?(\w+)", f"+ {terms}"):
        gap += Fraction(sign + (weight or "1")) * Fraction(values[name])
    return {"<": gap < 0, "<=": gap <= 0, ">": gap > 0, ">=": gap >= 0}[op]


def narrowly(paddock):
    """Rules that only just hold, or only just fail, in an episode's first state."""
    state = record(paddock.controller("network"), load_scenario(max_steps=1), 1).inputs[0].tolist()
    slanted = (1, 0, 0.123456, 0)
    entries = [
        ([Condition((0, 0, 1, 0), ">", state[2] + 1e-5)], 1),
        ([Condition((1, 0, 0, 0), ">", state[0] - 1e-5),
          Condition(slanted, "<=", np.dot(slanted, state) + 1e-5)], 2),
    ]  # fmt: skip
    network = paddock.collect
    rules = Rules.from_list(entries, 0, network.inputs, network.actions, {"method": "text"})
    return Controller(rules, paddock.drive)


@pytest.mark.parametrize("case", ["narrow", pytest.param("c5", marks=pytest.mark.slow)])
def test_the_shown_values_make_the_shown_rule_the_first_that_holds(visit, paddock, tmp_path, case):
    dog, steps = (narrowly(paddock), 3) if case == "narrow" else (paddock.controller(case), 300)
    episode = record(dog, load_scenario(max_steps=steps), 1)
    parts = [".ranges b", ".why .conditions > div", ".words"]
    shown = visit(saved(tmp_path, episode)).evaluate(EACH_STEP, parts)
    for behaviour, state, (texts, lines, _) in zip(
        episode.behaviours, episode.inputs, shown, strict=True
    ):
        rules = dog.policies[behaviour]
        values = dict(zip(rules.inputs.names, (x.rstrip(" m°") for x in texts), strict=True))
        if case == "c5":
            assert len(lines) > 1 and all(reads_true(line[5:], values) for line in lines[:-1])
            continue
        each = [re.search("if (.*) then", line)[1].split(" and ") for line in lines[:-1]]
        holding = [all(reads_true(x, values) for x in conditions) for conditions in each]
        assert [*holding, True].index(True) + 1 == rules.fired([state])[0]
        assert lines[-1].split() == ["otherwise", "north"]


def test_a_films_values_make_its_rule_hold(paddock, monkeypatch):
    written, write = [], scene.Scene._write
    monkeypatch.setattr(scene.Scene, "_fitted", lambda _, text, *room: text)
    monkeypatch.setattr(
        scene.Scene, "_write", lambda *x, **anchor: written.append(x[2]) or write(*x, **anchor)
    )
    Scenes(commentaries_of(record(narrowly(paddock), load_scenario(max_steps=1), 1))).draw(0)
    values = dict(re.findall(r"(\w+) ([\d.]+) m", next(x for x in written if x.startswith("at "))))
    conditions = [text for text in written if re.search(" [<>]=? ", text)]
    assert len(conditions) == 2 and all(reads_true(each, values) for each in conditions)


def test_each_name_in_a_rule_stands_beside_its_phrase(visit, tuned):
    path, episode, run = tuned
    rows = visit(path).locator(".ranges .phrase").all_text_contents()
    inputs = run.frame.inputs[episode.behaviours[0]]
    assert [row.partition(" = ")[0] for row in rows] == [f"{x.phrase}: {x.name}" for x in inputs]


def test_every_dog_of_a_crowd_can_be_seen_and_picked(visit, tmp_path):
    scenario = load_scenario(dogs=5, dog_start=(70, 70, 71, 71), max_steps=1)
    page = visit(saved(tmp_path, record(Heuristic(), scenario)))
    canvas = page.locator(".field canvas")
    places = canvas.evaluate("canvas => JSON.parse(canvas.dataset.dogs ?? '[]')")
    assert len(places) == 5
    assert min(itertools.starmap(math.dist, itertools.combinations(places, 2))) > 15
    canvas.click(position=dict(zip("xy", places[3], strict=True)))
    assert page.inner_text("#dogs [aria-pressed=true]") == "4"


def test_no_law_has_a_hue_near_the_planners():
    def hue(colour):
        return Image.new("RGB", (1, 1), colour).convert("HSV").getpixel((0, 0))[0] * 360 / 255

    assert min(abs(hue(law) - hue(x)) for law in LAWS for x in THEME["planner"]) > 40
