"""The world's parameters: the built-in scenarios, and TOML files that override them."""

from shepherd_env.scenario.built_in import SCENARIOS
from shepherd_env.scenario.loading import ScenarioLike, load_scenario
from shepherd_env.scenario.parameters import (
    MAX_DOGS,
    MAX_SHEEP,
    MAX_STEPS,
    PARAMETERS,
    Scenario,
    scenario_settings,
)

__all__ = [
    "MAX_DOGS",
    "MAX_SHEEP",
    "MAX_STEPS",
    "PARAMETERS",
    "SCENARIOS",
    "Scenario",
    "ScenarioLike",
    "load_scenario",
    "scenario_settings",
]
