"""`.nnet` files, against the format's definition."""

import numpy as np
import pytest

from extraction import InputError, extract, load_network

pytestmark = pytest.mark.filterwarnings("error")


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
    network = load_network(path, decision="lowest")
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


def written(folder, low="-9,-9", high="9,9", ranges="1,1,1", more=""):
    lines = f"1,2,2,2, 2,2, 0, {low}, {high}, 0,0,0, {ranges}, 1,0, 0,1, 0, 0, {more}"
    (folder / "m.nnet").write_text("\n".join(lines.split()))
    return folder / "m.nnet"


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("-1,-3.4028235e38", "1,3.4028235e38"),
        ("-1e20,-1e20", "1e20,1e20"),
        ("-1e20,2", "3,1e20"),
        ("0,-inf", "inf,-2"),
        ("1,-2", "1,0"),
    ],
)
def test_each_input_is_clipped_by_itself(tmp_path, low, high):
    path = written(tmp_path, low, high)
    network = load_network(path, low=[-5, -5], high=[5, 5], decision="highest")
    states = network.inputs.sample(500, np.random.default_rng(0))
    for model in (network, extract(network)):
        np.testing.assert_allclose(model.outputs(states), nnet_outputs(path, states), atol=1e-12)


def test_the_file_does_not_say_which_output_wins(tmp_path):
    with pytest.warns(UserWarning, match=r"lowest is assumed.*--decision"):
        assert load_network(written(tmp_path)).predict([1, 2]) == 0
    assert load_network(written(tmp_path), decision="highest").predict([1, 2]) == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"more": "3,4,"}, "line 12 comes after its last layer"),
        ({"low": "-9"}, "line 4 has 1 numbers; its header needs 2"),
        ({"high": "9,x"}, "line 5 has 'x' for a number"),
        ({"ranges": "1,0,1"}, "ranges is 0"),
    ],
)
def test_a_fault_is_named(tmp_path, change, words):
    with pytest.raises(InputError, match=words):
        load_network(written(tmp_path, **change))
