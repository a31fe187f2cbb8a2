"""Maps of lists, of tables' rules, and of the goal frame on the field."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import ImageColor

from agents import load_run, record
from experiments.figures import rules_figure
from experiments.maps.choosing import choose_slice
from experiments.replay import scene
from experiments.replay.env_commentary import commentaries_of
from experiments.replay.scenes import Scenes
from extraction import Inputs, Rules
from extraction.models.schema import Column, Schema
from extraction.rules.rule import Condition
from shepherd_env import load_scenario
from shepherd_env.drawing.field import to_pixels
from shepherd_env.drawing.palette import ACTIONS, on_grass, pale
from tests.references.postcard import box_list, moves_standing_at, postcard

COLOURS = ACTIONS[:4]


def share_painted_right(pixels, palette, expected):
    """Among pixels that are no edge, arrow or label."""
    matches = (pixels[:, None, :3] == [ImageColor.getrgb(each) for each in palette]).all(axis=2)
    plain = matches.any(axis=1)
    assert plain.mean() > 0.5 and len(set(expected[plain])) > 2
    return np.mean(matches.argmax(axis=1)[plain] == expected[plain])


def pixels_at(figure, points):
    (canvas := FigureCanvasAgg(figure)).draw()
    x, y = figure.axes[0].transData.transform(points).astype(int).T
    return np.asarray(canvas.buffer_rgba())[::-1][y, x]


def test_earlier_rules_cover_later_ones_and_the_default_is_pale(paddock):
    rules, angles = (
        box_list(paddock.drive, 200),
        np.random.default_rng(0).uniform(-178, 178, (3_000, 2)),
    )
    states = np.insert(angles, [0, 1], (50, 100), axis=1)
    expected = np.where(rules.fired(states) == len(rules), 4, rules.predict(states))
    palette = [*COLOURS, pale(COLOURS[0])]
    assert 0.05 < np.mean(expected == 4) < 0.95
    assert share_painted_right(pixels_at(rules_figure(rules), angles), palette, expected) > 0.99


def test_the_field_map_mirrors_its_colours_and_arrows():
    rules, points = postcard().drive, np.random.default_rng(0).uniform(-39, 39, (3_000, 2))
    figure = rules_figure(rules, reach=40)
    expected = rules.predict(np.column_stack([points[:, 0], abs(points[:, 1]), 0 * points + 8]))
    assert share_painted_right(pixels_at(figure, points), COLOURS, expected) > 0.99
    assert figure.axes[0].get_title() == "distill (tuned): a list of 4 rules"
    assert {"1", "2", "3", "otherwise"} <= {text.get_text() for text in figure.axes[0].texts}
    view = choose_slice(rules, reach=40)
    for side in (1, -1):
        (arrow,) = view.arrows_at(view.place(np.array([[30.0, 30 * side]])), 0.01)  # inward
        assert np.sign(view.values(arrow[0]) - (30, 30 * side)).tolist() == [0, -side]


@pytest.mark.parametrize(("step", "behaviour"), [(30, "collect"), (-1, "drive")])
def test_a_films_field_shows_the_move_of_a_dog_that_stood_there(step, behaviour):
    episode = record(postcard(), load_scenario("open", max_steps=480), 0)
    step %= episode.steps
    stage = Scenes(commentaries_of(episode))
    left, bottom, side = stage._scenes[0].camera.at(step)
    x, y = np.random.default_rng(0).integers(scene.FIELD.width, size=(2, 3_000))
    places = np.column_stack([x, scene.FIELD.width - y]) * side / scene.FIELD.width + (
        left,
        bottom,
    )
    pixels = to_pixels(stage.draw(step))[scene.FIELD.top + y, scene.FIELD.left + x]
    expected = moves_standing_at(episode, step, places)
    assert episode.behaviours[step] == behaviour
    assert share_painted_right(pixels, map(on_grass, COLOURS), expected) > 0.98


@pytest.fixture
def fruit():
    """Only red fruit is ever ripe, and its size plays no part."""
    names = ["colour is green", "colour is red", "colour is >=3, pale", "size", "age", "weight"]
    colour = Column("colour", 0, ("green", "red", ">=3, pale"))
    numbers = [Column(name, place, centre=4.0) for place, name in enumerate(names[3:], 1)]
    schema = Schema((colour, *numbers), Column("ripe", 4, ("no", "yes")))
    inputs = Inputs([0] * 6, [1, 1, 1, 9, 9, 9], names, categories=[(0, 1, 2)], schema=schema)
    ripe = [Condition((0, 1, 0, 0, 0, 0), ">", 0.5), Condition((0, 0, 0, 0, 1, 1), ">", 9)]
    return Rules.from_list([(ripe, 1)], 0, inputs, ["no", "yes"], {"method": "text"})


def test_a_table_is_sliced_over_influential_numbers_at_a_real_category(fruit):
    view = choose_slice(fruit)
    assert sorted(view.axes) == [4, 5] and view.held == {0: 0, 1: 1, 2: 0, 3: 4}
    assert rules_figure(fruit).get_suptitle() == "Holding colour is red, size 4"
    green = choose_slice(fruit, ("size", "age"), {"colour": "green"})
    assert green.held == {0: 1, 1: 0, 2: 0, 5: 4} and [p.action for p in green.patches] == [0]


def test_plot_takes_categories_and_refuses_what_makes_no_map(shepherd, fruit):
    fruit.save("fruit.json")
    assert shepherd("plot fruit.json --out a.svg --hold", "colour=>=3, pale,size=2").status == 0
    assert "colour is &gt;=3, pale, size 2" in Path("a.svg").read_text()
    for options, words in [
        ("--axes colour,age", "colour is a category"),
        ("--axes 1,4", "colour is a category"),
        ("--hold colour=blue", "one of green, red"),
        ("--hold size=big", "size is a number"),
        ("--hold size=nan", "outside the rules' box"),
        ("--hold color=red", "Choose from colour, size"),
        ("--hold size=1,age=1", "two different inputs"),
        ("--field", "goal frame"),
    ]:
        shepherd(f"plot fruit.json --out b.png {options}").refused(words)
    shepherd("plot open --out b.png --reach 0").refused("Give a reach")
    shepherd("plot open --out b.png --reach 9 --no-field").refused("only to a map on the field")


def test_written_and_tuned_rules_compare_plot_and_replay(shepherd):
    run = load_run("open").copy("run")
    run.save_rules("card", postcard().policies)
    for behaviour, rules in postcard().policies.items():
        rules.save(f"{behaviour}.txt")
        shutil.move(f"{behaviour}.txt", f"run/{behaviour}/mine.txt")
    line = "compare run --controllers mine,card --episodes 3"
    mine, card = shepherd(line, "--json").json["controllers"].values()
    assert card == mine | {"tuned": True} and not mine["tuned"] and mine["success_rate"] == 1
    row = next(row for row in shepherd(line).out.splitlines() if row.startswith("card (tuned)"))
    assert row.split()[5] == f"{card['fidelity_visited']:.1%}"
    assert shepherd("plot run --method mine --behaviour drive --out a.png").status == 0
    Path("short.toml").write_text('base = "open"\nmax_steps = 30')
    line = "replay run --controller card --scenario short.toml --noise 2 --out a.html --json"
    episode = record(postcard(), "short.toml", noise=2)
    same = np.mean(run.collect.predict(episode.inputs) == episode.moves)
    assert shepherd(line).json["fidelity"] == same
