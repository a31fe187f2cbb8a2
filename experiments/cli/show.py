"""`shepherd show`"""

import dataclasses
import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from experiments.cli import breakdown_options, options
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import rule_count

if TYPE_CHECKING:
    from extraction import Breakdown, Rules
    from extraction.rules.rule import Rule


def show(
    source: options.RunOrRules,
    method: Annotated[str, typer.Option(help="Which of a run's rules.")] = "ecdt",
    behaviour: Annotated[
        str | None, typer.Option(help="`collect` or `drive`.", show_default="both")
    ] = None,
    rule: Annotated[int | None, typer.Option(help="Print only the rule with this number.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="The most rules to print; 0 for all.")] = 20,
    digits: Annotated[int, typer.Option(min=1, max=17, help="Significant digits.")] = 4,
    hidden: Annotated[
        bool, typer.Option("--hidden", help="Print the hidden-layer rules that a C-Net came from.")
    ] = False,
    network: breakdown_options.NetworkFile = None,
    frame: options.FrameOption = None,
    *,
    states: breakdown_options.States,
    reading: breakdown_options.Reading,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Print rules in their inputs' names and units, and where a short list is wrong."""
    from extraction import hidden_rules, load_rules
    from extraction.evaluation.breakdown import is_short_list
    from extraction.rules.hidden_layer import EXPLANATION

    if hidden:
        options.refuse_unused({"network": network, **states, **reading}, "rules over the inputs")
    found = {}
    with Output(as_json), progress_bar("Measuring"):
        if options.is_file(source):
            models = {source: (rules := load_rules(source))}
            options.lend_words(frame, rules, source)
            if not hidden and (is_short_list(rules) or network or states or reading):
                peer = breakdown_options.network_for(Path(source), rules, network, reading)
                found[source] = breakdown_options.of_file(rules, peer, states, seed)
        else:
            episodes = breakdown_options.episodes_for_a_run(states, network=network, **reading)
            run = options.open_run(source, frame)
            names = [behaviour] if behaviour else run.networks
            models = {name: run.rules(method, name) for name in names}
            wanted = {name: x for name, x in models.items() if states or is_short_list(x)}
            if wanted and not hidden:
                found = breakdown_options.of_run(run, wanted, method, episodes, seed)
    if hidden:
        models = {name: hidden_rules(rules) for name, rules in models.items()}
    with Output(as_json) as output:
        chosen = {
            name: list(itertools.islice(rules, limit or None))
            if rule is None
            else [_numbered(rules, rule, name if len(models) > 1 else "")]
            for name, rules in models.items()
        }
        content = {}
        for name, rules in models.items():
            if as_json:
                content[name] = _content(rules, chosen[name], found.get(name), digits)
                continue
            count, kind = rule_count(len(rules), rules.continuous).split()
            output.say(f"{name}: {count} {rules.method} {kind}")
            if hidden:
                output.say(EXPLANATION)
            left = len(rules) - limit if limit and rule is None else 0
            _print(
                output, rules, chosen[name], left, found.get(name), digits, options.is_file(source)
            )
            if name in found and found[name].unit == "states" and options.is_file(source):
                output.say("# For shares in use, show a run, or add --env ID or --data TABLE.")
            output.say("")
        output.result(content)


def _numbered(rules: "Rules", number: int, behaviour: str) -> "Rule":
    from extraction import InputError

    try:
        return rules.rule(number)
    except InputError as error:
        if behaviour:
            raise InputError(f"{behaviour}: {error} To show one, add --behaviour.") from None
        raise


def _print(
    output: Output,
    rules: "Rules",
    chosen: list["Rule"],
    left: int,
    found: "Breakdown | None",
    digits: int,
    unpaired: bool,
) -> None:
    from experiments.formatting.breakdowns import comment_lines
    from extraction.rules.text import listing

    for line in listing(rules, chosen, digits):
        output.say(line)
    if left > 0:
        output.say(f"\n... and {left:,} more. Add --limit 0 for all.")
    if found:
        output.say("\n".join(["", *comment_lines(found, chosen, digits)]))
        if found.box.fidelity is None and unpaired:
            output.say("# For each rule's precision, add --network FILE.")


def _content(
    rules: "Rules", chosen: list["Rule"], found: "Breakdown | None", digits: int
) -> dict[str, Any]:
    from agents.evaluation.wording import known_inputs, sentence
    from experiments.formatting.breakdowns import differences, habit_sentences

    entries = [dataclasses.asdict(each) for each in chosen]
    content = rules.inputs.labels() | {"actions": rules.actions, "count": len(rules)}
    content["decision"] = rules.decision.to_dict()
    if found is None:
        return content | {"rules": entries, "breakdown": None, "habits": None, "differences": None}
    for entry, each in zip(entries, chosen, strict=True):
        entry["words"] = sentence(each, rules, known_inputs(rules.inputs), digits)
        for prefix, usage in (("", found.observed), ("box_", found.box)):
            entry[f"{prefix}share"] = usage and usage.shares[each.number - 1]
            entry[f"{prefix}precision"] = usage and usage.precisions[each.number - 1]
    told = {
        "habits": habit_sentences(found),
        "differences": [text for _, texts in differences(found) for text in texts],
    }
    return content | {"rules": entries, "breakdown": found.to_dict()} | told
