import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from shepherd_env import SettingError, load_scenario
from shepherd_env.frames import get_frame

GOAL = get_frame("goal")


def wandering(steps=60, **options):
    """States of a random walk, some gathered and some not."""
    for name in ("ShepherdCollect-v0", "ShepherdDrive-v0"):
        envs = gymnasium.make_vec(name, 32, scenario="open", frame="goal", **options)
        envs.reset(seed=1)
        envs.action_space.seed(1)
        for _ in range(steps):
            envs.step(envs.action_space.sample())
        yield envs.state


def in_complex_numbers(state, behaviour):
    """The inputs, and the four moves' headings."""
    dog, centre, stray, target = (
        point @ [1, 1j] for point in (state.dog, state.centre, state.furthest, state.target)
    )
    driving = {"collect": False, "drive": True, "whole": state.gathered}[behaviour]
    start, end = np.where(driving, centre, stray), np.where(driving, target, centre)
    line = (end - start) / abs(end - start)
    place = (dog - start) / line
    flock = [abs(target - centre), state.radius]
    gap = np.maximum(state.radius - state.scenario.gathering_radius, 0)
    loose = [gap, np.cos(np.angle((target - centre) / line))]
    rest = {"collect": loose, "drive": flock, "whole": flock + loose}[behaviour]
    outward = line * 1j * np.sign(place.imag)
    return np.stack([-place.real, abs(place.imag), *rest], 1), [line, -line, -outward, outward]


@pytest.mark.parametrize("behaviour", ["collect", "drive", "whole"])
def test_inputs_and_moves_equal_a_plain_version(behaviour):
    for state in wandering():
        inputs, four = in_complex_numbers(state, behaviour)
        expected = inputs.clip(*GOAL.box(behaviour, state.scenario))
        np.testing.assert_allclose(GOAL.observe(state, behaviour), expected, atol=1e-4)
        for move, name in enumerate(GOAL.moves):
            heading = sum(four[GOAL.moves.index(part)] for part in name.split("-"))
            found = GOAL.headings(state, behaviour, np.full(len(state), move)) @ [1, 1j]
            np.testing.assert_allclose(found, heading / abs(heading), atol=1e-9)


def test_the_box_is_the_same_for_every_flock():
    for behaviour in GOAL.inputs:
        boxes = [GOAL.box(behaviour, load_scenario("open", sheep=n)) for n in (1, 20, 5_000)]
        assert np.array_equal(boxes[0], boxes[1]) and np.array_equal(boxes[0], boxes[2])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Shepherd-v0", "ShepherdCollect-v0", "ShepherdDrive-v0"])
def test_a_runaway_dog_stays_in_bounds(name):
    env = gymnasium.make(name, scenario="open", frame="goal", max_steps=900).unwrapped
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    for move in [0] * 300 + [1] * 600:
        assert env.step(move)[0] in env.observation_space


def test_a_lone_sheep_still_has_a_line():
    env = gymnasium.make("ShepherdCollect-v0", frame="goal", sheep=1).unwrapped
    env.reset(seed=0)
    assert GOAL.headings(env.state, "collect", np.array([0])).tolist() == [[1, 0]]


@pytest.mark.parametrize("code", [2, -1, 1.0, "goal", None])
def test_a_frame_code_that_the_kernel_lacks_is_refused(code):
    with pytest.raises(SettingError, match=r"unknown code .* Use 0 \(world\) or 1 \(goal\)"):
        dataclasses.replace(GOAL, code=code)


def test_a_frame_with_more_inputs_than_the_kernel_fills_is_refused():
    with pytest.raises(SettingError, match="Give it"):
        dataclasses.replace(GOAL, inputs={"drive": GOAL.inputs["whole"]})
