"""Rule lists that are made by hand, and what a dog would do if it stood elsewhere."""

import numpy as np

from agents import Controller, load_run
from extraction import Rules
from extraction.rules.rule import Condition
from shepherd_env import State


def postcard():
    """Four rules a behaviour in the goal frame, marked as tuned. They herd, and use every move."""
    entries = [
        ([Condition((1, 0, 0, 0), "<=", 6), Condition((0, 1, 0, 0), "<=", 12)], 3),
        ([Condition((1, -0.3, 0, 0), "<=", 6)], 1),
        ([Condition((-0.3, 1, 0, 0), ">", 0)], 2),
    ]
    origin = {"method": "distill", "tuned": True}
    policies = {
        behaviour: Rules.from_list(entries, 0, network.inputs, network.actions, origin)
        for behaviour, network in load_run("open").networks.items()
    }
    return Controller.of(policies, "goal")


def box_list(network, count):
    """Overlapping boxes, each with the network's action at its middle."""
    inputs, entries = network.inputs, []
    for middle in inputs.sample(count, np.random.default_rng(0)):
        ends = zip(np.eye(4).tolist(), middle, (inputs.high - inputs.low) / 6, strict=True)
        conditions = [
            Condition(tuple(weights), op, at + sign * half)
            for weights, at, half in ends
            for op, sign in ((">", -1), ("<=", 1))
        ]
        entries.append((conditions, int(network.predict(middle))))
    return Rules.from_list(entries, 0, inputs, network.actions, {"method": "lime"})


def moves_standing_at(episode, step, places):
    """The controller's move with the dog at each of some places, and the flock as at that step."""
    statuses = np.repeat(episode.states._status[[step]], len(places), axis=0)
    statuses["dog_x"][:, 0], statuses["dog_y"][:, 0] = np.transpose(places)
    states = State(episode.scenario, np.empty((len(places), 0, 2)), statuses)
    controller, behaviour = episode.controller, episode.behaviours[step]
    return controller.moves(behaviour, controller.frame.observe(states, behaviour))
