"""Only a damaged file is called damaged, and no file gives a traceback."""

import warnings

import numpy as np
import pytest
import torch

from extraction import Decision, InputError, load_network, load_rules, read_table
from extraction.models import network_file
from extraction.readers import sklearn_mlp
from extraction.rules import storage
from extraction.tables import reader
from tests.extraction.torch_modules import mlp


@pytest.fixture
def whole(tmp_path):
    np.savez(tmp_path / "n.npz", W0=[[1, 0]], b0=[0], low=[0, 0], high=[1, 1])
    return tmp_path / "n.npz"


def test_a_decision_by_name_or_number(whole):
    for given in (0.5, "0.5", Decision("threshold", 0.5)):
        assert load_network(whole, decision=given).predict([[0.4, 0], [0.6, 0]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ({"decision": "largest"}, "Unknown decision"),
        ({"decision": max}, "Unknown decision"),
        ({"activation": torch.nn.ReLU}, "Unknown activation"),
        ({"low": ["a", "b"]}, "low is a list of numbers"),
        ({"high": {"x": 1}}, "high is a list of numbers"),
        ({"names": 2}, "names is a list of text"),
        ({"actions": [0, 1]}, "action names"),
        ({"vecnormalize": True}, "vecnormalize is a VecNormalize"),
        ({"output": 0}, "no outputs to choose from"),
    ],
)
def test_a_bad_argument_is_named(whole, option, words):
    with pytest.raises(InputError, match=words) as refusal:
        load_network(whole, **option)
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize("fault", [TypeError, ValueError, KeyError, ZeroDivisionError])
def test_our_own_fault_is_not_blamed_on_the_file(whole, paddock, tmp_path, monkeypatch, fault):
    def faulty(*_):
        raise fault("ours")

    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    for module, name, read in [
        (network_file, "Layer", lambda: load_network(whole)),
        (storage, "checked_arrays", lambda: load_rules(paddock.path / "drive" / "small.json")),
        (reader, "read_new_table", lambda: read_table(tmp_path / "t.csv", label="b")),
    ]:
        monkeypatch.setattr(module, name, faulty)
        with pytest.raises(InputError, match="a fault in shepherd") as refusal:
            read()
        assert "damaged" not in str(refusal.value) and type(refusal.value.__cause__) is fault
    monkeypatch.setattr(sklearn_mlp, "_steps", faulty)
    with pytest.raises(fault):  # where there is no file, it is plainly ours
        load_network(type("Estimator", (), {"get_params": dict})())


def write_onnx(path):
    pytest.importorskip("onnx", reason="the onnx extra is not installed")
    torch.onnx.export(mlp(), (torch.zeros(1, 3),), path, dynamo=False)


WRITERS = {
    "m.npz": lambda path: np.savez_compressed(path, W0=np.eye(3), b0=np.ones(3)),
    "m.pt": lambda path: torch.save(mlp().state_dict(), path),
    "old.pt": lambda path: torch.save(
        mlp().state_dict(), path, _use_new_zipfile_serialization=False
    ),
    "m.onnx": write_onnx,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short_anywhere_is_damaged(tmp_path, name):
    with warnings.catch_warnings(action="ignore"):
        WRITERS[name](path := tmp_path / name)
    content = path.read_bytes()
    for cut in range(0, len(content), 11):
        path.write_bytes(content[:cut])
        with pytest.raises(InputError, match="damaged"):
            load_network(path)


def test_a_missing_entry_is_damage_and_a_missing_download_is_not(paddock, tmp_path):
    text = (paddock.path / "drive" / "small.json").read_text()
    (tmp_path / "r.json").write_text(text.replace('"choices"', '"other"'))
    with pytest.raises(InputError, match=r"damaged.*no 'choices'"):
        load_rules(tmp_path / "r.json")
    (tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="git lfs pull"):
        load_network(tmp_path / "m.onnx")


def test_arrays_that_a_network_has_no_use_for_are_named(tmp_path):
    np.savez(tmp_path / "n.npz", W0=np.eye(2), b0=[0, 0], mean=[1, 1])
    with pytest.warns(UserWarning, match="no mean, so that is not read"):
        load_network(tmp_path / "n.npz")
