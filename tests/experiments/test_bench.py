"""That the benchmarks compare like with like, and that waits are told. No time is asserted."""

import threading
import time

import numpy as np
import pytest
from numba.core import event

from agents import Heuristic
from agents.rollout.playing import play
from agents.rollout.seeds import episode_seeds
from experiments.bench import Row, Settings, agreement, comparing, exact
from experiments.cli import output
from extraction import InputError, extract, load_network
from shepherd_env import Scenario
from shepherd_env.kernel.layout import STATUS, make_scratch, make_world


def test_the_bare_steps_are_the_compared_episodes():
    scenario, seeds, status = Scenario(), episode_seeds(0, 4), np.zeros((1, 1), STATUS)
    recorded = comparing._recorded_headings(Heuristic(), scenario, seeds)
    assert list(map(len, recorded)) == play(Heuristic(), scenario, seeds).steps.tolist()
    scratch = [array[0] for array in make_scratch(scenario, 1)]
    comparing._bare_steps(
        make_world(scenario), None, seeds[3], recorded[3], np.empty((4, 20)), status, *scratch
    )
    assert status["arrived"][0]


def test_the_peer_finds_the_same_regions():
    pytest.importorskip("affinitree", reason="the bench extra is not installed")
    network = exact.random_network("4-6-6-4", 0)
    assert exact._affinitree_regions(network) == extract(network).n_regions


def test_the_agreement_and_its_peer_cover_the_rules_box(tmp_path):
    network = agreement._centred_network("2-6-6-2", 0)
    rules = extract(load_network(network, low=[-0.5, -0.5], high=[0.5, 1]))
    row = agreement._against_ecdt("a network", rules, network)
    assert row.note.startswith("100.000%") and row.note.endswith(f" {rules.n_regions} regions")
    assert rules.n_regions < extract(network).n_regions and row.ratio
    with pytest.raises(InputError, match="must hold a policy"):
        next(agreement.agreement_speed(Settings(networks=tmp_path)))


def test_a_missed_goal_says_so():
    assert "5.0 times as fast (goal: at least 50, NOT met)" in str(
        Row("a", 2, "b", 10, at_least=50)
    )
    assert Row("a", 3, "b", 2, at_most=2).met and Row("a", 1, "b", None, at_least=2).met is None


def test_a_silent_wait_says_what_it_is_doing(capsys, monkeypatch):
    monkeypatch.setattr(output, "_speaking", speaking := threading.Event())
    monkeypatch.setattr(output, "_SECONDS_TO_FIRST_LINE", 0)
    speaking.set()
    with output.progress_bar("Herding") as update:
        update(1, 4)
        with event.trigger_event("numba:compile"):
            while not (said := capsys.readouterr().err):
                time.sleep(0.05)
    assert said.startswith("Herding: 25% compiling")
