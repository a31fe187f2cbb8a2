"""The rules on the last hidden layer that a C-Net came from, which its `origin` keeps.

They are stored as a rules file's arrays are, but with a unit and a threshold for each test.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.geometry.walk import TEST, Graft
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.models.network import Network
from extraction.rules import lists, storage
from extraction.rules.rule import Rule
from extraction.rules.tree import Rules

KEY = "hidden_layer"
EXPLANATION = (
    "h1, h2 and so on are the values of the network's last hidden layer, after its activation. "
    "C-Net's rules over the inputs are these, projected back."
)


def _ranges(network: Network) -> dict[str, list[float]]:
    """Bounds on the last hidden layer's values, by interval arithmetic. No activation falls."""
    low, high = network.inputs.low, network.inputs.high
    for layer in network.hidden:
        middle = layer.weights @ (low + high) / 2 + layer.bias
        reach = abs(layer.weights) @ (high - low) / 2
        low, high = layer.activation(middle - reach), layer.activation(middle + reach)
    return {"low": low.tolist(), "high": high.tolist()}


def stored_tree(network: Network, graft: Graft) -> dict[str, Any]:
    asks = graft.actions == TEST
    numbers = np.where(asks, asks.cumsum() - 1, -(~asks).cumsum())
    arrays = {
        "units": graft.units[asks],
        "thresholds": graft.thresholds[asks],
        "children": numbers[graft.children[asks]],
        "choices": graft.actions[~asks],
    }
    return {"kind": "tree"} | _ranges(network) | {k: v.tolist() for k, v in arrays.items()}


def stored_list(network: Network, listed: Sequence[Rule]) -> dict[str, Any]:
    arrays = lists.list_arrays(listed, len(network.hidden[-1].bias))
    tests = arrays.pop("tests")
    arrays |= {"units": tests[:, :-1].argmax(axis=1), "thresholds": tests[:, -1]}
    return {"kind": "list"} | _ranges(network) | {k: v.tolist() for k, v in arrays.items()}


def _restored(stored: dict[str, Any], rules: Rules) -> Rules:
    width, count = len(stored["low"]), len(rules.actions)
    inputs = Inputs(stored["low"], stored["high"], [f"h{n}" for n in range(1, width + 1)])
    weights = np.array(stored["units"])[:, None] == np.arange(width)
    if not weights.any(axis=1).all():
        raise ValueError("a test names no unit")
    arrays = stored | {"tests": np.column_stack([weights, stored["thresholds"]]), "scores": []}
    arrays["winners"] = np.array(stored["choices"])[:, None] == np.arange(count)
    tree, listed = storage.checked_arrays(stored["kind"], arrays, width, count)
    return Rules(tree, inputs, rules.actions, Decision(), {"method": "hidden-layer"}, listed)


def hidden_rules(rules: Rules) -> Rules:
    """Read the rules that a C-Net learnt, before they were projected back onto the inputs.

    Args:
        rules: From the method "cnet".

    Returns:
        Rules whose inputs, h1 to hn, are the values of the network's last hidden layer after its
        activation. On those values they decide as `rules` do on the state.

    Raises:
        InputError: They are another method's, or their file does not hold these rules.

    Examples:
        >>> from agents import load_run
        >>> from extraction import extract, hidden_rules
        >>> rules = extract(load_run("open").drive, "cnet", samples=500)
        >>> hidden = hidden_rules(rules)
        >>> hidden.inputs.names, len(hidden) == rules.origin["hidden_rules"]
        (('h1', 'h2', 'h3', 'h4', 'h5'), True)
    """
    again = "Make them with shepherd extract --method cnet"
    if rules.method != "cnet":
        raise InputError("Only cnet rules come from a hidden layer. Choose those: --method cnet.")
    if KEY not in rules.origin:
        raise InputError(
            f"These rules were stored without their hidden-layer ones. {again} --force."
        )
    try:
        return _restored(rules.origin[KEY], rules)
    except (InputError, IndexError, KeyError, TypeError, ValueError):
        raise InputError(f"Their hidden-layer rules are damaged. {again} --force.") from None
