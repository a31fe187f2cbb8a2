"""The episodes that a report links to, and the command that replays any other."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from agents import Comparison
from experiments.formatting.tables import controller_label, counted, joined


class NotableEpisode(NamedTuple):
    file: str
    title: str
    controller: str
    place: int  # among the episodes
    paired: bool  # shown against the network


def notable_episodes(comparison: Comparison) -> list[NotableEpisode]:
    """Of the rule controllers, or else of all: a typical one, the worst, and an upset."""
    ruled = [name for name, result in comparison.items() if result.rules is not None]
    names = ruled or list(comparison)
    median = int(np.argsort(comparison[names[0]].steps, kind="stable")[len(comparison.seeds) // 2])
    typical = NotableEpisode("typical.html", "A typical episode", names[0], median, False)
    costs = np.array([comparison[name].steps + ~comparison[name].success for name in names])
    row, place = np.unravel_index(costs.argmax(), costs.shape)
    chosen = [
        typical,
        NotableEpisode("worst.html", "The worst episode", names[row], int(place), False),
    ]
    if ruled and (network := comparison.reference_outcomes) is not None:
        gaps = np.where(network.success, costs - network.steps, 0)
        lost = np.array([~comparison[name].success for name in names]) & network.success
        row, place = np.unravel_index((gaps * lost if lost.any() else gaps).argmax(), gaps.shape)
        title = (
            "The network wins, and the rules lose"
            if lost.any()
            else "No episode is lost by rules alone. Here they fall furthest behind"
        )
        if gaps.max() > 0:
            chosen.append(NotableEpisode("upset.html", title, names[row], int(place), True))
    return chosen


def outcome_text(notable: NotableEpisode, comparison: Comparison) -> str:
    """A failure says who else fails there, since the start may be to blame."""
    name, place = notable.controller, notable.place
    result, seed = comparison[name], comparison.seeds[place]
    ending = "succeeds" if result.success[place] else "runs out of time"
    steps = counted(result.steps[place], "step")
    text = f"{controller_label(name, result)} {ending} after {steps}, from seed {seed}."
    if result.success[place] or len(comparison) == 1:
        return text
    failing = [other for other, x in comparison.items() if other != name and not x.success[place]]
    if len(failing) == len(comparison) - 1:
        return f"{text} Every controller fails on this seed."
    if not failing:
        return f"{text} No other controller fails on this seed."
    return f"{text} On this seed {joined(failing)} fail{'s' * (len(failing) == 1)} too."


def replay_command(
    notable: NotableEpisode, comparison: Comparison, run: str | None, options: Mapping[str, object]
) -> str:
    """For a shell. With no run, the controllers exist only in Python, and so it is a call."""
    name, seed = notable.controller, int(comparison.seeds[notable.place])
    if run is None:
        noise = f", noise={comparison.noise!r}" * bool(comparison.noise)
        episode = f"record(controllers[{name!r}], comparison.scenario, {seed}{noise})"
        return f"save_replay({episode}, 'episode.html')"
    flags = {
        "controller": name,
        "against": comparison.reference if notable.paired else None,
        "noise": comparison.noise or None,
        **options,
        "seed": seed,
        "out": notable.file.replace(".", f"-{seed}."),
    }
    words = []
    for key, value in ((key, x) for key, x in flags.items() if x is not None):
        words += [f"--{key.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join(["shepherd", "replay", f"./{run}" if run.startswith("-") else run, *words])
