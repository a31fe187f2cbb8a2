"""scikit-learn's models, live and as skl2onnx writes them, against their own predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline, make_union

from extraction import InputError, extract, load_network

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
STATES = np.random.default_rng(0).uniform(-4, 4, (400, 3)).astype(np.float32)
TABLE = pd.DataFrame(STATES * np.float32([1, 2, 3]) + 1, columns=["gap", "speed", "load"])
BOX = {"low": TABLE.min(), "high": TABLE.max()}


@pytest.mark.parametrize("labels", [["no", "yes"], [3, 7, 40]])
@pytest.mark.parametrize(
    "scaler",
    [
        "passthrough",
        preprocessing.StandardScaler(),
        preprocessing.StandardScaler(with_mean=False),
        preprocessing.RobustScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.MinMaxScaler((-1, 1), clip=True),
    ],
    ids=str,
)
def test_a_scikit_learn_mlp(scaler, labels):
    data = STATES.astype(float) + 1
    target = np.take(labels, np.digitize(data[:, 0] * data[:, 1], [0, 3][: len(labels) - 1]))
    mlp = MLPClassifier((6,), solver="lbfgs", max_iter=40, random_state=0)
    model = make_pipeline(scaler, mlp).fit(data[:60], target[:60])
    rules = extract(
        load_network(mlp if scaler == "passthrough" else model, low=[-3] * 3, high=[5] * 3)
    )
    np.testing.assert_array_equal(
        np.take(rules.actions, rules.predict(data)), model.predict(data).astype(str)
    )


def test_other_scikit_learn_models():
    for model, words in [
        (MLPClassifier(), "not fitted"),
        (MLPRegressor(), "not fitted"),
        ([], "no network"),
    ]:
        with pytest.raises(InputError, match=words):
            load_network(model)


def classifier():
    return MLPClassifier((6,), solver="lbfgs", max_iter=15, random_state=0)


def behind(*steps):
    return make_pipeline(*steps, classifier())


def fitted(model, labels):
    target = np.take(labels, np.digitize(TABLE.gap + TABLE.load, [0, 5][: len(labels) - 1]))
    return model.fit(TABLE[:90], target[:90])


def assert_predicts_as(network, model):
    expected = model.predict(TABLE).astype(str)
    assert len(set(expected)) > 1
    chosen = extract(network).predict(TABLE.to_numpy())
    np.testing.assert_array_equal(np.take(network.actions, chosen), expected)


def converted(model, folder, example=STATES[:1], **options):
    skl2onnx = pytest.importorskip("skl2onnx", reason="the dev extra is not installed")
    graph = skl2onnx.to_onnx(model, example, options=options or None)
    (folder / "model.onnx").write_bytes(graph.SerializeToString())
    return folder / "model.onnx"


MODELS = {
    "scalers": lambda: behind(
        make_pipeline(preprocessing.StandardScaler(), preprocessing.MinMaxScaler(clip=True))
    ),
    "pca": lambda: behind(PCA(2, whiten=True)),
    "selection": lambda: behind(SelectKBest(k=2)),
    "imputer": lambda: behind(SimpleImputer()),
    "union": lambda: behind(make_union(PCA(1), preprocessing.RobustScaler())),
    "columns": lambda: behind(
        make_column_transformer((preprocessing.StandardScaler(), [2]), remainder="passthrough")
    ),
    "search": lambda: GridSearchCV(classifier(), {"alpha": [0.1, 1]}, cv=2),
}


@pytest.mark.parametrize("labels", [["no", "yes"], [3, 7, 40]])
@pytest.mark.parametrize("name", MODELS)
def test_what_is_put_around_an_mlp(name, labels, tmp_path):
    model = fitted(MODELS[name](), labels)
    assert_predicts_as(load_network(model, **BOX), model)
    assert_predicts_as(load_network(converted(model, tmp_path), **BOX), model)


@pytest.mark.parametrize(
    "options", [{"zipmap": False, "output_class_labels": True}, {"zipmap": "columns"}]
)
def test_skl2onnxs_other_outputs(options, tmp_path):
    model = fitted(classifier(), ["a", "b", "c"])
    assert_predicts_as(load_network(converted(model, tmp_path, **options), **BOX), model)


def test_a_graph_with_an_input_for_each_column_of_a_frame(tmp_path):
    model = fitted(behind(preprocessing.StandardScaler()), [0, 1])
    assert_predicts_as(load_network(converted(model, tmp_path, TABLE[:1]), **BOX), model)


def test_columns_by_name(tmp_path):
    scaler = preprocessing.StandardScaler()
    model = fitted(behind(make_column_transformer((scaler, ["load", "gap"]))), [0, 1])
    for source in (model, converted(model, tmp_path, TABLE[:1])):
        network = load_network(source, **BOX)
        assert network.inputs.names == tuple(TABLE)
        assert_predicts_as(network, model)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: FixedThresholdClassifier(model, threshold=0.9),
        lambda model: FixedThresholdClassifier(model, threshold=0.9, pos_label=0),
        lambda model: TunedThresholdClassifierCV(model, cv=2, thresholds=7),
    ],
)
def test_a_moved_threshold(wrap):
    model = fitted(wrap(behind(PCA(1))), [0, 1])
    assert_predicts_as(load_network(model, **BOX), model)


class Reversed(MLPClassifier):
    def predict(self, states):
        return 1 - super().predict(states)


@pytest.mark.parametrize("targets", [STATES, STATES[:, 0]], ids=["several", "one"])
def test_a_regressor_gives_a_continuous_action(tmp_path, targets):
    model = make_pipeline(preprocessing.StandardScaler(), MLPRegressor(max_iter=1))
    expected = model.fit(STATES, targets).predict(STATES).reshape(len(STATES), -1)
    for source in (model, converted(model, tmp_path)):
        np.testing.assert_allclose(load_network(source).predict(STATES), expected, atol=1e-5)


def test_a_refusal_gives_the_true_reason(tmp_path):
    several = classifier().fit(STATES, STATES > 0)
    for model, words in [
        (several, "several labels"),
        (fitted(behind(preprocessing.Normalizer()), [0, 1]), "Normalizer"),
    ]:
        for source in (model, converted(model, tmp_path)):
            with pytest.raises(InputError, match=words):
                load_network(source)
    for model, words in [
        (fitted(behind(preprocessing.FunctionTransformer(np.abs)), [0, 1]), "FunctionTransformer"),
        (fitted(Reversed(max_iter=1), [0, 1]), "Reversed"),
    ]:
        with pytest.raises(InputError, match=words):
            load_network(model)
