"""Pictures, films and maps of fields, of teams, and in frames of one's own."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor
from scipy.spatial import cKDTree

from agents import Controller, Heuristic, import_run, load_run, record
from experiments.figures import run_figure
from experiments.replay import save_replay, scene
from experiments.replay.env_commentary import commentaries_of
from experiments.replay.flock_commentary import first_disagreement
from experiments.replay.scenes import Scenes
from experiments.study.figures import disagreement
from extraction import InputError, extract
from shepherd_env import ShepherdEnv, load_scenario
from shepherd_env.drawing.field import to_pixels, viewport_of
from shepherd_env.drawing.palette import ACTIONS, DOG, OBSTACLE, OTHER_DOG, PLANNER, ROUTE
from tests.experiments.test_maps import pixels_at, share_painted_right
from tests.references import watched
from tests.references.postcard import postcard


def painted(picture, colour):
    return (abs(picture[..., :3] - np.array(ImageColor.getrgb(colour))) <= 2).all(axis=-1)


def shows(picture, view, point, colour, within=2):
    """Whether the colour is within some pixels of a place on the field."""
    x, y = ((np.subtract(point, view[:2]) / view.side * (1, -1) + (0, 1)) * len(picture)).round()
    rows, columns = np.nonzero(painted(picture, colour))
    return bool((np.hypot(columns - x, rows - y) <= within).any())


def field_of(frame):
    return frame[scene.FIELD.top : scene.FIELD.bottom, scene.FIELD.left : scene.FIELD.right]


def rendered(scenario, **options):
    env = ShepherdEnv(scenario, "rgb_array", **options)
    env.reset(seed=0)
    return env.render(), viewport_of(env.state), env.state


@pytest.fixture(scope="module")
def team():
    return record(postcard(), load_scenario("pen", dogs=3, max_steps=30), 2)


def test_obstacles_are_in_view_and_to_scale_and_a_thin_one_shows():
    bend, wire = [(200, 20), (260, 60), (260, 60), (210, 130)], [(-60, -40), (-20, -55)]
    shapes = [(bend, 9), ([(-40, 100)], 22), (wire, 0.001)]
    obstacles = [{"points": points, "radius": radius} for points, radius in shapes]
    picture, view, _ = rendered(load_scenario("open", turn_start=False, obstacle=obstacles))
    pixel = view.side / len(picture)
    rows, columns = np.indices(picture.shape[:2])[:, ::2, ::2]
    places = np.dstack([view.left + columns * pixel, view.bottom + view.side - rows * pixel])
    gaps = []
    for points, radius in shapes:
        corners = np.array(points) @ (1, 1j)
        spine = np.linspace(corners, np.roll(corners, 1), 150)[:, len(points) > 1 :].ravel()
        gaps.append(cKDTree(np.c_[spine.real, spine.imag]).query(places)[0] - radius)
    drawn, gap = painted(picture, OBSTACLE)[::2, ::2], np.min(gaps, axis=0)
    assert view.left < -62 and view.left + view.side > 269 and view.bottom < -55
    assert drawn[gap < -2 * pixel].all() and gap[drawn].max() < 2.5 * pixel
    assert all(shows(picture, view, x, OBSTACLE) for x in np.linspace(*wire, 20))


def test_a_far_or_endless_wall_leaves_the_flock_in_sight():
    far = [
        {"points": [(-9e4, 149), (9e4, 149)], "radius": 1},
        {"points": [(9e4, 0)], "radius": 8e4},
    ]
    for fence in (True, False):
        assert rendered(load_scenario(fence=fence, obstacle=far[: 2 - fence]))[1].side < 1_300


def test_the_route_is_drawn_only_for_a_dog_that_follows_it():
    picture, view, state = rendered("gate", frame="goal")
    assert shows(picture, view, state.waypoint[0], ROUTE, 5)
    assert shows(picture, view, (75, 60), ROUTE, 20)  # through the gate
    for scenario, frame in (("gate", "world"), ("orchard", "goal")):
        assert not painted(rendered(scenario, frame=frame)[0], ROUTE).any()


@pytest.mark.parametrize("routed", [True, False])
def test_a_film_tells_the_planners_steps(routed):
    episode = record(Heuristic(routed=routed), load_scenario("gate", max_steps=12), 1)
    (commentary,) = commentaries_of(episode)
    frame = to_pixels(Scenes([commentary]).draw(10))
    assert ("planner leads" in commentary.without_rule(10)) == routed
    assert painted(frame[scene.TEXT_TOP :], PLANNER).any() == routed
    assert [painted(field_of(frame), x).any() for x in (PLANNER, ROUTE)] == [routed] * 2


def test_the_planners_steps_count_for_no_rule(team):
    networks = load_run("open").network_controller
    (commentary,), own = commentaries_of(team, networks, dog=2), team.team[1]
    assert 0 < own.planned.sum() < own.steps and set(own.behaviours) == {"collect"}
    states, rules = own.inputs[~own.planned].astype(float), team.controller.policies["collect"]
    same = networks.policies["collect"].predict(states) == rules.predict(states)
    assert commentary.network_moves.fidelity == same.mean()
    counts = np.bincount(rules.fired(states), minlength=5)[1:]
    assert commentary.usage("collect").shares == pytest.approx(counts / len(states))
    assert [commentary.explain(step) is None for step in range(own.steps)] == own.planned.tolist()


def test_a_film_draws_every_dog_and_follows_one(team, tmp_path):
    stage = Scenes(commentaries_of(team, dog=3))
    field, view = field_of(to_pixels(stage.draw(25))), stage._scenes[0].camera.at(25)
    dogs = team.states.dogs[25]
    assert shows(field, view, dogs[2], DOG, 5) and shows(field, view, dogs[0], OTHER_DOG, 5)
    assert not shows(field, view, dogs[0], DOG, 5)
    with pytest.raises(InputError, match="The team has 3"):
        save_replay(team, tmp_path / "a.gif", dog=4)
    with pytest.raises(InputError, match="one dog's part"):
        save_replay(team.team[1], tmp_path / "a.gif")


def test_teams_part_where_any_dog_does(team):
    headings = team.team[2].headings.copy()
    headings[7:] *= -1
    others = team.team[1], dataclasses.replace(team.team[2], headings=headings)
    assert first_disagreement(team, dataclasses.replace(team, others=others)) == (7, 2)
    assert first_disagreement(team, team) is None


def test_the_studys_figure_of_a_field_has_its_walls(team):
    figure = disagreement._figure({"ecdt": team.team[1]}, 5, team.controller.frame.moves)
    (wall,) = pixels_at(figure, np.array([[20.0, 24.0]]))
    assert painted(wall, OBSTACLE)


@pytest.mark.parametrize("switch", [None, lambda state: state.step % 2 == 0])
def test_each_dogs_line_is_the_one_that_it_saw(switch):
    dogs = Controller(*map(postcard().policies.get, ("collect", "drive")), "goal", switch)
    scenario = load_scenario("team", max_steps=8)
    exact, noisy = (record(dogs, scenario, noise=noise) for noise in (0, 3))
    for episode in (exact, noisy):
        (commentary,) = commentaries_of(episode, dog=2)
        for step, (behind, off, *_) in enumerate(episode.team[1].inputs):
            place = commentary._sensed.dogs[step, 1]
            expected = behind, off * commentary.lines.sides[step]
            assert commentary.lines.on_map(step, place) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("case", ["field", "plain", "strip"])
def test_a_frame_of_ones_own_is_mapped_and_filmed(case, tmp_path):
    frame = watched.own_frame(case)
    networks = watched.random_networks(frame)
    rules = {behaviour: extract(network) for behaviour, network in networks.items()}
    run = import_run(out=tmp_path / "run", scenario="open", frame=frame, **networks)
    run.save_rules("ecdt", rules)
    figure = run_figure(run, behaviour="collect", reach=210 if case == "field" else None)
    limits = np.array([figure.axes[0].get_xlim(), figure.axes[0].get_ylim()]).T
    points = np.random.default_rng(0).uniform(*(0.99 * limits), (1_000, 2))
    states = {
        "field": np.column_stack([abs(points[:, 1]), points[:, 0], np.full(1_000, 40)]),
        "plain": points,
        "strip": points[:, :1],
    }[case]
    expected = networks["collect"].predict(states)
    assert (", at" in figure.axes[0].get_title()) == (case == "field")
    assert share_painted_right(pixels_at(figure, points), ACTIONS[:4], expected) > 0.98

    dog = Controller(rules["collect"], rules["drive"], frame, lambda state: state.step > 0)
    episode = record(dog, load_scenario("open", max_steps=2))
    save_replay(episode, tmp_path / "a.gif", reference=run.network_controller)
    (commentary,) = commentaries_of(episode, run.network_controller)
    assert Image.open(tmp_path / "a.gif").n_frames == 3 and commentary.network_moves.fidelity == 1
    assert "the <b>width</b> of the flock" in commentary.wordings["collect"].phrases
    assert (commentary.lines is not None) == (case == "field")


def test_the_command_follows_a_dog_and_counts_the_planners_steps(shepherd):
    Path("short.toml").write_text('base = "pen"\nmax_steps = 8')
    line = "replay open --controller small --against routed --scenario short.toml --seed 2"
    found = shepherd(f"{line} --dogs 3 --dog 2 --out a.gif --json").json
    scenario = load_scenario("short.toml", dogs=3)
    players = load_run("open").controller("small"), Heuristic(routed=True)
    counts = [record(each, scenario, 2).team[1].planned.sum() for each in players]
    assert [found["planned_steps"], found["against"]["planned_steps"]] == counts and min(counts)
    assert found["dog"] == 2
    shepherd(f"{line} --dog 2 --out b.gif").refused("There is no dog 2")
    postcard().policies["drive"].save("rules.json")
    shepherd("replay rules.json --env CartPole-v1 --dog 1 --out b.gif").refused("--dog")


def test_the_command_takes_a_frame_of_ones_own(shepherd):
    Path("mine.py").write_text(
        "from tests.references.watched import own_frame\nframe = own_frame('strip')"
    )
    frame = watched.own_frame("strip")
    scenario = load_scenario("open", max_steps=3)
    import_run(out="run", scenario=scenario, frame=frame, **watched.random_networks(frame))
    shepherd("replay run --out a.html").refused("--frame")
    assert shepherd("replay run --frame mine.py:frame --out a.html --json").json["steps"] == 3
