"""Strömbom's shepherding model as Gymnasium environments. Importing this registers them."""

import gymnasium

from shepherd_env.env import ShepherdCollectEnv, ShepherdDriveEnv, ShepherdEnv
from shepherd_env.env.teams import parallel_env
from shepherd_env.errors import SettingError
from shepherd_env.frames import Feature, Frame, make_frame
from shepherd_env.routing import planner
from shepherd_env.scenario import Scenario, load_scenario
from shepherd_env.state import State

__all__ = [
    "Feature",
    "Frame",
    "Scenario",
    "SettingError",
    "ShepherdCollectEnv",
    "ShepherdDriveEnv",
    "ShepherdEnv",
    "State",
    "load_scenario",
    "make_frame",
    "parallel_env",
    "planner",
]

# No max_episode_steps: a TimeLimit would call a success on the last step a time-out as well.
for _name in ("Shepherd", "ShepherdCollect", "ShepherdDrive"):
    gymnasium.register(
        f"{_name}-v0",
        entry_point=f"shepherd_env.env:{_name}Env",
        vector_entry_point=f"shepherd_env.env.vector:{_name}VectorEnv",
    )
