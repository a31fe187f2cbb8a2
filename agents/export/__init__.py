"""A whole controller as one file: positions in; a heading, the behaviour and the rule out.

The templates repeat the arithmetic of `shepherd_env.kernel` operation for operation, since a flock
turns a difference in the last bit into another episode. A frame names its own template.
"""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.control.controller import Controller, check_scale, peer_of, steers_along_axes
from agents.control.steering import ControllerLike
from agents.export import wording
from extraction import InputError, Rules
from extraction.export import Export, dot, language_of
from extraction.export.c import render_c
from extraction.export.exported_rules import ExportedRules, prepared, refuse_own_code
from extraction.export.python import render_python
from extraction.files.writing import PathLike, write_parts
from extraction.models.model import Model
from extraction.rules.text_writer import sections_source
from shepherd_env import Frame, Scenario, load_scenario
from shepherd_env.kernel.layout import REACHES
from shepherd_env.kernel.survey import FAN, WIDEST_FAN
from shepherd_env.kernel.vectors import NO_DIRECTION
from shepherd_env.routing import has_walls
from shepherd_env.scenario import ScenarioLike
from shepherd_env.scenario.parameters import MAX_DOGS

Policies = Sequence[ExportedRules]
TEMPLATES = Path(__file__).parent / "templates"
_FARTHEST = 1e100  # a coordinate whose square is still far from overflowing


def reference_for(rules: Rules, network: Model | None) -> Model | None:
    """The network, unless its vectors lie along other axes, which would make fidelity nonsense."""
    return peer_of(rules, network) if network and network.continuous else network


def _picks(frame: Frame) -> dict[str, list[tuple[str, int]]]:
    """For a frame of one's own, each input's behaviour and place in the base, as it observes."""
    if frame.base is None:
        return {}
    theirs, picks = frame.base.inputs, {}
    for behaviour, inputs in frame.inputs.items():
        order = reversed([behaviour, *theirs])  # so that the behaviour's own come last, and win
        places = {x: (each, i) for each in order for i, x in enumerate(theirs[each])}
        picks[behaviour] = [places[x] for x in inputs if x in places]
    return picks


def _refuse_functions(controller: Controller) -> None:
    own = ["the switch"] * (controller.switch is not None)
    own += [f"the feature {name!r}" for name in wording.own_features(controller)]
    if own:
        raise InputError(
            f"Your own Python functions cannot be exported as code: {', '.join(own)}. Export each "
            f"behaviour's rules alone (export_rules, or --behaviour), or the whole as text or dot."
        )


def _values(exported: Policies, controller: Controller, scenario: Scenario) -> dict[str, Any]:
    frame, team = controller.frame, scenario.dogs > 1
    routed = frame.routed and has_walls(scenario)
    about = [wording.senses(frame, scenario), *wording.notes(controller, scenario)]
    return {
        "has_moves": not all(each.rules.continuous for each in exported),
        "has_laws": any(each.rules.continuous for each in exported),
        "turned": [each.name for each in exported if steers_along_axes(each.rules, frame)],
        "frame": frame,
        "scenario": scenario,
        "about": [line for note in about for line in textwrap.wrap(note, 96)],
        "parts": [frame.template, *["team"] * team, *["planner"] * routed],
        "picks": _picks(frame),
        "routed": routed,
        "team": team,
        "most_dogs": MAX_DOGS,
        "fan": float(FAN),
        "widest_fan": float(WIDEST_FAN),
        "strays_apart": REACHES["strays_apart"] * scenario.repulsion_range,
        "stop_distance": wording.stop_distance(scenario),
        "no_direction": NO_DIRECTION,
        "farthest": _FARTHEST,
    }


def _c(exported: Policies, controller: Controller, scenario: Scenario) -> Iterator[str]:
    values = _values(exported, controller, scenario)
    return render_c(TEMPLATES / "controller.c.jinja", exported, **values)


def _python(exported: Policies, controller: Controller, scenario: Scenario) -> Iterator[str]:
    values = _values(exported, controller, scenario)
    return render_python(TEMPLATES / "controller.py.jinja", exported, **values)


def _dot(exported: Policies, controller: Controller, scenario: Scenario) -> Iterator[str]:
    def statements() -> Iterator[str]:
        for each in exported:
            yield f"subgraph cluster_{each.name} {{"
            yield f"  labelloc=b; {dot.label([each.name, *each.header()])};"
            yield from (f"  {statement}" for statement in dot.nodes_and_edges(each))
            yield "}"
        if len(exported) == 2:
            yield f"switch [{dot.label([wording.switch(controller, scenario, '.4g')])}];"
            for answer, each in zip(("no", "yes"), exported, strict=True):
                yield f'switch -> {dot.root_of(each)} [label=" {answer}: {each.name}"];'

    title = f"A controller in the {controller.frame.name} frame."
    return dot.graph([title, *wording.notes(controller, scenario), dot.ROUNDED], statements())


def _text(exported: Policies, controller: Controller, scenario: Scenario) -> Iterator[str]:
    switch = f"The dog drives while {wording.switch(controller, scenario)}, and otherwise collects."
    notes = [line for x in wording.notes(controller, scenario) for line in textwrap.wrap(x, 96)]
    return sections_source({x.name: x.rules for x in exported}, "\n# ".join([switch, *notes]))


_EXPORTERS: dict[str, Callable[[Policies, Controller, Scenario], Iterable[str]]] = {
    "text": _text,
    "dot": _dot,
    "python": _python,
    "c": _c,
}


def export_controller(
    controller: ControllerLike,
    scenario: ScenarioLike,
    path: PathLike,
    to: str | None = None,
    *,
    networks: Mapping[str, Model] | None = None,
    source: str | None = None,
    digits: int | None = None,
    seed: int = 0,
) -> Export:
    """Write a whole controller of rules as one file: positions in, a heading out.

    Args:
        controller: One whose policies are all `Rules`. One with a method of its own is refused.
            One with a `switch`, or a `Feature` with a function, exports only as text or a graph.
        scenario: It sets when the flock is gathered, where the dog stops, and the inputs' bounds.
            With several dogs, code has `steer_team`. Among walls, in the goal frame, it takes a
            route from its caller, such as `shepherd_env.planner(scenario)`.
        path: Where. A file there is replaced.
        to: "c", "python", "dot" or "text". By default the suffix decides.
        networks: By behaviour. The header states the rules' fidelity to them, measured now.
        source: What the header calls the rules' source.
        digits: As in `export_rules`.
        seed: For the states that measure fidelity.

    Returns:
        What was written.

    Examples:
        >>> from agents import export_controller, load_run
        >>> run = load_run("open")
        >>> export_controller(run.controller("small"), run.scenario, "dog.c").rules
        7
    """
    path, scenario = Path(path), load_scenario(scenario)
    to, given = language_of(path, to, digits), getattr(controller, "policies", {})
    policies = {name: policy for name, policy in given.items() if isinstance(policy, Rules)}
    if not isinstance(controller, Controller) or len(policies) < len(given):
        raise InputError(
            "Only a controller made of rules can be exported, not networks or a heuristic. "
            "Name some rules, such as ecdt, which decide as the networks do."
        )
    refuse_own_code(controller, Controller, "The controller")
    refuse_own_code(controller.frame, Frame, "The controller's frame")
    if to in ("c", "python"):
        _refuse_functions(controller)
    check_scale(controller, scenario)
    controller.warn_if_outside(scenario)
    exported = []
    for behaviour, rules in policies.items():
        network = reference_for(rules, (networks or {}).get(behaviour))
        exported.append(prepared(rules, network, source, digits, seed, behaviour))
    write_parts(path, _EXPORTERS[to](exported, controller, scenario))
    shares = [each.fidelity for each in exported if each.fidelity is not None]
    fidelity = sum(shares) / len(shares) if len(shares) == len(exported) else None
    tuned = any(each.rules.tuned for each in exported)
    return Export(to, path.stat().st_size, sum(map(len, policies.values())), fidelity, tuned)
