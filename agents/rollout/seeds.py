"""Episode seeds. Those that evaluate a controller are separate from those that train or tune it."""

import numpy as np

from shepherd_env.errors import whole_number

MAX_EPISODES = 100_000
MAX_SEED = 2**32 - 1
SEEDS_APART = 1_000_000
WATCHED_EPISODES = 100  # the first of a comparison, whose states are kept


def episode_seeds(seed: int, episodes: int) -> np.ndarray:
    """A million × `seed`, onward. Training's seeds are all above 2^63, so none is among these."""
    first = SEEDS_APART * whole_number("seed", seed, 0, MAX_SEED)
    return first + np.arange(whole_number("episodes", episodes, 1, MAX_EPISODES), dtype=np.uint64)


def training_seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    """Episode seeds above 2^63, where `compare` never looks."""
    return rng.integers(2**63, 2**64 - 2**32, size=count, dtype=np.uint64)


def trial_generator(seed: int) -> np.random.Generator:
    """For the episodes that fit and tune rules."""
    return np.random.default_rng([whole_number("seed", seed, 0, MAX_SEED), *b"distill"])
