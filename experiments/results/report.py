"""A comparison as a page, with links to its notable episodes."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents import Comparison, Controller, break_down_controller, record
from agents.control.controller import peer_of
from agents.control.steering import ControllerLike
from agents.rollout.seeds import SEEDS_APART, WATCHED_EPISODES
from experiments.figures import comparison_figure
from experiments.figures.fidelity import departure_figure, fidelity_figure, list_figure
from experiments.figures.polytopes import BEHAVIOUR_TITLES
from experiments.formatting.breakdowns import figures_note, findings, tuning_notes, words_table
from experiments.formatting.tables import (
    controller_label,
    flock_text,
    herding_table,
    size_notes,
    size_table,
)
from experiments.maps.pairing import reference_for
from experiments.pages.assembly import picture_address, write_page
from experiments.replay import save_replay
from extraction import InputError, Rules
from extraction.evaluation.breakdown import is_short_list
from extraction.files.writing import PathLike
from extraction.models.model import Model
from shepherd_env import Scenario

PAGES = ("report.html", "typical.html", "worst.html", "upset.html")


class NotableEpisode(NamedTuple):
    file: str
    title: str
    controller: str
    place: int  # among the episodes
    paired: bool  # shown against the network


def notable_episodes(comparison: Comparison) -> list[NotableEpisode]:
    """Of the rule controllers, or else of all: a typical one, the worst, and an upset."""
    ruled = [name for name, result in comparison.items() if result.rules is not None]
    names = ruled or list(comparison)
    median = int(np.argsort(comparison[names[0]].steps, kind="stable")[len(comparison.seeds) // 2])
    typical = NotableEpisode("typical.html", "A typical episode", names[0], median, False)
    costs = np.array([comparison[name].steps + ~comparison[name].success for name in names])
    row, place = np.unravel_index(costs.argmax(), costs.shape)
    chosen = [
        typical,
        NotableEpisode("worst.html", "The worst episode", names[row], int(place), False),
    ]
    if ruled and (network := comparison.reference_outcomes) is not None:
        gaps = np.where(network.success, costs - network.steps, 0)
        lost = np.array([~comparison[name].success for name in names]) & network.success
        row, place = np.unravel_index((gaps * lost if lost.any() else gaps).argmax(), gaps.shape)
        title = (
            "The network wins, and the rules lose"
            if lost.any()
            else "No episode is lost by rules alone. Here they fall furthest behind"
        )
        if gaps.max() > 0:
            chosen.append(NotableEpisode("upset.html", title, names[row], int(place), True))
    return chosen


def _maps(
    controllers: Mapping[str, ControllerLike], reference: Controller | None, scenario: Scenario
) -> Iterator[dict[str, str]]:
    drawn: list[Rules] = []
    for behaviour, title in BEHAVIOUR_TITLES.items():
        for name, controller in controllers.items():
            rules = getattr(controller, "policies", {}).get(behaviour)
            if isinstance(rules, Rules) and not (
                is_short_list(rules) or any(map(rules.same_as, drawn))
            ):
                drawn.append(rules)
                network = peer_of(rules, reference and reference.policies.get(behaviour))
                figure = departure_figure(
                    name, rules, network if isinstance(network, Model) else None, scenario
                )
                yield {"title": f"{title}: {name}", "address": picture_address(figure)}


def _short_lists(
    comparison: Comparison, controllers: Mapping[str, ControllerLike], reference: Controller | None
) -> Iterator[dict[str, Any]]:
    """A section for each short list, on its own steps in the comparison's first episodes."""
    scenario, shown = comparison.scenario, list[Rules]()
    episodes, seed = (
        min(len(comparison.seeds), WATCHED_EPISODES),
        int(comparison.seeds[0]) // SEEDS_APART,
    )
    for name, controller in controllers.items():
        if not isinstance(controller, Controller):
            continue
        policies: dict[str, Any] = controller.policies
        new = [
            b for b, x in policies.items() if is_short_list(x) and not any(map(x.same_as, shown))
        ]
        if not new:
            continue
        shown += [policies[behaviour] for behaviour in new]
        label = controller_label(name, comparison[name])
        peer = reference_for(controller, reference)
        for behaviour, found in break_down_controller(
            controller, scenario, episodes, reference=peer, behaviours=new, seed=seed
        ).items():
            network = peer and peer.policies[behaviour]
            figure = list_figure(
                name, found.rules, network if isinstance(network, Model) else None, scenario
            )
            yield {
                "title": f"{BEHAVIOUR_TITLES[behaviour]}: {label}",
                "glossary": controller.frame.glossary,
                "tuning": tuning_notes(found),
                "table": words_table(found, list(found.rules)),
                "note": figures_note(found),
                "compared": found.box.fidelity is not None,
                "findings": [x for x in findings(found) if x[1] or not x[0].endswith(":")],
                "address": picture_address(figure),
            }


def _link(
    notable: NotableEpisode,
    comparison: Comparison,
    players: Mapping[str, ControllerLike],
    reference: Controller | None,
    folder: Path,
) -> dict[str, Any]:
    seed, result = int(comparison.seeds[notable.place]), comparison[notable.controller]
    ending = "succeeds" if result.success[notable.place] else "runs out of time"
    steps = result.steps[notable.place]
    label = controller_label(notable.controller, result)
    text = f"{label} {ending} after {steps:,} steps, from seed {seed}."
    cast = {notable.controller: players[notable.controller]}
    if notable.paired and reference:
        cast[str(comparison.reference)] = reference
    try:
        episodes = {
            name: record(player, comparison.scenario, seed, noise=comparison.noise)
            for name, player in cast.items()
        }
        save_replay(episodes, folder / notable.file, reference=reference)
    except InputError as error:  # too large for a page; the rest of the report still stands
        return {"file": None, "title": notable.title, "text": f"{text} {error}"}
    return {"file": notable.file, "title": notable.title, "text": text}


def save_report(
    comparison: Comparison,
    controllers: Mapping[str, ControllerLike],
    folder: PathLike,
    *,
    reference: Controller | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Path:
    """Write a comparison as a page, with the episode pages that it links to.

    Args:
        comparison: From `compare`.
        controllers: Those that were compared, by the same names.
        folder: Where. Files of the same names there are replaced.
        reference: The networks, if they are not among `controllers`.
        progress: Called with (done, total), in pages.

    Returns:
        The report's path.

    Examples:
        >>> from agents import Heuristic, compare
        >>> from experiments.results import save_report
        >>> dogs = {"heuristic": Heuristic()}
        >>> save_report(compare(dogs, "open", 10), dogs, "out").name
        'report.html'
    """
    folder, links, chosen = Path(folder), [], notable_episodes(comparison)
    if reference is None and isinstance(
        named := controllers.get(str(comparison.reference)), Controller
    ):
        reference = named
    for done, notable in enumerate(chosen, 1):
        links.append(_link(notable, comparison, controllers, reference, folder))
        if progress:
            progress(done, len(chosen) + 1)
    has_fidelity = any(result.fidelity is not None for result in comparison.values())
    write_page(
        folder / PAGES[0],
        "report",
        None,
        title="Controllers compared",
        comparison=comparison,
        herding=herding_table(comparison),
        sizes=size_table(comparison),
        notes=size_notes(comparison),
        flock=flock_text(comparison),
        links=links,
        chart=picture_address(comparison_figure(comparison)),
        fidelity=picture_address(fidelity_figure(comparison)) if has_fidelity else None,
        lists=list(_short_lists(comparison, controllers, reference)),
        maps=list(_maps(controllers, reference, comparison.scenario)),
    )
    return folder / PAGES[0]
