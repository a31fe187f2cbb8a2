"""One behaviour's environment and Double DQN, and its network in the user's units."""

import math
import zlib
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from agents.control.controller import frame_inputs
from agents.rollout.seeds import training_seeds
from agents.training import recipe as settings
from agents.training.double_dqn import DoubleDQN
from agents.training.recipe import Recipe
from agents.training.vec_env import SB3VecEnv
from extraction import Layer, Network
from extraction.files.writing import replacing
from shepherd_env.env.task import Reward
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


class _EachDog(VecEnvWrapper):
    """Each dog of each team as an environment of its own, so that all teach one policy."""

    def __init__(self, envs: SB3VecEnv, dogs: int) -> None:
        one = envs.envs.unwrapped._task  # type: ignore[attr-defined]
        super().__init__(envs, one.dog_sees, one.dog_moves)
        self.num_envs, self._dogs = envs.num_envs * dogs, dogs

    def reset(self) -> np.ndarray:
        return np.concatenate(np.asarray(self.venv.reset()))

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(actions.reshape(-1, self._dogs))

    def step_wait(self) -> VecEnvStepReturn:
        observations, _, dones, infos = self.venv.step_wait()
        own = [dict(info) for info in infos for _ in range(self._dogs)]
        for row in np.flatnonzero(dones := dones.repeat(self._dogs)):
            own[row]["terminal_observation"] = own[row]["terminal_observation"][row % self._dogs]
        rewards = np.concatenate([info["dog_rewards"] for info in infos], dtype=np.float32)
        return np.concatenate(np.asarray(observations)), rewards, dones, own


class _Standardised(VecEnvWrapper):
    """Centres and scales the inputs, and keeps the rewards for the learning curve."""

    def __init__(self, envs: VecEnv, centre: np.ndarray, scale: np.ndarray) -> None:
        super().__init__(envs, gymnasium.spaces.Box(-np.inf, np.inf, centre.shape))
        self.centre, self.scale = centre, scale
        self.rewards: list[np.ndarray] = []

    def reset(self) -> np.ndarray:
        return (self.venv.reset() - self.centre) / self.scale

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for row in np.flatnonzero(dones):
            last = infos[row]["terminal_observation"]
            infos[row]["terminal_observation"] = (last - self.centre) / self.scale
        self.rewards.append(rewards)
        return (observations - self.centre) / self.scale, rewards, dones, infos


class Learner:
    def __init__(self, recipe: Recipe, behaviour: str, reward: Reward | None) -> None:
        self.recipe, self.behaviour = recipe, behaviour
        rng = self._rng(0)
        options: dict[str, Any] = {"scenario": recipe.scenario, "frame": recipe.frame}
        starts = gymnasium.make_vec(ENV_IDS[behaviour], _SCALING_STARTS, **options)
        inputs, _ = starts.reset(seed=int(training_seeds(rng, 1)[0]))
        inputs, dogs = inputs.reshape(-1, inputs.shape[-1]), recipe.scenario.dogs
        count = math.ceil(settings.ENVIRONMENTS / dogs)
        flocks = SB3VecEnv(ENV_IDS[behaviour], count, reward=reward, **options)
        envs = flocks if dogs == 1 else _EachDog(flocks, dogs)
        spread = inputs.std(axis=0)
        self.envs = _Standardised(envs, inputs.mean(axis=0), np.where(spread > 0, spread, 1))
        self._starts = (inputs - self.envs.centre) / self.envs.scale
        self.model = self._new_model(rng)

    def _new_model(self, rng: np.random.Generator) -> DoubleDQN:
        options = dqn_options(self.recipe, self.behaviour)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(int(rng.integers(2**63)))
            return DoubleDQN(self.envs, self.recipe.hidden, self.recipe.steps, **options)

    def restart(self, round_number: int) -> None:
        """Forget everything but the inputs' scaling, and draw new weights."""
        self.model = self._new_model(self._rng(round_number).spawn(1)[0])

    def is_dead(self) -> bool:
        """Whether a hidden layer is silent in every state, so that no gradient can pass it."""
        hidden = self.model.online.forward(self._starts)[1:-1]
        return not all(values.any() for values in hidden)

    def _rng(self, round_number: int) -> np.random.Generator:
        name = zlib.crc32(self.behaviour.encode())
        return np.random.default_rng([self.recipe.seed, name, round_number])

    def learn_round(self, number: int) -> dict[str, float]:
        """Train round `number`, from 1. Each starts new episodes, so a resumed one is the same."""
        model = self.model
        model.rng, model._last_obs = self._rng(number), None
        self.envs.seed(int(training_seeds(model.rng, 1)[0]))
        self.envs.rewards, model.losses = [], []
        left = self.recipe.steps - model.num_timesteps
        model.learn(min(settings.ROUND_STEPS, left), log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        return {"reward": float(np.mean(self.envs.rewards)), "loss": float(np.mean(model.losses))}

    def network(self, vector: np.ndarray) -> Network:
        """These parameters with the scaling folded in, and rounded to float32 for `dqn.zip`."""
        parts = [part.astype(np.float64) for part in self.model.online.split(vector)]
        parts[0] = parts[0] / self.envs.scale
        parts[1] = parts[1] - parts[0] @ self.envs.centre
        parts = [part.astype(np.float32) for part in parts]
        layers = [Layer(parts[at], parts[at + 1], "relu") for at in range(0, len(parts) - 2, 2)]
        frame = get_frame(self.recipe.frame)
        inputs = frame_inputs(frame, self.behaviour, self.recipe.scenario)
        moves = frame.moves[: len(parts[-1])]
        return Network([*layers, Layer(*parts[-2:])], inputs, moves, centre=self.envs.centre)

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
