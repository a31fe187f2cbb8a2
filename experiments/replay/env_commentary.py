"""The commentary on an episode of any Gymnasium environment, and the choice of a commentary."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents import Episode
from experiments.maps.polygons import Slice, scale_ends
from experiments.maps.visited import box_around, in_box, is_switch, telling_inputs
from experiments.replay.commentary import (
    MOST_MAPPED_RULES,
    MOST_STRIPED_RULES,
    Commentary,
    rules_of,
)
from experiments.replay.flock_commentary import FlockCommentary
from experiments.replay.network_moves import Reference
from experiments.replay.reasons import amount, return_text
from extraction import InputError, Network, Rules
from extraction.explanations.explanation import Wording
from extraction.models.model import Model
from extraction.rules.text import plain
from shepherd_env.errors import whole_number

_FEW = 1_000  # rules, which are explained in full however many inputs they have
_MOST_INPUTS = 12  # that are listed
_MOST_MAP_SIZE = 150_000  # rules × inputs², which is how a tree's share of a page grows


class Trace(NamedTuple):
    """One input over the episode."""

    name: str
    shares: np.ndarray  # from 0, at its lowest, to 1
    low: str
    high: str


class EnvCommentary(Commentary):
    move_word, verbs = "action", ("choose", "chooses")

    def __init__(self, title: str, episode: Episode, reference: Reference) -> None:
        super().__init__(title, episode, reference)
        model, self.states = self.policies["whole"], np.asarray(episode.inputs)
        self.doing, self.actions = {"whole": ""}, tuple(map(plain, model.actions))
        self.model = in_box(model, box_around(model.inputs, self.states))
        self._most = min(MOST_MAPPED_RULES, _MOST_MAP_SIZE // len(model.inputs) ** 2)
        bounded = np.isfinite(model.inputs.high - model.inputs.low).all()
        self._adopt({"whole": rules_of(model if bounded else self.model, self._most)})
        if isinstance(model, Rules) and not model.listed and len(model) > max(self._most, _FEW):
            self.explainers.clear()  # each step's smallest change would take a part of a second
        drawn = in_box(self.rules["whole"], self.model.inputs) if self.rules else self.model
        self.wordings = {"whole": Wording(drawn, model.inputs.names)}
        self._telling = telling_inputs(model, self.states)
        pair = sorted(i for i in self._telling[:2] if not is_switch(self.states[:, i]))
        self.axes = (pair[0], pair[1]) if len(pair) == 2 else None
        self.returns = np.concatenate([[0], np.cumsum(np.asarray(episode.rewards))])

    def _striping(self, network: Model | None) -> Rules | None:
        if not isinstance(network, Network | Rules):
            return None
        most = min(self._most, MOST_STRIPED_RULES)
        found = rules_of(in_box(network, self.model.inputs), most)
        return found if found is not None and len(found) <= most else None

    def mapped(self, behaviour: str) -> Rules | None:
        drawn = self.wordings[behaviour].model
        return (
            drawn if self.axes and isinstance(drawn, Rules) and len(drawn) <= self._most else None
        )

    def map_axes(self, behaviour: str) -> tuple[int, int] | None:
        return self.axes

    def shown(self, behaviour: str) -> list[int]:
        attributes, rank = self.model.inputs.attributes, self._telling
        places = {each.positions[0]: place for place, each in enumerate(attributes)}
        return sorted([places[i] for i in dict.fromkeys([*rank, *places])][:_MOST_INPUTS])

    def view(self, step: int) -> Slice | None:
        """Where the rules are not `mapped`, it can only be `sampled`."""
        drawn = self.wordings["whole"].model
        return Slice(drawn, self.axes, self._held(step), None) if self.axes else None

    @functools.cached_property
    def scales(self) -> np.ndarray:
        """The ends of each continuous output's colour scale."""
        return scale_ends(self.model, np.asarray(self.episode.moves))

    @functools.cached_property
    def traces(self) -> list[Trace]:
        found = []
        for place in self.shown("whole"):
            name, positions, levels = self.model.inputs.attributes[place]
            columns = self.states[:, positions]
            values = columns.argmax(axis=1) if levels else columns[:, 0]
            low, high = values.min(), values.max()
            shares = (values - low) / (high - low) if low < high else np.full(len(values), 0.5)
            ends = (plain(levels[end]) if levels else amount(end) for end in (low, high))
            found.append(Trace(plain(name), shares, *ends))
        return found

    def picture_at(self, step: int) -> int | None:
        """The latest state, up to this one, of which there is a picture."""
        return max((at for at in self.episode.pictures if at <= step), default=None)

    def outputs(self, step: int) -> tuple[str, ...]:
        return self.model.actions

    def without_rule(self, step: int) -> str:
        return "This network has no exact rules, or too many to show. For a few, distill it."

    def status(self, step: int) -> str:
        if step >= self.episode.steps:
            return self.ending
        reward = amount(np.asarray(self.episode.rewards)[step])
        return f"reward {reward}, return so far {return_text(self.returns[step])}"

    @property
    def ending(self) -> str:
        cause = "the episode ends" if self.episode.terminated else "time is up"
        return f"return {return_text(self.returns[-1])}, and {cause}"


def _setting(episode: Episode) -> tuple[Any, ...]:
    return episode.seed, episode.env or episode.scenario, episode.noise


def dog_place(dog: int, dogs: int) -> int:
    """From a dog's number, which counts from 1, to its place in the team."""
    if whole_number("dog", dog, 1, 2**31) > dogs:
        there = f"The team has {dogs}. Choose from 1 to {dogs}" if dogs > 1 else "Only one plays"
        raise InputError(f"There is no dog {dog}. {there}.")
    return int(dog) - 1


def commentaries_of(
    episodes: Episode | Mapping[str, Episode], reference: Reference = None, dog: int = 1
) -> list[Commentary]:
    if not isinstance(episodes, Mapping):
        kind = "network" if isinstance(episodes.controller, Network) else "rules"
        episodes = {kind if episodes.env else "controller": episodes}
    if len(episodes) not in (1, 2) or len(set(map(_setting, episodes.values()))) > 1:
        raise InputError(
            "A replay shows one episode, or two with the same seed, scenario and noise."
        )
    if any(not x.env and len(x.team) != x.scenario.dogs for x in episodes.values()):
        raise InputError("This is one dog's part of an episode. Give the whole, and choose a dog=.")
    place = dog_place(dog, len(next(iter(episodes.values())).team))
    return [
        EnvCommentary(title, x, reference) if x.env else FlockCommentary(title, x, reference, place)
        for title, x in episodes.items()
    ]
