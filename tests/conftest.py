import json
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from agents import load_run, train
from experiments import cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

REFERENCE_NETWORKS = Path(__file__).parents[2] / "shared" / "networks"
REFERENCE_TABLES = REFERENCE_NETWORKS.with_name("tables")


@pytest.fixture
def reference_networks():
    if not REFERENCE_NETWORKS.is_dir():
        pytest.skip("the reference networks are not beside this checkout")
    return REFERENCE_NETWORKS


@pytest.fixture
def reference_tables():
    if not REFERENCE_TABLES.is_dir():
        pytest.skip("the reference tables are not beside this checkout")
    return REFERENCE_TABLES


@pytest.fixture(scope="session")
def paddock():
    return load_run("paddock")


@pytest.fixture(scope="session")
def briefly_trained(tmp_path_factory):
    """Three rounds of training. Tests copy it before they write to it."""
    return train("paddock", tmp_path_factory.mktemp("trained") / "run", seed=5, steps=24_000)


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        """One line on standard error that holds all the words, and at most the same as JSON."""
        as_json = json.dumps({"error": self.err.removeprefix("error: ").strip()}) + "\n"
        assert self.status == 2 and self.out in ("", as_json), self
        assert self.err.startswith("error: ") and self.err.count("\n") == 1, self.err
        assert all(word in self.err for word in words), self.err


@pytest.fixture
def shepherd(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        capsys.readouterr()
        status = cli.run([*line.split(), *map(str, more)])
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def brief_compact(monkeypatch):
    """Short searches, few states and few episodes."""
    from agents.trials import env, flock
    from extraction.compacting import copying, learner

    monkeypatch.setattr(copying, "ROUND_CYCLES", (3, 1))
    monkeypatch.setattr(copying, "_MENDING_ROUNDS", 1)
    monkeypatch.setattr(learner, "SAMPLES", 3_000)
    monkeypatch.setattr(flock, "_BATCH_ENDS", (20,))
    monkeypatch.setattr(env, "_REVIEWED_EPISODES", (6, 6))
    monkeypatch.setattr(env, "_WATCHED_EPISODES", 4)
