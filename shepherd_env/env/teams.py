"""The way in to the PettingZoo environment, which is an extra."""

from typing import Any

from shepherd_env.errors import SettingError
from shepherd_env.scenario import ScenarioLike


def parallel_env(
    scenario: ScenarioLike = "team", render_mode: str | None = None, **options: Any
) -> Any:
    """`Shepherd-v0` as a PettingZoo `ParallelEnv`, with an agent for each dog: `dog_0` and so on.

    Each dog has its own inputs, move and reward, and all end together. Its info has `is_success`,
    and the `behaviour` that the switch gives it. `state()` has x and y of each dog, the target and
    each sheep, and `flock` is the `ShepherdEnv` beneath.

    Args:
        scenario: A name, a TOML file or a `Scenario`.
        render_mode: "human" or "rgb_array".
        **options: As for `ShepherdEnv`, such as `frame="goal"` or `dogs=5`.

    Returns:
        The environment.

    Raises:
        SettingError: PettingZoo is not installed, or an argument is wrong.

    Examples:
        >>> from shepherd_env import parallel_env
        >>> envs = parallel_env(scenario="team", frame="goal")
        >>> observations, infos = envs.reset(seed=0)
        >>> envs.agents, observations["dog_2"].shape
        (['dog_0', 'dog_1', 'dog_2'], (6,))
    """
    try:
        from shepherd_env.env.parallel import ShepherdParallelEnv
    except ModuleNotFoundError as error:
        if error.name != "pettingzoo":
            raise
        raise SettingError("parallel_env needs PettingZoo. Run: pip install pettingzoo") from None
    return ShepherdParallelEnv(scenario, render_mode, **options)
