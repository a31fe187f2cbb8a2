"""What an episode's page opens with: how a log compares with its controller, and any failure."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents import Episode, diagnose
from agents.rollout.episode import AGREEING_DEGREES
from experiments.formatting.tables import percent


class Lead(NamedTuple):
    heading: str
    words: str
    link: str = ""  # to the step at which it began


def agreement_text(episode: Episode, name: str) -> str:
    if episode.controller is None:
        return "No controller is set beside it."
    if episode.agreement is None:
        return "No dog moves in it."
    share = percent(episode.agreement)
    return f"{share} of the dog's moves are within {AGREEING_DEGREES}° of what {name} would do."


def leads_of(commentaries: Sequence[Any]) -> Iterator[Lead]:
    """Two controllers that shadow one log share its failure, which is then told once."""
    told = set()
    for commentary in (x for x in commentaries if not x.episode.env):
        episode, name = commentary.team[0], commentary.title
        if episode.logged is not None:
            yield Lead(f"The log beside {name}", agreement_text(episode, name))
        if (found := diagnose(episode)) and found.words not in told:
            told.add(found.words)
            whose = f"{name} fails" if episode.logged is None else "It ends unfinished"
            link = f"#step={found.from_step}" + f"&dog={found.dog}" * bool(episode.others)
            yield Lead(f"{whose}: {found.kind.replace('_', ' ')}", found.words, link)


def logged_moves(episode: Episode) -> list[dict[str, Any]] | None:
    """For each step of a dog that the controller did not move: what that dog did."""
    if episode.logged is None or episode.controller is None:
        return None
    made = np.angle(np.diff(episode.states.dog, axis=0) @ (1, 1j), deg=True).round().tolist()
    moves: list[dict[str, Any]] = []
    for angle, off, logged in zip(made, episode.departures.tolist(), episode.logged, strict=True):
        if np.isnan(off):
            moves.append({"words": "The dog stood." if logged else "The dog's move is not logged."})
            continue
        way = f"{abs(off):.0f}° to the {'left' if off > 0 else 'right'} of this"
        words = f"The dog went {way if abs(off) >= 0.5 else 'the same way'}."
        moves.append(
            {"words": words, "angle": angle, "differs": abs(off) > AGREEING_DEGREES + 1e-9}
        )
    return moves
