"""A comparison as a page, with links to its notable episodes."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from agents import Comparison, Controller, break_down_controller
from agents.control.controller import peer_of
from agents.control.steering import ControllerLike
from agents.evaluation.comparison import with_reference_row
from agents.rollout.playing import with_noise
from agents.rollout.seeds import SEEDS_APART, WATCHED_EPISODES
from experiments.figures.page_maps import page_map
from experiments.figures.polytopes import BEHAVIOUR_TITLES
from experiments.formatting.breakdowns import figures_note, findings, tuning_notes, words_table
from experiments.formatting.tables import (
    controller_label,
    counted,
    failure_notes,
    flock_text,
    herding_table,
    seed_range,
    size_table,
)
from experiments.maps.labels import input_phrases
from experiments.maps.pairing import reference_for
from experiments.pages.assembly import write_page
from experiments.results.charts import fidelity_chart, field_picture, row_charts
from experiments.results.episode_pages import EpisodePage, writing
from experiments.results.notable import (
    NotableEpisode,
    notable_episodes,
    outcome_text,
    replay_command,
)
from experiments.results.summary import failure_sentences, field_name, meaning_of, result_sentences
from extraction import Rules
from extraction.evaluation.breakdown import is_short_list
from extraction.files.writing import PathLike
from extraction.models.model import Model
from shepherd_env import Scenario

PAGES = ("report.html", "typical.html", "worst.html", "upset.html")


def _model(policy: object) -> Model | None:
    return policy if isinstance(policy, Model) else None


def _maps(
    controllers: Mapping[str, ControllerLike], reference: Controller | None, scenario: Scenario
) -> Iterator[tuple[str, dict[str, Any]]]:
    drawn: list[Rules] = []
    dogs = {name: x for name, x in controllers.items() if isinstance(x, Controller)}
    for behaviour, title in BEHAVIOUR_TITLES.items():
        for name, dog in dogs.items():
            rules = dog.policies.get(behaviour)
            if isinstance(rules, Rules) and not (
                is_short_list(rules) or any(map(rules.same_as, drawn))
            ):
                drawn.append(rules)
                network = _model(peer_of(rules, reference and reference.policies.get(behaviour)))
                yield f"{title}: {name}", page_map(name, rules, dog.frame, network, scenario, False)


def _short_lists(
    comparison: Comparison, controllers: Mapping[str, ControllerLike], reference: Controller | None
) -> Iterator[dict[str, Any]]:
    """A section for each short list, on its own steps in the comparison's first episodes."""
    scenario, shown = with_noise(comparison.scenario, comparison.noise), list[Rules]()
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
            network, inputs = _model(peer and peer.policies[behaviour]), found.rules.inputs
            names = zip(inputs.names, input_phrases(inputs, controller.frame), strict=True)
            yield {
                "title": f"{BEHAVIOUR_TITLES[behaviour]}: {label}",
                "glossary": controller.frame.glossary,
                "tuning": tuning_notes(found),
                "table": words_table(found, list(found.rules)),
                "note": figures_note(found),
                "compared": found.box.fidelity is not None,
                "findings": [x for x in findings(found) if x[1] or not x[0].endswith(":")],
                # A law's equations use the inputs' names, where its conditions use their phrases.
                "names": [x for x in names if found.rules.continuous and x[0] != x[1]],
                "map": page_map(name, found.rules, controller.frame, network, scenario, True),
            }


def _episode_page(
    notable: NotableEpisode,
    comparison: Comparison,
    players: Mapping[str, ControllerLike],
    reference: Controller | None,
    folder: Path,
    run: str | None,
) -> EpisodePage:
    cast = {notable.controller: players[notable.controller]}
    if notable.paired and reference:
        cast[str(comparison.reference)] = reference
    steps = sum(int(comparison[name].steps[notable.place]) for name in cast)
    played = comparison.scenario, int(comparison.seeds[notable.place]), comparison.noise, steps
    return EpisodePage(folder / notable.file, cast, *played, reference, run, PAGES[0])


def save_report(
    comparison: Comparison,
    controllers: Mapping[str, ControllerLike],
    folder: PathLike,
    *,
    reference: Controller | None = None,
    progress: Callable[[int, int], None] | None = None,
    run: str | None = None,
    options: Mapping[str, object] | None = None,
) -> Path:
    """Write a comparison as a page, with the episode pages that it links to.

    Args:
        comparison: From `compare`.
        controllers: Those that were compared, by the same names.
        folder: Where. Files of the same names there are replaced.
        reference: The networks, if they are not among `controllers`.
        progress: Called with (done, total), in pages.
        run: The run that has these controllers, as `shepherd replay` takes it. The pages then name
            it, and give each episode's command in place of a Python call.
        options: What else that command needs to play this scenario, such as `{"sheep": 50}`.

    Returns:
        The report's path.

    Examples:
        >>> from agents import Heuristic, compare
        >>> from experiments.results import save_report
        >>> dogs = {"heuristic": Heuristic()}
        >>> save_report(compare(dogs, "open", 10), dogs, "out").name
        'report.html'
    """
    folder, chosen = Path(folder), notable_episodes(comparison)
    if reference is None and isinstance(
        named := controllers.get(str(comparison.reference)), Controller
    ):
        reference = named
    shown, options, scenario = with_reference_row(comparison), options or {}, comparison.scenario
    pages = [_episode_page(x, shown, controllers, reference, folder, run) for x in chosen]
    with writing(pages) as finishers:
        lists = list(_short_lists(comparison, controllers, reference))
        maps, written = list(_maps(controllers, reference, scenario)), {}
        for done, (path, finish) in enumerate(finishers.items(), 1):
            written[path.name] = finish()  # without a page, the rest of the report still stands
            if progress:
                progress(done, len(chosen) + 1)
    links = [
        (x, outcome_text(x, shown), written[x.file], replay_command(x, shown, run, options))
        for x in chosen
    ]
    players = {str(comparison.reference): reference, **controllers}
    write_page(
        folder / PAGES[0],
        "report",
        None,
        title="Controllers compared",
        run=run,
        comparison=comparison,
        summary=result_sentences(shown),
        failures=failure_sentences(shown),
        kinds=failure_notes(shown),
        flock=flock_text(comparison),
        episodes=counted(len(comparison.seeds), "episode"),
        limit=counted(scenario.max_steps, "step"),
        seeds=seed_range(comparison.seeds),
        field_name=options.get("scenario") or field_name(scenario),
        field=field_picture(scenario, int(comparison.seeds[chosen[0].place])),
        meanings=[(x, controller_label(x, shown[x]), meaning_of(players.get(x))) for x in shown],
        herding=herding_table(shown),
        charts=row_charts(shown),
        links=links,
        sizes=size_table(comparison),
        fidelity=fidelity_chart(comparison),
        lists=lists,
        maps=maps,
    )
    return folder / PAGES[0]
