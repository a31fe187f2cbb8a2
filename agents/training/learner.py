"""One behaviour's environment and Double DQN, and its network in the user's units."""

import functools
import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.utils import LinearSchedule

from agents.control.controller import frame_inputs
from agents.rollout.seeds import training_seeds
from agents.training import recipe as settings
from agents.training.double_dqn import DoubleDQN
from agents.training.perceptron import forward
from agents.training.recipe import Recipe
from extraction import InputError, Layer, Network
from extraction.files.writing import replacing
from shepherd_env.env.task import Reward, Task
from shepherd_env.frames import get_frame

ENV_IDS = {"collect": "ShepherdCollect-v0", "drive": "ShepherdDrive-v0"}
_SCALING_STARTS = 512


def dqn_options(recipe: Recipe, behaviour: str) -> dict[str, Any]:
    """The recipe as arguments of Stable-Baselines3's `DQN`."""
    return {
        "learning_rate": LinearSchedule(*settings.LEARNING_RATES, end_fraction=1),
        "buffer_size": max(min(recipe.steps, settings.BUFFER_SIZE), settings.ENVIRONMENTS),
        "learning_starts": 0,
        "batch_size": settings.BATCH_SIZE,
        "gamma": settings.DISCOUNTS[behaviour],
        "train_freq": 1,
        "target_update_interval": settings.TARGET_UPDATE_STEPS,
        "exploration_fraction": settings.EXPLORATION_SHARE,
        "exploration_initial_eps": settings.EXPLORATION[0],
        "exploration_final_eps": settings.EXPLORATION[1],
    }


def _begin(task: Task, rng: np.random.Generator) -> np.ndarray:
    """Start a new episode in every flock, and observe them."""
    first, count = int(training_seeds(rng, 1)[0]), task.flocks.count
    task.flocks.start(range(first, first + count))
    return task.restart(np.zeros(count, bool))


class Learnt(NamedTuple):
    """A learner at the end of a round."""

    memory: dict[str, np.ndarray]  # a copy
    steps: int
    reward: float
    loss: float


class Learner:
    """Each dog of each team is an environment of its own, so that all teach one policy."""

    def __init__(self, recipe: Recipe, behaviour: str, reward: Reward | None) -> None:
        self.recipe, self.behaviour = recipe, behaviour
        rng = self._rng(0)
        task = functools.partial(Task, behaviour, scenario=recipe.scenario, frame=recipe.frame)
        inputs = _begin(task(_SCALING_STARTS), rng)
        inputs = inputs.reshape(-1, inputs.shape[-1])
        spread = inputs.std(axis=0)
        self._centre, self._scale = inputs.mean(axis=0), np.where(spread > 0, spread, 1)
        self._starts = self._standardised(inputs)
        self._task = task(math.ceil(settings.ENVIRONMENTS / recipe.scenario.dogs), reward=reward)
        self.model = self._new_model(rng)

    def _standardised(self, inputs: np.ndarray) -> np.ndarray:
        return (inputs.reshape(-1, len(self._centre)) - self._centre) / self._scale

    def _new_model(self, rng: np.random.Generator) -> DoubleDQN:
        options = dqn_options(self.recipe, self.behaviour)
        widths = len(self._centre), *self.recipe.hidden, int(self._task.dog_moves.n)  # type: ignore[attr-defined]
        dogs = self._task.flocks.count * self.recipe.scenario.dogs
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(int(rng.integers(2**63)))
            return DoubleDQN(widths, dogs, self.recipe.steps, **options)

    def restart(self, round_number: int) -> None:
        """Forget everything but the inputs' scaling, and draw new weights."""
        self.model = self._new_model(self._rng(round_number).spawn(1)[0])

    def is_dead(self, vector: np.ndarray) -> bool:
        """Whether a hidden layer is silent in every state, so that no gradient can pass it."""
        hidden = forward(vector, self.model.online.layers, self._starts)[1:-1]
        return not all(values.any() for values in hidden)

    def _rng(self, round_number: int) -> np.random.Generator:
        name = zlib.crc32(self.behaviour.encode())
        return np.random.default_rng([self.recipe.seed, name, round_number])

    def learn_round(self, number: int, check: Callable[[], None]) -> Learnt:
        """Train round `number`, from 1. Each starts new episodes, so a resumed one is the same.

        `check` is called at every step, and may raise.
        """
        model, task, dogs = self.model, self._task, self.recipe.scenario.dogs
        model.rng = self._rng(number)
        seen, nobody = (
            self._standardised(_begin(task, model.rng)),
            np.zeros(task.flocks.count, bool),
        )
        end = min(model.num_timesteps + settings.ROUND_STEPS, self.recipe.steps)
        earned, losses = [], []
        while model.num_timesteps < end:
            check()
            moves = model.explore(seen)
            inputs, rewards, arrived, late = task.step(moves, nobody)
            following, ended = self._standardised(inputs), arrived | late
            earned.append(rewards.ravel())
            ends = ended.repeat(dogs), late.repeat(dogs)
            losses.append(model.learn_step(seen, following, moves, earned[-1], *ends))
            seen = self._standardised(task.restart(ended)) if np.count_nonzero(ended) else following
        if not math.isfinite(loss := float(np.mean(losses))):
            raise InputError(
                f"The {self.behaviour} policy diverged. Scale its reward to about 1 a step."
            )
        memory = {name: array.copy() for name, array in model.memory().items()}
        return Learnt(memory, model.num_timesteps, float(np.array(earned, np.float32).mean()), loss)

    def network(self, vector: np.ndarray) -> Network:
        """These parameters with the scaling folded in, and rounded to float32 for `dqn.zip`."""
        parts = [part.astype(np.float64) for part in self.model.online.split(vector)]
        parts[0] = parts[0] / self._scale
        parts[1] = parts[1] - parts[0] @ self._centre
        parts = [part.astype(np.float32) for part in parts]
        layers = [Layer(parts[at], parts[at + 1], "relu") for at in range(0, len(parts) - 2, 2)]
        frame = get_frame(self.recipe.frame)
        inputs = frame_inputs(frame, self.behaviour, self.recipe.scenario)
        moves = frame.moves[: len(parts[-1])]
        return Network([*layers, Layer(*parts[-2:])], inputs, moves, centre=self._centre)

    def save_stock_dqn(self, network: Network, path: Path) -> None:
        """Write the network as a plain `DQN`, which loads without this package."""
        env = gymnasium.make(
            ENV_IDS[self.behaviour], scenario=self.recipe.scenario, frame=self.recipe.frame, dogs=1
        )
        with torch.random.fork_rng(devices=[]):
            stock = DQN(
                "MlpPolicy",
                env,
                policy_kwargs={"net_arch": list(self.recipe.hidden)},
                buffer_size=settings.BUFFER_SIZE,
                batch_size=settings.BATCH_SIZE,
                gamma=self.model.gamma,
                device="cpu",
            )
        parts = [part.ravel() for layer in network.layers for part in (layer.weights, layer.bias)]
        for module in (stock.q_net, stock.q_net_target):
            vector = torch.tensor(np.concatenate(parts), dtype=torch.float32)
            torch.nn.utils.vector_to_parameters(vector, module.parameters())
        with replacing(path) as temporary:
            stock.save(temporary)
