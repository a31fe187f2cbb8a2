"""Controllers exported for walls, teams and frames of one's own, against `record`."""

import math
import subprocess

import numpy as np
import pytest

from agents import Controller, export_controller, load_run, record
from agents.control.controller import frame_inputs
from extraction import InputError, Layer, Network, export_rules, extract
from shepherd_env import Feature, ShepherdEnv, State, load_scenario, make_frame, planner
from shepherd_env.frames import FRAMES
from tests.references.exported import STRICT, needs_dot, needs_gcc, steering
from tests.references.programs import needs

pytestmark = pytest.mark.filterwarnings("ignore::extraction.OutsideBoxWarning")
LANGUAGES = [pytest.param(".c", marks=needs_gcc), ".py"]
SPREAD = Feature("spread", lambda state: state.sheep.std(axis=1).sum(axis=1), low=0, high=200)


@pytest.fixture(scope="module")
def small():
    return load_run("open").controller("small")


def exported(controller, scenario, path):
    """A function of dogs, sheep, the target and perhaps a route, with a command for each dog."""
    export_controller(controller, scenario, path)
    if load_scenario(scenario).dogs > 1:
        return steering(path, "steer_team")
    steer = steering(path)
    return lambda dogs, *rest: [steer(dogs[0], *rest)]


def check_episode(steer, controller, scenario, seed, routed=False):
    """Driven by the export alone, the environment must pass through the library's very states."""
    episode, route = record(controller, scenario, seed), [planner(scenario)] * routed
    env, steps = ShepherdEnv(scenario, frame="world", moves="any"), []
    env.reset(seed=seed)
    for step in range(episode.steps):
        now = env.state
        steps.append(steer(now.dogs[0], now.sheep[0], now.target[0], *route))
        env.step(np.squeeze([command[0] for command in steps[-1]]))
        assert (env.state.dogs[0] == episode.states.dogs[step + 1]).all(), step
    np.testing.assert_array_equal(env.state.sheep[0], episode.states.sheep[-1])
    for own, commands in zip(episode.team, zip(*steps, strict=True), strict=True):
        _, behaviours, moves, rules, *planned = map(np.array, zip(*commands, strict=True))
        np.testing.assert_array_equal(behaviours, own.behaviours)
        np.testing.assert_array_equal(planned, [own.planned] * routed)
        assert (moves[own.planned] == -1).all() and not rules[own.planned].any()
        for behaviour, policy in controller.policies.items():
            rows = (behaviours == behaviour) & ~own.planned
            fired = policy.fired(own.inputs[rows, : len(policy.inputs)])
            np.testing.assert_array_equal(rules[rows], fired)
            np.testing.assert_array_equal(moves[rows], -1 if policy.continuous else own.moves[rows])
    return episode


def random_controller(frame, behaviours, scenario, hidden=2):
    """Every input bears on its moves."""
    rng, policies = np.random.default_rng(0), {}
    for behaviour in behaviours:
        inputs = frame_inputs(frame, behaviour, scenario)
        weights = 9 * rng.normal(size=(hidden, len(inputs))) / (inputs.high - inputs.low)
        first = Layer(weights, rng.normal(size=hidden), "relu")
        last = Layer(rng.normal(size=(8, hidden)), rng.normal(size=8) / 9)
        policies[behaviour] = extract(Network([first, last], inputs, frame.moves))
    return Controller.of(policies, frame)


@pytest.mark.parametrize("suffix", LANGUAGES)
def test_among_walls_it_follows_the_route(small, suffix, tmp_path):
    scenario = load_scenario("gate", sheep=8, max_steps=250)
    steer = exported(small, scenario, tmp_path / f"dog{suffix}")
    episode = check_episode(steer, small, scenario, 0, routed=True)
    assert 0 < episode.planned.mean() < 1
    assert set(episode.behaviours[~episode.planned]) == {"collect", "drive"}


@pytest.mark.slow
@pytest.mark.parametrize("suffix", LANGUAGES)
@pytest.mark.parametrize("method", ["small", "smooth"])
@pytest.mark.parametrize(
    ("name", "dogs"),
    [("gate", 1), ("pen", 1), ("random-3", 1), ("orchard", 1), ("team", 3), ("random-4", 4)],
)
def test_whole_episodes_repeat(name, dogs, method, suffix, tmp_path):
    controller = load_run("open").controller(method)
    scenario = load_scenario(name, dogs=dogs, max_steps=1200)
    steer = exported(controller, scenario, tmp_path / f"dog{suffix}")
    check_episode(steer, controller, scenario, 1, routed=name not in ("orchard", "team"))


@pytest.mark.parametrize("suffix", LANGUAGES)
@pytest.mark.parametrize(("run", "method"), [("open", "small"), ("paddock", "c5")])
def test_a_team_of_any_size_repeats_its_episodes(run, method, suffix, tmp_path):
    controller = load_run(run).controller(method)
    steer = exported(controller, "team", tmp_path / f"dog{suffix}")
    for dogs in (1, 3, 16):
        scenario = load_scenario("team", dogs=dogs, max_steps=60)
        episode = check_episode(steer, controller, scenario, 0)
    assert 1 < sum(own.behaviours[0] == "collect" for own in episode.team) < 15


@pytest.mark.parametrize("suffix", LANGUAGES)
def test_ties_and_a_flock_on_both_sides_of_a_wall_go_as_in_the_kernel(suffix, tmp_path):
    scenario = load_scenario("gate", sheep=4, dogs=5, stop_factor=0)
    controller, rng = load_run("open").controller("smooth"), np.random.default_rng(0)
    steer = exported(controller, scenario, tmp_path / f"dog{suffix}")
    sheep, dogs = (10 * rng.integers(-1, 2, (100, count, 2)) + (30, 65) for count in (4, 5))
    expected = controller.headings(State.from_positions(scenario, sheep, dogs))
    rest = (0, 0), planner(scenario)
    found = [[x[0] for x in steer(*each, *rest)] for each in zip(dogs, sheep, strict=True)]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("suffix", LANGUAGES)
@pytest.mark.parametrize(("frame", "field"), [("goal", "orchard"), ("world", "gate")])
def test_trees_and_the_world_frame_take_no_route(frame, field, suffix, tmp_path):
    scenario, path = load_scenario(field, dogs=2, max_steps=40), tmp_path / f"dog{suffix}"
    controller = random_controller(FRAMES[frame], ["whole"], scenario)
    check_episode(exported(controller, scenario, path), controller, scenario, 0)
    assert "do not see the field's obstacles" in path.read_text("utf-8")


@pytest.mark.parametrize("suffix", LANGUAGES)
def test_the_gather_radius_holds_for_any_flock(small, suffix, tmp_path):
    path = tmp_path / f"dog{suffix}"
    steer = exported(small, load_scenario("open", gather_radius=57.5), path)
    assert "57.5" in path.read_text("utf-8")[:600] and "N^(2/3)" not in path.read_text("utf-8")
    for sheep in (20, 7):
        scenario = load_scenario("open", gather_radius=57.5, sheep=sheep, max_steps=30)
        assert "drive" in check_episode(steer, small, scenario, 1).behaviours


@pytest.mark.parametrize("suffix", LANGUAGES)
@pytest.mark.parametrize(
    ("base", "collect", "drive"),
    [
        ("goal", ["off_line", "behind_flock"], ["alignment", "behind_stray", "off_line", "behind"]),
        ("world", ["target_direction", "furthest_direction", "centre_distance"], None),
    ],
)
def test_a_frame_of_built_in_inputs_exports(base, collect, drive, suffix, tmp_path):
    frame = make_frame("picked", base, collect=collect, drive=drive)
    scenario = load_scenario("gate", dogs=5, max_steps=50, dog_start=(0, 70, 70, 140))
    controller = random_controller(frame, ["collect", "drive"], scenario, hidden=9)
    steer = exported(controller, scenario, tmp_path / f"dog{suffix}")
    team = check_episode(steer, controller, scenario, 0, routed=base == "goal").team
    assert {x for own in team for x in own.behaviours[~own.planned]} == {"collect", "drive"}


@needs_gcc
def test_a_bad_route_or_team_stops_every_dog(small, tmp_path):
    scenario, route = load_scenario("gate", dogs=2), planner("gate")
    in_c, in_python = (exported(small, scenario, tmp_path / x) for x in ("dog.c", "dog.py"))
    two, flock = [(20, 100), (20, 20)], ([(30, 100)], (0, 0))
    assert in_c(two, *flock, route) == in_python(two, *flock, route)
    for dogs, given, message in (
        (two, None, "has walls"),
        (two, lambda *_: None, "route must give"),
        (two, lambda who, start, end: (0, math.nan) if start[1] == 20 else end, "route must give"),
        ([(0, 0), (math.inf, 0)], route, "finite positions"),
        ([(0, 0)] * 17, route, "1 to 16 dogs, not 17"),
        ([], route, "1 to 16 dogs, not 0"),
    ):
        assert in_c(dogs, *flock, given) == [((0, 0), "invalid", -1, 0, 0)] * len(dogs)
        with pytest.raises(ValueError, match=message):
            in_python(dogs, *flock, given)


@needs("g++")
def test_cpp_gives_a_team_its_route(small, tmp_path):
    export_controller(small, load_scenario("gate", dogs=2), tmp_path / "dog.c")
    (tmp_path / "main.cpp").write_text(
        '#define STEER_DECLARATIONS_ONLY\n#include "dog.c"\n'
        "void route(void *gate, int who, const double *start, const double *end, double *next) {\n"
        "  const double *to = who == STEER_DOG && start[1] < 60 ? (double *)gate : end;\n"
        "  next[0] = to[0]; next[1] = to[1]; }\n"
        "int main() { double dogs[] = {20, 90, 20, 30}, sheep[] = {80, 90}, gate[] = {75, 60};\n"
        "Command team[2]; const int failed = steer_team(dogs, 2, sheep, 1, gate, route, gate, team);\n"
        "return failed + 10 * team[0].planned + 20 * team[1].planned; }"
    )
    strict = " ".join(STRICT[1:])
    build = f"gcc -std=c99 {strict} -c dog.c && g++ -std=c++11 {strict} main.cpp dog.o"
    subprocess.run(build, shell=True, check=True, cwd=tmp_path)
    assert subprocess.run(tmp_path / "a.out").returncode == 20


@pytest.mark.parametrize("suffix", [".txt", pytest.param(".dot", marks=needs_dot)])
def test_a_text_and_a_graph_say_what_else_moves_the_dog(small, suffix, tmp_path):
    path, words = tmp_path / f"dog{suffix}", ("planner", "Strays", "within 57.5 m")
    export_controller(small, "open", path)
    assert not any(word in path.read_text("utf-8") for word in words)
    export_controller(small, load_scenario("pen", dogs=2, gather_radius=57.5), path)
    assert all(word in path.read_text("utf-8") for word in words)
    if suffix == ".dot":
        subprocess.run(["dot", "-Tcanon", path], capture_output=True, check=True)


def test_functions_are_refused_by_name_in_code_and_noted_in_text(small, tmp_path):
    east = Feature("dog_east", lambda state: state.dog[:, 0], low=0, high=150)
    frame = make_frame("mine", collect=["off_line", SPREAD], drive=[SPREAD, east])
    own = random_controller(frame, ["collect", "drive"], load_scenario("open"))
    switching = Controller(small.collect, small.drive, "goal", switch=lambda x: x.radius < 9)
    for controller, refusal, note in (
        (own, "code: the feature 'spread', the feature 'dog_east'. ", "compute spread, dog_east"),
        (switching, "code: the switch. ", "your own switch"),
    ):
        for name in ("dog.c", "dog.py"):
            with pytest.raises(InputError, match=refusal):
                export_controller(controller, "open", tmp_path / name)
            assert not (tmp_path / name).exists()
        for name in ("dog.txt", "dog.dot"):
            export_controller(controller, "open", tmp_path / name)
            assert note in (tmp_path / name).read_text("utf-8")
        assert export_rules(controller.drive, tmp_path / "drive.c").rules == len(controller.drive)
