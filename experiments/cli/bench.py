"""`shepherd bench`"""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from experiments.cli import lists, options
from experiments.cli.output import Output, progress_bar


def bench(
    only: Annotated[
        str | None,
        typer.Option(
            help="Some of `flock`, `grid`, `fields`, `compare`, `first`, `report`, `ecdt`, "
            "`agreement`, `compact`, `explain`, `lime`, `train`, `export`, `table`, `jobs`, "
            "`ecdt-large`."
        ),
    ] = None,
    networks: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="A folder of .npz networks for `ecdt`, or of policies such as "
            "`dqn_MountainCar-v0.zip` for `--only compact` or `--only agreement`.",
        ),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Time the kernels, each against a peer in the same run."""
    from experiments.bench import BENCHMARKS, Settings, machine
    from shepherd_env.errors import unknown

    default = "ecdt" if networks else ",".join(BENCHMARKS)
    names = lists.names(only or default, "--only")
    for name in set(names) - BENCHMARKS.keys():
        raise unknown("benchmark", name, BENCHMARKS)
    with Output(as_json) as output:
        output.say(machine())
        rows = []
        for name in names:
            with progress_bar(f"Timing {name}"):
                for row in BENCHMARKS[name](Settings(seed, networks)):
                    output.say(f"\n{row}")
                    rows.append(dataclasses.asdict(row) | {"ratio": row.ratio, "met": row.met})
        output.result({"machine": machine(), "benchmarks": rows})
