"""`extract_run`: rules for every behaviour of a run, stored in it."""

import warnings
from collections.abc import Sequence
from typing import Any

from agents.evaluation.fidelity import Reference
from agents.rollout.seeds import WATCHED_EPISODES, episode_seeds
from agents.runs.run import Run
from extraction import Budget, Extraction, InputError
from extraction.errors import BudgetError, UnsuitedError
from extraction.methods import DEFAULT_METHODS, check_settings
from extraction.methods.extracting import check_samples
from extraction.methods.measured import NotedProgress, measured_extraction
from extraction.methods.settings import MethodSettings
from extraction.methods.teacher import Teacher


def _noting(progress: NotedProgress | None, stage: str) -> NotedProgress | None:
    return progress and (lambda done, total, note: progress(done, total, f"{stage} {note}".strip()))


def extract_run(
    run: Run,
    methods: str | Sequence[str] | None = None,
    *,
    samples: int | None = None,
    simplify: bool = False,
    overwrite: bool = False,
    seed: int = 0,
    budget: Budget = Budget(),  # noqa: B008
    progress: NotedProgress | None = None,
    **settings: Any,
) -> dict[str, dict[str, Extraction]]:
    """Extract, measure and store rules for each behaviour, as `shepherd extract RUN` does.

    Args:
        run: A run of your own. Copy a shipped one first.
        methods: One name or several. The default is those of "ecdt", "cnet" and "c5" that suit the
            networks, with a warning for any other.
        samples: The number of uniform states that approximate methods learn from.
        simplify: Apply `Rules.simplified`, and store the rules as `METHOD-simple`.
        overwrite: Replace other rules of the same name.
        seed: For every random choice.
        budget: The limits on the rules' size.
        progress: Called with the work done, the likely total and a note.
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
    run.check_writable()
    seeds = episode_seeds(seed, WATCHED_EPISODES)
    visited = Reference.watched(run.network_controller, run.scenario, seeds, seed).visited
    done = {}
    for method in names:
        try:
            results = {
                behaviour: measured_extraction(
                    Teacher(network, visited=visited.get(behaviour)), method, own,
                    samples=samples, seed=seed, budget=budget, simplify=simplify,
                    progress=_noting(progress, f"{method} for {behaviour}"),
                )
                for behaviour, network in run.networks.items()
            }  # fmt: skip
        except (UnsuitedError, BudgetError) as error:
            if methods:
                raise
            warnings.warn(f"No {method} rules: {error}", stacklevel=2)
            continue
        rules = {behaviour: result.rules for behaviour, result in results.items()}
        name = method + "-set" * any(x.origin.get("rule_set") for x in rules.values())
        name += "-simple" * simplify
        run.save_rules(name, rules, overwrite=overwrite)
        done[name] = results
    return done
