"""A program written against a release keeps working, and a study made by one keeps its jobs."""

import dataclasses
import functools
import importlib
import json
import zipfile

import pytest

from extraction.methods import METHODS
from tests.releases import surface

RELEASES = {path.stem: json.loads(path.read_text()) for path in surface.HERE.glob("*.json")}
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


@pytest.fixture(params=sorted(RELEASES))
def release(request):
    return RELEASES[request.param]


def breaks(old, new):
    """The parameters for which a call that suits `old` would fail, or mean something else."""
    now, broken = {name: (place, *rest) for place, (name, *rest) in enumerate(new)}, []
    for place, (name, kind, default) in enumerate(old):
        new_place, new_kind, new_default = now.pop(name, (None, None, None))
        moved = kind in POSITIONAL and place != new_place
        if moved or new_kind not in (kind, POSITIONAL[1]) or default not in (None, new_default):
            broken.append(name)
    needed = [x for x, (_, kind, default) in now.items() if default is None and "VAR" not in kind]
    return broken + needed


@pytest.mark.parametrize(
    ("new", "broken"),
    [
        (lambda a, b=1, *, c=2, d=3: 0, []),
        (lambda a, b=1, c=2: 0, []),
        (lambda a, *, b=1, c=2: 0, ["b"]),
        (lambda a, d=3, b=1, *, c=2: 0, ["b"]),
        (lambda a, b=1, *, c=5: 0, ["c"]),
        (lambda x, b=1, *, c=2: 0, ["a", "x"]),
    ],
)
def test_a_broken_signature_is_noticed(new, broken):
    old = surface.parameters(lambda a, b=1, *, c=2: 0)
    assert breaks(old, surface.parameters(new)) == broken


def test_names_and_parameters(release):
    old, new = release["names"], surface.names()
    assert sorted(old.keys() - new.keys()) == []
    broken = {name: breaks(x, new[name] or []) for name, x in old.items() if x is not None}
    assert {name: each for name, each in broken.items() if each} == {}


def missing(old, new):
    lost = {name: sorted({*each} - {*new[name]}) for name, each in old.items()}
    return {name: each for name, each in lost.items() if each}


def test_attributes_of_returned_objects(release):
    assert missing(release["returned"], surface.returned()) == {}


def test_flags_and_their_defaults(release):
    assert dict(release["flags"].items() - surface.flags().items()) == {}


@functools.cache
def json_keys(lines):
    return surface.json_keys(lines)


def test_json_keys(release, brief_compact):
    assert missing(release["json"], json_keys(tuple(release["json"]))) == {}


def test_environments_and_scenarios(release):
    assert {*release["environments"]} <= {*surface.environments()}
    for name, scenario in release["scenarios"].items():
        assert scenario.items() <= surface.scenarios()[name].items()


@pytest.mark.parametrize("study", surface.STUDIES)
def test_a_stored_study_keeps_its_jobs(release, study, tmp_path, monkeypatch):
    """A method whose rules have changed since has a higher version, and reruns its own jobs."""
    for name, method in METHODS.items():
        version = release.get("method_versions", {}).get(name, 1)
        monkeypatch.setitem(METHODS, name, dataclasses.replace(method, version=version))
    keys = release["jobs"][study]
    (tmp_path / "jobs").mkdir()
    for key in keys:
        header = {"format": "shepherd-job-result", "version": 1, "key": key, "row": {}}
        header |= {"files": [], "seconds": 0, "cpu_seconds": 0, "versions": {}}
        with zipfile.ZipFile(tmp_path / "jobs" / f"{key}.zip", "w") as archive:
            archive.writestr("result.json", json.dumps(header))
    found = surface.as_json("study", surface.STUDIES[study], "--dry-run", "--out", str(tmp_path))
    assert found["jobs_reused"] == len(keys)


@pytest.mark.parametrize(
    "path",
    [
        "extraction.methods.request.Request",
        "extraction.network.Network",
        "extraction.readers.chain.Chain",
        "extraction.rules.rule.Condition",
        "extraction.rules.tree.Rules",
    ],
)
def test_imports_that_the_contributing_guide_has_shown(path):
    module, _, name = path.rpartition(".")
    assert isinstance(getattr(importlib.import_module(module), name), type)
