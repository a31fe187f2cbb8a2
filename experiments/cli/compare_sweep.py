"""`shepherd compare RUN` with lists of flocks, teams or a robot's limits"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.cli import lists, options
from experiments.cli.compare_out import table_paths, write_tables
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import (
    scenario_notes,
    seed_range,
    size_notes,
    size_table,
    sweep_fidelity_note,
    sweep_table,
    sweep_title,
)

if TYPE_CHECKING:
    from agents import Run

DEFAULT_EPISODES = 100


def compare_sweep(
    output: Output,
    run: "Run",
    names: list[str] | None,
    scenario: str | None,
    flock: Mapping[str, str | None],
    episodes: int | None,
    seed: int,
    out: Path | None,
    force: bool,
    size: tuple[float, float] | None,
) -> None:
    from agents.evaluation.sweep import compare_across
    from experiments.cli.controllers import find_controllers
    from experiments.results import save_sweep
    from experiments.results.data_files import SWEEP_FILES
    from extraction.files.changing import changing

    swept = {name: lists.swept(text, name) for name, text in flock.items()}
    paths = table_paths(out, force, "sweep")
    if out is not None and out not in paths:
        options.check_outputs((out / name for name in SWEEP_FILES), force)
    world = options.scenario_from(run.scenario, scenario, None, None)
    players, reference = find_controllers(run, names, world)
    with progress_bar("Herding") as update:
        sweep = compare_across(
            players,
            world,
            DEFAULT_EPISODES if episodes is None else episodes,
            **swept,
            seed=seed,
            reference=reference,
            progress=update,
        )
    output.say(
        f"{sweep_title(sweep)}, {seed_range(sweep.seeds)}. "
        f"Each controller has its success, and the mean steps of its successes.\n"
    )
    output.table(*sweep_table(sweep), words=0)
    if sweep.skipped:
        output.say(f"\nLeft out: {len(sweep.skipped):,} with more neighbours than sheep.")
    if (sizes := size_table(sweep.first)).rows:
        output.say(f"\n{sweep_fidelity_note(sweep)}\n")
        output.table(*sizes)
        for note in size_notes(sweep.first):
            output.say(f"\n{note}")
    for note in scenario_notes(world, run.scenario):
        output.say(f"\n{note}")
    if out is None or out in paths:
        write_tables(output, sweep, paths)
    else:
        with changing(out):
            picture = save_sweep(sweep, out, size)[-1]
            write_tables(output, sweep, paths)
        output.say(f"Saved CSV and JSON, with intervals, in {out}. Open {picture}")
    output.result(sweep.to_dict())
