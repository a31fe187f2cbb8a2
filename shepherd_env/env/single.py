"""The Gymnasium environments for one flock."""

from typing import Any

import gymnasium
import numpy as np

from shepherd_env.drawing.viewer import Viewer
from shepherd_env.env.task import (
    RENDER_FPS,
    RENDER_MODES,
    Task,
    check_reset_options,
    checked_render_mode,
)
from shepherd_env.scenario import Scenario, ScenarioLike
from shepherd_env.state import State


class ShepherdEnv(gymnasium.Env[np.ndarray, Any]):
    """`Shepherd-v0`: gather a flock and bring it to the target, in Strömbom's model.

    #### Actions
    `moves=4`: north, south, east, west. `moves=8` adds north-east, north-west, south-east and
    south-west. `moves="any"`: an (east, north) vector, of which only the direction counts; zero
    stands still. The dog also stands while a sheep is within three repulsion ranges.
    `frame="goal"` has forward, back, inward and outward in place of the compass: along and across
    the line from the centre to the target or, until the flock is gathered, from the stray (the
    furthest sheep) to the centre. `moves="frame"` is a vector along the frame's own axes: there,
    (forward, outward).

    #### Observations
    `observation="summary"`: distance and direction from the dog to the centre, from the centre to
    the target, and from the centre to the furthest sheep. Metres are clipped to the field's
    diagonal, and degrees run from -180 to 180, anticlockwise from east.
    With `frame="goal"`: how far the dog is behind the line's start and off the line, the distance
    to the target, the flock's radius, how far that is over the gathering radius, and the cosine
    between the line and the way to the target.
    `observation="positions"`: x and y of the dog, the target and each sheep. With no fence they
    are clipped two diagonals outside the field.

    #### Reward
    The fall in: centre to target + the radius beyond the gathering radius + half the dog's
    distance to Strömbom's point. Success adds 10. `reward=f` replaces it by `f(before, after)`,
    which takes two batched `State`s and returns one number a flock.

    #### Start
    Sheep uniform in `sheep_start` and dogs in `dog_start`: by default, the upper right quarter and
    the lower left. `reset(options={"sheep": (N, 2), "dogs": (D, 2)})` places either yourself.

    #### Fields and teams
    Among walls, the goal frame's line follows a route, and a planner leads a dog that a wall parts
    from its work, whatever its action. With several `dogs`, observations and actions have a row for
    each, and the reward is the mean of `info["dog_rewards"]`.

    #### A robot's limits
    Under a scenario's `delay` or `noise`, observations, and the line that moves are along, are
    those that the dog sees. Rewards, ends and `state` are true. `max_turn` limits its turning.

    #### End
    Terminated when the flock is gathered with its centre at the target, which
    `info["is_success"]` reports. Otherwise truncated after `max_steps`.

    Args:
        scenario: A name, a TOML file or a `Scenario`.
        render_mode: "human" for a window, or "rgb_array", which needs no display.
        **options: `frame`, `moves`, `observation` and `reward`, as above, and any parameter of
            the scenario, such as `sheep=50`.

    Examples:
        >>> import gymnasium, shepherd_env
        >>> env = gymnasium.make("Shepherd-v0", sheep=50)
        >>> observation, info = env.reset(seed=0)
        >>> observation, reward, terminated, truncated, info = env.step(0)
        >>> observation.shape, info
        ((6,), {'is_success': False})
    """

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012
    behaviour = "whole"

    def __init__(
        self, scenario: ScenarioLike = "paddock", render_mode: str | None = None, **options: Any
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._task = Task(self.behaviour, 1, scenario, **options)
        self.observation_space: gymnasium.Space[Any] = self._task.observation_space
        self.action_space = self._task.action_space
        self._viewer = Viewer(RENDER_FPS, self._task.flocks.frame.routed)
        self._started = self._seeded = False

    @property
    def scenario(self) -> Scenario:
        """The field and its flock, which are fixed when the environment is made."""
        return self._task.scenario

    @property
    def state(self) -> State:
        """The present state, as a batch of one."""
        return self._task.flocks.state()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        check_reset_options(options)
        places = self._task.flocks.checked_places(options)
        super().reset(seed=seed)
        # After a seed, each episode names the next. Gymnasium marks an assigned generator by -1.
        self._seeded = seed is not None or (self._seeded and self.np_random_seed != -1)
        if not self._seeded:
            seed = int(self.np_random.integers(2**63))
        if seed is not None:
            self._task.flocks.start([seed])
        self._started = True
        observation = self._task.restart(np.array([seed is None]))[0]
        if places:
            observation = self._task.place(places, np.ones(1, bool))[0]
        if self.render_mode == "human":
            self.render()
        return observation, {"is_success": False}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._started:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        inputs, rewards, success, late = self._task.step([action], np.zeros(1, bool))
        if self.render_mode == "human":
            self.render()
        terminated = bool(success[0])
        info: dict[str, Any] = {"is_success": terminated}
        if rewards.ndim == 2:
            info["dog_rewards"], rewards = rewards[0], rewards.mean(axis=1)
        return inputs[0], float(rewards[0]), terminated, bool(late[0]), info

    def render(self) -> Any:
        if self.render_mode and not self._started:
            raise gymnasium.error.ResetNeeded("Call reset() before render().")
        if self.render_mode == "human":
            return self._viewer.show(self.state)
        return self._viewer.frames(self.state)[0] if self.render_mode else None

    def close(self) -> None:
        self._viewer.close()


class ShepherdCollectEnv(ShepherdEnv):
    """`ShepherdCollect-v0`: gather a scattered flock. As `ShepherdEnv`, except:

    - Observations: distance and direction from dog to centre, and from centre to furthest sheep.
      In the goal frame, the first two and the last two, on the line from the stray.
    - Reward: a third of (the dog's progress toward the collecting point + the fall in radius).
    - Start: half as the whole task; half a loose flock and a stray, the dog 10 to 70 m off.
    - End: terminated when the flock is gathered. `max_steps` is 300 unless it is passed.

    Args:
        scenario: A name, a TOML file or a `Scenario`.
        render_mode: "human" or "rgb_array".
        **options: As for `ShepherdEnv`.

    Examples:
        >>> import gymnasium, shepherd_env
        >>> env = gymnasium.make("ShepherdCollect-v0", frame="world")
        >>> env.observation_space.shape, int(env.action_space.n)
        ((4,), 4)
    """

    behaviour = "collect"


class ShepherdDriveEnv(ShepherdEnv):
    """`ShepherdDrive-v0`: bring a gathered flock to the target. As `ShepherdEnv`, except:

    - Observations: distance and direction from dog to centre, and from centre to target.
      In the goal frame, the first four, on the line to the target.
    - Reward: the fall in 0.3 × (centre to target) + 20 × (the angle at the centre between dog and
      driving point, in radians) + 0.5 × (dog to driving point).
    - Start: a gathered flock; half in the usual quarters, half anywhere, the dog 10 to 70 m off.
    - End: `max_steps` is 300 unless it is passed.

    Args:
        scenario: A name, a TOML file or a `Scenario`.
        render_mode: "human" or "rgb_array".
        **options: As for `ShepherdEnv`.

    Examples:
        >>> import gymnasium, shepherd_env
        >>> env = gymnasium.make("ShepherdDrive-v0", frame="goal")
        >>> env.observation_space.shape, int(env.action_space.n)
        ((4,), 4)
    """

    behaviour = "drive"
