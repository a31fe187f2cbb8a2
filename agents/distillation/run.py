"""`distill_run`: distilling at one size or several, then storing and judging the lists."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.distillation.distiller import checked_effort, checked_scenarios, checked_size, distill
from agents.distillation.wording import in_words
from agents.evaluation.comparison import Comparison, compare
from agents.rollout.seeds import episode_seeds
from agents.runs.folders import check_free, check_outputs, check_rules_name, is_text
from agents.runs.run import Run
from extraction import InputError
from extraction.files.writing import PathLike
from extraction.methods.measured import NotedProgress
from shepherd_env.scenario import ScenarioLike


@dataclasses.dataclass(frozen=True)
class Distillation:
    """What `distill_run` stored, and how it herds."""

    run: Run  # that holds the rules
    names: dict[int, str]  # of the rules, by their most rules a behaviour
    words: dict[str, dict[str, list[str]]]  # by name and behaviour: a sentence for each rule
    comparisons: list[Comparison]  # one a scenario

    def to_dict(self) -> dict[str, Any]:
        figures = [comparison.to_dict() for comparison in self.comparisons]
        stored = {"run": str(self.run.path), "words": self.words}
        return stored | {"controllers": figures[0]["controllers"], "scenarios": figures}


def _check_room(run: Run, names: Mapping[int, str], out: Path | None, overwrite: bool) -> None:
    """Refuse now what saving would refuse after minutes of tuning."""
    if out is None:
        run.check_writable()
        check_outputs((run.path / each / "network.npz" for each in run.networks), True)
    else:
        check_free(out)
        check_outputs([out / "run.json"], False)
    for name in names.values():
        check_rules_name(name)
        for path in filter(None, (run.rules_path(name, behaviour) for behaviour in run.networks)):
            if is_text(path):
                raise InputError(f"{path} is text, which is never replaced. Choose another --name.")
            if out is None and not overwrite:
                raise InputError(f"{path} already exists. Add --force, or choose another --name.")


def distill_run(
    run: Run,
    max_rules: int | Sequence[int] = 8,
    scenarios: ScenarioLike | Sequence[ScenarioLike] | None = None,
    *,
    name: str = "small",
    tune: bool = True,
    effort: float = 1,
    episodes: int = 500,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    progress: NotedProgress | None = None,
) -> Distillation:
    """Distil a run, store the rules and judge them, as `shepherd distill RUN` does."""
    if not isinstance(run, Run):
        raise InputError("distill_run takes a run, from load_run. Try distill_in_env.")
    given = max_rules if isinstance(max_rules, Sequence) else [max_rules]
    if not (sizes := sorted(set(map(checked_size, given)))):
        raise InputError("max_rules is an empty list. Give at least one size.")
    names = {size: f"{name}-{size}" if sizes[1:] else name for size in sizes}
    worlds = checked_scenarios(run.scenario if scenarios is None else scenarios)
    checked_effort(effort)
    episode_seeds(seed, episodes)
    _check_room(run, names, None if out is None else Path(out), overwrite)

    def noting(note: str) -> Callable[[int, int], None] | None:
        return progress and (lambda done, total: progress(done, total, note))

    words: dict[str, dict[str, list[str]]] = {}
    for size, stored in names.items():
        lists: Any = distill(
            run, size, worlds, tune=tune, effort=effort, seed=seed, progress=noting(stored)
        ).policies
        if out is not None and not words:
            run = run.copy(out)
        run.save_rules(stored, lists, overwrite=True)
        words[stored] = {b: in_words(rules, run.frame.inputs[b]) for b, rules in lists.items()}
    players = {each: run.controller(each) for each in ("heuristic", "network", *words)}
    comparisons = [
        compare(players, world, episodes, seed=seed, progress=noting("judging")) for world in worlds
    ]
    return Distillation(run, names, words, comparisons)
