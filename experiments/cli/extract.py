"""`shepherd extract`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import options
from experiments.cli.output import Output, figure, percent, progress_bar

if TYPE_CHECKING:
    import numpy as np

    from agents import Run
    from experiments.extracting import Extraction
    from extraction import Network

RUN_METHODS = "ecdt,cnet,c5"
Samples = Annotated[
    int | None,
    typer.Option(
        help="Uniform states for `cnet` and `c5` to learn from.", show_default="as needed"
    ),
]


def extract(
    source: Annotated[
        str, typer.Argument(metavar="RUN|NETWORK", help="A run, or a network's file.")
    ],
    method: Annotated[
        str | None,
        typer.Option(
            help="`ecdt`, `cnet` or `c5`.", show_default="all for a run, ecdt for a network"
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="For a network, the rules' file: .json or .npz. For a run, a copy to work on."
        ),
    ] = None,
    low: Annotated[str | None, typer.Option(help="The box's low corner, as `--low=-1,0`.")] = None,
    high: Annotated[str | None, typer.Option(help="The box's high corner.")] = None,
    samples: Samples = None,
    max_rules: Annotated[int, typer.Option(min=1, help="Stop past this many rules.")] = 5_000_000,
    max_megabytes: Annotated[int, typer.Option(min=1, help="Stop past a tree this large.")] = 800,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Turn a run's networks, or one network, into rules."""
    from agents import load_run
    from extraction import Budget, InputError, load_network
    from extraction.methods import check_request

    single = options.is_file(source)
    methods = options.names(method or ("ecdt" if single else RUN_METHODS), "--method")
    for name in methods:
        check_request(name, samples)
    settings = {"seed": seed, "samples": samples, "budget": Budget(max_rules, max_megabytes)}
    with Output(as_json) as output:
        if single:
            if len(methods) > 1:
                raise InputError("One file holds one method's rules. Give one --method.")
            box = {"low": options.numbers(low, "--low"), "high": options.numbers(high, "--high")}
            _extract_file(
                output, source, load_network(source, **box), methods[0], out, force, settings
            )
            return
        if low or high:
            raise InputError("A run's box comes from its scenario. Leave out --low and --high.")
        run = load_run(source)
        if out is None:
            run.check_writable()
        run = run if out is None else run.copy(out)
        figures = extract_and_report(output, run, methods, force or out is not None, settings)
        output.say(f"The rules are in {run.path}. Next: shepherd compare {run.path}")
        output.result({"run": str(run.path), "methods": figures})


def _measure(
    label: str,
    network: "Network",
    method: str,
    visited: "np.ndarray | None",
    settings: dict[str, Any],
) -> "Extraction":
    from experiments.extracting import measured_extract, warm_up

    with progress_bar(label) as update:
        warm_up(method)
        return measured_extract(network, method, visited, progress=update, **settings)


def _extract_file(
    output: Output,
    source: str,
    network: "Network",
    method: str,
    out: Path | None,
    force: bool,
    settings: dict[str, Any],
) -> None:
    from extraction import InputError
    from extraction.rules.storage import check_suffix, fits_json

    if out is not None:
        check_suffix(out)
        if out.exists() and out.samefile(source):
            raise InputError(f"{out} is the network itself. Choose another --out.")
        options.check_outputs([out], force)
    try:
        network.inputs.require_box()
        result = _measure(f"Extracting {method}", network, method, None, settings)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    if out is not None and out.suffix.lower() == ".json" and not fits_json(result.rules.tree):
        output.say("The tree is too big for JSON, so it is saved as .npz.")
        out = out.with_name(f"{out.name}.npz")
        options.check_outputs([out], force)
    _print_table(output, {(method, network.shape): result}, "network")
    if out is not None:
        result.rules.save(out)
    output.say(
        f"Saved {out}. Read it with: shepherd show {out}" if out else "Add --out to save them."
    )
    output.result(result.to_dict() | {"out": out and str(out)})


def extract_and_report(
    output: Output, run: "Run", methods: list[str], overwrite: bool, settings: dict[str, Any]
) -> dict[str, Any]:
    from experiments.extracting import visited_inputs

    with progress_bar("Watching the networks"):
        visited = visited_inputs(run, settings["seed"])
    results: dict[tuple[str, str], Extraction] = {}
    for method in methods:
        for name, network in run.networks.items():
            label = f"Extracting {method} for {name}"
            results[method, name] = _measure(label, network, method, visited.get(name), settings)
        rules = {name: results[method, name].rules for name in run.networks}
        run.save_rules(method, rules, overwrite=overwrite)
    _print_table(output, results, "behaviour")
    return {m: {name: results[m, name].to_dict() for name in run.networks} for m in methods}


def _print_table(
    output: Output, results: dict[tuple[str, str], "Extraction"], subject: str
) -> None:
    header = [
        "method",
        subject,
        "rules",
        "conditions\na rule",
        "fidelity,\nuniform",
        "fidelity,\nvisited",
        "seconds",
    ]
    rows, notes = [], []
    for (method, name), result in results.items():
        rules = result.rules
        size = figure(len(rules)), figure(rules.conditions_per_rule, 1)
        shares = percent(result.fidelity, 2), percent(result.fidelity_visited, 2)
        rows.append([method, name, *size, *shares, figure(result.seconds, 3)])
        if method == "ecdt":
            notes.append(f"ecdt, {name}: {rules.n_regions:,} activation regions.")
        if "hidden_rules" in rules.origin:
            notes.append(
                f"cnet, {name}: {rules.origin['hidden_rules']:,} rules on the hidden layer."
            )
    output.table(header, rows, words=2)
    for note in notes:
        output.say(note)
