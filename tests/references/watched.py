"""Episodes to watch: rules and laws in Gymnasium's tasks, and dogs of several kinds."""

import numpy as np
import pytest

from agents import Controller, load_run, record_in_env
from agents.control.controller import frame_inputs
from extraction import Decision, Inputs, Layer, Network, Rules, extract
from extraction.rules.rule import Condition
from shepherd_env import Feature, load_scenario, make_frame
from tests.references.laws import PENDULUM, pendulum_laws, random_actor, steering_laws

CASES = ["pendulum", "lander", "lander laws", "tree", "smooth network"]
_ENDS = np.array([2.5, 2.5, 10, 10, 6.3, 10])
LANDER = Inputs(
    [*-_ENDS, 0, 0], [*_ENDS, 1, 1], ["x", "y", "vx", "vy", "angle", "spin", "left", "right"]
)
_DOWN = Condition((0, 0, 0, 0, 0, 0, 1, 1), ">", 0.5)
_TILT = (-5, 0, -10, 0, 10, 10, 0, 0)


def lander_rules():
    falling = Condition((0, 0.5, 0, 1, 0, 0, 0, 0), "<=", -0.12)
    entries = [([_DOWN], 0), ([falling], 2)]
    entries += [([Condition(_TILT, ">", 0.5)], 3), ([Condition(_TILT, "<=", -0.5)], 1)]
    return Rules.from_list(
        entries, 0, LANDER, ["wait", "left", "main", "right"], {"method": "text"}
    )


def lander_laws():
    landed, flying = [[0] * 8 + [-1], [0] * 9], [[0, -5.5, 0, -10, 0, 0, 0, 0, -1], [*_TILT, 0]]
    engines = Decision("continuous", low=[-1, -1], high=[1, 1])
    names = ["main", "side"]
    return Rules.from_list([([_DOWN], landed)], flying, LANDER, names, {"method": "text"}, engines)


def pendulum_actor(activation="relu"):
    torque = Decision("continuous", low=[-2], high=[2], squash=True)
    return random_actor(1, (3, 5, 4, 1), True, activation).relabelled(PENDULUM, ["torque"], torque)


def task_of(case):
    """The model, the environment and its arguments."""
    if case.startswith("lander"):
        pytest.importorskip("Box2D", reason="Box2D is not installed")
        laws = case == "lander laws"
        return lander_laws() if laws else lander_rules(), "LunarLander-v3", {"continuous": laws}
    if case == "tree":
        return extract(pendulum_actor()), "Pendulum-v1", {}
    return pendulum_laws() if case == "pendulum" else pendulum_actor("tanh"), "Pendulum-v1", {}


def episode_of(case, steps=90):
    model, env, keywords = task_of(case)
    keywords["max_episode_steps"] = steps
    pictures = case not in ("tree", "smooth network")
    return record_in_env(model, env, 1, env_kwargs=keywords, pictures=pictures)


def own_frame(case):
    """Named for its map. Its behaviours have different numbers of inputs."""
    phrase = "the <b>width</b> of the flock"
    spread = Feature("spread", lambda x: x.sheep.std(axis=1).sum(axis=1), 0, 80, "m", phrase)
    base, collect, drive = {
        "field": ("goal", ["off_line", "behind_stray", spread], ["off_line", "behind_flock"]),
        "plain": ("goal", [spread, "off_line"], ["behind_flock", spread, "target_distance"]),
        "strip": ("world", [spread], ["centre_direction", spread, "target_direction"]),
    }[case]
    whole = ["off_line", "behind"] if case == "field" else None
    return make_frame(case, base, collect=collect, drive=drive, whole=whole)


def random_networks(frame):
    """One for each behaviour, whose moves vary over its box."""
    networks, rng = {}, np.random.default_rng(3)
    for behaviour in ("collect", "drive"):
        inputs = frame_inputs(frame, behaviour, load_scenario("open"))
        weights = rng.normal(size=(6, len(inputs))) * 4 / (inputs.high - inputs.low)
        cuts = -(weights * inputs.sample(6, rng)).sum(axis=1)
        layers = [Layer(weights, cuts, "relu"), Layer(rng.normal(size=(4, 6)), np.zeros(4))]
        networks[behaviour] = Network(layers, inputs, frame.moves[:4])
    return networks


def steering_dog():
    run = load_run("open")
    laws = {name: steering_laws(run.frame, x.inputs) for name, x in run.networks.items()}
    return Controller.of(laws, run.frame)
