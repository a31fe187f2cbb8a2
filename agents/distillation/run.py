"""`distill_run`: distilling at one size or several, then storing and evaluating the lists."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from agents.control.heuristic import ROUTED
from agents.distillation.distiller import checked_effort, checked_scenarios, checked_sizes, distill
from agents.evaluation.comparison import Comparison, compare
from agents.evaluation.frontier import Frontier, frontier_of, recommended
from agents.evaluation.wording import in_words
from agents.rollout.progress import noting
from agents.rollout.seeds import episode_seeds
from agents.runs.folders import check_outputs, check_rules_name, is_text
from agents.runs.run import Run, working_on
from extraction import InputError
from extraction.files.writing import PathLike
from extraction.methods.measured import NotedProgress
from shepherd_env.scenario import ScenarioLike


@dataclasses.dataclass(frozen=True)
class Distillation:
    """What `distill_run` stored, and how it herds.

    Attributes:
        run: The run that holds the rules.
        names: The name of the rules for each `max_rules`.
        words: A sentence for each rule, by name and behaviour.
        comparisons: For each scenario, the rules beside the heuristic and the networks.

    Examples:
        >>> from agents import distill_run, load_run
        >>> done = distill_run(load_run("open"), 1, name="one", tune=False, episodes=2, out="mine")
        >>> done.names, list(done.comparisons[0])
        ({1: 'one'}, ['heuristic', 'network', 'one'])
    """

    run: Run
    names: dict[int, str]
    words: dict[str, dict[str, list[str]]]
    comparisons: list[Comparison]

    @property
    def frontiers(self) -> list[Frontier]:
        """For each scenario, what each size buys."""
        return [frontier_of(comparison, self.names) for comparison in self.comparisons]

    @property
    def recommended(self) -> str:
        """The name of the rules to take: by success first, then steps, then size."""
        return self.names[recommended(self.frontiers)]

    def to_dict(self) -> dict[str, Any]:
        """The result, as `shepherd distill --json` prints it.

        Returns:
            A dictionary, ready for JSON.
        """
        figures = [comparison.to_dict() for comparison in self.comparisons]
        stored = {"run": str(self.run.path), "words": self.words, "recommended": self.recommended}
        return stored | {"controllers": figures[0]["controllers"], "scenarios": figures}


def _check_room(run: Run, names: Mapping[int, str], overwrite: bool) -> None:
    """Refuse now what saving would refuse after minutes of tuning."""
    check_outputs((run.path / each / "network.npz" for each in run.networks), True)
    for name in names.values():
        check_rules_name(name)
        for path in filter(None, (run.rules_path(name, behaviour) for behaviour in run.networks)):
            if is_text(path):
                raise InputError(f"{path} is text, which is never replaced. Choose another --name.")
            if not overwrite:
                raise InputError(f"{path} already exists. Add --force, or choose another --name.")


def distill_run(
    run: Run,
    max_rules: int | Sequence[int] = 8,
    scenarios: ScenarioLike | Sequence[ScenarioLike] | None = None,
    *,
    name: str = "small",
    tune: bool = True,
    effort: float = 1,
    moves: str | None = None,
    turn_cost: float | None = None,
    episodes: int = 500,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    progress: NotedProgress | None = None,
) -> Distillation:
    """Distil a run, store the rules and evaluate them, as `shepherd distill RUN` does.

    Args:
        run: From `load_run` or `train`.
        max_rules: As in `distill`. Several sizes are stored as `NAME-K`.
        scenarios: One or several to learn and to be evaluated in. The default is the run's own.
        name: The rules' name in the run.
        tune: As in `distill`.
        effort: As in `distill`.
        moves: As in `distill`.
        turn_cost: As in `distill`.
        episodes: How many evaluate the rules in each scenario.
        out: A new folder for a copy of the run, which then holds the rules. A shipped run needs it.
        overwrite: Replace rules of that name.
        seed: For distilling, and for the separate episodes that evaluate.
        progress: Called with the work done, the total and the stage's name.

    Returns:
        The run, the rules in words, and the comparisons.

    Examples:
        >>> from agents import distill_run, load_run
        >>> done = distill_run(load_run("open"), 1, name="one", tune=False, episodes=2, out="mine")
        >>> "one" in done.run.rule_names()
        True
    """
    if not isinstance(run, Run):
        raise InputError("distill_run takes a run, from load_run. Try distill_network.")
    sizes = checked_sizes(max_rules)
    names = {size: f"{name}-{size}" if sizes[1:] else name for size in sizes}
    worlds = checked_scenarios(run.scenario if scenarios is None else scenarios)
    checked_effort(effort)
    episode_seeds(seed, episodes)

    with working_on(run, out) as run:
        _check_room(run, names, overwrite or out is not None)
        how: dict[str, Any] = {"tune": tune, "effort": effort, "seed": seed}
        how |= {"moves": moves, "turn_cost": turn_cost}
        made: dict[str, Any] = {
            stored: distill(run, size, worlds, progress=noting(progress, stored), **how).policies
            for size, stored in names.items()
        }
        for stored, lists in made.items():
            run.save_rules(stored, lists, overwrite=True)
    words = {
        stored: {b: in_words(rules, run.frame.inputs[b]) for b, rules in lists.items()}
        for stored, lists in made.items()
    }
    dogs = ["heuristic", *[ROUTED] * any(world.obstacle for world in worlds)]
    players = {each: run.controller(each) for each in (*dogs, "network", *words)}
    comparisons = [
        compare(players, world, episodes, seed=seed, progress=noting(progress, "evaluating"))
        for world in worlds
    ]
    return Distillation(run, names, words, comparisons)
