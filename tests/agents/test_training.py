import copy
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from stable_baselines3 import DQN

from agents import Controller, compare, load_run, train
from agents.rollout.playing import play
from agents.training import recipe, rounds
from agents.training.double_dqn import DoubleDQN
from agents.training.learner import Learner
from agents.training.records import read_curve
from extraction import InputError
from shepherd_env import SettingError, load_scenario

QUICK = load_scenario(max_steps=60)


def weights(run):
    return np.concatenate([x.weights.ravel() for n in run.networks.values() for x in n.layers])


def test_an_update_equals_double_dqn_in_torch():
    options = {"learning_rate": 0.01, "gamma": 0.7, "max_grad_norm": 0.4, "seed": 0}
    model = DoubleDQN((3, 6, 5, 4), 32, 1, buffer_size=96, batch_size=20, **options)
    model.rng, twin, stored = np.random.default_rng(1), np.random.default_rng(1), [None] * 3
    rng = np.random.default_rng(0)
    model.target.vector += rng.normal(0, 0.5, model.target.vector.shape).astype(np.float32)
    online, target = copy.deepcopy(model.q_net), copy.deepcopy(model.q_net_target)
    optimiser = torch.optim.Adam(online.parameters(), lr=0.01)
    for step in range(25):
        seen, following = rng.normal(0, 3, (2, 32, 3)).astype(np.float32)
        rewards, chance = np.float32(rng.normal(0, 2, 32)), rng.random(32)
        given = seen, following, rng.integers(4, size=32), rewards
        ours = model.learn_step(*given, chance < 0.5, chance < 0.2)
        stored[step % 3] = *given, np.float32((chance < 0.5) & (chance >= 0.2))
        picks = twin.integers(32 * min(step + 1, 3), size=20)
        seen, following, actions, rewards, ended = (
            torch.from_numpy(np.concatenate(parts)[picks])
            for parts in zip(*filter(None, stored), strict=True)
        )
        with torch.no_grad():
            future = target(following).gather(1, online(following).argmax(1, keepdim=True))[:, 0]
        taken = online(seen).gather(1, actions[:, None])[:, 0]
        loss = torch.nn.functional.smooth_l1_loss(taken, rewards + (1 - ended) * 0.7 * future)
        optimiser.zero_grad(), loss.backward()
        torch.nn.utils.clip_grad_norm_(online.parameters(), 0.4)
        optimiser.step()
        assert ours == pytest.approx(loss.item(), rel=1e-4)
    torch.testing.assert_close(model.q_net.state_dict(), online.state_dict(), atol=1e-5, rtol=0)


@pytest.mark.slow
def test_default_training_beats_the_four_move_heuristic(tmp_path):
    run = train("paddock", tmp_path / "run", seed=31)
    table = compare({name: run.controller(name) for name in ("network", "heuristic4")}, seed=9)
    assert table["network"].success_rate >= 0.95
    assert table["network"].mean_steps < table["heuristic4"].mean_steps
    curve = read_curve(run)
    assert [row.steps for row in curve] == list(range(8_000, 160_001, 8_000))
    assert curve[-1].best_steps <= min(row.episode_steps for row in curve)


def test_an_interrupted_training_resumes_to_the_same_networks(briefly_trained, tmp_path):
    def interrupt(latest, total):
        if latest.steps == 16_000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("paddock", tmp_path, seed=5, steps=24_000, progress=interrupt)
    for attempt in (lambda: load_run(tmp_path), lambda: train(out=tmp_path)):
        with pytest.raises(InputError, match="--resume"):
            attempt()
    with pytest.raises(InputError, match="started with sheep = 20, not 9"):
        train(load_scenario(sheep=9), tmp_path, resume=True)
    shutil.copytree(tmp_path, again := tmp_path.with_name("again"))
    rounds = []
    repeated = train("paddock", again, seed=5, steps=24_000, progress=lambda x, _: rounds.append(x))
    np.testing.assert_array_equal(weights(repeated), weights(briefly_trained))
    assert len(rounds) == 1
    resumed = train(out=tmp_path, resume=True)
    np.testing.assert_array_equal(weights(resumed), weights(briefly_trained))
    assert read_curve(resumed) == read_curve(briefly_trained)
    assert not (tmp_path / "checkpoint.npz").exists()
    np.testing.assert_array_equal(weights(train(out=tmp_path, resume=True)), weights(resumed))


def test_the_seed_alone_decides_and_global_generators_are_left_alone(tmp_path):
    before = torch.get_rng_state(), np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (
        weights(train(QUICK, tmp_path / str(i), seed, steps=800, hidden=[3]))
        for i, seed in enumerate((1, 1, 2))
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert torch.equal(before[0], torch.get_rng_state())
    assert np.array_equal(before[1], np.random.get_state()[1])  # noqa: NPY002


def test_dqn_zip_decides_as_the_network_on_raw_observations(briefly_trained):
    for behaviour, network in briefly_trained.networks.items():
        model = DQN.load(briefly_trained.path / behaviour / "dqn.zip")
        states = network.inputs.sample(20_000, np.random.default_rng(0)).astype(np.float32)
        np.testing.assert_array_equal(model.predict(states)[0], network.predict(states))


def test_dqn_zip_loads_without_this_package(briefly_trained):
    code = (
        "import sys; sys.modules.update(agents=None, shepherd_env=None, extraction=None)\n"
        "from stable_baselines3 import DQN; print(DQN.load(sys.argv[1]).predict([9, 0, 50, -135])[0])"
    )
    command = [sys.executable, "-c", code, briefly_trained.path / "drive" / "dqn.zip"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert int(printed) == briefly_trained.drive.predict([9, 0, 50, -135])


def test_a_reward_of_ones_own_is_what_is_learnt(tmp_path):
    scenario = load_scenario("open", max_steps=60)
    westward = {"drive": lambda before, after: before.dog[:, 0] - after.dog[:, 0]}
    run = train(scenario, tmp_path, steps=8_000, reward=westward)
    states = run.drive.inputs.sample(1_000, np.random.default_rng(0))
    assert np.mean(run.drive.predict(states) == run.drive.actions.index("west")) > 0.9
    with pytest.raises(InputError, match="started with rewards"):
        train(out=tmp_path, resume=True)


def test_one_sheep_trains(tmp_path):
    assert np.isfinite(weights(train(load_scenario(QUICK, sheep=1), tmp_path, steps=400))).all()


def test_a_dead_seed_is_restarted_and_resumes_as_if_unbroken(tmp_path, monkeypatch):
    begin = Learner.__init__

    def born_dead(self, *arguments):
        begin(self, *arguments)
        if self.behaviour == "drive":
            self.model.online.split(self.model.online.vector)[3][:] = -1_000

    def interrupt(latest, total):
        if latest.steps == 1_600:
            raise KeyboardInterrupt

    monkeypatch.setattr(Learner, "__init__", born_dead)
    monkeypatch.setattr(recipe, "ROUND_STEPS", 800)
    with pytest.warns(UserWarning, match="after 800 steps: the drive network is dead"):
        run = train(QUICK, tmp_path / "whole", steps=1_600)
    assert [restart["steps"] for restart in run.training["restarts"]] == [800]
    assert [row.steps for row in read_curve(run)] == [800, 1_600, 2_400]
    assert run.drive.outputs(run.drive.inputs.sample(50, np.random.default_rng(0))).std(0).all()
    with pytest.warns(UserWarning, match="dead"), pytest.raises(KeyboardInterrupt):
        train(QUICK, tmp_path / "broken", steps=1_600, progress=interrupt)
    assert np.array_equal(weights(train(out=tmp_path / "broken", resume=True)), weights(run))


def test_a_stuck_seed_is_restarted_only_where_success_is_possible(tmp_path, monkeypatch):
    monkeypatch.setattr(rounds, "_VALIDATION_SHEEP", 160)
    monkeypatch.setattr(recipe.Recipe, "steps", 160)  # too few to learn, but held to be enough
    with pytest.warns(UserWarning, match="stuck at"):
        run = train(load_scenario(max_steps=900), tmp_path / "possible", steps=160)
    assert len(run.training["restarts"]) == recipe.MOST_RESTARTS
    assert train(QUICK, tmp_path / "impossible", steps=160).training["restarts"] == []


def test_giving_up_on_beaten_pairs_never_changes_the_choice(tmp_path, monkeypatch):
    validate, given_up = rounds.Training._validate, []

    def checked(self, vectors, to_beat=np.inf):
        trial = validate(self, vectors, to_beat)
        networks = {name: x.network(vectors[name]) for name, x in self.learners.items()}
        steps = play(Controller.of(networks), self.recipe.scenario, self.validation_seeds).steps
        assert trial.steps == (steps.mean() if steps.mean() <= to_beat else np.inf)
        given_up.append(trial.steps == np.inf)
        return trial

    monkeypatch.setattr(rounds, "_VALIDATION_SHEEP", 320)
    monkeypatch.setattr(rounds.Training, "_validate", checked)
    train(load_scenario(max_steps=900), tmp_path, seed=5, steps=32_000)
    assert 0 < sum(given_up) < 6 and len(given_up) == 4 + 6


def test_a_failure_in_the_round_ahead_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    calls, threads = [], threading.active_count()

    def brittle(before, after):
        calls.append(len(before))
        return np.full(len(before), np.nan if len(calls) > 25 else 1.0)

    monkeypatch.setattr(recipe, "ROUND_STEPS", 160)
    with pytest.raises(SettingError, match="NaN"):
        train(QUICK, tmp_path, steps=800, reward={"drive": brittle})
    curve = (tmp_path / "learning_curve.csv").read_text().splitlines()
    assert [row.split(",")[0] for row in curve[1:]] == ["160", "320"]
    assert (tmp_path / "checkpoint.npz").exists() and threading.active_count() <= threads
