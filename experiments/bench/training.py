"""Training the pair, against stock Stable-Baselines3 for the same steps and updates."""

import functools
import tempfile
from collections.abc import Iterator

from agents import train
from agents.training.recipe import ENVIRONMENTS, Recipe
from experiments.bench.timing import Row, Settings, timed

_WARM_UP_STEPS = 160


def _train_here(recipe: Recipe) -> None:
    with tempfile.TemporaryDirectory() as out:
        train(recipe.scenario, out, recipe.seed, steps=recipe.steps)


def _train_stock(recipe: Recipe) -> None:
    import gymnasium
    import torch
    from stable_baselines3 import DQN
    from stable_baselines3.common.vec_env import DummyVecEnv

    from agents.training.learner import ENV_IDS, dqn_options

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # at this size, more only slow it
    try:
        for behaviour, env_id in ENV_IDS.items():
            make = functools.partial(gymnasium.make, env_id, scenario=recipe.scenario)
            DQN(
                "MlpPolicy",
                DummyVecEnv([make] * ENVIRONMENTS),
                policy_kwargs={"net_arch": list(recipe.hidden)},
                seed=recipe.seed,
                device="cpu",
                **dqn_options(recipe, behaviour),
            ).learn(recipe.steps, log_interval=None)  # type: ignore[arg-type]
    finally:
        torch.set_num_threads(threads)


def training_speed(settings: Settings) -> Iterator[Row]:
    recipe = Recipe(seed=settings.seed)
    for trainer in (_train_here, _train_stock):
        trainer(Recipe(steps=_WARM_UP_STEPS))
    yield Row(
        f"Training two networks, each for {recipe.steps:,} steps and "
        f"{recipe.steps // ENVIRONMENTS:,} updates",
        timed(lambda: _train_here(recipe)),
        f"Stable-Baselines3's DQN on a DummyVecEnv of {ENVIRONMENTS}",
        timed(lambda: _train_stock(recipe)),
        at_least=6,
        note="Only ours also validates, saves checkpoints and writes the run.",
    )
