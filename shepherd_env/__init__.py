"""Strömbom's shepherding model as Gymnasium environments. Importing this registers them."""

import gymnasium

from shepherd_env.env import ShepherdCollectEnv, ShepherdDriveEnv, ShepherdEnv
from shepherd_env.errors import SettingError
from shepherd_env.frames import Frame
from shepherd_env.scenario import Scenario, load_scenario
from shepherd_env.state import State

__all__ = [
    "Frame",
    "Scenario",
    "SettingError",
    "ShepherdCollectEnv",
    "ShepherdDriveEnv",
    "ShepherdEnv",
    "State",
    "load_scenario",
]

# No max_episode_steps: a TimeLimit would call a success on the last step a time-out as well.
for _name in ("Shepherd", "ShepherdCollect", "ShepherdDrive"):
    gymnasium.register(
        f"{_name}-v0",
        entry_point=f"shepherd_env.env:{_name}Env",
        vector_entry_point=f"shepherd_env.env.vector:{_name}VectorEnv",
    )
