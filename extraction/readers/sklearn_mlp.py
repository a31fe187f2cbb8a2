"""A fitted scikit-learn multi-layer perceptron, within pipelines, searches and transformers."""

import math
import warnings
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.models.activations import parse_activation
from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.readers.chain import refuse
from extraction.readers.checking import Runnable
from extraction.readers.values import Values

_THRESHOLDS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


def _kind(step: Any) -> str:
    """The name of a class of scikit-learn's own. Another's may do anything, whatever its name."""
    own = type(step).__module__.startswith(("sklearn.", "imblearn.pipeline"))
    return type(step).__name__ if own else f"{type(step).__name__}, a class of its own"


def _steps(model: Any) -> list[Any]:
    """What acts on a state, in order, without what only holds other steps."""
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    kind = _kind(model)
    if model is None or model == "passthrough" or hasattr(model, "fit_resample"):
        return []  # a sampler acts only in training
    if kind == "Pipeline":
        return [step for _, part in model.steps for step in _steps(part)]
    if kind == "FrozenEstimator":
        return _steps(model.estimator)
    if kind.endswith("SearchCV"):
        if not hasattr(model, "best_estimator_"):
            raise InputError("it has no best estimator. Call fit first, with refit=True.")
        return _steps(model.best_estimator_)
    if kind in _THRESHOLDS:
        return [*_steps(getattr(model, "estimator_", model.estimator)), model]
    if kind != type(model).__name__:
        refuse(kind)
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"its {kind} is not fitted. Call fit first.") from None
    return [model]


def _scaled(values: Values, scaler: Any) -> Values:
    scale = 1.0 if scaler.scale_ is None else scaler.scale_.astype(float)
    if hasattr(scaler, "min_"):
        values = values.times(scale).plus(scaler.min_)
    else:
        centre = getattr(scaler, "mean_" if getattr(scaler, "with_mean", 0) else "center_", None)
        values = values.plus(0.0 if centre is None else -centre).times(1 / scale)
    clips = getattr(scaler, "clip", False)
    return values.clipped(*getattr(scaler, "feature_range", (-1, 1))) if clips else values


def _side_by_side(values: Values, union: Any) -> Values:
    import pandas as pd
    from sklearn.utils import _safe_indexing

    places = pd.DataFrame([values.places], columns=getattr(union, "feature_names_in_", None))
    entries = getattr(union, "transformers_", None) or [
        (*each, slice(None)) for each in union.transformer_list
    ]
    parts = []
    for name, transformer, columns in entries:
        chosen = np.ravel(_safe_indexing(places, columns, axis=1)).astype(int)
        if transformer != "drop" and len(chosen):
            part = _transformed(values.taken(chosen), _steps(transformer))
            parts.append(part.times((union.transformer_weights or {}).get(name, 1)))
    return Values.joined(parts)


def _transformed(values: Values, steps: list[Any]) -> Values:
    for step in steps:
        kind = _kind(step)
        if kind in ("StandardScaler", "RobustScaler", "MaxAbsScaler", "MinMaxScaler"):
            values = _scaled(values, step)
        elif kind in ("PCA", "IncrementalPCA", "TruncatedSVD"):
            values = values.plus(-getattr(step, "mean_", 0.0)).mapped(step.components_)
            if getattr(step, "whiten", False):
                spread = np.sqrt(step.explained_variance_)
                values = values.times(1 / spread.clip(np.finfo(spread.dtype).eps))
        elif kind in ("ColumnTransformer", "FeatureUnion"):
            values = _side_by_side(values, step)
        elif hasattr(step, "get_support"):
            values = values.taken(step.get_support(indices=True))
        elif kind == "SimpleImputer" and str(step.missing_values) in ("nan", "None", "<NA>"):
            # No state has a missing value, so nothing is filled in and no indicator is ever 1.
            kept = np.flatnonzero(~np.isnan(step.statistics_.astype(float)))
            flags = np.zeros(len(step.indicator_.features_) if step.add_indicator else 0)
            values = Values.joined([values.taken(kept), Values.of(flags)])
        elif kind == "SimpleImputer":
            refuse(f"{kind} with missing_values={step.missing_values}, not NaN")
        elif kind != "FunctionTransformer" or step.func is not None:
            refuse(kind)
    return values


def _threshold(wrapper: Any, mlp: Any) -> Decision:
    """On the logit, from one on the second class's probability."""
    fixed = getattr(wrapper, "threshold", None)
    level = 0.5 if fixed == "auto" else getattr(wrapper, "best_threshold_", fixed)
    if level is None or not 0 < level < 1 or len(mlp.classes_) != 2:
        refuse(f"{_kind(wrapper)} with the threshold {level}, for {len(mlp.classes_)} classes")
    own = getattr(wrapper, "pos_label", None)
    if hasattr(wrapper, "_curve_scorer"):
        own = wrapper._curve_scorer._get_pos_label()
    logit = math.log(level / (1 - level))
    return Decision("threshold", -logit if own == mlp.classes_[0] else logit)


def from_sklearn(model: Any) -> Runnable:
    import pandas as pd

    steps = _steps(model) or refuse("no classifier")
    wrapper = steps.pop() if _kind(steps[-1]) in _THRESHOLDS else None
    *transformers, mlp = steps
    continuous = _kind(mlp) == "MLPRegressor"
    if _kind(mlp) != "MLPClassifier" and not continuous:
        refuse(_kind(mlp))
    if continuous and mlp.out_activation_ != "identity":
        refuse(f"a closing {mlp.out_activation_}")
    if mlp.out_activation_ == "logistic" and mlp.n_outputs_ > 1:
        refuse("several labels at once")
    if not continuous and len(mlp.classes_) < 2:
        raise InputError("it was fitted on a single class. Fit it on rows of each.")
    first = next(x for x in steps if hasattr(x, "n_features_in_"))
    values = _transformed(Values.inputs(first.n_features_in_), transformers)
    activation = parse_activation({"logistic": "sigmoid"}.get(mlp.activation, mlp.activation))
    for number, (weights, bias) in enumerate(zip(mlp.coefs_, mlp.intercepts_, strict=True), 1):
        values = values.mapped(weights.T.astype(float)).plus(bias)
        values = values.activated(activation) if number < len(mlp.coefs_) else values
    unbounded = np.full(first.n_features_in_, np.inf)
    box = getattr(first, "data_min_", -unbounded), getattr(first, "data_max_", unbounded)
    names = getattr(first, "feature_names_in_", None)
    classes = None if continuous else [str(label) for label in mlp.classes_]
    network = values.chain().network(Inputs(*box, names), classes, continuous)
    if wrapper is not None:
        network = network.relabelled(network.inputs, network.actions, _threshold(wrapper, mlp))

    def run(states: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            labels = model.predict(states if names is None else pd.DataFrame(states, columns=names))
        return labels if continuous else np.reshape(labels, (-1, 1)) == mlp.classes_

    return Runnable(network, run, "its predict()")
