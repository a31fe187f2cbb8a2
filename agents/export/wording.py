"""What an export says of a controller, besides its rules."""

from collections.abc import Iterator

from agents.control.controller import Controller
from shepherd_env import Frame, Scenario
from shepherd_env.kernel.layout import REACHES
from shepherd_env.routing import has_walls


def stop_distance(scenario: Scenario) -> float:
    """Among obstacles, whether a sheep stops the dog depends on a map that no export holds."""
    return 0.0 if scenario.obstacle else scenario.stop_factor * scenario.repulsion_range


def senses(frame: Frame, scenario: Scenario) -> str:
    """For code, which takes a flock of any size."""
    reach, fixed = scenario.repulsion_range, scenario.gather_radius
    flock, radius = ("any number of", fixed) if fixed else ("N", f"{reach} N^(2/3)")
    stands = f"stands while a sheep is within {stop_distance(scenario)} m of the dog"
    if scenario.obstacle:
        stands = (
            f"leaves it to you to halt the dog within {scenario.stop_factor * reach} m of a sheep "
            f"that no obstacle corners or parts from it"
        )
    return (
        f"It sees the flock in the {frame.name} frame, with distances clipped to "
        f"{scenario.diagonal} m, and {stands}. A flock of {flock} sheep is gathered when all are "
        f"within {radius} m of its centre. The scenario had {scenario.sheep}."
    )


def own_features(controller: Controller) -> list[str]:
    """The names of its inputs that the user's functions compute."""
    inputs = (x for behaviour in controller.policies for x in controller.frame.inputs[behaviour])
    return list(dict.fromkeys(x.name for x in inputs if x.compute))


def switch(controller: Controller, scenario: Scenario, digits: str = "") -> str:
    """When a dog drives."""
    if controller.switch is not None:
        return "your own switch, which is not in this file, is true"
    radius = format(scenario.gathering_radius, digits)
    gathered = f"all {scenario.sheep} sheep are within {radius} m of their centre"
    return f"{gathered}, or the other dogs have all the strays" if scenario.dogs > 1 else gathered


def notes(controller: Controller, scenario: Scenario) -> Iterator[str]:
    """What else moves the dog. A lone dog in an empty field has none."""
    frame = controller.frame
    if scenario.dogs > 1:
        apart = REACHES["strays_apart"] * scenario.repulsion_range
        yield (
            f"Each dog of a team follows these rules. The scenario had {scenario.dogs}. Strays, "
            f"the sheep outside the gathering circle, go furthest first to the nearest free dog, "
            f"each with the sheep within {apart:g} m of it."
        ) + " The other dogs drive, on lines that fan out." * frame.routed
    if frame.routed and has_walls(scenario):
        yield (
            "The field has walls, so it needs a planner, which is not in this file. The line "
            "points at the planner's next waypoint, and while walls part a dog from its work the "
            "planner moves it, in place of the rules."
        )
    elif scenario.obstacle:
        yield "The rules do not see the field's obstacles, and no planner leads the dog round them."
    if own := own_features(controller):
        yield f"Your own functions, which are not in this file, compute {', '.join(own)}."
