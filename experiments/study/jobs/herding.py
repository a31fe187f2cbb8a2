"""The job that lets a controller herd."""

from agents import Controller, compare
from agents.control.heuristic import HEURISTICS, ROUTED, Heuristic
from agents.control.steering import ControllerLike
from experiments.runner import JobInputs, JobResult, job_kind
from experiments.study.jobs.packing import RULES, network_from, rules_from
from shepherd_env import Scenario


def _controller(given: JobInputs) -> ControllerLike:
    if name := given.settings.get("heuristic"):
        return Heuristic(routed=True) if name == ROUTED else HEURISTICS[name]
    policies = {
        behaviour: rules_from(need.files[RULES])
        if RULES in need.files
        else network_from(need.files[f"{behaviour}.npz"])
        for behaviour, need in given.needs.items()
    }
    return Controller.of(policies, given.settings["frame"])


@job_kind("experiments.study.jobs.herding:herd", version=1)
def herd(given: JobInputs) -> JobResult:
    """Play with a heuristic, or with the rules or the network of each behaviour."""
    scenario, episodes = Scenario(**given.settings["scenario"]), given.settings["episodes"]
    played = compare({"it": _controller(given)}, scenario, episodes, seed=given.settings["seed"])
    result = played["it"]
    row = {"episodes": episodes, "success_rate": result.success_rate}
    return JobResult(row | {"mean_steps": result.mean_steps}, {})
