import math
import re
import subprocess

import gymnasium
import numpy as np
import pytest

from agents import Controller, load_run, record
from agents.control.controller import frame_inputs
from agents.export import export_controller
from agents.rollout.playing import play
from extraction import InputError, Inputs, Layer, Network, export_rules, extract
from shepherd_env import Frame, load_scenario
from shepherd_env.frames import FRAMES
from tests.references.exported import compiled, needs_dot, needs_gcc, steering
from tests.references.programs import needs

LANGUAGES = [pytest.param(".c", marks=needs_gcc), ".py"]


def check_episode(steer, controller, scenario, seed):
    """Driven by the export alone, the environment must pass through the library's very states."""
    episode = record(controller, scenario, seed)
    env = gymnasium.make("Shepherd-v0", scenario=scenario, moves="any").unwrapped
    env.reset(seed=seed)
    commands = []
    for _ in range(episode.steps):
        state = env.state
        commands.append(steer(state.dog[0], state.sheep[0], state.target[0]))
        env.step(commands[-1][0])
    np.testing.assert_array_equal(env.state.sheep[0], episode.states.sheep[-1])
    np.testing.assert_array_equal(env.state.dog[0], episode.states.dog[-1])
    headings, behaviours, moves, rules = map(np.array, zip(*commands, strict=True))
    np.testing.assert_array_equal(behaviours, episode.behaviours)
    np.testing.assert_array_equal(moves, episode.moves)
    for behaviour, policy in controller.policies.items():
        rows = behaviours == behaviour
        np.testing.assert_array_equal(rules[rows], policy.fired(episode.inputs[rows]))
    before = episode.states[:-1]
    near = np.linalg.norm(before.sheep - before.dog[:, None], axis=2).min(axis=1) < 6
    np.testing.assert_array_equal(headings, episode.headings * ~near[:, None])
    return episode, near


@pytest.mark.parametrize("suffix", LANGUAGES)
@pytest.mark.parametrize("name", ["paddock", "open"])
def test_a_shipped_controller_repeats_its_episodes(name, suffix, tmp_path):
    run, path = load_run(name), tmp_path / f"dog{suffix}"
    controller = run.controller("ecdt")
    export_controller(controller, run.scenario, path)
    steer = steering(path)
    episode, near = check_episode(steer, controller, run.scenario, 0)
    assert episode.success and set(episode.behaviours) == {"collect", "drive"}
    assert near.any() or name != "paddock"  # so the stop is tried too
    for sheep in (1, 33):
        scenario = load_scenario(run.scenario, sheep=sheep, target_x=20, max_steps=300)
        check_episode(steer, controller, scenario, 1)


@pytest.mark.parametrize("suffix", LANGUAGES)
@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_every_frame_exports_with_one_policy_and_eight_moves(frame, suffix, tmp_path):
    scenario = load_scenario("open", sheep=3, field_side=40, max_steps=150)
    inputs, rng = frame_inputs(frame, "whole", scenario), np.random.default_rng(2)
    layer = Layer(rng.normal(size=(8, len(inputs))) / (inputs.high - inputs.low), np.zeros(8))
    controller = Controller.of({"whole": extract(Network([layer], inputs, frame.moves))}, frame)
    export_controller(controller, scenario, tmp_path / f"dog{suffix}")
    steer = steering(tmp_path / f"dog{suffix}")
    moves = [check_episode(steer, controller, scenario, seed)[0].moves for seed in range(4)]
    assert np.concatenate(moves).max() >= 4


@needs_gcc
def test_the_c_root_is_exact_and_its_angle_nearly(paddock, tmp_path):
    export_controller(paddock.controller("ecdt"), paddock.scenario, tmp_path / "dog.c")
    extra = """void each(double *x, int count) {
        for (; count--; x += 3) { x[0] = root(x[0]); x[1] = direction((Point){x[1], x[2]}); }
    }"""
    rng = np.random.default_rng(0)
    given = np.column_stack([10 ** rng.uniform(-9, 9, 100_000), rng.normal(size=(100_000, 2))])
    given[:200, 0] = [
        *range(190),
        5e-324,
        1e200,
        *np.nextafter([[1], [2], [4], [16]], [0, 99]).flat,
    ]
    given[:200, 1:] = rng.integers(-1, 2, (200, 2))
    found = given.copy()
    compiled(tmp_path / "dog.c", extra).each(found.ctypes, len(found))
    np.testing.assert_array_equal(found[:, 0], np.sqrt(given[:, 0]))
    np.testing.assert_allclose(found[:, 1], np.degrees(np.arctan2(given[:, 2], given[:, 1])), 2e-15)


@needs_gcc
def test_bad_positions_stop_the_dog(paddock, tmp_path):
    for name in ("dog.c", "dog.py"):
        export_controller(paddock.controller("ecdt"), paddock.scenario, tmp_path / name)
    in_c, in_python = steering(tmp_path / "dog.c"), steering(tmp_path / "dog.py")
    for given in (
        ((0, math.nan), [(50, 50)], (0, 0)),
        ((0, 0), [(50, 50), (1e300, 0)], (0, 0)),
        ((0, 0), [(50, 50)], (-math.inf, 0)),
        ((0, 0), [], (0, 0)),
    ):
        assert in_c(*given) == ((0, 0), "invalid", -1, 0)
        with pytest.raises(ValueError, match="finite positions"):
            in_python(*given)


@needs_dot
def test_the_graph_starts_with_the_switch(paddock, tmp_path):
    export_controller(paddock.controller("ecdt"), paddock.scenario, tmp_path / "dog.dot")
    ran = subprocess.run(["dot", "-Tcanon", tmp_path / "dog.dot"], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert 'switch -> drive_0 [label=" yes: drive"]' in " ".join(ran.stdout.split())


@pytest.mark.parametrize("name", ["heuristic", "ecdt/network"])
def test_only_rules_export(paddock, name, tmp_path):
    with pytest.raises(InputError, match="made of rules"):
        export_controller(paddock.controller(name), paddock.scenario, tmp_path / "dog.c")


def test_code_that_an_export_cannot_see_is_refused_and_is_played(tmp_path):
    run = load_run("open")
    stock, scenario = run.controller("small"), load_scenario("open", max_steps=30)

    class Switching(Controller):
        def split(self, state):
            yield "drive", np.arange(len(state))

    class Blind(Frame):
        def observe(self, state, behaviour):
            return 0 * super().observe(state, behaviour)

    class Named(Controller):
        name = "only a name"

    patched = run.rules("small", "collect")
    patched.predict = lambda states: np.ones(len(states), int)
    for name, controller in {
        "split": Switching(stock.collect, stock.drive, stock.frame),
        "observe": Controller(stock.collect, stock.drive, Blind(**vars(stock.frame))),
        "predict": Controller(patched, stock.drive, stock.frame),
    }.items():
        with pytest.raises(InputError, match=f"its own {name}, which"):
            export_controller(controller, scenario, tmp_path / "dog.c")
        own, usual = (play(x, scenario, np.arange(1), 1).visited.dog for x in (controller, stock))
        np.testing.assert_array_equal(own, record(controller, scenario, 0).states.dog[:-1])
        assert not np.array_equal(own, usual)
    with pytest.raises(InputError, match="its own predict"):
        export_rules(patched, tmp_path / "dog.c")
    assert not (tmp_path / "dog.c").exists()
    named = Named(stock.collect, stock.drive, stock.frame)
    assert export_controller(named, scenario, tmp_path / "dog.c").rules == 7


@needs("g++")
@pytest.mark.parametrize("method", ["small", "ecdt"])
def test_cpp_links_the_c(method, tmp_path):
    run = load_run("open")
    export_controller(run.controller(method), run.scenario, tmp_path / "dog.c")
    export_rules(rules := run.rules(method, "drive"), tmp_path / "drive.c")
    (tmp_path / "main.cpp").write_text(
        '#define STEER_DECLARATIONS_ONLY\n#include "dog.c"\n'
        '#define RULES_DECLARATIONS_ONLY\n#include "drive.c"\n'
        "int main() { const double dog[] = {20, 30}, sheep[] = {80, 90}, to[] = {0, 0};\n"
        "const double x[] = {-20, 30, 50, 5};\n"
        "return 10 * steer(dog, sheep, 1, to).behaviour + decide(x); }"
    )
    strict = "-Wall -Wextra -Werror -pedantic"
    build = f"gcc -std=c99 {strict} -c dog.c drive.c && g++ -std=c++11 {strict} main.cpp *.o"
    subprocess.run(build, shell=True, check=True, cwd=tmp_path)
    assert subprocess.run(tmp_path / "a.out").returncode == 10 + rules.predict([-20, 30, 50, 5])


@pytest.mark.parametrize("suffix", [".c", ".py", ".dot"])
def test_a_header_states_the_exact_box(suffix, tmp_path):
    box = [1_700_000_010.25, 1e-9 / 3], [1_700_000_040.5, 0.1 + 0.2]
    network = Network([Layer([[1, 0], [0, 1]], [0, 1_700_000_020])], Inputs(*box, ["t", "u"]))
    export_rules(extract(network), path := tmp_path / f"rules{suffix}")
    stated = re.findall(r"[tu]: ([\d.e-]+) to ([\d.e-]+)", path.read_text())
    assert np.array(stated, float).T.tolist() == list(box)
