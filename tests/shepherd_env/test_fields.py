"""Obstacles, start areas and routes."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Controller, Heuristic, compare, load_run, record
from agents.rollout.playing import play
from shepherd_env import Scenario, SettingError, ShepherdEnv, State, load_scenario, planner
from shepherd_env.routing import route_to_target
from shepherd_env.scenario import scenario_settings
from tests.references import flock as reference

FIELDS = Path(__file__).parents[3] / "shared" / "fields"


def wall(*points, radius=1):
    return {"points": points, "radius": radius}


def sides(a, b, points):
    return (b - a)[..., 0] * (points - a)[..., 1] - (b - a)[..., 1] * (points - a)[..., 0]


def assert_outside(scenario, tracks):
    """No point of (steps, ..., 2) is in an obstacle, nor is any of 12 along each step."""
    starts, ends = tracks[:-1].reshape(-1, 2), tracks[1:].reshape(-1, 2)
    points = (starts + np.linspace(0, 1, 12)[:, None, None] * (ends - starts)).reshape(-1, 2)
    for a, b, radius in reference.pieces(scenario):
        share = ((points - a) @ (b - a) / max((b - a) @ (b - a), 1e-99)).clip(0, 1)
        assert np.linalg.norm(points - a - share[:, None] * (b - a), axis=1).min() >= radius
        crosses = sides(a, b, starts) * sides(a, b, ends) < 0
        assert not (crosses & (sides(starts, ends, a) * sides(starts, ends, b) < 0)).any()


def maze(radius, fence):
    """A funnel, sharp corners, a wall that meets the fence, and trees that touch."""
    return load_scenario(
        fence=fence,
        field_side=60,
        obstacle=[
            wall([0, 30], [24, 30], [10, 36], radius=radius),
            wall([60, 25], [32, 30], [45, 33], [45, 50], [35, 50], radius=radius),
            wall([15, 10], [40, 15], radius=radius),
            wall([20, 18], [30, 8], radius=radius),
            *(wall([20 + 2.9 * i, 45], radius=1.5) for i in range(3)),
            wall([52, 42], radius=radius),
        ],
    )


@settings(max_examples=24)
@given(
    radius=st.sampled_from([0.001, 0.7]),
    fence=st.booleans(),
    speed=st.sampled_from([0.3, 1, 4, 25, 900]),
    sheep=st.sampled_from([5, 150]),
    dogs=st.sampled_from([1, 4]),
    seed=st.integers(0, 2**32),
)
def test_no_animal_enters_or_crosses_an_obstacle(radius, fence, speed, sheep, dogs, seed):
    keys = {"sheep_speed": speed, "dog_speed": 1.5 * speed, "sheep": sheep, "dogs": dogs}
    keys |= {"stop_factor": 0, "sensing_range": 1e5, "dog_weight": 3, "speed_spread": 0.5}
    scenario = load_scenario(maze(radius, fence), sheep_start=[33, 28, 47, 52], **keys)
    env, rng, states = ShepherdEnv(scenario, moves="any"), np.random.default_rng(seed), []
    env.reset(seed=seed)
    for step in range(60):
        states.append(np.vstack([env.state.sheep[0], env.state.dogs[0]]))
        if step % 10 == 0:
            aims = rng.uniform(0, 60, (dogs, 2))
        env.step((aims - env.state.dogs[0]).reshape(env.action_space.shape))
    assert_outside(scenario, np.array(states))
    assert np.ptp(states, axis=0).max() > 5


def test_the_check_sees_a_crossing():
    with pytest.raises(AssertionError):
        assert_outside(maze(0.001, True), np.array([[5.0, 29.3], [5, 31]]))


def test_a_dog_slides_along_a_wall():
    env = ShepherdEnv("gate", moves="any")
    env.reset(seed=0, options={"dogs": [[20, 58.5]]})
    env.step([1, 1])
    np.testing.assert_allclose(env.state.dog[0], [20 + 1.5 / 2**0.5, 59], atol=1e-5)


@pytest.mark.parametrize("name", ["Shepherd-v0", "ShepherdCollect-v0", "ShepherdDrive-v0"])
def test_no_start_is_in_an_obstacle_or_shut_in(name):
    fold = wall([90, 90], [120, 90], [120, 120], [90, 120], [90, 90])
    scenario = load_scenario(obstacle=[fold, wall([40, 40], radius=25)], dogs=2)
    envs = gymnasium.make_vec(name, 100, scenario=scenario)
    envs.reset(seed=0)
    animals = np.hstack([envs.state.sheep, envs.state.dogs])
    assert_outside(scenario, np.array([animals, animals]))
    assert not (abs(animals - 105) < 15).all(axis=2).any()


def test_starts_fill_their_areas():
    envs = gymnasium.make_vec(
        "Shepherd-v0", 200, sheep_start=[10, 100, 30, 140], dog_start=[70, 5, 70, 9], dogs=2
    )
    envs.reset(seed=0)
    for points, area in ((envs.state.sheep, [10, 100, 30, 140]), (envs.state.dogs, [70, 5, 70, 9])):
        found = [*points.min(axis=(0, 1)), *points.max(axis=(0, 1))]
        np.testing.assert_allclose(found, area, atol=0.1)


def test_success_needs_no_wall_between_the_centre_and_the_target():
    def arrived(x, y):
        sheep = np.random.default_rng(0).normal((x, y), 0.3, (1, 20, 2))
        return State.from_positions(scenario, sheep, [[[100, 100]]]).arrived[0]

    scenario = load_scenario("pen", target_x=25)
    assert arrived(32, 32) and not arrived(17, 32)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"obstacle": [wall([0, 60], [150, 60])]}, "target cannot be reached from sheep_start"),
        ({"obstacle": [wall([10 * i, 60], radius=5.1) for i in range(16)]}, "cannot be reached"),
        ({"obstacle": [wall([3, 3], radius=9)]}, r"target at \(0, 0\) is inside an obstacle"),
        ({"obstacle": [wall([110, 110], radius=60)]}, r"sheep_start = \[75, .* has no room"),
        (
            {"obstacle": [wall([50, 50], radius=3)], "dog_start": [49, 49, 51, 51]},
            "dog_start.*room",
        ),
        ({"obstacle": [wall([5, 5]), {"points": [[1, 2]]}]}, "number 2: it has no radius"),
        ({"obstacle": [{"point": [[1, 2]], "radius": 1}]}, "Did you mean 'points'"),
        ({"obstacle": [{"points": [1, 2], "radius": 1}]}, r"points must be a list of \[x, y\]"),
        ({"obstacle": [wall([1, 2]) | {"dogs": 3}]}, "not 'dogs'.*above the first"),
        ({"obstacle": [wall([1, 2, 3])]}, r"points must be a list of \[x, y\]"),
        ({"obstacle": [wall([1, 2], radius=0)]}, "radius must be a number"),
        ({"obstacle": wall([1, 2])}, r"begin each one with \[\[obstacle\]\]"),
        ({"obstacle": [wall([300, 20])]}, "number 1 is wholly outside the fence"),
        ({"obstacle": [wall([9, 9])] * 2_001}, "over 2,000"),
        ({"sheep_start": [50, 50, 40, 60]}, "sheep_start must be a rectangle"),
        ({"dog_start": [0, 0, 50, 200]}, "dog_start reaches outside the fence"),
        ({"dogs": 17}, "dogs must be a whole number from 1 to 16"),
        ({"force": "wind"}, "force must be a Python function"),
    ],
)
def test_a_bad_field_is_refused_by_name(keys, words):
    with pytest.raises(SettingError, match=words):
        load_scenario(**keys)


def test_a_gate_narrower_than_the_grid_is_found():
    scenario = load_scenario(obstacle=[wall([0, 60], [70.2, 60]), wall([72.7, 60], [150, 60])])
    route = route_to_target(scenario, (120, 120))
    assert_outside(scenario, route)
    assert tuple(route[-1]) == (0, 0)


@pytest.mark.parametrize("name", ["gate", "pen", "random-1"])
def test_a_dog_that_follows_the_planner_arrives(name):
    route, scenario = planner(name), load_scenario(name)
    envs = gymnasium.make_vec("ShepherdCollect-v0", 30, scenario=scenario)
    envs.reset(seed=0)
    for dog, end in zip(envs.state.dog, envs.state.sheep[::-1, 0], strict=True):
        for _ in range(300):
            if (point := route("dog", dog, end)) == tuple(end):
                break
            dog = reference.move(scenario, dog, 1.5 * reference.unit(point - dog))
        walls = [x for x in reference.pieces(scenario) if (x[0] != x[1]).any() or x[2] > 5]
        assert all(reference.between(a, b, dog, end) >= radius for a, b, radius in walls)


@pytest.mark.parametrize("name", ["gate", "pen", "orchard"])
def test_the_built_in_fields_are_the_reference_layouts(name):
    if not FIELDS.is_dir():
        pytest.skip("the reference fields are not beside this checkout")
    assert load_scenario(FIELDS / f"{name}.toml") == load_scenario(name)


def test_a_field_is_plain_data():
    scenario = load_scenario("pen", dogs=2, gather_radius=9)
    assert Scenario(**json.loads(json.dumps(scenario_settings(scenario)))) == scenario
    assert scenario.gathering_radius == 9


def test_routes_take_strombom_through_the_gate():
    dogs = {"plain": Heuristic(), "routed": Heuristic(routed=True)}
    table = compare(dogs, load_scenario("gate", max_steps=1_500), 40)
    assert table["plain"].success_rate < 0.6 and table["routed"].success_rate >= 0.95


@pytest.mark.parametrize("dogs", [1, 3])
@pytest.mark.parametrize("name", ["routed", "network", "smooth"])
def test_compiled_and_stepped_play_are_the_same(name, dogs):
    controller, seeds = load_run("open").controller(name), np.arange(2, dtype=np.uint64)
    scenario = load_scenario("gate", dogs=dogs, max_steps=150)
    compiled, stepped = (
        play(each, load_scenario(scenario, noise=0.3), seeds, 2)
        for each in (controller, lambda state: controller.headings(state))
    )
    np.testing.assert_array_equal(compiled.visited.dog, stepped.visited.dog)
    np.testing.assert_allclose(compiled.turns, stepped.turns)


@pytest.mark.parametrize("limits", [{}, {"delay": 3, "noise": 0.5, "max_turn": 60}])
def test_the_environment_plays_the_controllers_episode_with_the_planners_moves(limits):
    run = load_run("open")
    episode = record(
        Controller(run.collect, run.drive, "goal"), load_scenario("gate", max_steps=99, **limits)
    )
    env = ShepherdEnv(episode.scenario, frame="goal")
    env.reset(seed=0)
    for move, planned in zip(episode.moves, episode.planned, strict=True):
        env.step((move + planned) % 4)  # the planner overrules any move
    assert 0 < episode.planned.sum() < episode.steps
    np.testing.assert_array_equal(env.state.sheep[0], episode.states.sheep[-1])


def test_the_planner_refuses_to_route_a_flock_anywhere_but_to_its_target():
    with pytest.raises(SettingError, match="target_x"):
        planner("gate")("flock", (100, 100), (10, 140))


@pytest.mark.parametrize(
    ("sheep_y", "dog_y", "waits"), [(70, 75, True), (62, 67, False), (58, 63, False)]
)
def test_a_dog_waits_only_for_a_sheep_that_can_move_off(sheep_y, dog_y, waits):
    env = gymnasium.make("Shepherd-v0", scenario="gate", sheep=1).unwrapped
    env.reset(seed=0, options={"sheep": [[30, sheep_y]], "dogs": [[30, dog_y]]})
    env.step(0)
    assert env.state.dog[0].tolist() == [30, dog_y if waits else dog_y + 1.5]
