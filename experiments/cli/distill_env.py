"""`shepherd distill NETWORK --env ID`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.cli import options
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import difference, figure, percent, rule_count

if TYPE_CHECKING:
    from agents import NetworkDistillation
    from agents.rollout.gym_task import GymTask
    from extraction import Rules


def size_limit(rules: "Rules") -> list[str]:
    from extraction.methods.compact import is_saturated

    words = f"More sparse rules stop helping at {len(rules)}. For a closer copy, extract `compact`."
    return [words] * is_saturated(rules)


def _print_list(output: Output, done: "NetworkDistillation", size: int, tune: bool) -> None:
    from extraction.rules.text import output_ranges, rule_lines

    rules, mine, theirs = done.rules[size], done.results[size], done.network
    heading = f"{rule_count(len(rules), rules.continuous)}. The first that holds decides."
    heading = f"With --max-rules {size}, " * (len(done.rules) > 1) + heading
    output.say(" ".join([heading, *output_ranges(rules)]))
    for rule in rules:
        *conditions, does = rule_lines(rule, rules)
        does = does.replace("always", "otherwise", len(rules) > 1 and not conditions)
        first, *others = does.split("\n")
        text = " ".join([*conditions, first]).replace("if  ", "if ", 1)
        output.say("\n       ".join([f"  {rule.number}. {text}", *map(str.strip, others)]))
    matches = "take its action" + ", within 5% of the range," * rules.continuous
    output.say(
        f"\nOver {len(mine.returns):,} new episodes their mean return is "
        f"{figure(mine.mean_return, 1)}, and the network's {figure(theirs.mean_return, 1)}: a "
        f"difference of {difference(mine.return_difference, 1, 1)}. They {matches} in "
        f"{percent(mine.fidelity_visited)} of the states that it visits."
    )
    if tune:
        tuned = "They were tuned on the return, so they are no longer a copy of the network."
        output.say(tuned if rules.tuned else "Tuning found nothing better than the copy.")
    for line in size_limit(rules):
        output.say(line)
    output.say(f"Saved {done.files[size]}." if done.files else "Add --out to save them.")


def distill_file(
    output: Output,
    source: str,
    reading: dict[str, Any],
    task: "GymTask",
    sizes: list[int],
    out: Path | None,
    inches: tuple[float, float] | None,
    how: dict[str, Any],
) -> None:
    from agents import distill_network
    from agents.distillation.network import sized_files
    from extraction import load_network

    for file in sized_files(out, sizes).values():
        options.check_rules_out(source, file, how["overwrite"])
    picture = out.with_name(f"{out.stem}-sizes.png") if out and sizes[1:] else None
    if picture:
        options.check_outputs([picture], how["overwrite"])
    else:
        options.refuse_unused({"size": inches}, "a sweep with --out")
    network = load_network(source, **reading)
    with progress_bar(f"Distilling in {task.name}") as update:
        done = distill_network(network, task, sizes, out=out, progress=update, **how)
    for size in sizes:
        _print_list(output, done, size, how["tune"])
        if sizes[1:]:
            output.say()
    if picture:
        from experiments.figures import frontier_figure, save_figure

        save_figure(frontier_figure(done.frontier), picture, inches)
        output.say(f"Return and fidelity against size: {picture}.")
    if sizes[1:]:
        output.say(f"Take --max-rules {done.frontier.recommended}.")
    output.result({"env": task.name, "picture": picture and str(picture)} | done.to_dict())
