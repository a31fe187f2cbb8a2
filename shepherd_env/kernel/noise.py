"""Counter-based randomness: each draw is a hash of the episode's seed, the step and the sheep.

So two controllers that start from one seed meet the same noise at every step. The hash is
SplitMix64's finaliser (Steele, Lea and Flood, 2014).
"""

import numpy as np

from shepherd_env.kernel.compiling import inline_kernel, kernel
from shepherd_env.kernel.layout import GRAZE, NOISE_X, NOISE_Y

DIRECTIONS = 1024  # a table of unit vectors is several times cheaper than a sine and a cosine
_ANGLES = (np.arange(DIRECTIONS) + 0.5) * (2 * np.pi / DIRECTIONS)
_UNIT_VECTORS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
START_STREAM, _NEXT_STREAM, _FIRST_STEP_STREAM = range(3)
FIRST_SENSING_STREAM = 2**32  # one a step, like the flock's
SPEED_STREAM, PLACES_STREAM = 2**40, 2**40 + 1  # far above any step's


@inline_kernel
def _draw(key: np.uint64, counter: int) -> np.uint64:
    z = key + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline_kernel
def stream(seed: np.uint64, number: int) -> np.uint64:
    """The key of one of an episode's independent streams."""
    return _draw(_draw(np.uint64(seed), 0), number)


@inline_kernel
def uniform(key: np.uint64, counter: int) -> float:
    """The stream's draw number `counter`, in [0, 1)."""
    return float(np.int64(_draw(key, counter) >> np.uint64(11))) * 2.0**-53


@kernel
def next_seed(seed: np.uint64) -> np.uint64:
    """The seed of the episode that follows. Its top bit is set, so no user's seed equals it."""
    return stream(seed, _NEXT_STREAM) | np.uint64(1 << 63)


@kernel
def draw_noise(seed: np.uint64, step: int, count: int, work: np.ndarray) -> None:
    """Give each sheep a unit vector (NOISE_X, NOISE_Y) and a uniform number (GRAZE)."""
    key = stream(seed, _FIRST_STEP_STREAM + step)
    for i in range(count):
        bits = _draw(key, i)
        direction = bits & np.uint64(DIRECTIONS - 1)
        work[NOISE_X, i] = _UNIT_VECTORS[direction, 0]
        work[NOISE_Y, i] = _UNIT_VECTORS[direction, 1]
        work[GRAZE, i] = np.int32(bits >> np.uint64(33)) * 2.0**-31
