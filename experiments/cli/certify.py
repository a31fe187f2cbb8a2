"""`shepherd certify`"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from experiments.cli import network_options, options
from experiments.cli.output import Output, progress_bar

if TYPE_CHECKING:
    from extraction.models.model import Model
    from extraction.proofs import Effort

STATUS = {"holds": 0, "fails": 1, "undecided": 3, "empty": 4}
Report = dict[str, Any]


class NamedModels(NamedTuple):
    name: str
    models: "Model | Mapping[str, Model]"  # a file's, or a run's by behaviour

    @property
    def policies(self) -> "Mapping[Any, Model]":
        return self.models if isinstance(self.models, Mapping) else {None: self.models}


def certify(
    source: Annotated[str, typer.Argument(metavar="RULES|NETWORK|RUN", help="A file, or a run.")],
    against: Annotated[
        str | None,
        typer.Option(help="Rules or a network, as a file. For a run, also `network` or a name."),
    ] = None,
    claims: Annotated[
        str | None,
        typer.Option("--property", help="A TOML file, or a shipped run's name for its properties."),
    ] = None,
    behaviour: Annotated[
        str | None, typer.Option(help="Only `collect` or `drive`.", show_default="both")
    ] = None,
    method: Annotated[
        str | None, typer.Option(help="For a run: which rules.", show_default="the network")
    ] = None,
    max_gap: Annotated[
        float | None,
        typer.Option(
            help="For continuous actions: the gap that each output may have, in its own units.",
            show_default="rounding",
        ),
    ] = None,
    max_cells: Annotated[
        int, typer.Option(min=1, help="A proof that needs more cells is undecided.")
    ] = 50_000_000,
    max_seconds: Annotated[float, typer.Option(help="So is one that takes longer.")] = 600,
    frame: options.FrameOption = None,
    *,
    reading: network_options.Reading,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Prove that two models decide alike, or that one has a property, in every state.

    For continuous actions, it finds the largest gap between two models, or proves a bound.

    The exit status is 0 if it holds, 1 if it fails, 2 for bad input, 3 if it is undecided within
    the limits, and 4 if a property's region is empty.
    """
    if (against is None) == (claims is None):
        raise typer.BadParameter("give either --against MODEL or --property FILE.toml")

    from extraction.proofs import Effort
    from extraction.proofs.search import SEVERITY
    from extraction.proofs.wording import scope_text

    effort = Effort(max_cells, max_seconds)
    with Output(as_json) as output:
        _refuse_unused(source, against, behaviour, method, reading)
        subject = _opened(source, frame, method, behaviour, reading)
        if all(options.is_file(each) for each in (source, against) if each):
            options.lend_words(frame, subject.policies[None], source)
        if against is None:
            options.refuse_unused({"max_gap": max_gap}, "--against")
            reports = _proofs(output, subject, str(claims), behaviour, effort, seed)
        else:
            place, name = _opponent(source, against, method)
            other = _opened(place, frame, name, behaviour, reading)
            reports = _equivalences(output, subject, other, effort, seed, max_gap)
        if proved := [report["tolerance"] for report in reports if report["holds"]]:
            output.say(scope_text(max(proved)))
        worst = max(reports, key=lambda x: (SEVERITY.index(x["verdict"]), -x.get("agreement", 0)))
        output.result(worst | {"properties" if against is None else "policies": reports})
    raise typer.Exit(STATUS[worst["verdict"]])


def _opponent(source: str, against: str, method: str | None) -> tuple[str, str | None]:
    """The file or run that `--against` means, and which of a run's rules."""
    if options.is_file(source):
        return against, method
    if options.is_file(against) or (Path(against) / "run.json").exists():
        return against, None
    return source, against


def _refuse_unused(
    source: str, against: str | None, behaviour: str | None, method: str | None, reading: Report
) -> None:
    from extraction.rules.storage import holds_rules

    files = [Path(name) for name in (source, against) if name and options.is_file(name)]
    if len(files) == 1 + (against is not None):
        options.refuse_unused({"method": method}, "a run")
    if len(files) == 2:
        options.refuse_unused({"behaviour": behaviour}, "a run, or properties")
    if all(map(holds_rules, files)):
        options.refuse_unused(reading, "a network's file")


def _opened(
    source: str, frame: str | None, method: str | None, behaviour: str | None, reading: Report
) -> NamedModels:
    from extraction import load_model

    if options.is_file(source):
        return NamedModels(source, load_model(source, **reading))
    name = method or "network"
    return NamedModels(
        f"{source}'s {name}", options.open_run(source, frame).models(name, behaviour)
    )


@contextlib.contextmanager
def _progress(label: str) -> Iterator[Callable[[float, int], None]]:
    with progress_bar(label) as update:
        yield lambda share, cells: update(share, 1, f"{cells:,} cells")


def _equivalences(
    output: Output,
    first: NamedModels,
    second: NamedModels,
    effort: "Effort",
    seed: int,
    max_gap: float | None,
) -> list[Report]:
    from extraction import InputError
    from extraction.proofs import certify_equivalent
    from extraction.proofs.wording import difference_lines, gap_lines, share_text, summary_lines
    from extraction.rules.text import plain

    if (
        first.policies.keys() != second.policies.keys()
        and len({*first.policies, *second.policies}) > 2
    ):
        raise InputError("Say which of the run's policies is meant: --behaviour collect or drive.")
    names, reports = (first.name, second.name), []
    for (mine, a), (theirs, b) in zip(first.policies.items(), second.policies.items(), strict=True):
        with _progress("Certifying") as progress:
            found = certify_equivalent(
                a, b, effort=effort, seed=seed, max_gap=max_gap, progress=progress
            )
        behaviour = mine or theirs
        reports.append(found.to_dict() | {"behaviour": behaviour})
        if a.continuous:
            lines = gap_lines(found, a, b, names, max_gap)
            output.say("\n".join([*[behaviour] * bool(behaviour), *lines, ""]))
            continue
        output.say(f"{behaviour}\n" * bool(behaviour) + "\n".join(summary_lines(found, names)))
        if found.confusion and found.agreement < 1:
            output.say(f"\nShares of the box: {plain(names[0])} down, {plain(names[1])} across.")
            labels = [plain(action) for action in a.actions]
            rows = [
                [x, *map(share_text, row)] for x, row in zip(labels, found.confusion, strict=True)
            ]
            output.table(["", *labels], rows)
        output.say("\n".join([*difference_lines(found, a, b, names), ""]))
    return reports


def _proofs(
    output: Output,
    subject: NamedModels,
    source: str,
    behaviour: str | None,
    effort: "Effort",
    seed: int,
) -> list[Report]:
    from agents import pair_properties
    from agents.runs.properties import find_properties
    from extraction.files.reading import reading
    from extraction.proofs import certify_property, load_properties
    from extraction.proofs.wording import proof_lines

    path, reports = find_properties(source), []
    with reading(path, "a property file"):
        pairs = pair_properties(subject.models, load_properties(path), behaviour)
    for each, model, claim in pairs:
        with _progress("Proving") as progress:
            proof = certify_property(model, claim, effort=effort, seed=seed, progress=progress)
        verdict, *details = proof_lines(proof, claim, model)
        output.say("\n".join([verdict + f" ({each})" * bool(each), *details, ""]))
        reports.append(proof.to_dict() | {"behaviour": each})
    return reports
