"""The checks that two models are about the same states and actions."""

import numpy as np

from extraction.errors import InputError
from extraction.models.inputs import Inputs
from extraction.models.model import Model, check_order
from extraction.models.network import Network
from extraction.proofs.thresholds import with_box

_SAME_BOUND = 1e-6  # of an input's range: a box may have been through float32
_MOST_LISTED = 8


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)


def _check_names(a: Model, b: Model) -> None:
    if a.continuous != b.continuous:
        raise InputError(
            "One model's action is continuous and the other's is a choice, so no proof compares "
            "them. Certify laws against laws or a continuous network, or bound their outputs with "
            "--property FILE, or play both with shepherd compare."
        )
    check_order(a, b)
    kinds = ("inputs", a.inputs.names, b.inputs.names), ("actions", a.actions, b.actions)
    for kind, mine, theirs in kinds:
        if len(mine) != len(theirs):
            raise InputError(
                f"The first model has {len(mine)} {kind} ({_listed(mine)}) and the second "
                f"{len(theirs)} ({_listed(theirs)}). Compare models of one task."
            )
        both_named = kind == "inputs" and a.inputs.named and b.inputs.named
        if mine != theirs and both_named:
            raise InputError(
                f"The first model's {kind} are {_listed(mine)}, and the second's "
                f"{_listed(theirs)}. Give them the same names in the same order."
            )
    if a.inputs.categories != b.inputs.categories:
        raise InputError("The two models' one-hot groups differ. Compare models of one table.")


def _advice(a: Model, b: Model) -> str:
    """Rules from an environment have a narrower box than their network, and it is hard to type."""
    networks = [isinstance(model, Network) for model in (a, b)]
    box = (b if networks[0] else a).inputs
    if sum(networks) != 1 or len(box) > _MOST_LISTED or not np.isfinite([box.low, box.high]).all():
        return "Give a network --low and --high, or make both for one box."
    low, high = (",".join(map(repr, ends.tolist())) for ends in (box.low, box.high))
    return f"For the rules' box, add --low={low} --high={high}"


def shared_inputs(a: Model, b: Model) -> Inputs:
    """Their one box. Where a network has no bound, it takes the other model's."""
    _check_names(a, b)
    boxes = np.array([[model.inputs.low, model.inputs.high] for model in (a, b)])
    low, high = boxes[:, 0].max(axis=0), boxes[:, 1].min(axis=0)
    mine, theirs = np.where(np.isfinite(boxes).all(axis=0), boxes, 0.0)
    apart = (abs(mine - theirs) > _SAME_BOUND * (high - low)).any(axis=0)
    inputs = a.inputs if a.inputs.named else b.inputs
    for i in np.flatnonzero(apart | (low > high)):
        mine, theirs = (f"{start:.15g} to {end:.15g}" for start, end in boxes[:, :, i])
        raise InputError(
            f"The boxes differ: {inputs.names[i]} runs from {mine} in the first model, and from "
            f"{theirs} in the second. {_advice(a, b)}"
        )
    return with_box(inputs, low, high)
