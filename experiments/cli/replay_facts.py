"""What `shepherd replay` prints of an episode."""

from typing import TYPE_CHECKING, Any

from experiments.cli.output import Output
from experiments.formatting.tables import counted, percent, tuned_label

if TYPE_CHECKING:
    from agents import Episode


def _of_flock(output: Output, label: str, whole: "Episode", who: str, dog: int) -> dict[str, Any]:
    from agents import diagnose
    from experiments.replay.leads import agreement_text

    episode, found = whole.team[dog - 1], diagnose(whole)
    planned, steps = int(episode.planned.sum()), counted(episode.steps, "step")
    if episode.logged is None:
        output.say(
            f"{label} {'succeeds' if episode.success else 'runs out of time'} after {steps}."
        )
    else:
        home = f"is gathered at the target after {episode.states.arrived.argmax():,} of"
        ending = home if episode.success else "is never gathered at the target in"
        output.say(f"The flock {ending} {steps}.")
        output.say(agreement_text(whole, label))
    if found:
        output.say(f"{found.kind}: {found.words}")
    if planned:
        output.say(f"The planner leads {who} in {planned:,} of the steps.")
    outcome = {"success": episode.success, "planned_steps": planned, "sheep": whole.scenario.sheep}
    return outcome | {"diagnosis": found and found.to_dict(), "agreement": whole.agreement}


def facts(output: Output, name: str, whole: "Episode", reference: Any, dog: int) -> dict[str, Any]:
    """Say them, and give them for JSON."""
    from agents.evaluation.fidelity import is_tuned
    from experiments.replay.network_moves import network_moves_of, policies_of
    from experiments.replay.reasons import return_text

    episode = whole.team[dog - 1]
    tuned = any(map(is_tuned, policies_of(episode.controller).values()))
    share, label = network_moves_of(episode, reference).fidelity, tuned_label(name, tuned)
    outcome: dict[str, Any]
    if (total := episode.total_reward) is None:
        who = f"dog {dog}" if whole.others else "the dog"
        outcome = _of_flock(output, label, whole, who, dog)
        if tuned and share is not None:
            steps = "the rest" if outcome["planned_steps"] else "the steps"
            subject = who.capitalize() if episode.logged is None else label
            output.say(f"{subject} makes the network's move in {percent(share)} of {steps}.")
    else:
        steps = counted(episode.steps, "step")
        outcome = {"return": total, "terminated": episode.terminated, "env": episode.env}
        output.say(f"{label} gets a return of {return_text(total)} in {steps}.")
        if share is not None:
            output.say(f"It takes the network's action in {percent(share)} of them.")
    figures = {"steps": episode.steps, "tuned": tuned, "fidelity": share}
    return {"controller": name} | outcome | figures
