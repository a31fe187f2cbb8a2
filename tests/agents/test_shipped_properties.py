"""The verdicts that docs/certifying.md gives for the shipped runs."""

import re
from pathlib import Path

import numpy as np
import pytest

from agents import load_run
from agents.runs.properties import FOLDER, find_properties
from extraction import certify_property, load_properties

DOCS = (Path(__file__).parents[2] / "docs" / "certifying.md").read_text("utf-8")
COLUMNS = ("network", "ecdt", "cnet", "c5", "small")


@pytest.mark.parametrize("name", sorted(file.stem for file in FOLDER.glob("*.toml")))
def test_each_property_has_its_documented_verdict(name):
    run = load_run(name)
    for claim in load_properties(find_properties(name)):
        row = re.search(rf"^\| `{name}` \| {re.escape(claim.name)} \|(.*)\|$", DOCS, re.MULTILINE)
        verdicts = dict(zip(COLUMNS, map(str.strip, row[1].split("|")), strict=True))
        network = run.networks[claim.behaviour]
        states = network.inputs.sample(100_000, np.random.default_rng(1))
        states = states[np.all([c.holds(states) for c in claim.conditions(network)], axis=0)]
        assert len(states)
        for column in (column for column in COLUMNS if verdicts[column]):
            model = network if column == "network" else run.rules(column, claim.behaviour)
            proof, allowed = certify_property(model, claim), claim.allowed(model)
            assert proof.verdict == verdicts[column], (claim.name, column)
            if proof.holds:
                assert allowed[model.predict(states)].all()
            else:
                assert not allowed[model.predict(proof.counterexample)]
                assert all(c.holds(proof.counterexample) for c in claim.conditions(model))
