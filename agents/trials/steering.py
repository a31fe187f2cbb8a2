"""A network of discrete moves as the teacher of steering laws."""

import numpy as np

from extraction import Decision, Network
from extraction.models.model import Model
from shepherd_env import Frame


class Heading(Model):
    """The unit vector of a network's move. Laws fitted to it average out a zigzag."""

    def __init__(self, network: Network, frame: Frame) -> None:
        super().__init__(network.inputs, 2, frame.axes, Decision("continuous"))
        self._network, self._vectors = network, frame.move_vectors

    def scores(self, states: np.ndarray) -> np.ndarray:
        return self._vectors[self._network.decide(states)]

    _decide = scores
