import imageio.v2 as imageio
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageColor

from agents import Controller, load_run, record
from experiments.figures import learning_figure, rules_figure, run_figure
from experiments.figures.thresholds import threshold_figure
from experiments.replay import save_replay, scene, watch, window
from experiments.replay.camera import cameras_of
from experiments.replay.env_commentary import commentaries_of
from experiments.replay.scenes import Scenes
from extraction import InputError, Inputs, Network, extract
from shepherd_env import load_scenario
from shepherd_env.drawing.field import pygame, to_pixels
from shepherd_env.drawing.palette import ACTIONS
from tests.references.regions import random_network

PALETTE = np.array([ImageColor.getrgb(colour) for colour in ACTIONS[:4]])


def assert_colours_are_decisions(pixels, rules, states):
    """Where a pixel has an action's colour, and is no edge or arrow, it is the rules' action."""
    matches = (pixels[:, None, :3] == PALETTE).all(axis=2)
    plain = matches.any(axis=1)
    assert plain.mean() > 0.5
    assert np.mean(matches.argmax(axis=1)[plain] == rules.predict(states)[plain]) > 0.99


@pytest.fixture(scope="module")
def episode(paddock):
    return record(paddock.controller("ecdt"), load_scenario(max_steps=12), 0)


def test_each_panel_shows_its_rules_at_the_papers_distances(paddock):
    figure = run_figure(paddock, ["c5", "cnet", "ecdt"])
    (canvas := FigureCanvasAgg(figure)).draw()
    pixels, angles = (
        np.asarray(canvas.buffer_rgba())[::-1],
        np.random.default_rng(0).uniform(-178, 178, (3_000, 2)),
    )
    for row, behaviour, held in zip(
        figure.subfigs, ("drive", "collect"), [(50, 100), (40, 40)], strict=True
    ):
        states = np.insert(angles, [0, 1], held, axis=1)
        for panel, name in zip(row.axes, ("c5", "cnet", "ecdt"), strict=True):
            x, y = panel.transData.transform(angles).astype(int).T
            assert_colours_are_decisions(pixels[y, x], paddock.rules(name, behaviour), states)
            polygons, arrows = panel.collections
            assert len(polygons.get_paths()) == len(arrows.get_paths())


def test_names_are_never_read_as_mathematics():
    names = [r"$\frac$", "b"]
    network = Network(random_network("2-3-2", 0).layers, Inputs([0, 0], [1, 1], names), names)
    figure = rules_figure(extract(network))
    FigureCanvasAgg(figure).draw()
    assert figure.axes[0].get_xlabel() == r"\$\frac\$"


def test_the_replays_map_is_the_slice_at_that_step(episode):
    pixels, rng = (
        to_pixels(Scenes(commentaries_of(episode)).draw(7)),
        np.random.default_rng(0),
    )
    x, y = rng.integers(3, scene.MAP.width - 3, (2, 3_000))
    states = np.tile(episode.inputs[7], (3_000, 1))
    states[:, 1], states[:, 3] = 360 * x / scene.MAP.width - 180, 180 - 360 * y / scene.MAP.height
    rules = episode.controller.policies[episode.behaviours[7]]
    assert_colours_are_decisions(pixels[scene.MAP.top + y, scene.MAP.left + x], rules, states)


@pytest.mark.parametrize("name", ["heuristic", "network", "c5/cnet", "smooth"])
def test_any_controller_makes_a_gif_that_moves(paddock, tmp_path, name):
    smooth = Controller(*[random_network("4-3-4", 0, "tanh")] * 2)
    controller = smooth if name == "smooth" else paddock.controller(name)
    save_replay(record(controller, load_scenario("open", max_steps=5)), tmp_path / "a.gif")
    assert Image.open(tmp_path / "a.gif").n_frames == 6


def test_the_camera_follows_a_flock_that_is_chased_far_away(episode):
    chased = record(lambda state: state.centre - state.dog, load_scenario("open", max_steps=900), 0)
    (camera,), (still,) = cameras_of([chased]), cameras_of([episode])
    assert len(still.views) == 1 and camera.at(0).side < 0.5 * camera.at(900).side
    for step, sheep in enumerate(chased.states.sheep):
        left, bottom, side = camera.at(step)
        assert (abs(sheep - (left, bottom) - side / 2) < side / 2).all()


def test_two_controllers_share_a_film(paddock, episode, tmp_path):
    other = record(paddock.controller("heuristic"), episode.scenario, episode.seed)
    save_replay({"ecdt": episode, "heuristic": other}, tmp_path / "a.gif")
    assert Image.open(tmp_path / "a.gif").width == 2 * scene.SIZE[0]


def test_an_mp4(episode, tmp_path):
    pytest.importorskip("imageio_ffmpeg", reason="the video extra is not installed")
    save_replay(episode, tmp_path / "a.mp4")
    frames = imageio.mimread(tmp_path / "a.mp4")
    assert len(frames) > 12 and frames[0].shape[1::-1] == scene.SIZE and frames[0].mean() > 100


def test_the_window_pauses_steps_and_changes_speed(episode, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    keys = [
        pygame.K_SPACE,
        pygame.K_RIGHT,
        pygame.K_RIGHT,
        pygame.K_LEFT,
        pygame.K_UP,
        pygame.K_END,
    ]
    events = iter([[pygame.Event(pygame.KEYDOWN, key=key)] for key in [*keys, pygame.K_ESCAPE]])
    monkeypatch.setattr(pygame.event, "get", lambda: next(events))
    drawn, draw = [], scene.Scene.draw
    monkeypatch.setattr(scene.Scene, "draw", lambda *call: drawn.append(call[1:]) or draw(*call))
    watch(episode)
    assert [step for step, _ in drawn] == [0, 1, 2, 1, 1, 12]
    assert drawn[-1][1].startswith("64 steps a second, paused")


def test_playback_stops_at_the_end_and_starts_again():
    playback = window.Playback(last=40)
    playback.tick(1), playback.tick(1)
    assert (playback.position, playback.paused) == (40, True)
    playback.press(pygame.K_SPACE), playback.tick(0.5)
    assert (playback.position, playback.paused) == (16, False)


@pytest.mark.parametrize("shares", [[0.14, 0.15, 0.16], [0, 0.0002, 0.0005], [0.0001, 0.01, 0.6]])
def test_the_threshold_figure_has_ticks_and_a_whole_legend(shares):
    rows = pd.DataFrame(
        {"threshold": [0.3, 0.1, 0, None], "comprehensibility": [*shares, shares[2]]}
    )
    rows = rows.assign(split=1, method="min-links", fidelity=0.7, fidelity_in_sample=0.8)
    figure = threshold_figure({"P2": rows})
    figure.draw_without_rendering()
    low, high = figure.axes[0].get_xlim()
    assert sum(low <= tick <= high for tick in figure.axes[0].get_xticks()) >= 2
    legend = figure.legends[0].get_window_extent()
    assert 0 <= legend.x0 < legend.x1 <= figure.bbox.x1


def test_an_imported_run_has_no_learning_curve():
    with pytest.raises(InputError, match="imported, not trained"):
        learning_figure(load_run("scattered"))


def test_a_field_maps_legend_gives_no_arrow_to_a_mirrored_move():
    (legend,) = run_figure(load_run("open"), ["small"]).legends
    labels = [text.get_text().strip() for text in legend.get_texts()]
    assert labels == ["forward ←", "back →", "inward", "outward"]
