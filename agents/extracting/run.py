"""`extract_run`: rules for every behaviour of a run, stored in it."""

import warnings
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

from agents.evaluation.fidelity import Reference
from agents.rollout.seeds import WATCHED_EPISODES, episode_seeds, trial_generator
from agents.runs.run import Run, working_on
from agents.trials.flock import FlockTrials
from extraction import Budget, Extraction, InputError
from extraction.errors import BudgetError, UnsuitedError
from extraction.methods import DEFAULT_METHODS, check_settings
from extraction.methods.extracting import check_samples, within
from extraction.methods.measured import Extractor, NotedProgress
from extraction.methods.settings import MethodSettings
from extraction.methods.sharing import started
from extraction.methods.teacher import Teacher


def run_extractor(
    run: Run,
    settings: MethodSettings,
    samples: int | None,
    seed: int,
    budget: Budget,
    progress: NotedProgress | None,
) -> Extractor:
    """Its rules are measured on the episodes that `compare` watches."""
    seeds = episode_seeds(seed, WATCHED_EPISODES)
    visited = Reference.watched(run.network_controller, run.scenario, seeds, seed).visited
    teachers = {name: Teacher(x, visited=visited.get(name)) for name, x in run.networks.items()}

    def trials() -> FlockTrials:
        return FlockTrials(run, [run.scenario], trial_generator(seed))

    return Extractor(teachers, settings, samples, seed, budget, trials, progress)


def extract_run(
    run: Run,
    methods: str | Sequence[str] | None = None,
    *,
    samples: int | None = None,
    simplify: bool = False,
    overwrite: bool = False,
    seed: int = 0,
    max_rules: int | None = None,
    budget: Budget = Budget(),  # noqa: B008
    progress: NotedProgress | None = None,
    pool: Executor | None = None,
    **settings: Any,
) -> dict[str, dict[str, Extraction]]:
    """Extract, measure and store rules for each behaviour, as `shepherd extract RUN` does.

    If it fails, the run is as it was.

    Args:
        run: A run of your own. Copy a shipped one first.
        methods: One name or several. The default is those of "ecdt", "compact", "cnet" and "c5"
            that suit the networks, with a warning for any other. It keeps a stored "compact".
        samples: The number of states that approximate methods learn from.
        simplify: Apply `Rules.simplified`, and store the rules as `METHOD-simple`.
        overwrite: Replace other rules of the same name.
        seed: For every random choice.
        max_rules: For each behaviour, as in `extraction.extract`.
        budget: The limits on the rules' size.
        progress: Called with the work done, the likely total and a note.
        pool: Worker processes, which make the "cnet" and "c5" rules while this one makes the rest.
        **settings: The methods' own, as in `extraction.extract`.

    Returns:
        The extractions, by the rules' name in the run and then by behaviour.

    Examples:
        >>> from agents import extract_run, load_run
        >>> found = extract_run(load_run("paddock").copy("mine"), "ecdt")
        >>> found["ecdt"]["drive"].measurement.visited.fidelity
        1.0
    """
    if not isinstance(run, Run):
        raise InputError("extract_run takes load_run(path). For one network, use extract_network.")
    names = [methods] if isinstance(methods, str) else methods or DEFAULT_METHODS
    own = MethodSettings(**settings)
    check_settings(own, names)
    check_samples(samples)
    with working_on(run):
        if not (methods or overwrite or simplify) and "compact" in run.rule_names():
            names = [name for name in names if name != "compact"]  # its size was someone's choice
            message = "The run's compact rules are kept. To replace them, add --force."
            warnings.warn(message, stacklevel=2)
        extractor = run_extractor(run, own, samples, seed, within(budget, max_rules), progress)
        done, finishers = {}, started(extractor, names, simplify, pool)
        for method in names:
            try:
                results = finishers[method]()
            except (UnsuitedError, BudgetError) as error:
                if methods:
                    raise
                warnings.warn(f"No {method} rules: {error}", stacklevel=2)
                continue
            is_set = any(x.rules.origin.get("rule_set") for x in results.values())
            done[method + "-set" * is_set + "-simple" * simplify] = results
        for name, results in done.items():
            run.save_rules(name, {key: x.rules for key, x in results.items()}, overwrite=overwrite)
    return done
