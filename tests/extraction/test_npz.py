import zipfile

import numpy as np
import pytest

from extraction import Decision, InputError, Inputs, Network, extract, load_network
from extraction.models import network_file
from tests.references.regions import random_network

PLAIN = {
    "W0": [[1.0, -1.0], [2.0, 0.0], [0.0, 1.0]],
    "b0": [0.0, -1.0, 0.0],
    "W1": [[1.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    "b1": [0.0, 0.5],
    "low": [0, 0],
    "high": [2, 2],
}


def saved(folder, **changes):
    arrays = {name: value for name, value in (PLAIN | changes).items() if value is not None}
    np.savez(folder / "net.npz", **arrays)
    return folder / "net.npz"


def test_weights_and_a_box_are_a_relu_network(tmp_path):
    network = load_network(saved(tmp_path))
    assert network.outputs([[2, 0.5], [0, 1]]).tolist() == [[4.5, 1.0], [0.0, 1.5]]
    assert load_network(saved(tmp_path), high=[5, 6]).inputs.high.tolist() == [5, 6]


@pytest.mark.parametrize("activation", ["tanh", {"breakpoints": [0, 6], "slopes": [0, 1, 0]}])
def test_a_saved_network_keeps_everything(tmp_path, activation):
    layers = random_network("2-4-2", 0, activation).layers
    inputs = Inputs([0, 1], [1, 2], ['a, "b"', "é"], ["m", ""])
    network = Network(layers, inputs, ["stop", "go"], Decision("lowest"))
    network.save(tmp_path / "net.npz")
    again, states = load_network(tmp_path / "net.npz"), inputs.sample(50, np.random.default_rng(0))
    np.testing.assert_array_equal(again.outputs(states), network.outputs(states))
    assert again.inputs.labels() == inputs.labels()
    assert (again.actions, again.decision) == (network.actions, network.decision)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"b1": [0, np.nan]}, "Layer 1 holds NaN"),
        ({"W1": np.ones((3, 2))}, "layer 0 gives 3 values"),
        ({"b0": [0, 0]}, "3 units but 2 biases"),
        ({"b1": None}, "no 'b1'"),
        ({"W0": None}, "Name the arrays W0"),
        ({"low": [0, 3]}, "Input 1 has low 3 above high 2"),
        ({"low": [0]}, "low has 1 numbers"),
        ({"W0": np.array([print], object)}, "pickled"),
        ({"metadata": '{"format": "shepherd-network", "version": 7}'}, "newer"),
    ],
)
def test_a_bad_network_is_named_with_its_cause(tmp_path, changes, words):
    with pytest.raises(InputError, match=f"net.npz.*{words}"):
        load_network(saved(tmp_path, **changes))


def test_missing_bounds_are_asked_for(tmp_path):
    for changes, words in [
        ({"high": [2, 3.4e38]}, "input 1 has"),
        ({"low": None}, "inputs 0 and 1 have"),
    ]:
        with pytest.raises(InputError, match=f"{words} no bounds. Pass --low and --high"):
            extract(load_network(saved(tmp_path, **changes)))


def test_half_a_file_and_a_file_that_unpacks_too_far(tmp_path, monkeypatch):
    path = saved(tmp_path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.npy", bytes(3 * 2**20))
    monkeypatch.setattr(network_file, "MAX_NETWORK_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to 3 MB, over the limit of 1 MB"):
        load_network(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        load_network(path)
