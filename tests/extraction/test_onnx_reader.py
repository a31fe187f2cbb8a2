"""ONNX graphs, against the modules that they came from and onnx's own evaluator."""

import warnings

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from torch import nn

from extraction import InputError, extract, load_network
from tests.extraction.torch_modules import (
    MODULES,
    STATES,
    Step,
    assert_computes,
    built,
    dense,
    mlp,
    outputs_of,
    trained_norm,
)

onnx = pytest.importorskip("onnx", reason="the onnx extra is not installed")
pytestmark = pytest.mark.filterwarnings("error::UserWarning:extraction")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def exported(tmp_path):
    def export(module, *shapes, dynamo=False, **options):
        example = tuple(torch.zeros(shape) for shape in shapes or [(1, 3)])
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(module, example, tmp_path / "m.onnx", dynamo=dynamo, **options)
        return tmp_path / "m.onnx"

    return export


def onnx_outputs(path, states):
    from onnx.reference import ReferenceEvaluator

    evaluator = ReferenceEvaluator(str(path))
    return np.vstack(
        [evaluator.run(None, {evaluator.input_names[0]: row[None]})[0] for row in states]
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", MODULES)
def test_onnx_as_torch_exports_it(tmp_path, name):
    path = tmp_path / "policy.onnx"
    torch.onnx.export(built(name)[0], (torch.zeros(1, 3),), path, dynamo=False)
    np.testing.assert_allclose(
        load_network(path).outputs(STATES[:60]), onnx_outputs(path, STATES[:60]), atol=1e-5
    )
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        load_network(path)


def test_onnx_attributes_and_refusals(tmp_path):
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
        ("Mul(s, h)", "Mul on several branches"),
        ("com.example.Relu(s)", "com.example.Relu"),
        ("Relu <leak = 0.1> (s)", "Relu with leak"),
        ("Cast <to = 10> (s)", "cast to float16"),
        ("Relu(nothing)", "damaged.*nothing in it makes nothing"),
        ("Elu(s)", "Elu"),
        ("Softmax(s)", "softmax before"),
    ]:
        onnx.save(onnx.parser.parse_model(text % node), path)
        with pytest.raises(InputError, match=words):
            load_network(path)


def test_a_real_onnx_policy(reference_networks):
    path, edge = reference_networks / "real" / "cartpole.onnx", np.array([2.4, 2, 0.2095, 2])
    rules = extract(load_network(path, low=-edge, high=edge))
    assert (rules.n_regions, len(rules)) == (450_903, 466_779)
    states = rules.inputs.sample(200, np.random.default_rng(0)).astype(np.float32)
    np.testing.assert_allclose(rules.outputs(states), onnx_outputs(path, states), atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"opset_version": 9},
        {"opset_version": 12, "keep_initializers_as_inputs": True, "do_constant_folding": False},
        {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}},
    ],
    ids=str,
)
@pytest.mark.parametrize("shape", [(1, 3), (5, 3), (1, 1, 3)])
def test_opsets_and_batches(exported, shape, options):
    net = dense(3, 6, trained_norm(), nn.ReLU6(), nn.Linear(6, 2)).eval()
    module = Step(lambda x, f: f(x.view(x.size(0), -1)).softmax(1), net).eval()
    assert_computes(load_network(exported(module, shape, **options)), net)


def test_no_batch_at_all_and_half_precision(exported):
    net = mlp()
    assert_computes(load_network(exported(Step(lambda x, f: f(x).softmax(0), net), (3,))), net)
    path = exported(Step(lambda x, f: f(x.half()).float(), net.half()))
    assert_computes(load_network(path), net.float())


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ("ArgMax(h)", "across the batch"),
        ("ArgMax <axis = 1, select_last_index = 1> (h)", "select_last_index"),
        ("ConstantOfShape(huge)", "over 67,108,864 values"),
    ],
)
def test_attributes_that_change_the_decision(tmp_path, node, words):
    text = f"""<ir_version: 8, opset_import: ["" : 17]> g (float[N, 2] x) => (int64[N, 1] y)
    <float[2, 2] w = {{1, 2, -3, 4}}, int64[2] huge = {{999999, 999999}}> {{
        h = MatMul(x, w)
        y = {node}
    }}"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    with pytest.raises(InputError, match=words):
        load_network(tmp_path / "m.onnx")


def test_a_graph_in_training_mode(exported):
    for layer in (nn.Dropout(), nn.BatchNorm1d(3)):
        path = exported(dense(3, 3, layer), (2, 3), training=torch.onnx.TrainingMode.TRAINING)
        with pytest.raises(InputError, match="in training mode"):
            load_network(path)


def test_weights_in_a_file_of_their_own(exported):
    path = exported(net := mlp())
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="w", size_threshold=0)
    assert_computes(load_network(path), net)
    path.with_name("w").write_bytes(path.with_name("w").read_bytes()[:20])
    with pytest.raises(InputError, match="damaged"):
        load_network(path)
    path.with_name("w").unlink()
    with pytest.raises(InputError, match="in w, which is missing"):
        load_network(path)


class TwoInputs(nn.Sequential):
    def forward(self, position, speed, memory):
        return self[0](torch.cat([position, speed], dim=1)), memory + 1


def test_several_inputs(exported):
    names = {"input_names": ["at", "speed", "memory"], "output_names": ["logits", "kept"]}
    path = exported(TwoInputs(net := mlp()), (1, 2), (1, 1), (1, 3), **names)
    network = load_network(path, output="logits")
    assert network.inputs.names == ("at_0", "at_1", "speed")
    assert_computes(network, net)


def test_each_command_takes_the_output(exported, shepherd):
    module = Step(lambda x, f, g: (f(x), g(x)), nn.Linear(3, 2), second := nn.Linear(3, 2))
    exported(module, output_names=["first", "second"])
    given = "m.onnx --low=-4,-4,-4 --high=4,4,4"
    shepherd(f"extract {given}").refused("first, second", "--output")
    shepherd(f"extract {given} --output rules.json").refused("no output", "--out.")
    assert shepherd(f"extract {given} --output second --out rules.json").status == 0
    for output, status in (("second", 0), ("0", 1)):
        assert shepherd(f"certify {given} --output {output} --against rules.json").status == status
    said = shepherd(f"explain {given} --output second", "--at=" + ",".join(map(str, STATES[0])))
    assert said.out.startswith(f"action {outputs_of(second)[0].argmax()}")
    shepherd(f"distill {given} --output third --env CartPole-v1 --out r.json").refused("'third'")


class Greedy(nn.Module):
    def __init__(self, policy, deterministic=True):
        super().__init__()
        self.policy, self.deterministic = policy, deterministic

    def forward(self, observation):
        return self.policy(observation, deterministic=self.deterministic)


@pytest.mark.parametrize("dynamo", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_whole_policy_of_stable_baselines3(exported, dynamo, monkeypatch):
    # torch.export cannot follow the checks of a distribution on its arguments.
    monkeypatch.setattr(torch.distributions.Distribution, "_validate_args", False)
    model = PPO("MlpPolicy", "Acrobot-v1", seed=0, policy_kwargs={"net_arch": [8]})
    states = np.random.default_rng(0).normal(size=(200, 6))
    for source in (Greedy(model.policy), exported(Greedy(model.policy), (1, 6), dynamo=dynamo)):
        chosen = load_network(source).predict(states)
        np.testing.assert_array_equal(chosen, model.predict(states, deterministic=True)[0])
    with pytest.raises(InputError, match="random numbers"):
        load_network(exported(Greedy(model.policy, False), (1, 6), dynamo=dynamo))
    continuous = Greedy(PPO("MlpPolicy", "Pendulum-v1").policy)
    for source in (continuous, exported(continuous, dynamo=dynamo)):
        with pytest.warns(UserWarning, match="shows no bounds"):
            actions = load_network(source).predict(states[:, :3])
        expected = continuous(torch.tensor(states[:, :3], dtype=torch.float32))[0].detach()
        np.testing.assert_allclose(actions, expected, atol=1e-6)
