"""Recording and replaying any environment, and laws in figures and films."""

import io
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image, ImageColor

from agents import Controller, compare_in_env, load_run, record, record_in_env
from agents.rollout import gym_recording
from experiments.figures import rules_figure, run_figure
from experiments.maps.choosing import choose_slice
from experiments.maps.polygons import lattice
from experiments.replay import save_replay, scene
from experiments.replay.env_commentary import commentaries_of
from experiments.replay.network_moves import network_moves_of
from experiments.replay.scenes import Scenes
from experiments.results import save_rule_tables
from extraction import InputError, Inputs, Layer, Network, break_down, extract
from shepherd_env import load_scenario
from shepherd_env.drawing.field import to_pixels
from shepherd_env.drawing.palette import LAWS, shades
from tests.experiments.test_maps import pixels_at
from tests.references import watched
from tests.references.laws import pendulum_laws, random_actor


class Static(gymnasium.Env):
    """Its picture is noise, which does not compress, over a brightness that counts the steps."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}  # noqa: RUF012
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), np.float64)
    action_space = gymnasium.spaces.Discrete(2, start=5)

    def __init__(self, render_mode=None, steps=21):
        self.render_mode, self.steps = render_mode, steps

    def reset(self, *, seed=None, options=None):
        self.now = 0
        return np.zeros(1), {}

    def step(self, action):
        self.now += 1
        return np.full(1, float(self.now)), action, self.now == self.steps, False, {}

    def render(self):
        return np.random.default_rng(0).integers(40, size=(60, 80, 3)) + 10 * self.now


LATE = Network([Layer([[0], [1]], [0, -9.5])], Inputs([-np.inf], [np.inf]))


@pytest.mark.parametrize(
    "case", ["tree", *(pytest.param(x, marks=pytest.mark.slow) for x in ("lander", "lander laws"))]
)
def test_an_episode_is_the_one_that_compare_plays(case):
    model, env, keywords = watched.task_of(case)
    keywords["max_episode_steps"] = 20 if case == "tree" else 150
    returns = compare_in_env({"it": model}, env, 3, env_kwargs=keywords)["it"].returns
    episode = record_in_env(model, env, 2, env_kwargs=keywords)
    assert episode.total_reward == pytest.approx(returns[2], abs=1e-9)
    assert [*episode.pictures] == [*range(episode.steps + 1)]
    np.testing.assert_allclose(episode.moves, model.predict(episode.inputs), atol=1e-12)
    with pytest.raises(InputError, match="has no flock"):
        _ = episode.success


def test_pictures_are_thinned_evenly_to_stay_within_their_room(monkeypatch):
    monkeypatch.setattr(gym_recording, "MOST_PICTURE_BYTES", 12_000)
    episode = record_in_env(LATE, Static)
    *even, last = episode.pictures
    assert (episode.total_reward, episode.terminated, last) == (5 * 10 + 6 * 11, True, 21)
    assert sum(map(len, episode.pictures.values())) <= 12_000
    assert even[1] > 1 and even == [*range(0, 21, even[1])]
    for step, content in episode.pictures.items():
        assert np.mean(Image.open(io.BytesIO(content))) == pytest.approx(10 * step + 19.5, abs=3)


def test_an_own_object_has_a_picture_only_if_it_was_made_to_draw(tmp_path):
    assert record_in_env(LATE, Static("rgb_array", 1)).pictures.keys() == {0, 1}
    with pytest.warns(UserWarning, match="render_mode="):
        episode = record_in_env(LATE, Static(steps=1))
    save_replay(episode, tmp_path / "a.html"), save_replay(episode, tmp_path / "a.gif")
    assert not episode.pictures and Image.open(tmp_path / "a.gif").n_frames == 2
    (broken := Static("rgb_array")).render = lambda: 1 / 0
    with pytest.warns(UserWarning, match="gave no picture"):
        assert record_in_env(LATE, broken).steps == 21


def test_replay_takes_files_and_refuses_what_it_would_ignore(shepherd):
    pendulum_laws().save("laws.json"), watched.pendulum_actor().save("actor.npz")
    line = "replay laws.json --env Pendulum-v1 --env-arg max_episode_steps=4 --seed 1 --out"
    found = shepherd(
        line, "a.html", "--network", "actor.npz", "--against", "actor.npz", "--json"
    ).json
    episode = watched.episode_of("pendulum", 4)
    assert (found["steps"], found["return"]) == (4, episode.total_reward)
    gaps = abs(watched.pendulum_actor().predict(episode.inputs) - episode.moves)
    assert (found["fidelity"], found["against"]["fidelity"]) == (np.mean(gaps <= 0.2), 1)
    random_actor(0).save("other.npz")
    for options, words in [
        ("--sheep 5", "only to a run"),
        ("--noise 1", "only to a run"),
        ("--controller c5", "only to a run"),
        ("--activation tanh", "a network's file"),
        ("--decision lowest", "a network's file"),
        ("--vecnormalize x.pkl", "a network's file"),
        ("--network other.npz", "Give a network for this environment"),
    ]:
        shepherd(f"{line} b.html {options}").refused(words)
    shepherd("replay laws.json --out b.html").refused("Add --env")
    shepherd("replay laws.json --env CartPole-v1 --out b.html").refused("continuous actions")
    shepherd("replay open --env Pendulum-v1 --out b.html").refused("not a run")
    shepherd("replay open --network actor.npz --out b.html").refused("only to a file")
    assert not Path("b.html").exists()


@pytest.mark.parametrize("case", ["pendulum", "tree", "smooth network"])
def test_a_films_map_is_shaded_by_the_action_at_that_step(case):
    episode = watched.episode_of(case, 6)
    (commentary,), places = commentaries_of(episode), lattice(20)
    x, y = np.array(scene.on_map(places), int).T
    pixels = to_pixels(Scenes([commentary]).draw(4))[y, x].astype(int)
    states, axes = np.tile(episode.inputs[4], (400, 1)), list(commentary.axes)
    states[:, axes] = commentary.view(4).values(places)
    expected = shades((episode.controller.predict(states)[:, 0] + 2) / 4)
    assert np.mean(abs(pixels - expected).max(axis=1) < 12) > 0.8


def test_each_output_has_a_shaded_panel_that_is_striped_where_the_network_is_far():
    network, points = (
        random_actor(3, (2, 5, 2)),
        np.random.default_rng(0).uniform(-1.9, 1.9, (900, 2)),
    )
    laws, (*hidden, last) = extract(network), network.layers
    low = network.decision.low[0]
    expected = shades((network.predict(points)[:, 0] - low) / 2.5).astype(int)
    assert np.mean(abs(pixels_at(rules_figure(laws), points)[:, :3] - expected).max(1) < 8) > 0.85
    shifted = Layer(last.weights, last.bias + np.array([0.1, 0.2]))
    other = Network([*hidden, shifted], network.inputs, None, network.decision)
    near, far = rules_figure(laws, network=other).axes
    grid = 4 * lattice(200) - 2
    share = np.mean(abs(other.predict(grid) - network.predict(grid))[:, 1] > 0.125)
    assert "does the same" in near.get_title() and 0.05 < share < 0.99
    assert float(far.get_title().split(" on ")[1].split("%")[0]) == pytest.approx(
        100 * share, abs=1
    )
    assert [x.child_axes[0].get_ylabel() for x in (near, far)] == list(network.actions)


def test_a_list_of_laws_is_mapped_where_its_laws_show_and_covered_borders_are_not_drawn():
    view = choose_slice(watched.lander_laws())
    assert {patch.rule for patch in view.patches} == {1, 2} and set(view.held.values()) == {0}
    whole, _ = choose_slice(pendulum_laws(), ("cos", "spin")).borders()
    assert np.nanmax(whole[:, 0]) == pytest.approx(0.9, abs=0.01)


def test_a_dogs_vectors_are_recorded_and_drawn_as_its_laws_give_them():
    dog, run = watched.steering_dog(), load_run("open")
    episode = record(dog, load_scenario("open", max_steps=20))
    np.testing.assert_allclose(episode.moves, dog.collect.predict(episode.inputs), atol=1e-9)
    assert network_moves_of(episode, run.network_controller).fidelity is None
    assert network_moves_of(episode, watched.steering_dog()).fidelity == 1
    view, point = choose_slice(dog.drive, reach=40), np.array([[30.0, -10.0]])
    (arrow,) = view.arrows_at(view.place(point), 0.01)
    way = view.values(arrow[0]) - point[0]  # forward is leftward, and inward is up from below
    np.testing.assert_allclose(way / np.hypot(*way), np.array([-2.5, 2]) / np.hypot(2.5, 2))
    colours = pixels_at(rules_figure(dog.drive, reach=40), np.array([[-26.7, 26.7], [26.7, -26.7]]))
    assert [tuple(each[:3]) for each in colours] == [*map(ImageColor.getrgb, LAWS[:2])]


@pytest.mark.slow
def test_laws_and_discrete_moves_meet_in_a_run(shepherd):
    run = load_run("open").copy("run")
    run.save_rules("laws", watched.steering_dog().policies)
    with pytest.warns(UserWarning, match="another kind of action"):
        figure = run_figure(run, ["small", "laws"], behaviour="drive", differences=True)
    assert ["network" in panel.get_title() for panel in figure.axes] == [True, False]
    assert shepherd("plot run/drive/laws.json --no-field --out a.png").status == 0
    mixed = record(run.controller("laws/small"), "open")
    driving = mixed.behaviours == "drive"
    chosen = run.rules("small", "drive").predict(mixed.inputs[driving])
    np.testing.assert_array_equal(mixed.moves[driving], run.frame.move_vectors[chosen])
    Path("short.toml").write_text('base = "open"\nmax_steps = 3')
    for out in ("a.html", "a.gif"):
        line = f"replay run --controller laws --against small --scenario short.toml --out {out}"
        found = shepherd(line, "--json").json
        assert found["fidelity"] is None and found["against"]["fidelity"] is not None


def test_compass_laws_in_the_goal_frame_stay_off_the_field(tmp_path):
    run = load_run("open")
    actors = {b: random_actor(0, (4, 3, 2)) for b in run.networks}
    actors = {b: x.relabelled(run.networks[b].inputs, x.actions) for b, x in actors.items()}
    episode = record(Controller.of(actors, run.frame), load_scenario("open", max_steps=2))
    save_replay(episode, tmp_path / "a.html")
    np.testing.assert_array_equal(episode.moves, episode.headings)
    assert commentaries_of(episode)[0].lines is None
    with pytest.raises(InputError, match="compass headings"):
        rules_figure(extract(actors["drive"]), field=True)


def test_a_table_of_laws_has_their_equations(tmp_path):
    save_rule_tables(break_down(pendulum_laws()), tmp_path / "a.md")
    text = (tmp_path / "a.md").read_text()
    assert "otherwise torque = 0.45 spin - 0.8 sin" in text and "clipped to -2 to 2" in text
