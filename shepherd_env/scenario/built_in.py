"""The scenarios that have names. A new one is a line in `SCENARIOS`."""

from shepherd_env.scenario.parameters import Scenario

SCENARIOS = {
    "paddock": Scenario(),
    "open": Scenario(fence=False, turn_start=True),
    "scattered": Scenario(fence=False, turn_start=True, sheep=30, neighbours=6),
}
