"""Dogs that steer in any direction."""

import warnings

import gymnasium
import numpy as np
import pytest
from stable_baselines3 import SAC

from agents import Controller, Heuristic, compare, import_run, load_run, record
from agents.control.controller import frame_inputs
from agents.rollout.kernel import compile_controller
from extraction import Decision, InputError, Layer, Network, extract
from shepherd_env import load_scenario
from shepherd_env.frames import get_frame
from tests.references.laws import steering_laws

GOAL, OPEN = get_frame("goal"), load_scenario("open", sheep=8, max_steps=900)


def laws(behaviour):
    return steering_laws(GOAL, frame_inputs(GOAL, behaviour, OPEN))


def pusher(behaviour, actions=None, **bounds):
    """Heads for a point 9 m behind, swinging wide while it is in front."""
    hidden = Layer([[1, 0, 0, 0], [-1, 0, 0, 0], [0, 1, 0, 0]], [0, 0, 0], "relu")
    last = Layer([[0.05, -0.05, 0], [0, 0.03, -0.05]], [-0.45, 0])
    inputs = frame_inputs(GOAL, behaviour, OPEN)
    return Network([hidden, last], inputs, actions, Decision("continuous", **bounds))


def pair(make, **options):
    return Controller(make("collect", **options), make("drive", **options), GOAL)


@pytest.mark.parametrize(
    "dog",
    [
        pair(laws),
        pair(pusher, actions=GOAL.axes, low=-1, high=0.5),
        pair(pusher, actions=GOAL.axes, low=-1, high=1, squash=True),
        pair(pusher),
        Controller(load_run("open").collect, laws("drive"), GOAL),
    ],
    ids=["laws", "clipped", "squashed", "east and north", "mixed"],
)
def test_compiled_steering_plays_as_python_does(dog):
    assert compile_controller(dog) is not None
    world = load_scenario(OPEN, max_steps=150 if dog.drive.decision.squash else 700)
    ours, plain = compare({"ours": dog, "plain": dog.headings}, world, 3, noise=0.1).values()
    assert ours.steps.tolist() == plain.steps.tolist()
    assert ours.mean_turn == pytest.approx(plain.mean_turn, rel=1e-3)


@pytest.mark.parametrize("dog", [Heuristic(), pair(laws)], ids=["heuristic", "laws"])
def test_the_mean_turn_is_between_the_dogs_own_steps(dog):
    found, turns = compare({"dog": dog}, OPEN, 2), []
    for seed in found.seeds.tolist():
        steps = np.diff(record(dog, OPEN, seed).states.dog @ [1, 1j])
        steps = steps[steps != 0]
        turns += np.abs(np.angle(steps[1:] / steps[:-1], deg=True)).tolist()
    assert found.to_dict()["controllers"]["dog"]["mean_turn"] == pytest.approx(np.mean(turns))
    assert compare({"still": lambda state: 0 * state.dog}, OPEN, 1)["still"].mean_turn is None


def test_a_move_is_the_vector_that_the_frame_gives_it():
    state = record(Heuristic(), OPEN).states[::40]
    for frame in map(get_frame, ("world", "goal")):
        for move, vector in enumerate(frame.move_vectors):
            turned = frame.on_field(state, "whole", [vector] * len(state))
            expected = frame.headings(state, "whole", np.full(len(state), move))
            np.testing.assert_allclose(turned, expected, atol=1e-15)


@pytest.mark.parametrize(("frame", "moves"), [("world", "any"), ("goal", "any"), ("goal", "frame")])
def test_an_imported_sac_plays_as_it_does_in_its_environment(frame, moves, tmp_path):
    world = load_scenario(OPEN, max_steps=40)
    env = gymnasium.make("Shepherd-v0", scenario=world, frame=frame, moves=moves)
    model = SAC("MlpPolicy", env, buffer_size=1, policy_kwargs={"net_arch": [3]}, seed=1)
    model.actor.mu.weight.data /= 50
    model.save(tmp_path / "sac.zip")
    seen, ended = env.reset(seed=4)[0], False
    while not ended:
        seen, _, _, ended, _ = env.step(model.predict(seen, deterministic=True)[0])
    run = import_run(
        tmp_path / "run", policy=tmp_path / "sac.zip", scenario=world, frame=frame, moves=moves
    )
    dogs = [
        run.controller("network"),
        Controller.of({"whole": extract(run.networks["whole"])}, frame),
    ]
    for dog in dogs + [Controller.of({"whole": model}, frame)] * (moves == "any"):
        np.testing.assert_allclose(
            record(dog, world, 4).states.dog[-1], env.unwrapped.state.dog[0], atol=1e-3
        )


def test_vectors_whose_axes_nobody_gave(shepherd):
    for behaviour in ("collect", "drive"):
        pusher(behaviour).save(f"{behaviour}.npz")
    line = "import --collect collect.npz --drive drive.npz --scenario open --frame goal"
    assert "As (forward, outward) they herd in 100%" in shepherd(f"{line} --out guess").err
    assert load_run("guess").drive.actions == ("east", "north")
    assert not shepherd(f"{line} --moves frame --out mine").err
    shepherd(f"{line} --moves 8 --out x").refused("any or frame")
    shepherd("extract mine --method c5").refused("continuous", "ecdt or compact")
    assert shepherd("extract mine --method ecdt").status == 0
    exact = shepherd("compare mine --episodes 3 --json").json["controllers"]["ecdt"]
    assert exact["fidelity_visited"] == exact["success_rate"] == 1


def test_outputs_in_the_wrong_order_or_number_are_refused():
    with pytest.raises(InputError, match="must be forward, outward"):
        pair(pusher, actions=["outward", "forward"])
    three = Network(
        [Layer(np.ones((3, 4)), [0] * 3)], laws("drive").inputs, None, Decision("continuous")
    )
    with pytest.raises(InputError, match="3 outputs"):
        Controller(laws("collect"), three, GOAL)


def test_laws_have_no_fidelity_to_discrete_moves():
    with warnings.catch_warnings(action="error"):
        found = compare(
            {"network": load_run("open").controller("network"), "laws": pair(laws)},
            OPEN,
            2,
            exact=True,
        )
    assert found["laws"].rules == 4 and found["laws"].fidelity_visited is None
