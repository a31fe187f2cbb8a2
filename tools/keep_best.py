"""Put the shipped short lists back into rebuilt runs, unless the new ones are clearly better.

The search for a short list is noisy, and differs between processors. The shipped ones were picked
from several, so one more search should not undo that. Usage: keep_best.py SHIPPED REBUILT
"""

import shutil
import sys
from pathlib import Path

import numpy as np

from agents import Run, compare, load_run
from extraction.models.digest import DIGEST, network_origin
from shepherd_env import Scenario

SEARCHED = ("compact", "small", "smooth")
TRAINED = ("run.json", "learning_curve.*", "*/network.npz", "*/dqn.zip")
SEED, EPISODES = 99, 1_500  # no documented figure uses this seed
CLEARLY = 0.97  # of the steps


def is_better(old: Run, new: Run, name: str) -> bool:
    """With no more rules: a copy must be more faithful, and a tuned list clearly quicker."""
    origin = new.rules(name, "drive").origin
    worlds = [Scenario(**keys) for keys in origin.get("scenarios", ())] or [new.scenario]
    players = {"old": old.controller(name), "new": new.controller(name)}
    tables = [
        compare(
            players, world, EPISODES // len(worlds), seed=SEED, reference=new.network_controller
        )
        for world in worlds
    ]
    before, after = ([table[key] for table in tables] for key in players)
    if (after[0].rules or 0) > (before[0].rules or 0):
        return False
    if not after[0].tuned:
        kinds = ("fidelity", "fidelity_visited")
        return all(getattr(after[0], x) > getattr(before[0], x) + 0.002 for x in kinds)
    # A failure counts as the step limit.
    ratios = [x.steps.mean() / y.steps.mean() for x, y in zip(after, before, strict=True)]
    return bool(np.mean(ratios) < CLEARLY and np.median(ratios) < CLEARLY)


def keep_best(old: Run, new: Run) -> None:
    alike = all(
        network_origin(x) == network_origin(new.networks[b]) for b, x in old.networks.items()
    )
    print(f"{new.path.name}: the networks {'are the same' if alike else 'differ'}")
    if alike:  # a stored study knows a network by its file's bytes
        for file in (x for pattern in TRAINED for x in old.path.glob(pattern)):
            shutil.copy(file, new.path / file.relative_to(old.path))
    for name in (x for x in SEARCHED if x in old.rule_names() and x in new.rule_names()):
        kept = {behaviour: old.rules(name, behaviour) for behaviour in old.networks}
        # A tuned list is no copy, and so outlives the networks that it began from.
        if (alike or kept["drive"].tuned) and not is_better(old, new, name):
            for rules in () if alike else kept.values():
                rules.origin.pop(DIGEST, None)
            new.save_rules(name, kept, overwrite=True)
            print(f"  {name} is kept", flush=True)
        else:
            print(f"  {name} is NEW: measure its figures again", flush=True)


if __name__ == "__main__":
    shipped, rebuilt = map(Path, sys.argv[1:])
    for folder in sorted(shipped.glob("*/run.json")):
        keep_best(load_run(folder.parent), load_run(rebuilt / folder.parent.name))
