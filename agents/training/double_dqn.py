"""Double DQN (van Hasselt, Guez and Silver, 2016), as a Stable-Baselines3 subclass.

The online network picks the next action and the target network values it. The networks, the replay
buffer and the schedules are `DQN`'s. Beyond that it differs in four ways: updates are compiled, the
caller steps the environments, all randomness comes from its own generator, and its schedules span
`planned_steps`.
"""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger

from agents.training.perceptron import Perceptron, forward, update

_BUFFER_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


class DoubleDQN(DQN):
    def __init__(
        self, widths: tuple[int, ...], n_envs: int, planned_steps: int, **options: Any
    ) -> None:
        """`widths` counts the inputs, each hidden layer's units, and the actions."""
        inputs, *hidden, actions = widths
        options |= {"policy_kwargs": {"net_arch": hidden}, "device": "cpu"}
        super().__init__("MlpPolicy", None, _init_setup_model=False, **options)  # type: ignore[arg-type]
        self.observation_space = spaces.Box(-np.inf, np.inf, (inputs,))
        self.action_space, self.n_envs = spaces.Discrete(actions), n_envs
        self._setup_model()
        self.planned_steps = planned_steps
        self.rng = np.random.default_rng()
        self.online, self.target = Perceptron(self.q_net), Perceptron(self.q_net_target)
        self.moments = np.zeros((2, len(self.online.vector)), np.float32)
        self.exploration_rate = self.exploration_initial_eps
        self.set_logger(Logger(None, []))
        arrays = [getattr(self.replay_buffer, name) for name in _BUFFER_ARRAYS]
        self._transitions = (  # views, with a row for each transition
            *(array.reshape(-1, inputs) for array in arrays[:2]),
            *(array.reshape(-1) for array in arrays[2:]),
        )

    def _reach(self, steps: int) -> None:
        self.num_timesteps = steps
        self._current_progress_remaining = max(0.0, 1 - steps / self.planned_steps)

    def explore(self, seen: np.ndarray) -> np.ndarray:
        """Each environment explores on its own, where `DQN` has them all explore at once."""
        q_values = forward(self.online.vector, self.online.layers, seen)[-1]
        explores = self.rng.random(self.n_envs) < self.exploration_rate
        random = self.rng.integers(q_values.shape[1], size=self.n_envs)
        return np.where(explores, random, q_values.argmax(axis=1))

    def learn_step(self, *transitions: np.ndarray) -> float:
        """Store one step of each environment, as `_BUFFER_ARRAYS` lists it, and update once.

        Returns the update's loss.
        """
        room = len(self._transitions[0])
        first = self.num_timesteps % room
        for stored, new in zip(self._transitions, transitions, strict=True):
            stored[first : first + self.n_envs] = new
        self._reach(self.num_timesteps + self.n_envs)
        self._on_step()
        self._n_updates += 1
        picks = self.rng.integers(min(self.num_timesteps, room), size=self.batch_size)
        networks = self.online.vector, self.target.vector, self.online.layers, self.moments
        adam = self._n_updates, self.lr_schedule(self._current_progress_remaining)
        return update(*networks, self._transitions, picks, self.gamma, *adam, self.max_grad_norm)

    def memory(self) -> dict[str, np.ndarray]:
        """The live arrays that, with `restore`'s count of steps, are all that it has learnt."""
        buffer = {name: getattr(self.replay_buffer, name) for name in _BUFFER_ARRAYS}
        weights = {"online": self.online.vector, "target": self.target.vector}
        return buffer | weights | {"moments": self.moments}

    def restore(self, memory: dict[str, np.ndarray], steps: int) -> None:
        for name, array in self.memory().items():
            array[...] = memory[name].reshape(array.shape)
        self._reach(steps)
        self._n_calls = self._n_updates = steps // self.n_envs
        self.exploration_rate = self.exploration_schedule(self._current_progress_remaining)
