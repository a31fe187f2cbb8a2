"""What a release offers to programs: names, parameters, flags, JSON keys and study job keys.

`python -m tests.releases.surface FILE` records it. `tests/test_promises.py` holds every later
version to each file in this folder, so a recorded file is never edited.
"""

import contextlib
import dataclasses
import importlib
import inspect
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import gymnasium
import typer

from experiments import cli
from extraction.methods import METHODS

HERE = Path(__file__).parent
FORMATS = HERE.with_name("formats")
MODULES = (
    "shepherd_env", "extraction", "agents",
    "experiments.figures", "experiments.replay", "experiments.results", "experiments.study",
)  # fmt: skip
STUDIES = {"quick": "quick", "study.toml": str(HERE / "study.toml")}

# In order, in one folder that starts with the files that `json_keys` copies.
COMMAND_LINES = (
    "import --out imported --collect run/collect/network.npz --drive run/drive/network.npz",
    "extract imported --method ecdt,cnet,significance --samples 200",
    "extract run/drive/network.npz --method c5 --samples 200 --simplify --out drive.json",
    "fit table.csv --label paid --hidden 3 --out paid.npz",
    "extract paid.npz --data table.csv --method significance --sweep sweep.png --out paid.json",
    "compare paid.npz paid.json --data table.csv",
    "compare paddock --controllers heuristic,network,small --episodes 4",
    "compare paddock --controllers network,small --episodes 3 --sheep 5,10 --neighbours 4,8",
    "extract pole.npz --env CartPole-v1 --method c5 --samples 200 --out pole.json",
    "compare pole.npz pole.json --env CartPole-v1 --episodes 3",
    "distill pole.npz --env CartPole-v1 --max-rules 2 --episodes 3",
    "distill paddock --out copied --no-tune --max-rules 2 --episodes 3",
    "show paddock --method small",
    "explain paddock --behaviour drive --method ecdt --at=12,-130,90,-135",
    "explain paddock --behaviour drive --method lime --samples 100 --at=12,-130,90,-135",
    "certify paddock --method small --against network --behaviour drive",
    "certify open --method small --property open",
    "export open --method small --out dog.c",
    "plot paddock --method small --behaviour drive --out map.png",
    "replay paddock --controller small --against heuristic --sheep 5 --out episode.html",
    "train --out run --resume",
    "study quick --dry-run",
)


def parameters(function):
    """Each parameter's name, kind and default."""
    return [
        [x.name, x.kind.name, None if x.default is x.empty else _default(x.default)]
        for x in inspect.signature(function).parameters.values()
    ]


def _default(value):
    return "a function" if inspect.isfunction(value) else repr(value)


def _is_ours(thing):
    return getattr(thing, "__module__", "").split(".")[0] in (*MODULES[:3], "experiments")


def _members(kind):
    ours = [base for base in kind.__mro__ if _is_ours(base)]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    return sorted(name for name in names if not name.startswith("_"))


def names():
    """Every public callable and method with its parameters, and every attribute with None."""
    found = {}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            path, thing = f"{module.__name__}.{name}", getattr(module, name)
            is_error = inspect.isclass(thing) and issubclass(thing, BaseException)
            found[path] = None if is_error else parameters(thing)
            for member in _members(thing) if inspect.isclass(thing) else ():
                held = getattr(thing, member, None)
                found[f"{path}.{member}"] = parameters(held) if callable(held) else None
    return found


def returned():
    """The attributes of objects that public functions return, though their types have no name."""
    import agents
    import extraction

    run, state = agents.load_run("paddock"), [12, -130, 90, -135]
    rules = run.rules("small", "drive")
    sweep = agents.compare_across({x: run.controller(x) for x in ("network", "small")}, episodes=2)
    in_env = agents.compare_in_env({"pole": pole_balancer()}, "CartPole-v1", 2)
    explanation = extraction.explain(rules, state)
    objects = {
        "run": run,
        "network": run.drive,
        "rules": rules,
        "rule": rules.rule(1),
        "condition": rules.rule(1).conditions[0],
        "cell": next(rules.cells()),
        "point": next(iter(sweep.points)),
        "difference": sweep.first["small"].success_difference,
        "result in an environment": in_env["pole"],
        "range": explanation.ranges[0],
        "counterfactual": explanation.counterfactual,
        "state": agents.record(agents.Heuristic(), "paddock").states,
    }
    own = {name: {*_members(type(x)), *getattr(x, "__dict__", ())} for name, x in objects.items()}
    return {name: sorted(x for x in found if not x.startswith("_")) for name, found in own.items()}


def pole_balancer():
    from extraction import Inputs, Layer, Network

    layers = [Layer([[0, 0, 1, 0], [0, 0, -1, 0]], [0, 0], "relu"), Layer([[0, 1], [1, 0]], [0, 0])]
    return Network(layers, Inputs([-5] * 4, [5] * 4))


def flags():
    """Each command's flags and arguments, with their defaults."""
    return {
        f"{name} {flag}": repr(option.default)
        for name, command in typer.main.get_command(cli.app).commands.items()
        for option in command.params
        for flag in (*option.opts, *option.secondary_opts)
    }


def key_paths(content, path=""):
    if isinstance(content, dict):
        for key, value in content.items():
            yield f"{path}/{key}"
            yield from key_paths(value, f"{path}/{key}")
    elif isinstance(content, list):
        for value in content:
            yield from key_paths(value, f"{path}[]")


def as_json(*arguments):
    with contextlib.redirect_stdout(printed := io.StringIO()):
        status = cli.run([*arguments, "--json"])
    assert status in (0, 1), arguments  # a proof may fail
    return json.loads(printed.getvalue())


def json_keys(lines):
    """The keys that each command line prints."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(FORMATS / "v1" / "run", "run")
        shutil.copy(FORMATS / "v2" / "table.csv", ".")
        pole_balancer().save("pole.npz")
        return {line: sorted(set(key_paths(as_json(*line.split())))) for line in lines}


def scenarios():
    from shepherd_env import load_scenario

    named = {x: dataclasses.asdict(load_scenario(x)) for x in ("paddock", "open", "scattered")}
    return json.loads(json.dumps(named))


def environments():
    return sorted(name for name in gymnasium.registry if name.startswith("Shepherd"))


def job_keys():
    from experiments.study.run import plan_study

    plans = {name: plan_study(source, None, fetch=False) for name, source in STUDIES.items()}
    return {name: sorted({x.job.key for x in plan.entries}) for name, plan in plans.items()}


def record(path):
    parts = {"names": names(), "returned": returned(), "flags": flags()}
    parts |= {"json": json_keys(COMMAND_LINES), "jobs": job_keys(), "scenarios": scenarios()}
    parts["method_versions"] = {name: method.version for name, method in METHODS.items()}
    sections = [
        f'"{title}": {{\n' + ",\n".join(f"  {json.dumps({k: v})[1:-1]}" for k, v in part.items())
        for title, part in parts.items()
    ]
    ids = f'"environments": {json.dumps(environments())}'
    Path(path).write_text("{\n" + "\n},\n".join([*sections, ids]) + "\n}\n")


if __name__ == "__main__":
    record(sys.argv[1])
