"""Networks and a vote."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from extraction.errors import InputError, UnsuitedError
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.models.network import Network


class Ensemble(Network):
    """Networks that vote. Its outputs are the votes, and a tie goes to the lowest action.

    It serves wherever a `Network` does, except in methods and proofs that need one set of layers.

    Args:
        members: Networks with the same inputs and actions.

    Examples:
        >>> from extraction import Ensemble, Inputs, Layer, Network
        >>> inputs = Inputs([0], [4])
        >>> vote = Ensemble([Network([Layer([[0], [1]], [x, 0])], inputs) for x in (1, 2, 3)])
        >>> vote.outputs([2.5]).tolist()
        [1.0, 2.0]
    """

    def __init__(self, members: Sequence[Network]) -> None:
        if not members or any(type(member) is not Network for member in members):
            raise InputError("An ensemble needs a list of one or more networks.")
        if any(member.continuous for member in members):
            raise InputError("An ensemble votes, so its members need discrete actions.")
        first = members[0]
        if any((x.inputs.names, x.actions) != (first.inputs.names, first.actions) for x in members):
            raise InputError("An ensemble's members must have the same inputs and actions.")
        Model.__init__(self, first.inputs, len(first.actions), first.actions, Decision())
        self._members, self.centre = tuple(members), None

    def __repr__(self) -> str:
        return f"<Ensemble {self.shape}>"

    @property
    def members(self) -> tuple[Network, ...]:
        return self._members

    @property
    def shape(self) -> str:
        shapes = dict.fromkeys(member.shape for member in self.members)
        return f"{len(self.members)} × {', '.join(shapes)}"

    def _no_layers(self) -> NoReturn:
        raise UnsuitedError(
            "An ensemble decides by a vote, so it has no exact rules and no last hidden layer. "
            "Extract rules with --method c5, significance or another that samples, and use those."
        )

    layers = scoring = property(_no_layers)

    def scores(self, states: np.ndarray) -> np.ndarray:
        votes = np.zeros((len(states), len(self.actions)))
        for member in self.members:
            votes[np.arange(len(states)), member.scores(states).argmax(axis=1)] += 1
        return votes

    def relabelled(
        self, inputs: Inputs, actions: Sequence[str], decision: Decision | None = None
    ) -> "Ensemble":
        return Ensemble([member.relabelled(inputs, actions, decision) for member in self.members])

    def _stored(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        parts = [member._stored() for member in self.members]
        arrays = {
            f"member{number}_{name}": array
            for number, (own, _) in enumerate(parts)
            for name, array in own.items()
        }
        return arrays, {"members": [header for _, header in parts]}
