"""`train`: from a scenario to a run."""

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from agents.runs.folders import CHECKPOINT, check_free, check_not_shipped
from agents.runs.run import Run, load_run
from agents.runs.settings import Force
from agents.training.recipe import Recipe
from agents.training.records import Round, checkpoint_recipe, run_recipe
from extraction import InputError
from extraction.files.changing import changing, recover
from extraction.files.writing import PathLike
from shepherd_env import Frame, load_scenario
from shepherd_env.env.task import Reward
from shepherd_env.errors import unknown
from shepherd_env.frames import BEHAVIOURS, get_frame
from shepherd_env.scenario import ScenarioLike


def train(
    scenario: ScenarioLike | None = None,
    out: PathLike = "run",
    seed: int | None = None,
    *,
    hidden: Sequence[int] | None = None,
    steps: int | None = None,
    frame: str | Frame | None = None,
    reward: Reward | Mapping[str, Reward] | None = None,
    resume: bool = False,
    progress: Callable[[Round, int], None] | None = None,
) -> Run:
    """Train the collecting and the driving policy by Double DQN, and write a run.

    If a hidden layer never fires, or the networks stop improving, training restarts with a warning.
    Restarts are listed in `run.training["restarts"]`.

    Args:
        scenario: A name, a TOML file or a `Scenario`. The default is "paddock".
        out: A new or empty folder for the run.
        seed: The default is 0.
        hidden: The hidden layers' widths. The default is (5, 5).
        steps: For each behaviour. The default is 160,000.
        frame: "world", the default; "goal", which follows routes; or one from `make_frame`.
        reward: `reward(before, after)` replaces both built-in rewards, and `{"drive": reward}` one.
        resume: Go on with an interrupted training in `out`, under its stored settings. It ends with
            the networks that it would have reached. So does the same call again, without `reward`.
        progress: Called after each round with the round's figures and the total steps.

    Returns:
        The run.

    Examples:
        >>> from agents import train
        >>> from shepherd_env import Scenario
        >>> train(Scenario(max_steps=50), "trial", hidden=[8], steps=500).drive  # too short to herd
        <Network 4-8-4>
    """
    out, rewards = Path(out), _by_behaviour(reward)
    given: dict[str, Any] = {"seed": seed, "hidden": hidden, "steps": steps, "frame": frame}
    given["scenario"] = None if scenario is None else load_scenario(scenario)
    given = {key: value for key, value in given.items() if value is not None}
    given["rewards"] = {key: getattr(f, "__name__", type(f).__name__) for key, f in rewards.items()}
    if resume and (stored := stored_recipe(out, *_own_code(given))) and (out / "run.json").exists():
        _check_unchanged(stored, dataclasses.replace(stored, **given), out)
        return load_run(out, stored.frame, force=stored.scenario.force)
    check_not_shipped(out)
    with changing(out) as change:
        recipe, goes_on = _recipe(out, given, resume)

        from agents.training.rounds import Training  # imports torch, so bad input is refused first

        with threadpool_limits(1, user_api="blas"):  # the same sums, and so networks, on any cores
            training = Training(recipe, out, rewards)
            if goes_on:
                training.restore()
            with contextlib.closing(training.rounds()) as rounds:
                for restart in rounds:
                    if restart:
                        warnings.warn(str(restart), stacklevel=2)
                    change.keep()
                    if progress:
                        progress(training.curve[-1], training.planned_steps)
        return training.finish()


def _recipe(out: Path, given: dict[str, Any], resume: bool) -> tuple[Recipe, bool]:
    """What to train, and whether that goes on from a checkpoint."""
    unfinished = (out / CHECKPOINT).exists() and not (out / "run.json").exists()
    stored = checkpoint_recipe(out, *_own_code(given)) if unfinished else None
    recipe = dataclasses.replace(stored if resume and stored else Recipe(), **given)
    # The same command again ends with the same networks. A function's name does not show its code.
    has_code = recipe.rewards or any(_own_code(given))
    if stored and (resume or (stored == recipe and not has_code)):
        _check_unchanged(stored, recipe, out)
        return recipe, True
    check_free(out)
    return recipe, False


def _own_code(given: dict[str, Any]) -> tuple[Frame | None, Force]:
    frame = get_frame(given.get("frame", "world"))
    return frame if frame.base else None, getattr(given.get("scenario"), "force", None)


def stored_recipe(out: Path, frame: Frame | None = None, force: Force = None) -> Recipe | None:
    """The settings of the training in `out`, finished or not, with the user's own code."""
    recover(out)
    if (out / "run.json").exists():
        return run_recipe(load_run(out, frame, force=force))
    return checkpoint_recipe(out, frame, force) if (out / CHECKPOINT).exists() else None


def _by_behaviour(reward: Reward | Mapping[str, Reward] | None) -> dict[str, Reward]:
    if not isinstance(reward, Mapping):
        return {} if reward is None else dict.fromkeys(BEHAVIOURS, reward)
    for name in reward.keys() - BEHAVIOURS:
        raise unknown("behaviour", name, BEHAVIOURS)
    return dict(reward)


def _check_unchanged(stored: Recipe, asked: Recipe, out: Path) -> None:
    old, new = (vars(recipe) | vars(recipe.scenario) for recipe in (stored, asked))
    for key in old:
        if key != "scenario" and old[key] != new[key]:
            raise InputError(
                f"{out} was started with {key} = {old[key]}, not {new[key]}. "
                f"Resume with the same settings, or choose another --out."
            )
