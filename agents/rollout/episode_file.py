"""An episode's fields as a `.npz` file, and its positions as a CSV log."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agents.control.controller import Controller
from agents.control.heuristic import Heuristic
from agents.logs.placing import scenario_anywhere
from agents.logs.rows import COLUMNS
from extraction import Ensemble, Network, Rules, load_model
from extraction.files.reading import DamageError, check_format, read_arrays, reading
from extraction.files.writing import write_arrays
from shepherd_env import State
from shepherd_env.env.flocks import MAX_SEED
from shepherd_env.errors import whole_number
from shepherd_env.frames import BEHAVIOUR_CODES
from shepherd_env.scenario import scenario_settings
from shepherd_env.state import seen_by

FORMAT, VERSION = "shepherd-episode", 1
# Each array that a dog or an agent has for each step: its kinds of number, and its dimensions.
_BY_STEP = {
    "behaviours": ("U", (1,)),
    "headings": ("f", (2,)),
    "inputs": ("f", (2,)),
    "moves": ("fi", (1, 2)),
    "planned": ("b", (1,)),
    "logged": ("b", (1,)),
    "rewards": ("f", (1,)),
}


def log_lines(states: State) -> Iterator[str]:
    """Times count steps. Positions keep every digit."""
    sheep, dogs = states.sheep.shape[1], states.dogs.shape[1]
    names = [f"sheep{number}" for number in range(1, sheep + 1)]
    names += [f"dog{number}" for number in range(1, dogs + 1)] if dogs > 1 else ["dog"]
    yield ",".join(COLUMNS) + "\n"
    for step, places in enumerate(np.hstack([states.sheep, states.dogs])):
        rows = zip(names, places.tolist(), strict=True)
        yield "".join(f"{step},{name},{x!r},{y!r}\n" for name, (x, y) in rows)


def _packed(model: Any) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.npz"))
        return np.frombuffer(path.read_bytes(), np.uint8)


def _unpacked(packed: np.ndarray) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.npz")).write_bytes(packed.tobytes())
        return load_model(path)


def _stored_controller(controller: Any) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    """Its description and its models. One that has the user's own code is left out."""
    if type(controller) is Heuristic:
        return {"heuristic": vars(controller)}, {}
    about, models = {"frame": None}, {"whole": controller}
    if type(controller) is Controller and not (controller.switch or controller.frame.base):
        about, models = {"frame": controller.frame.name}, controller.policies  # type: ignore[dict-item]
    if not all(type(model) in (Rules, Network, Ensemble) for model in models.values()):
        return None, {}
    return about, {f"policy.{name}": _packed(model) for name, model in models.items()}


def _controller(about: dict[str, Any] | None, arrays: dict[str, Any]) -> Any:
    if about is None:
        return None
    if "heuristic" in about:
        return Heuristic(**about["heuristic"])
    if about["frame"] is None:
        return _unpacked(arrays["policy.whole"])
    names = [name for name in BEHAVIOUR_CODES if f"policy.{name}" in arrays]
    return Controller.of({x: _unpacked(arrays[f"policy.{x}"]) for x in names}, about["frame"])


def write_episode(episode: Any, path: Path) -> None:
    about, arrays = _stored_controller(episode.controller)
    header = {"format": FORMAT, "version": VERSION, "controller": about}
    header |= {name: getattr(episode, name) for name in ("seed", "env", "terminated", "notes")}
    for name in _BY_STEP:
        if getattr(episode, name) is not None:
            arrays[name] = np.stack([getattr(each, name) for each in episode.team])
    if episode.env:
        pictures = episode.pictures
        arrays["pictures"] = np.frombuffer(b"".join(pictures.values()), np.uint8)
        header["pictures"] = [[step, len(each)] for step, each in pictures.items()]
    else:
        header["scenario"] = scenario_settings(episode.scenario)
        arrays |= {"sheep": episode.states.sheep, "dogs": episode.states.dogs}
    write_arrays(path, arrays, header)


def numbered(states: State, seed: int) -> State:
    """Make these the states of one episode, in order."""
    states._status["seed"], states._status["step"] = seed, np.arange(len(states))[:, None]
    return states


def _by_step(arrays: dict[str, Any], needed: tuple[str, ...], shape: tuple) -> dict[str, Any]:
    found = {name: arrays[name] for name in _BY_STEP if name in arrays or name in needed}
    for name, array in found.items():
        kinds, dimensions = _BY_STEP[name]
        fits = array.shape[:2] == shape and array.ndim - 1 in dimensions and array.size
        if not fits or array.dtype.kind not in kinds:
            raise DamageError(f"{name} does not have one entry for each step")
        if array.dtype.kind == "f" and name != "inputs" and not np.isfinite(array).all():
            raise DamageError(f"{name} is not finite")
    if not np.isin(found["behaviours"], list(BEHAVIOUR_CODES)).all():
        raise DamageError("it names an unknown behaviour")
    return found


def read_episode(path: Path) -> list[dict[str, Any]]:
    """The fields of each dog's episode."""
    with reading(path, "an episode"):
        arrays, header = read_arrays(path)
        check_format(header, FORMAT, VERSION)
        seed, shape = whole_number("seed", header["seed"], 0, MAX_SEED), arrays["behaviours"].shape
        shared = dict.fromkeys(("states", "headings", "inputs", "moves"))
        shared |= {"controller": _controller(header["controller"], arrays), "seed": seed}
        shared |= {"notes": tuple(map(str, header["notes"]))}
        if header["env"]:
            found = _by_step(arrays, ("inputs", "moves", "rewards"), (1, *shape[1:2]))
            stream = io.BytesIO(arrays["pictures"].tobytes())
            shared["pictures"] = {int(step): stream.read(size) for step, size in header["pictures"]}
            shared |= {"env": str(header["env"]), "terminated": bool(header["terminated"])}
            return [shared | {name: array[0] for name, array in found.items()}]
        scenario = scenario_anywhere(**header["scenario"] | {"force": None})
        states = numbered(State.from_positions(scenario, arrays["sheep"], arrays["dogs"]), seed)
        found = _by_step(arrays, ("headings", "planned"), (scenario.dogs, len(states) - 1))
    return [
        shared
        | {"states": seen_by(states, dog), "noise": scenario.noise}
        | {name: array[dog] for name, array in found.items()}
        for dog in range(scenario.dogs)
    ]
