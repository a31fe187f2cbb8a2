"""A controller with laws, exported, against `Controller.headings` in the environment."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest

from agents import Controller, load_run
from agents.control.controller import frame_inputs
from agents.export import export_controller
from extraction import Decision, Layer, Network, Rules, extract
from shepherd_env import load_scenario
from shepherd_env.frames import FRAMES
from tests.references.exported import needs_gcc, steering
from tests.references.laws import steering_laws

LANGUAGES = [pytest.param(".c", marks=needs_gcc), ".py"]
SMALL = load_scenario("open", sheep=4, field_side=40, max_steps=60)
CLIPPED = Decision("continuous", low=[-0.5, None], high=[1, 0.3])


def check_episode(steer, controller, scenario, seed):
    """Each steers an environment of its own, and the two must stay the same to the last bit."""
    ours, theirs = (
        gymnasium.make("Shepherd-v0", scenario=scenario, moves="any").unwrapped for _ in range(2)
    )
    ours.reset(seed=seed)
    theirs.reset(seed=seed)
    behaviours, ends = set(), ()
    while not any(ends):
        now = ours.state
        heading, behaviour, move, rule = steer(now.dog[0], now.sheep[0], now.target[0])
        policy = controller.policies[behaviour]
        assert rule == policy.fired(controller.frame.observe(now, behaviour))[0]
        assert (move == -1) == policy.continuous
        behaviours.add(behaviour)
        ours.step(heading)
        ends = theirs.step(controller.headings(theirs.state)[0])[2:4]
        np.testing.assert_array_equal(ours.state.dog, theirs.state.dog)
    np.testing.assert_array_equal(ours.state.sheep, theirs.state.sheep)
    return behaviours


def random_network(frame, behaviour, outputs, decision):
    inputs, rng = frame_inputs(frame, behaviour, SMALL), np.random.default_rng(1)
    first = 4 * rng.normal(size=(3, len(inputs))) / (inputs.high - inputs.low)
    last = Layer(rng.normal(size=(len(outputs), 3)), rng.normal(size=len(outputs)) / 9)
    return Network([Layer(first, np.zeros(3), "relu"), last], inputs, outputs, decision)


@pytest.fixture
def run(tmp_path):
    run = load_run("open").copy(tmp_path / "run")
    for behaviour, network in run.networks.items():
        laws = steering_laws(run.frame, network.inputs)
        laws.origin["tuned"] = True
        laws.save(run.path / behaviour / "laws.json")
    return run


@pytest.mark.slow
@pytest.mark.parametrize("suffix", LANGUAGES)
@pytest.mark.parametrize("method", ["smooth", "laws/small", "small/laws"])
def test_a_run_s_laws_repeat_their_episodes(shepherd, run, method, suffix):
    ran = shepherd(f"export run --method {method} --out dog{suffix} --json")
    assert ran.json["fidelity"] is None and "warning" not in ran.err
    steer, scenario = steering(Path(f"dog{suffix}").resolve()), run.scenario
    scenario = load_scenario(scenario, sheep=15, max_steps=600)
    assert check_episode(steer, run.controller(method), scenario, 0) == {"collect", "drive"}


@pytest.mark.parametrize("suffix", [".txt", ".dot"])
def test_a_run_s_laws_as_a_text_and_a_graph(shepherd, run, suffix):
    for source in (
        "run --method laws",
        "run --method laws --behaviour drive",
        "run/drive/laws.json",
    ):
        assert (
            shepherd(f"export {source} --out dog{suffix} --force --json").json["fidelity"] is None
        )
        assert "outward = -0.2 off_line" in Path(f"dog{suffix}").read_text("utf-8")


@pytest.mark.parametrize("suffix", LANGUAGES)
@pytest.mark.parametrize(
    ("name", "outputs", "mixed"),
    [
        ("goal", ("forward", "outward"), False),
        ("goal", ("east", "north"), False),
        ("world", ("east", "north"), True),
        ("world", ("action 0", "action 1"), False),
    ],
)
def test_each_frame_and_each_pair_of_axes(name, outputs, mixed, suffix, tmp_path):
    frame = FRAMES[name]
    policies = {"collect" if mixed else "whole": (outputs, CLIPPED)}
    policies |= {"drive": (frame.moves, Decision())} if mixed else {}
    rules = {key: extract(random_network(frame, key, *each)) for key, each in policies.items()}
    controller, path = Controller.of(rules, frame), tmp_path / f"dog{suffix}"
    export_controller(controller, SMALL, path)
    assert check_episode(steering(path), controller, SMALL, 0) <= rules.keys()


@pytest.mark.parametrize("suffix", LANGUAGES)
def test_squashed_laws_steer_alike_and_a_zero_vector_stands(suffix, tmp_path):
    frame, squashed = FRAMES["goal"], Decision("continuous", low=[-1], high=[2], squash=True)
    collect = extract(random_network(frame, "collect", frame.axes, squashed))
    box = frame_inputs(frame, "drive", SMALL)
    drive = Rules.from_list([], np.zeros((2, 5)), box, frame.axes, {"method": "still"})
    controller, path = Controller(collect, drive, frame), tmp_path / f"dog{suffix}"
    export_controller(controller, SMALL, path)
    steer, env = steering(path), gymnasium.make("Shepherd-v0", scenario=SMALL).unwrapped
    assert steer((0, 0), [(30, 30)], (5, 5))[:2] == ((0, 0), "drive")
    env.reset(seed=0)
    now = env.state
    heading = steer(now.dog[0], now.sheep[0], now.target[0])[0]
    assert any(heading)
    np.testing.assert_allclose(heading, controller.headings(now)[0], rtol=0, atol=1e-12)


def test_fidelity_needs_vectors_along_the_same_axes(tmp_path):
    frame = FRAMES["goal"]
    network = random_network(frame, "whole", frame.axes, CLIPPED)
    controller = Controller.of({"whole": extract(network)}, frame)
    other = network.relabelled(network.inputs, ["east", "north"])
    for peer, expected in ((network, 1), (other, None)):
        written = export_controller(controller, SMALL, tmp_path / "a.py", networks={"whole": peer})
        assert written.fidelity == expected
