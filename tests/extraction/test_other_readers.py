"""torch, scikit-learn, ONNX and .nnet, each against its own library or definition."""

import numpy as np
import pytest
import torch
from sklearn import preprocessing
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from torch import nn

from extraction import InputError, extract, load_network

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
STATES = np.random.default_rng(0).uniform(-4, 4, (400, 3)).astype(np.float32)
BOX = {"low": [-4] * 3, "high": [4] * 3}


class Custom(nn.Module):
    def __init__(self):
        super().__init__()
        self.head, self.body = nn.Linear(5, 3), nn.Linear(3, 5)  # not in the order of use
        self.register_buffer("centre", torch.tensor([1.0, 0, -1]))

    def forward(self, x):
        x = ((x.view(x.size(0), -1) - self.centre) / 2).clamp(-1, 1.5)
        return self.head(nn.functional.leaky_relu(self.body(x), 0.2))


class Residual(nn.Sequential):
    def forward(self, x):
        return x + self[0](x)


def trained_norm():
    norm = nn.BatchNorm1d(6)
    norm(torch.randn(50, 6) * 3 + 1)
    return norm


MODULES = {
    "plain": lambda: nn.Sequential(
        nn.Flatten(), nn.Linear(3, 6), nn.ReLU(), nn.Dropout(), nn.Linear(6, 3, bias=False)
    ),
    "clipped": lambda: nn.Sequential(
        nn.Linear(3, 6), trained_norm(), nn.Hardtanh(-0.5, 2), nn.Linear(6, 3), nn.ReLU()
    ),
    "custom": Custom,
}


def built(name):
    torch.manual_seed(0)
    module = MODULES[name]().eval()
    return module, module(torch.from_numpy(STATES)).detach().numpy()


@pytest.mark.parametrize("name", MODULES)
def test_a_torch_module(name):
    module, expected = built(name)
    np.testing.assert_allclose(
        extract(load_network(module, **BOX)).outputs(STATES), expected, atol=1e-5
    )


def test_one_sigmoid_output_is_a_threshold_and_a_softmax_changes_nothing():
    torch.manual_seed(3)
    for outputs, last in [(1, nn.Sigmoid()), (3, nn.Softmax(dim=1))]:
        module = nn.Sequential(nn.Linear(3, 6), nn.ReLU(), nn.Linear(6, outputs), last)
        module[2].bias.data -= module[:3](torch.from_numpy(STATES)).detach().mean(dim=0)
        values = module(torch.from_numpy(STATES)).detach().numpy()
        expected = values.argmax(axis=1) if outputs > 1 else values[:, 0] > 0.5
        assert len(set(expected)) > 1
        np.testing.assert_array_equal(
            extract(load_network(module, **BOX)).predict(STATES), expected
        )


@pytest.mark.parametrize(
    ("module", "words"),
    [
        (nn.Sequential(nn.Conv1d(1, 1, 2), nn.Flatten(), nn.Linear(2, 2)), "convolution"),
        (nn.LSTM(3, 2), "recurrence"),
        (
            nn.Sequential(nn.Linear(3, 3), nn.LayerNorm(3), nn.Linear(3, 2)),
            "LayerNorm|dense layer's",
        ),
    ],
)
def test_other_layers_are_refused_by_name(module, words):
    for source in (module, module.state_dict()):
        with pytest.raises(InputError, match=words):
            load_network(source)


def test_branches_and_continuous_actors_are_refused():
    with pytest.raises(InputError, match="branches"):
        load_network(Residual(nn.Linear(3, 3)))
    with pytest.raises(InputError, match="continuous actions"):
        load_network(nn.Sequential(nn.Linear(3, 2), nn.Tanh()))


def test_an_order_of_layers_that_is_only_assumed_is_named():
    layers = nn.ModuleDict({"out": nn.Linear(4, 4), "fc": nn.Linear(4, 4)})
    with pytest.warns(UserWarning, match="out → fc is assumed"):
        load_network(layers.state_dict(), activation="relu")


def test_a_state_dict_says_what_it_assumes_and_runs_no_code(tmp_path):
    (module, expected), path = built("plain"), tmp_path / "policy.pt"
    torch.save({"epoch": 3, "model_state_dict": module.state_dict()}, path)
    with pytest.warns(UserWarning, match="relu is assumed"):
        np.testing.assert_allclose(load_network(path).outputs(STATES), expected, atol=1e-5)
    module[2] = nn.Tanh()
    expected = module(torch.from_numpy(STATES)).detach()
    np.testing.assert_allclose(
        load_network(path, activation="tanh").outputs(STATES), expected, atol=1e-5
    )
    torch.save(module, path)
    with pytest.raises(InputError, match="pickled code"):
        load_network(path)
    path.write_bytes(path.read_bytes()[:400])
    with pytest.raises(InputError, match="damaged"):
        load_network(path)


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
        (MLPRegressor(), "continuous"),
        ([], "no network"),
    ]:
        with pytest.raises(InputError, match=words):
            load_network(model)


def onnx_outputs(path, states):
    from onnx.reference import ReferenceEvaluator

    evaluator = ReferenceEvaluator(str(path))
    return np.vstack(
        [evaluator.run(None, {evaluator.input_names[0]: row[None]})[0] for row in states]
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", MODULES)
def test_onnx_as_torch_exports_it(tmp_path, name):
    pytest.importorskip("onnx", reason="the onnx extra is not installed")
    path = tmp_path / "policy.onnx"
    torch.onnx.export(built(name)[0], (torch.zeros(1, 3),), path, dynamo=False)
    np.testing.assert_allclose(
        load_network(path).outputs(STATES[:60]), onnx_outputs(path, STATES[:60]), atol=1e-5
    )
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        load_network(path)


def test_onnx_attributes_and_refusals(tmp_path):
    onnx = pytest.importorskip("onnx", reason="the onnx extra is not installed")
    path = tmp_path / "policy.onnx"
    text = """<ir_version: 8, opset_import: ["" : 17]> g (float[N, 3] x) => (float[N, 2] y)
    <float[3, 2] w = {1, 2, -3, 4, 5, -6}, float[2] b = {1, -2}, float[2, 2] v = {1, 2, 3, -4}> {
        h = Gemm <alpha = 0.5, beta = 3.0> (x, w, b)
        s = Sub(b, h)
        r = %s
        t = Transpose(v)
        y = MatMul(r, t)
    }"""
    onnx.save(onnx.parser.parse_model(text % "LeakyRelu <alpha = 0.3> (s)"), path)
    np.testing.assert_allclose(
        load_network(path).outputs(STATES[:60]), onnx_outputs(path, STATES[:60]), atol=1e-4
    )
    for node, words in [
        ("Conv(s, w)", "convolution"),
        ("GRU(s, w, w)", "recurrence"),
        ("Add(s, h)", "branches"),
        ("Elu(s)", "Elu"),
        ("Softmax(s)", "softmax before"),
    ]:
        onnx.save(onnx.parser.parse_model(text % node), path)
        with pytest.raises(InputError, match=words):
            load_network(path)


def nnet_outputs(path, states):
    """The format's definition, step by step."""
    lines = [line for line in path.read_text().splitlines() if not line.startswith("//")]
    rows = [[float(cell) for cell in line.split(",") if cell.strip()] for line in lines]
    (_, sizes, _, low, high, means, ranges), at = rows[:7], 7
    values = (np.clip(states, low, high) - means[:-1]) / ranges[:-1]
    for size in map(int, sizes[1:]):
        values = values @ np.transpose(rows[at : at + size]) + np.ravel(
            rows[at + size : at + 2 * size]
        )
        at += 2 * size
        values = np.maximum(values, 0) if at < len(rows) else values
    return values * ranges[-1] + means[-1]


def assert_follows_the_definition(path):
    network = load_network(path)
    states = 1.3 * network.inputs.sample(2_000, np.random.default_rng(0))  # some lie outside
    expected = nnet_outputs(path, states)
    np.testing.assert_allclose(network.outputs(states), expected, atol=1e-7)
    np.testing.assert_array_equal(network.predict(states), expected.argmin(axis=1))


def test_nnet(tmp_path):
    path = tmp_path / "small.nnet"
    lines = "2,2,2,3, 2,3,2, 0, -5,10, 5,30, 1,20,7, 10,20,3, 1,-2, 3,1, -1,1, 0.1, 0, -0.2, 1,-1,2, -2,1,0, 0.1, 0,"
    path.write_text("// a comment\r\n" + "\r\n".join(lines.split()))
    assert_follows_the_definition(path)
    path.write_text("\n".join(lines.split()[:-1]))
    with pytest.raises(InputError, match="ends inside layer 2"):
        load_network(path)


def test_acas_xu(reference_networks):
    assert_follows_the_definition(reference_networks / "real" / "ACASXU_run2a_1_1_batch_2000.nnet")


def test_a_real_onnx_policy(reference_networks):
    pytest.importorskip("onnx", reason="the onnx extra is not installed")
    path, edge = reference_networks / "real" / "cartpole.onnx", np.array([2.4, 2, 0.2095, 2])
    rules = extract(load_network(path, low=-edge, high=edge))
    assert (rules.n_regions, len(rules)) == (450_903, 466_779)
    states = rules.inputs.sample(200, np.random.default_rng(0)).astype(np.float32)
    np.testing.assert_allclose(rules.outputs(states), onnx_outputs(path, states), atol=1e-4)
