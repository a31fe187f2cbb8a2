"""`shepherd compare NETWORK RULES... --env ID`"""

from typing import TYPE_CHECKING

from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import difference, figure, percent, tuned_label, without_if_blank

if TYPE_CHECKING:
    from extraction import Network, Rules


def compare_env(
    output: Output, models: dict[str, "Network | Rules"], env: str, episodes: int, seed: int
) -> None:
    from agents import compare_in_env

    with progress_bar(f"Playing {env}") as update:
        results = compare_in_env(models, env, episodes, seed=seed, exact=True, progress=update)
    output.say(f"{episodes:,} episodes of {env}, the same for each. Brackets hold 95% intervals.\n")
    returns, sizes = [], []
    for file, result in results.items():
        name = tuned_label(file, result.measurement.tuned)
        interval = ", ".join(f"{end:.1f}" for end in result.return_interval or ())
        mean = f"{result.mean_return:.1f}" + (f" [{interval}]" if interval else "")
        returns.append(
            [name, mean, difference(result.return_difference, 1, 1), percent(result.same_return)]
        )
        if result.rules is not None:
            shares = (
                result.fidelity_exact,
                result.fidelity,
                result.fidelity_visited,
                result.outside_box,
            )
            sizes.append([name, figure(result.rules), *(percent(share, 2) for share in shares)])
    output.table(["file", "mean return", "minus the first", "episodes with\nits return"], returns)
    if sizes:
        output.say()
        header = [
            "file",
            "rules",
            "fidelity,\nexact",
            "fidelity,\nuniform",
            "fidelity,\nvisited",
            "steps outside\nthe box",
        ]
        output.table(*without_if_blank("fidelity,\nexact", header, sizes))
    if any(result.outside_box for result in results.values()):
        output.say(
            "\nOutside their box, rules may depart from the network. --low and --high widen it."
        )
    figures = {name: x.to_dict() for name, x in results.items()}
    output.result({"env": env, "episodes": episodes, "controllers": figures})
