"""The check of a network against its source passes rounding, and finds a real difference."""

import numpy as np
import pytest

from extraction import InputError, Inputs, Layer, Network
from extraction.readers.checking import check_against

RNG = np.random.default_rng(0)
W0, B0, W1 = RNG.normal(size=(32, 3)), RNG.normal(size=32), RNG.normal(size=(4, 32))
FORMS = {
    "outputs": lambda outputs: outputs,
    "actions": lambda outputs: outputs.argmax(axis=1),
    "firsts": lambda outputs: outputs == outputs.max(axis=1, keepdims=True),
}


def network_and_source(centre, unit, boxed, limit):
    """The source works in float32, and clips its scaled inputs at `limit`."""
    reach = 5 * unit if boxed else np.inf
    inputs = Inputs([centre - reach] * 3, [centre + reach] * 3)
    layers = [Layer(W0 / unit, B0 - W0.sum(axis=1) * centre / unit, "relu"), Layer(W1, [0] * 4)]

    def source(states):
        scaled = ((np.float32(states) - np.float32(centre)) / np.float32(unit)).clip(-limit, limit)
        return np.maximum(scaled @ np.float32(W0.T) + np.float32(B0), 0) @ np.float32(W1.T)

    return Network(layers, inputs), source


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("boxed", [True, False])
@pytest.mark.parametrize(("centre", "unit"), [(0, 1), (5e4, 100), (0, 1e-9), (0, 1e12)])
def test_at_any_scale(centre, unit, boxed, form):
    network, source = network_and_source(centre, unit, boxed, np.inf)
    check_against(network, lambda states: FORMS[form](source(states)), "the source")
    network, clipped = network_and_source(centre, unit, boxed, 2)
    with pytest.raises(InputError, match="the source differs"):
        check_against(network, lambda states: FORMS[form](clipped(states)), "the source")
