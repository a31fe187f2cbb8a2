"""A whole controller as one file: positions in; a heading, the behaviour and the rule out.

The templates repeat the arithmetic of `shepherd_env.kernel` operation for operation, since a flock
turns a difference in the last bit into another episode. A frame has a template in each language.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.control.controller import Controller, ControllerLike
from extraction import InputError, Rules
from extraction.export import Export, dot, language_of
from extraction.export.c import render_c
from extraction.export.exported_rules import ExportedRules, prepared
from extraction.export.python import render_python
from extraction.files.writing import PathLike, write_parts
from extraction.models.model import Model
from extraction.rules.text_writer import sections_source
from shepherd_env import Frame, Scenario, load_scenario
from shepherd_env.kernel.flock import _NO_DIRECTION
from shepherd_env.scenario import ScenarioLike

TEMPLATES = Path(__file__).parent / "templates"
_FARTHEST = 1e100  # a coordinate whose square is still far from overflowing


def _values(frame: Frame, scenario: Scenario) -> dict[str, Any]:
    return {
        "frame": frame,
        "scenario": scenario,
        "stop_distance": scenario.stop_factor * scenario.repulsion_range,
        "no_direction": _NO_DIRECTION,
        "farthest": _FARTHEST,
    }


def _c(subjects: Sequence[ExportedRules], frame: Frame, scenario: Scenario) -> Iterator[str]:
    return render_c(TEMPLATES / "controller.c.jinja", subjects, **_values(frame, scenario))


def _python(subjects: Sequence[ExportedRules], frame: Frame, scenario: Scenario) -> Iterator[str]:
    return render_python(TEMPLATES / "controller.py.jinja", subjects, **_values(frame, scenario))


def _gathered(scenario: Scenario) -> str:
    return (
        f"all {scenario.sheep} sheep are within {scenario.gathering_radius:.4g} m of their centre"
    )


def _dot(subjects: Sequence[ExportedRules], frame: Frame, scenario: Scenario) -> Iterator[str]:
    def statements() -> Iterator[str]:
        for subject in subjects:
            yield f"subgraph cluster_{subject.name} {{"
            yield f"  labelloc=b; {dot.label([subject.name, *subject.header()])};"
            yield from (f"  {statement}" for statement in dot.nodes_and_edges(subject))
            yield "}"
        if len(subjects) == 2:
            yield f"switch [{dot.label([_gathered(scenario)])}];"
            for answer, subject in zip(("no", "yes"), subjects, strict=True):
                yield f'switch -> {dot.root_of(subject)} [label=" {answer}: {subject.name}"];'

    return dot.graph([f"A controller in the {frame.name} frame.", dot.ROUNDED], statements())


def _text(subjects: Sequence[ExportedRules], frame: Frame, scenario: Scenario) -> Iterator[str]:
    note = f"The dog drives while {_gathered(scenario)}, and otherwise collects."
    return sections_source({subject.name: subject.rules for subject in subjects}, note)


_EXPORTERS: dict[str, Callable[[Sequence[ExportedRules], Frame, Scenario], Iterable[str]]] = {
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
    """Write a controller of rules as `text`, `dot`, `python` or `c`, or as the suffix says.

    The scenario gives the switch, the stop and the clipping their distances. The header names the
    `source`, and gives each behaviour's fidelity to its network in `networks`, measured now.
    `digits` is as in `export_rules`.
    """
    path, scenario = Path(path), load_scenario(scenario)
    to, given = language_of(path, to, digits), getattr(controller, "policies", {})
    policies = {name: policy for name, policy in given.items() if isinstance(policy, Rules)}
    if not isinstance(controller, Controller) or len(policies) < len(given):
        raise InputError(
            "Only a controller made of rules can be exported, not networks or a heuristic. "
            "Name some rules, such as ecdt, which decide as the networks do."
        )
    controller.warn_if_outside(scenario)
    subjects = [
        prepared(rules, (networks or {}).get(behaviour), source, digits, seed, behaviour)
        for behaviour, rules in policies.items()
    ]
    write_parts(path, _EXPORTERS[to](subjects, controller.frame, scenario))
    shares = [subject.fidelity for subject in subjects if subject.fidelity is not None]
    fidelity = sum(shares) / len(shares) if len(shares) == len(subjects) else None
    tuned = any(subject.rules.tuned for subject in subjects)
    return Export(to, path.stat().st_size, sum(map(len, policies.values())), fidelity, tuned)
