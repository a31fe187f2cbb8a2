"""A fitted scikit-learn `MLPClassifier`, alone or behind scalers in a `Pipeline`."""

from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.models.activations import clip
from extraction.models.inputs import Inputs
from extraction.models.network import Network
from extraction.readers.chain import Chain, refuse


def _apply_scaler(chain: Chain, scaler: Any) -> None:
    kind = type(scaler).__name__
    if kind not in ("StandardScaler", "RobustScaler", "MaxAbsScaler", "MinMaxScaler"):
        refuse(kind)
    scale = 1.0 if scaler.scale_ is None else scaler.scale_
    if kind == "MinMaxScaler":
        chain.scale(scale, scaler.min_)
    else:
        centre = (
            scaler.mean_
            if getattr(scaler, "with_mean", False)
            else getattr(scaler, "center_", None)
        )
        chain.scale(1 / scale, 0.0 if centre is None else -centre / scale)
    if getattr(scaler, "clip", False):
        chain.activate(clip(*getattr(scaler, "feature_range", (-1, 1))))


def from_sklearn(model: Any) -> Network:
    steps = [step for _, step in model.steps] if hasattr(model, "steps") else [model]
    *scalers, mlp = steps = [step for step in steps if step not in (None, "passthrough")]
    if type(mlp).__name__ != "MLPClassifier":
        refuse("continuous outputs" if type(mlp).__name__ == "MLPRegressor" else type(mlp).__name__)
    if not hasattr(mlp, "coefs_"):
        raise InputError("it is not fitted. Call fit first.")
    if mlp.out_activation_ == "logistic" and mlp.n_outputs_ > 1:
        refuse("several labels at once")
    chain = Chain(steps[0].n_features_in_)
    for scaler in scalers:
        _apply_scaler(chain, scaler)
    for number, (weights, bias) in enumerate(zip(mlp.coefs_, mlp.intercepts_, strict=True), 1):
        chain.affine(weights.T, bias)
        if number < len(mlp.coefs_):
            chain.activate({"logistic": "sigmoid"}.get(mlp.activation, mlp.activation))
    unbounded = np.full(chain.inputs, np.inf)
    box = getattr(steps[0], "data_min_", -unbounded), getattr(steps[0], "data_max_", unbounded)
    inputs = Inputs(*box, getattr(steps[0], "feature_names_in_", None))
    return chain.network(inputs, [str(label) for label in mlp.classes_])
