"""`shepherd compare NETWORK RULES... --env ID`"""

from pathlib import Path
from typing import TYPE_CHECKING

from experiments.cli.compare_out import write_tables
from experiments.cli.output import Output, progress_bar
from experiments.formatting.tables import counted, env_tables

if TYPE_CHECKING:
    from agents.rollout.gym_task import GymTask
    from extraction import Network, Rules


def compare_env(
    output: Output,
    models: dict[str, "Network | Rules"],
    task: "GymTask",
    episodes: int,
    seed: int,
    paths: list[Path],
) -> None:
    from agents import compare_in_env

    env = task.name
    title = f"{counted(episodes, 'episode')} of {env}"
    with progress_bar(f"Playing {env}") as update:
        results = compare_in_env(models, task, episodes, seed=seed, exact=True, progress=update)
    output.say(f"{title}, the same for each. Brackets hold 95% intervals.\n")
    returns, sizes = env_tables(results)
    output.table(*returns)
    if sizes.rows:
        output.say()
        output.table(*sizes)
    if any(result.outside_box for result in results.values()):
        output.say(
            "\nOutside their box, rules may depart from the network. --low and --high widen it."
        )
    write_tables(output, results, paths, title)
    figures = {name: x.to_dict() for name, x in results.items()}
    output.result({"env": env, "episodes": episodes, "controllers": figures})
