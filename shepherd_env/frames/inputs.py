"""One input of a frame: its range, and how it reads in a sentence."""

from typing import NamedTuple

from shepherd_env.scenario import Scenario


class Input(NamedTuple):
    name: str
    unit: str  # "m", up to the field's diagonal; "°", from -180 to 180; or "", from -1 to 1
    phrase: str  # what to call it in a sentence
    signed: bool = False  # whether a distance can be negative
    short_phrase: str = ""  # what to call it in a rule, where `phrase` is too long
    clause: str = ""  # how it reads with an amount at {}. By default, "<its phrase> is {}"
    negated_clause: str = ""  # the same for minus the input, so that no amount need be negative

    def limits(self, scenario: Scenario) -> tuple[float, float]:
        high = {"m": scenario.diagonal, "°": 180.0, "": 1.0}[self.unit]
        return -high if self.signed or self.unit != "m" else 0.0, high


TARGET_DISTANCE = Input(
    "target_distance",
    "m",
    "the flock's distance to the target",
    clause="the flock is {} from the target",
)
