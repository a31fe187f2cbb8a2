"""`compact` against VIPER's trees with as many rules, and its time against training's."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from agents import Controller, compare, compare_in_env, load_run, train
from agents.extracting.network import network_extractor
from agents.extracting.run import run_extractor
from agents.rollout.gym_task import GymTask
from experiments.bench.timing import Row, Settings, timed
from extraction import Budget, Rules, load_network
from extraction.evaluation.trials import POLICY
from extraction.methods.measured import Extractor
from extraction.methods.settings import MethodSettings

_SIZES, _ENV_SIZE, _EPISODES = {"paddock": 16, "open": 8}, 16, 100
Lists = dict[str, Rules]


def _against_viper(name: str, extractor: Extractor, fidelity: Callable[[Lists], float]) -> Row:
    from experiments.bench.viper import viper  # scikit-learn is slow to import

    ours = extractor.extractions("compact")
    networks = {key: teacher.network for key, teacher in extractor.teachers.items()}
    leaves, started = {key: len(x.rules) for key, x in ours.items()}, time.perf_counter()
    assert extractor.trials is not None
    trees = viper(extractor.trials(), networks, leaves, extractor.seed)
    seconds = time.perf_counter() - started
    return Row(
        f"compact on {name}, {sum(leaves.values())} rules",
        sum(x.seconds for x in ours.values()),
        "VIPER, with as many leaves",
        seconds,
        at_most=0.5,
        disagreement=1 - fidelity({key: x.rules for key, x in ours.items()}),
        peer_disagreement=1 - fidelity({k: x.rules(networks[k], {}) for k, x in trees.items()}),
    )


def _on_flocks(name: str, seed: int) -> Row:
    run = load_run(name)

    def fidelity(lists: Lists) -> float:
        players = {"network": run.network_controller, "rules": Controller.of(lists, run.frame)}
        return compare(players, run.scenario, _EPISODES, seed=seed)["rules"].fidelity_visited or 0

    extractor = run_extractor(run, MethodSettings(), None, seed, Budget(_SIZES[name]), None)
    return _against_viper(name, extractor, fidelity)


def _in_env(path: Path, seed: int) -> Row:
    env, given = path.stem.partition("_")[2], (MethodSettings(), None, seed, Budget(_ENV_SIZE))
    task = GymTask.of(env)
    extractor = network_extractor(load_network(path), None, task, (None, None), *given, None)

    def fidelity(lists: Lists) -> float:
        network = extractor.teachers[POLICY].network
        found = compare_in_env({"network": network, "rules": lists[POLICY]}, env, seed=seed)
        return found["rules"].fidelity_visited or 0

    return _against_viper(path.stem, extractor, fidelity)


def _against_training(seed: int) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        train("paddock", Path(folder, "warm"), seed=seed, steps=8_000)
        training = timed(lambda: train("paddock", Path(folder, "run"), seed=seed))
        given = MethodSettings(min_fidelity=0.97), None, seed, Budget(), None
        found = run_extractor(load_run(Path(folder, "run")), *given).extractions("compact")
    name = "compact to 97% fidelity, for each policy of a new paddock run"
    return Row(name, found["drive"].seconds, "training the pair", training, at_most=1)


def policies(settings: Settings) -> list[Path]:
    """Named as RL Baselines3 Zoo's are: `dqn_MountainCar-v0.zip` plays in `MountainCar-v0`."""
    return sorted(settings.networks.glob("*_*.zip")) if settings.networks else []


def compact_quality(settings: Settings) -> Iterator[Row]:
    yield from (_on_flocks(name, settings.seed) for name in _SIZES)
    yield from (_in_env(path, settings.seed) for path in policies(settings))
    yield _against_training(settings.seed)
