"""Reading a study file. Every mistake in it is named here, before any job starts."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agents import load_run
from agents.control.heuristic import HEURISTICS
from agents.runs.folders import SHIPPED
from agents.runs.settings import NeedsFrameError
from agents.training.recipe import Recipe
from experiments.study.checks import METHOD_KEYS, NAME, READING_KEYS, TEXT, listed
from experiments.study.data_sets import DATA_SETS, SYNTHETIC
from experiments.study.description import (
    BEHAVIOUR_SUFFIXES,
    HELD_OUT,
    LIST_SETTINGS,
    PAPER,
    SECTIONS,
    DataProblem,
    EnsembleProblem,
    Problem,
    ScalingProblem,
    ShepherdingProblem,
    Study,
    Variant,
)
from extraction import InputError
from extraction.classifiers.fitting import checked_shape
from extraction.files.reading import check_format, reading
from extraction.files.writing import PathLike
from extraction.methods import METHODS
from extraction.methods.settings import MethodSettings
from extraction.tables.options import TableOptions
from shepherd_env import SettingError, load_scenario
from shepherd_env.errors import unknown
from shepherd_env.scenario.schemas import checked, schemas_of
from shepherd_env.scenario.toml_file import parse_toml, read_text

FORMAT, VERSION = "shepherd-study", 1
MAX_FILE_BYTES, MAX_JOBS = 2**18, 200_000
BUILT_IN = {x.stem: x for x in sorted((Path(__file__).parent / "assets/studies").glob("*.toml"))}
_SECTION_KEYS = {
    section: schemas_of(kind) | (READING_KEYS if issubclass(kind, DataProblem) else {})
    for section, kind in SECTIONS.items()
}
_OWN_KEYS = ("name", "data", "file", "run", "low", "high", "vary", "values", *READING_KEYS)
_SHARED_KEYS = {
    key: keys[key] for keys in _SECTION_KEYS.values() for key in keys if key not in _OWN_KEYS
}
_TOP_KEYS = {"title": NAME, "base": listed(TEXT), "only": listed(TEXT)} | _SHARED_KEYS
_TRAINING_KEYS = ("frame", "networks", "hidden", "steps")


class _StudyKeys(NamedTuple):
    """A study whose keys are checked one by one, but not yet together."""

    title: str
    problems: dict[str, tuple[str, dict[str, Any]]]  # by name: the section, and its keys
    methods: dict[str, dict[str, Any]]


@contextlib.contextmanager
def within(place: object) -> Iterator[None]:
    """Start the message of an input error with `place`."""
    try:
        yield
    except (InputError, SettingError) as error:
        raise InputError(f"{place}: {error}") from None


def _with_paths_resolved(keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths are relative to the study file's folder."""
    if "file" in keys:
        keys["file"] = folder / Path(keys["file"]).expanduser()
    if "run" in keys and ((folder / keys["run"]).exists() or not (SHIPPED / keys["run"]).exists()):
        keys["run"] = str(folder / Path(keys["run"]).expanduser())
    if name := keys.get("scenario"):
        keys["scenario"] = load_scenario(folder / name if Path(name).suffix else name)
    return keys


def _default_name(section: str, keys: dict[str, Any]) -> str:
    source = keys.get("data") or keys.get("vary") or ("file" in keys and keys["file"].stem)
    return str(source or section)


def _problem_sections(
    content: dict[str, Any], folder: Path
) -> dict[str, tuple[str, dict[str, Any]]]:
    problems: dict[str, tuple[str, dict[str, Any]]] = {}
    for section in [key for key in content if key in SECTIONS]:
        tables = content.pop(section)
        if not isinstance(tables, list) or not all(isinstance(x, dict) for x in tables):
            raise InputError(f"Start each such problem with [[{section}]], in double brackets.")
        for number, table in enumerate(tables, 1):
            with within(f"[[{section}]] number {number}"):
                keys = _with_paths_resolved(checked(table, _SECTION_KEYS[section]), folder)
                if (name := keys.setdefault("name", _default_name(section, keys))) in problems:
                    raise InputError(f"Two problems are named {name!r}. Give this one a name.")
                for key in [key for key in _TRAINING_KEYS if key in keys and "run" in keys]:
                    raise InputError(f"A run is trained already. Leave out {key}, or run.")
            problems[name] = section, keys
    return problems


def _method_sections(tables: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, dict) or not all(isinstance(x, dict) for x in tables.values()):
        raise InputError("List methods as methods = [...]. Settings go under [method.NAME].")
    variants = {}
    for name, table in tables.items():
        with within(f"[method.{name}]"):
            checked({"Its name": name}, {"Its name": NAME})
            variants[name] = checked(table, METHOD_KEYS)
    return variants


def _content(path: Path) -> dict[str, Any]:
    with reading(path, "a study file"), within(path):
        content = parse_toml(read_text(path, MAX_FILE_BYTES), 'methods = ["c5", "ecdt"]')
        header = {"format": content.pop("format", FORMAT), "version": content.pop("version", 1)}
        check_format(header, FORMAT, VERSION)
    return content


def _study_keys(path: Path) -> _StudyKeys:
    content = _content(path)
    with within(path):
        own = _problem_sections(content, path.parent)
        variants = _method_sections(content.pop("method", {}))
        for key in [key for key in content if key not in _TOP_KEYS]:
            if key in _OWN_KEYS:
                raise InputError(f"{key} belongs to one problem. Put it under its header.")
            raise unknown("key or section", key, [*_TOP_KEYS, *SECTIONS, "method"])
        top = _with_paths_resolved(checked(content, _TOP_KEYS), path.parent)
        for name in [name for name in top.get("base", ()) if name not in BUILT_IN]:
            raise unknown("built-in study", name, BUILT_IN)
        bases = [_study_keys(BUILT_IN[name]) for name in top.get("base", ())]
        inherited = {name: each for base in bases for name, each in base.problems.items()}
        problems = {}
        for name, (section, keys) in (inherited | own).items():
            old_section, old = inherited.get(name, (section, {}))
            shared = {key: value for key, value in top.items() if key in _SECTION_KEYS[section]}
            kept = old if old_section == section else {}
            problems[name] = section, kept | shared | (keys if name in own else {})
        for name in [name for name in top.get("only", ()) if name not in problems]:
            raise unknown("problem in only,", name, problems)
        problems = {name: x for name, x in problems.items() if name in top.get("only", problems)}
        if not problems:
            raise InputError('It has no problem. Add one, such as [[table]] with data = "wine".')
        for key in [key for key in top if key in _SHARED_KEYS]:
            if not any(key in _SECTION_KEYS[section] for section, _ in problems.values()):
                raise InputError(f"None of its problems takes {key}. Leave it out.")
    methods = {name: keys for base in bases for name, keys in base.methods.items()}
    methods |= {name: methods.get(name, {}) | keys for name, keys in variants.items()}
    title = top.get("title", bases[0].title if len(bases) == 1 else path.stem)
    return _StudyKeys(title, problems, methods)


def _variant(name: str, keys: dict[str, Any]) -> Variant:
    settings = dict(keys)
    use = settings.pop("use", name)
    if use not in METHODS:
        raise unknown("method", use, METHODS)
    if name in (*METHODS, *HEURISTICS, "network") and use != name:
        raise InputError(
            f"{name} is the name of another method or controller. Choose another name."
        )
    given = METHODS[use].own(MethodSettings(**settings))
    for key in [key for key, value in settings.items() if key not in given and value is not False]:
        raise InputError(f"{use} has no setting {key}. Leave it out.")
    return Variant(name, use, given)


def _check_data(problem: DataProblem) -> None:
    if (problem.data is None) == (problem.file is None):
        raise InputError("Give either data, the name of a known set, or file, a table of yours.")
    if problem.data not in (None, SYNTHETIC, *DATA_SETS):
        raise unknown("data set", problem.data, [SYNTHETIC, *DATA_SETS])
    if problem.data and problem.reading:
        raise InputError(f"{next(iter(problem.reading))} applies only to a file. Leave it out.")
    if problem.file and "label" not in problem.reading:
        raise InputError("Give label, the column of classes, by its name or its position.")
    TableOptions(**problem.reading)


def _check_protocols(problem: Problem, method: Variant) -> None:
    """Only the paper's lists are made of whole explanations, and only ours choose among them."""
    if "features" in method.settings and HELD_OUT in problem.protocols:
        raise InputError(f'{method.name} sets features, which needs protocol = "paper" alone.')
    if method.record.local and problem.protocols == (PAPER,):
        for key in [key for key in LIST_SETTINGS if key in method.settings]:
            raise InputError(f"The paper's protocol does not read {method.name}'s {key}. Drop it.")


def _problem(section: str, given: dict[str, Any], methods: dict[str, Variant]) -> Problem:
    kind, keys = SECTIONS[section], dict(given)
    if issubclass(kind, DataProblem):
        keys["reading"] = {key: keys.pop(key) for key in given if key in READING_KEYS}
        checked_shape(keys.get("hidden"), None, None)
    if "run" in keys:
        try:
            run = load_run(keys["run"])
        except NeedsFrameError:
            raise InputError(
                "The run has a frame of your own, and a study runs none of your code. "
                "Use shepherd extract and compare on it, with --frame."
            ) from None
        if list(run.networks) != list(BEHAVIOUR_SUFFIXES):
            raise InputError("The run must have a collecting and a driving policy.")
        keys = {"scenario": run.scenario} | keys | {"frame": run.frame.name, "networks": 1}
    for field in dataclasses.fields(kind):
        if field.default is field.default_factory and field.name not in keys:  # both are MISSING
            raise InputError(f"It needs {field.name}. Add that key.")
    problem = kind(**keys)
    for name in problem.methods:
        if name not in methods:
            raise unknown("method", name, methods)
        if isinstance(problem, EnsembleProblem) and not methods[name].record.takes.ensembles:
            raise InputError(f"{name} needs one network, not a vote. Take it out of methods.")
        _check_protocols(problem, methods[name])
    if "paper_lists" in keys and PAPER not in problem.protocols:
        raise InputError('paper_lists needs "paper" in protocol. Add that, or leave it out.')
    if isinstance(problem, DataProblem):
        _check_data(problem)
    if isinstance(problem, ShepherdingProblem):
        Recipe(hidden=problem.hidden)
    if isinstance(problem, ScalingProblem):
        checked({"values": list(problem.values)}, {"values": listed(_SHARED_KEYS[problem.vary])})
    return problem


def _estimated_jobs(problem: Problem) -> int:
    keys = vars(problem)
    repeats = math.prod(keys.get(x, 1) for x in ("splits", "networks", "ensembles", "extractions"))
    each = 1 + len(problem.methods) + len(keys.get("thresholds", ()))
    each *= len(problem.protocols)
    return repeats * each * len(keys.get("values", [0])) * (3 if "episodes" in keys else 1)


def _check_names(problems: list[Problem]) -> None:
    """A shepherding problem takes two more names in the tables, one for each behaviour."""
    names = {problem.name for problem in problems}
    pairs = [x.name for x in problems if isinstance(x, ShepherdingProblem)]
    for name in {pair + suffix for pair in pairs for suffix in BEHAVIOUR_SUFFIXES.values()} & names:
        raise InputError(f"{name!r} is also a shepherding behaviour's name. Choose another.")


def load_study(source: PathLike, seed: int | None = None) -> Study:
    """A built-in study by name, or a TOML file. `seed` replaces every problem's own."""
    path = BUILT_IN.get(str(source), Path(source))
    if not path.suffix and not path.is_file():
        raise InputError(str(unknown("study", str(source), BUILT_IN)))
    given = _study_keys(path)
    seeded = {} if seed is None else checked({"seed": seed}, _SHARED_KEYS)
    methods, problems = {name: Variant(name, name) for name in METHODS}, []
    with within(path):
        for name, keys in given.methods.items():
            with within(f"[method.{name}]"):
                methods[name] = _variant(name, keys)
        for name, (section, keys) in given.problems.items():
            with within(f"[[{section}]] {name!r}"):
                problems.append(_problem(section, keys | seeded, methods))
        _check_names(problems)
        if sum(map(_estimated_jobs, problems)) > MAX_JOBS:
            raise InputError(f"It has over {MAX_JOBS:,} jobs. Lower its repeats.")
    used = {name: methods[name] for problem in problems for name in problem.methods}
    return Study(given.title, tuple(problems), used)
