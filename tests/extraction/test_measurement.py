"""The one measurement, against counting by hand."""

import numpy as np
import pytest

from extraction import Agreement, Inputs, Layer, Network, OutsideBoxWarning, Rules, load_model
from extraction.evaluation.measurement import Sample, measure, pooled
from extraction.rules.rule import Condition

INPUTS = Inputs([0], [10])
NETWORK = Network([Layer([[0], [1]], [4, 0])], INPUTS)  # action 1 above 4


def above(*bounds):
    entries = [([Condition((1.0,), ">", bound) for bound in bounds], 1)]
    return Rules.from_list(entries, 0, INPUTS, NETWORK.actions, {"method": "test"})


def sample(*values, labels=None):
    return Sample.of(NETWORK, np.array(values, float)[:, None], labels)


def test_each_share_is_a_count_of_states():
    rows = sample(1, 4.5, 5.5, 7, 12, labels=np.array([1, 0, 1, 1, 1]))
    with pytest.warns(OutsideBoxWarning):
        found = measure(above(6), {"held_out": rows, "uniform": sample(1, 5)})
    assert found.held_out == Agreement(5, fidelity=0.6, accuracy=0.6, coverage=0.4, outside_box=0.2)
    assert found.uniform == Agreement(2, fidelity=0.5, coverage=0, outside_box=0)
    assert found.visited == Agreement() and found.out_of_sample is found.held_out
    assert (found.rules, found.conditions_per_rule) == (2, 0.5)


def test_policies_pool_by_their_states_and_only_rules_have_a_size():
    parts = [
        measure(above(6, 5), {"visited": sample(5)}, exact=0.8),
        measure(NETWORK, {"visited": sample(1, 5, 9)}, exact=1),
    ]
    both = pooled(parts)
    assert (both.rules, both.conditions_per_rule, both.exact) == (2, 1, 0.9)
    assert both.visited == Agreement(4, fidelity=0.75)
    assert pooled([parts[0], measure(NETWORK, {})]).exact is None


@pytest.mark.parametrize("suffix", [".json", ".npz", ".txt"])
def test_a_file_opens_as_rules_or_as_a_network(tmp_path, suffix):
    above(6).save(tmp_path / f"rules{suffix}"), NETWORK.save(tmp_path / "net.npz")
    assert len(load_model(tmp_path / f"rules{suffix}", names=["x"])) == 2
    assert load_model(tmp_path / "net.npz", names=["x"]).inputs.names == ("x",)
