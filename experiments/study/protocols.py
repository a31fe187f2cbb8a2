"""The jobs that each kind of problem needs."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from agents import load_run
from agents.control.heuristic import HEURISTICS, ROUTED
from experiments.runner import Blob, Job
from experiments.study import costs
from experiments.study.data_sets import DATA_SETS, PAPER_SCALE, SYNTHETIC
from experiments.study.description import (
    BEHAVIOUR_SUFFIXES,
    PAPER,
    DataProblem,
    EnsembleProblem,
    NetworkProblem,
    Problem,
    ScalingProblem,
    ShepherdingProblem,
    Study,
    TableProblem,
    Variant,
)
from experiments.study.jobs import networks
from experiments.study.jobs.herding import herd
from experiments.study.jobs.packing import NETWORK, packed, packed_table
from experiments.study.jobs.pruning import check_prunable
from experiments.study.plan import Plan, Planner, Stream, Target
from experiments.study.sources import MissingDataError, NotFetchedError, Sources
from experiments.study.study_file import within
from extraction import InputError, load_network
from extraction.errors import UnsuitedError
from extraction.methods import check_suited
from extraction.methods.method import Workload
from extraction.methods.settings import SELECTIONS
from shepherd_env.scenario import scenario_settings


def _splits(
    planner: Planner, problem: DataProblem, count: int
) -> Iterator[tuple[int, Blob, Workload]]:
    """Each split's number and table. P2 is drawn anew for each."""
    for split in range(1, count + 1):
        if split == 1 or problem.data == SYNTHETIC:
            try:
                seed = planner.seed(Stream.DATA, split)
                table = planner.sources.table(problem, seed, planner.protocol == PAPER)
                blob, (rows, inputs) = Blob.of(packed_table(table)), table.states.shape
            except NotFetchedError:
                planner.plan.to_download += [problem.name] * planner.is_main
                known = DATA_SETS[str(problem.data)]
                blob, inputs = Blob.of(known.name.encode()), known.shape[1] - 1
                rows = min(known.rows_read(problem.rows), problem.rows or known.shape[0])
        yield split, blob, Workload(rows * 4 // 5, inputs)


def _fitted(
    planner: Planner,
    problem: DataProblem,
    split: tuple[int, Blob, Workload],
    number: int,
    **options: Any,
) -> Target:
    (split_number, blob, size), most = split, problem.samples
    place = {"split": split_number, "network": number}
    options["split_seed"] = planner.seed(Stream.SPLIT, split_number)
    options["seed"] = planner.seed(Stream.NETWORK, split_number, number)
    seconds, data = costs.fitting(size, options.get("schedule")), {"table": blob}
    job = planner.add(
        "network", place, seconds, networks.fit_classifier, settings=options, data=data
    )
    return Target(job, place, size._replace(states=min(most or size.states, size.states)), most)


def _schedule(planner: Planner, problem: TableProblem) -> dict[str, Any]:
    known = DATA_SETS.get(str(problem.data))
    usual = (known.paper_scale if known else PAPER_SCALE) if planner.protocol == PAPER else None
    scale = problem.scale or usual or "standard"
    schedule = {"epochs": problem.epochs, "rate": problem.learning_rate, "batch": problem.batch}
    return schedule | ({} if scale == "standard" else {"scale": scale})  # older keys hold none


def _table(planner: Planner, problem: TableProblem) -> None:
    schedule = _schedule(planner, problem)
    for split in _splits(planner, problem, problem.splits):
        for number in range(1, problem.networks + 1):
            target = _fitted(
                planner, problem, split, number, hidden=problem.hidden, schedule=schedule
            )
            target = dataclasses.replace(target, rank=(number - 1) * problem.splits + split[0])
            for method in planner.methods:
                planner.extract(target, method)
            planner.explain(target, problem.explanations * (split[0] == number == 1))


def _swept(planner: Planner) -> list[Variant]:
    """One variant of significance for each selection, and by preference the one of that name."""
    plain = planner.plan.study.methods.get("significance", Variant("significance", "significance"))
    used = [method for method in planner.methods if method.use == "significance"]
    by_selection = {x.selection: x for x in sorted(used or [plain], key=lambda x: x == plain)}
    return [by_selection[name] for name in reversed(SELECTIONS) if name in by_selection]


def _ensemble(planner: Planner, problem: EnsembleProblem) -> None:
    for split in _splits(planner, problem, problem.ensembles):
        target = _fitted(
            planner, problem, split, 1, hidden=problem.hidden, ensemble=problem.members
        )
        for method in planner.methods:
            planner.extract(target, method)
        for method, threshold in itertools.product(_swept(planner), problem.thresholds):
            kept = {key: x for key, x in method.settings.items() if key in ("bins", "selection")}
            step = dataclasses.replace(method, settings=kept | {"threshold": threshold})
            placed = dataclasses.replace(target, place={**target.place, "value": threshold})
            planner.extract(placed, step, stage="sweep")


def _policies(planner: Planner, problem: ShepherdingProblem, number: int) -> Job:
    place = {"network": number}
    if problem.run:
        pair = load_run(problem.run).networks
        if planner.protocol == PAPER and any(method.record.exact for method in planner.methods):
            for network in pair.values():
                check_prunable(network)
        data = {f"{name}.npz": Blob.of(packed(network)) for name, network in pair.items()}
        return planner.add("network", place, 0, networks.given_networks, data=data)
    settings = {key: getattr(problem, key) for key in ("frame", "hidden", "steps")}
    settings["scenario"] = scenario_settings(problem.scenario)
    settings["seed"] = planner.seed(Stream.NETWORK, number)
    seconds = costs.training(problem.steps)
    return planner.add("network", place, seconds, networks.train_policies, settings=settings)


def _herd(
    planner: Planner, problem: ShepherdingProblem, place: dict[str, Any], needs: Mapping[str, Job]
) -> None:
    """All that is taken from one pair of networks plays the same episodes."""
    if not planner.is_main:
        return
    settings = {"frame": problem.frame} if needs else {"heuristic": place["method"]}
    played = {
        "scenario": scenario_settings(problem.scenario),
        "episodes": problem.episodes,
        "seed": planner.seed(Stream.EPISODES, place["network"]),
    }
    seconds = costs.herding(problem.episodes, problem.scenario.sheep)
    planner.add("herding", place, seconds, herd, settings=settings | played, needs=needs)


def _shepherding(planner: Planner, problem: ShepherdingProblem) -> None:
    size = Workload(problem.samples, 4, uniform=True)
    routed = bool(problem.scenario.obstacle) and ROUTED not in planner.plan.study.methods
    for number in range(1, problem.networks + 1):
        pair, place = _policies(planner, problem, number), {"network": number}
        for name in (*HEURISTICS, *[ROUTED] * routed):
            _herd(planner, problem, place | {"method": name}, {})
        both = dict.fromkeys(BEHAVIOUR_SUFFIXES, pair)
        _herd(planner, problem, place | {"method": "network"}, both)
        targets = [
            Target(pair, place | {"behaviour": name}, size, problem.samples, f"{name}.npz", number)
            for name in BEHAVIOUR_SUFFIXES
        ]
        for method in planner.methods:
            repeats = (method.record.local and problem.list_extractions) or problem.extractions
            made = [planner.extract(target, method, repeats) for target in targets]
            for extraction, rules in enumerate(zip(*made, strict=True), 1):
                own = {"method": method.name, "extraction": extraction}
                _herd(planner, problem, place | own, dict(zip(both, rules, strict=True)))


def _network(planner: Planner, problem: NetworkProblem) -> None:
    network = load_network(problem.file, low=problem.low, high=problem.high)
    try:
        network.inputs.require_box()
    except InputError:
        raise InputError("Some of its inputs have no bounds. Add low and high.") from None
    for method in planner.methods:
        try:
            check_suited(method.record.name, network)
        except UnsuitedError:
            raise InputError(f"{method.name} does not suit this network. Set methods.") from None
    place, data = {"network": 1}, {NETWORK: Blob.of(packed(network))}
    job = planner.add("network", place, 0, networks.given_networks, data=data)
    size = Workload(problem.samples, len(network.inputs), uniform=True)
    target = Target(job, place, size, problem.samples)
    for method in planner.methods:
        planner.extract(target, method, problem.extractions)
    planner.explain(target, problem.explanations)


def _scaling(planner: Planner, problem: ScalingProblem) -> None:
    for value, number in itertools.product(problem.values, range(1, problem.networks + 1)):
        sized = dataclasses.replace(problem, **{problem.vary: value})  # type: ignore[arg-type]
        place, seed = {"value": value, "network": number}, planner.seed(Stream.NETWORK, number)
        settings = {"units": sized.units, "inputs": sized.inputs, "seed": seed}
        job = planner.add("network", place, 0, networks.random_network, settings=settings)
        size = Workload(sized.samples, sized.inputs, uniform=True)
        target = Target(job, place, size, sized.samples)
        for method in planner.methods:
            if not problem.explanations or not method.record.local:
                planner.extract(target, method)
        planner.explain(target, problem.explanations)


_PLANS: dict[type[Problem], Callable[[Planner, Any], None]] = {
    TableProblem: _table,
    EnsembleProblem: _ensemble,
    ShepherdingProblem: _shepherding,
    NetworkProblem: _network,
    ScalingProblem: _scaling,
}


def make_plan(study: Study, sources: Sources) -> Plan:
    """Every file is read here, so that a bad one is named before any job starts."""
    plan = Plan(study)
    for problem in study.problems:
        with within(f"[[{problem.section}]] {problem.name!r}"):
            try:
                for protocol in problem.protocols:
                    _PLANS[type(problem)](Planner(plan, problem, protocol, sources), problem)
            except MissingDataError as error:
                plan.missing[problem.name] = str(error)
    return plan
