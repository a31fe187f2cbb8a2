"""`shepherd extract`"""

import contextlib
import shlex
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import lists, method_options, network_options, options, table_options
from experiments.cli.env_options import EnvArguments, env_option, task_of
from experiments.cli.extract_report import (
    Picture,
    print_box,
    print_results,
    print_sizes,
    print_sweep,
)
from experiments.cli.network_options import PANEL
from experiments.cli.output import Output, progress_bar

if TYPE_CHECKING:
    from agents import Run
    from extraction import Extraction, Network, Rules

Samples = Annotated[
    int | None,
    typer.Option(help="States for an approximate method to learn from.", show_default="as needed"),
]


def extract(
    source: Annotated[
        str,
        typer.Argument(
            metavar="RUN|NETWORK", help="A run; or a .zip, .onnx, .nnet, .npz, .pt or .pth."
        ),
    ],
    method: Annotated[
        str | None,
        typer.Option(
            help="One of {methods}. A run takes several, or `all`, and by default {defaults}. "
            "A network's default is the exact method.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="For a network, the rules: .json, .npz or .txt. For a run, a copy to work on."
        ),
    ] = None,
    samples: Samples = None,
    max_rules: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="The size of a `compact` list. Other methods stop past this many rules.",
            show_default="16 for compact; 300 for lime, slime, anchor; else 3,000,000",
        ),
    ] = None,
    max_megabytes: Annotated[
        int | None, typer.Option(min=1, help="Stop past a tree this large.", show_default="700")
    ] = None,
    simplify: Annotated[
        bool, typer.Option("--simplify", help="Make the same decisions with fewer, shorter rules.")
    ] = False,
    data: Annotated[
        Path | None,
        typer.Option(
            help="A table of states: the box, and what to learn from.", rich_help_panel=PANEL
        ),
    ] = None,
    env: Annotated[str | None, env_option("Take the box from the states visited in")] = None,
    env_arg: EnvArguments = None,
    frame: options.FrameOption = None,
    *,
    settings: method_options.Extracting,
    reading: network_options.Reading,
    table: table_options.Reading,
    size: options.FigureSize = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Turn a run's networks, or any one network, into rules.

    {method_list}
    """
    from extraction import Budget, InputError
    from extraction.methods import DEFAULT_METHODS, METHODS, check_settings
    from extraction.methods.extracting import check_samples
    from extraction.methods.settings import MethodSettings

    methods = None if method is None else lists.names(method, "--method")
    methods = list(METHODS) if methods == ["all"] else methods
    is_file, swept = options.is_file(source), settings.pop("sweep", None)
    check_samples(samples)
    check_settings(MethodSettings(**settings), methods or DEFAULT_METHODS[: 1 if is_file else None])
    sweep = _checked_sweep(swept, size, methods or DEFAULT_METHODS[:1], is_file, force)
    budget = Budget(max_rules or Budget.rules, max_megabytes or Budget.megabytes)
    settings |= {"samples": samples, "simplify": simplify, "seed": seed, "budget": budget}
    with Output(as_json) as output, _removed_if_a_write_fails(swept):
        if is_file:
            options.refuse_unused({"frame": frame}, "a run")
            chosen, *more = methods or DEFAULT_METHODS[:1]
            if more:
                raise InputError("One file holds one method's rules. Give one --method.")
            settings |= {"method": chosen, "env": task_of(env, env_arg)}
            _extract_file(output, source, reading, data, table, out, sweep, force, settings)
            return
        unused = reading | table | {"data": data, "env": env, "env_arg": env_arg or None}
        options.refuse_unused(unused, "a network's file")
        _extract_run(output, source, frame, methods, out, sweep, force, settings)


@contextlib.contextmanager
def _removed_if_a_write_fails(picture: Path | None) -> Iterator[None]:
    """A new picture without its rules would make the same command ask for --force."""
    new = picture if picture and not picture.exists() else None
    try:
        yield
    except OSError:
        if new:
            new.unlink(missing_ok=True)
        raise


def _extract_run(
    output: Output,
    folder: str,
    frame: str | None,
    methods: list[str] | None,
    out: Path | None,
    sweep: Picture | None,
    force: bool,
    settings: dict[str, Any],
) -> None:
    from agents import extract_run
    from agents.runs.run import working_on

    source = options.open_run(folder, frame)
    if sweep is not None and source.shipped and out is None:
        sizes = _sweep_sizes(output, source, sweep, settings)
        output.say("Add --out to store a list, in a copy of this shipped run.")
        output.result({"run": str(source.path), "methods": {}} | sizes)
        return
    with working_on(source, out) as run:
        sizes = {} if sweep is None else _sweep_sizes(output, run, sweep, settings)
        with progress_bar("Extracting") as update:
            overwrite = force or out is not None
            done = extract_run(run, methods, overwrite=overwrite, progress=update, **settings)
    figures = report_extractions(output, done)
    compare = f"shepherd compare {run.path}{options.frame_flag(frame)}"
    output.say(f"The rules are in {run.path}. Next: {compare}")
    output.result({"run": str(run.path), "methods": figures} | sizes)


def _checked_sweep(
    path: Path | None, size: str | None, methods: Sequence[str], is_file: bool, force: bool
) -> Picture | None:
    if path is None:
        options.refuse_unused({"size": size}, "--sweep")
        return None
    from experiments.figures.saving import check_suffix
    from extraction import InputError
    from extraction.methods.measured import check_sweep

    if is_file:
        check_sweep(methods[0])
    elif "compact" not in methods:
        raise InputError("On a run, --sweep applies only to compact. Add --method compact.")
    check_suffix(path)
    options.check_outputs([path], force, "--sweep")
    return Picture(path, options.figure_size(size))


def _sweep_sizes(
    output: Output, source: "Run | Network", picture: Picture, settings: dict[str, Any], **more: Any
) -> dict[str, Any]:
    from agents import sweep_sizes

    read = ("min_fidelity", "max_terms", "samples", "seed", "env")
    given = {name: settings[name] for name in read if name in settings}
    with progress_bar("Sizes") as update:
        frontier = sweep_sizes(source, progress=update, **given, **more)
    print_sizes(output, frontier, picture)
    return {"frontier": frontier.to_dict()}


def report_extractions(output: Output, done: dict[str, dict[str, "Extraction"]]) -> dict[str, Any]:
    print_results(output, {(m, name): x for m in done for name, x in done[m].items()}, "behaviour")
    return {m: {name: result.to_dict() for name, result in done[m].items()} for m in done}


def _extract_file(
    output: Output,
    source: str,
    reading: dict[str, Any],
    data: Path | None,
    table: dict[str, Any],
    out: Path | None,
    sweep: Picture | None,
    force: bool,
    settings: dict[str, Any],
) -> None:
    from agents import extract_network
    from extraction import InputError, load_network

    options.check_rules_out(source, out, force)
    if data is None:
        options.refuse_unused(table, "--data")
    else:
        unused = {name: settings[name] for name in ("env", "samples")}
        options.refuse_unused(unused, "extraction without --data")
    network = load_network(source, **reading)
    rows = None if data is None else table_options.read(data, network, table)
    bounds: dict[str, Any] = {side: reading.get(side) for side in ("low", "high")}
    sizes: dict[str, Any] = {}
    try:
        if sweep is not None and settings["method"] == "compact":
            sizes = _sweep_sizes(output, network, sweep, settings, table=rows, **bounds)
            sweep = None
        with progress_bar("Extracting") as update:
            result = extract_network(
                network, table=rows, sweep=bool(sweep), progress=update, **bounds, **settings
            )
    except InputError as error:
        where = f"{source} in {settings['env'].name}" if settings["env"] else source
        raise InputError(f"{where}: {error}") from None
    if rows is not None:
        output.say(f"{rows.report}\n")
    if sweep is not None:
        print_sweep(output, result, sweep)
    print_results(output, {(settings["method"], network.shape): result}, "network")
    print_box(output, result.rules)
    out = _save(output, result.rules, out, force)
    read = {} if rows is None else {"table": rows.report.to_dict()}
    output.result(result.to_dict() | {"out": out and str(out)} | read | sizes)


def _save(output: Output, rules: "Rules", out: Path | None, force: bool) -> Path | None:
    from extraction.rules.storage import fits_json

    if out is None:
        output.say("Add --out to save them.")
        return None
    if out.suffix.lower() == ".json" and not fits_json(rules.tree):
        out = out.with_suffix(".rules.npz")
        options.check_outputs([out], force)
        warnings.warn(f"The tree is too big for JSON, so it goes to {out}.", stacklevel=1)
    rules.save(out)
    output.say(f"Saved {out}. Read it with: shepherd show {shlex.quote(str(out))}")
    return out
