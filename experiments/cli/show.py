"""`shepherd show`"""

import dataclasses
import itertools
from typing import Annotated, Any

import typer

from experiments.cli import options
from experiments.cli.output import Output


def show(
    source: options.RunOrRules,
    method: Annotated[str, typer.Option(help="Which of a run's rules.")] = "ecdt",
    behaviour: Annotated[
        str | None, typer.Option(help="`collect` or `drive`.", show_default="both")
    ] = None,
    rule: Annotated[int | None, typer.Option(help="Print only the rule with this number.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="The most rules to print; 0 for all.")] = 20,
    digits: Annotated[int, typer.Option(min=1, max=17, help="Significant digits.")] = 4,
    as_json: options.Json = False,
) -> None:
    """Print rules in their inputs' names and units."""
    from agents import load_run
    from extraction import load_rules
    from extraction.rules.text import listing

    if options.is_file(source):
        models = {source: load_rules(source)}
    else:
        run = load_run(source)
        models = {
            name: run.rules(method, name) for name in ([behaviour] if behaviour else run.networks)
        }
    chosen = {
        name: itertools.islice(rules, limit or None) if rule is None else [rules.rule(rule)]
        for name, rules in models.items()
    }
    content: dict[str, Any] = {}
    with Output(as_json) as output:
        for name, rules in models.items():
            if as_json:
                content[name] = rules.inputs.labels() | {
                    "actions": rules.actions,
                    "count": len(rules),
                }
                content[name]["rules"] = [dataclasses.asdict(each) for each in chosen[name]]
                continue
            output.say(f"{name}: {len(rules):,} {rules.method} rules")
            for line in listing(rules, chosen[name], digits):
                output.say(line)
            left = len(rules) - limit if limit and rule is None else 0
            output.say(f"\n... and {left:,} more. Add --limit 0 for all.\n" if left > 0 else "")
        output.result(content)
