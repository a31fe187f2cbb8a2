"""A run: a folder with a scenario, its networks and their rules."""

import contextlib
import copy
import dataclasses
import importlib.metadata
import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agents.control.controller import Controller, Policy, made_for
from agents.control.heuristic import HEURISTICS, ROUTED, Heuristic
from agents.control.scaling import rescaled_policy, scale_between, warn_if_out_of_proportion
from agents.control.steering import ControllerLike
from agents.runs.folders import (
    check_free,
    check_rules_name,
    find_run,
    is_rules_name,
    is_shipped,
    is_text,
    new_run,
)
from agents.runs.settings import (
    Force,
    format_version,
    frame_settings,
    stored_frame,
    stored_scenario,
)
from extraction import InputError, Network, Rules, load_network, load_rules
from extraction.files.changing import OURS, changing, remove
from extraction.files.reading import check_format, read_json, reading
from extraction.files.writing import PathLike, replacing, write_text
from extraction.models.digest import DIGEST, network_origin
from extraction.rules.storage import SUFFIXES, fits_json
from shepherd_env import Frame, Scenario, load_scenario
from shepherd_env.errors import unknown
from shepherd_env.frames.frame import COMPASS_AXES
from shepherd_env.scenario import ScenarioLike, scenario_settings

FORMAT, VERSION = "shepherd-run", 3
_PACKAGES = ("shepherd-rules", "stable-baselines3", "gymnasium", "torch", "numpy", "numba")


@dataclasses.dataclass(frozen=True, eq=False)
class Run:
    """A folder with a scenario, its networks and their rules, from `load_run` or `train`.

    Attributes:
        path: The folder.
        scenario: What the networks were trained or imported for.
        frame: What they see, and what their moves mean.
        seed: The training's seed, or None for an imported run.
        networks: By behaviour.
        training: How it was trained, with any `restarts`, or None.
        scale: If it is `rescaled`, what the lengths in the folder's files are multiplied by.

    Examples:
        >>> from agents import load_run
        >>> run = load_run("open")
        >>> run.rule_names()
        ['c5', 'cnet', 'compact', 'ecdt', 'small', 'smooth']
        >>> run.controller("small/network").policies
        {'collect': <Rules: 4 by distill>, 'drive': <Network 4-5-5-4>}
    """

    path: Path
    scenario: Scenario = dataclasses.field(repr=False)
    frame: Frame
    seed: int | None
    networks: dict[str, Network]
    training: dict[str, Any] | None = dataclasses.field(repr=False)
    scale: float | None = dataclasses.field(default=None, repr=False)

    @property
    def collect(self) -> Network:
        """The collecting network."""
        return self.networks["collect"]

    @property
    def drive(self) -> Network:
        """The driving network."""
        return self.networks["drive"]

    @property
    def network_controller(self) -> Controller:
        """The networks as a controller."""
        return made_for(self.scenario, Controller.of(self.networks, self.frame))

    @property
    def shipped(self) -> bool:
        """Whether it comes with the package, and so is never written to."""
        return is_shipped(self.path)

    def _rule_files(self, behaviour: str) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for file in sorted((self.path / behaviour).iterdir()):
            if file.suffix.lower() in SUFFIXES and is_rules_name(file.stem):
                files.setdefault(file.stem, []).append(file)
        return files

    def rule_names(self) -> list[str]:
        """List the stored rules.

        Returns:
            The names under which every behaviour has rules.
        """
        return sorted(set.intersection(*(set(self._rule_files(name)) for name in self.networks)))

    def rules_path(self, name: str, behaviour: str) -> Path | None:
        """Find the file of some rules. A text that shares its name with another file is refused.

        Args:
            name: The rules' name.
            behaviour: Whose rules.

        Returns:
            The file, or None.
        """
        files = self._rule_files(behaviour).get(name, [])
        if files[1:] and any(map(is_text, files)):
            raise InputError(
                f"{files[0]} and {files[-1].name} are both named {name!r}, so it is unclear which "
                f"should run. Rename or remove one."
            )
        return files[0] if files else None

    def rules(self, name: str, behaviour: str) -> Rules:
        """Read one behaviour's rules.

        Args:
            name: Such as "ecdt", or a mix such as "c5/ecdt".
            behaviour: Whose rules.

        Returns:
            The rules.
        """
        if behaviour not in self.networks:
            raise unknown("behaviour", behaviour, self.networks)
        if len(mix := name.split("/")) == len(self.networks):
            name = mix[list(self.networks).index(behaviour)]
        path = self.rules_path(name, behaviour)
        if path is None:
            known = ", ".join(sorted(self._rule_files(behaviour))) or "none"
            raise InputError(
                f"{self.path} has no {behaviour} rules named {name!r} (it has {known}). "
                f"Make rules with: shepherd extract {self.path}"
            )
        rules = load_rules(path)
        if is_text(path):
            self._check_names(path, rules, behaviour)
        if self.scale:
            rules = rescaled_policy(rules, self.frame, behaviour, self.scale)
            if DIGEST in rules.origin:
                rules.origin |= network_origin(self.networks[behaviour])
        return rules

    def rescaled(self, scenario: ScenarioLike) -> "Run":
        """Move the run to an arena of another size. `copy` stores the result.

        Args:
            scenario: Its `repulsion_range`, over the run's, multiplies every length in the networks
                and the rules.

        Returns:
            The run with that scenario. Its files stay as they are.
        """
        scenario = load_scenario(scenario)
        warn_if_out_of_proportion(self.scenario, scenario)
        factor = scale_between(self.scenario, scenario)
        networks = {b: rescaled_policy(x, self.frame, b, factor) for b, x in self.networks.items()}
        moved: dict[str, Any] = {"networks": networks, "scale": (self.scale or 1) * factor}
        return dataclasses.replace(self, scenario=scenario, training=None, **moved)

    def models(
        self, name: str = "network", behaviour: str | None = None
    ) -> dict[str, Network | Rules]:
        """Read the networks or the rules of each behaviour.

        Args:
            name: "network", the rules' name, or a mix such as "ecdt/network".
            behaviour: Keep only this one.

        Returns:
            The models by behaviour.
        """
        if behaviour not in (None, *self.networks):
            raise unknown("behaviour", behaviour, self.networks)
        mix = dict(zip(self.networks, name.split("/") * len(self.networks), strict=False))
        return {
            each: network if mix[each] == "network" else self.rules(name, each)
            for each, network in self.networks.items()
            if behaviour in (None, each)
        }

    def _check_names(self, path: Path, rules: Rules, behaviour: str) -> None:
        """Inputs and moves go by position, so a text that lists them otherwise would mislead."""
        network = self.networks[behaviour]
        axes, moves = [self.frame.axes, COMPASS_AXES], [network.actions, self.frame.moves]
        for kind, given, right in (
            ("inputs", rules.inputs.names, [network.inputs.names]),
            ("actions", rules.actions, axes if rules.continuous else moves),
        ):
            if given not in right:
                raise InputError(
                    f"{path}: the {kind} of {behaviour} are {', '.join(right[0])}, in that order. "
                    f"Fix the lines that name them, or drop those lines."
                )

    def controller(self, name: str) -> ControllerLike:
        """Make a controller by name.

        Args:
            name: "heuristic", "heuristic4", "routed", "network", the rules' name, or a mix of a
                collecting and a driving policy such as "ecdt/network".

        Returns:
            A controller for `compare` or `record`.
        """
        if name in HEURISTICS:
            return HEURISTICS[name]
        if name == ROUTED and not any(self.rules_path(name, each) for each in self.networks):
            return Heuristic(routed=True)
        parts = name.split("/") if "/" in name else [name] * len(self.networks)
        if len(parts) != len(self.networks):
            raise InputError(f"{name!r} must name a policy for each of {'/'.join(self.networks)}.")
        policies: dict[str, Policy] = {}
        for part, (behaviour, network) in zip(parts, self.networks.items(), strict=True):
            if part != "network" and self.rules_path(part, behaviour) is None:
                self._refuse_half(part, behaviour)
                dogs = [*HEURISTICS, *[ROUTED] * bool(self.scenario.obstacle)]
                known = [*(dogs if part == name else ()), "network", *self.rule_names()]
                raise InputError(
                    f"Unknown controller {part!r}. Choose from {', '.join(known)}, "
                    f"or make rules with shepherd extract."
                )
            policies[behaviour] = network if part == "network" else self.rules(part, behaviour)
        return made_for(self.scenario, Controller.of(policies, self.frame))

    def _refuse_half(self, name: str, behaviour: str) -> None:
        """Explain rules that only another behaviour has."""
        mix = [name if name in self._rule_files(each) else "network" for each in self.networks]
        if name in mix:
            raise InputError(
                f"{self.path} has no {behaviour} rules named {name!r}. Write some, or name a "
                f"policy for each behaviour: {'/'.join(mix)}."
            )

    def check_writable(self) -> None:
        """Raise `InputError` for a shipped run, and for a rescaled one until it is copied."""
        if self.scale:
            raise InputError("A rescaled run has no files of its own. Work on run.copy(out).")
        if self.shipped:
            raise InputError(f"{self.path.name} is a shipped run. Work on a copy: add --out DIR.")

    def save_rules(self, name: str, rules: Mapping[str, Rules], *, overwrite: bool = False) -> None:
        """Store rules where `controller(name)` finds them: those of every behaviour, or none.

        Args:
            name: Their name.
            rules: By behaviour.
            overwrite: Replace other rules of that name. A text is never replaced.
        """
        check_rules_name(name)
        Controller.of({**self.networks, **rules}, self.frame)
        with working_on(self):
            for behaviour, model in rules.items():
                suffix = ".json" if fits_json(model.tree) else ".npz"
                new = self.path / behaviour / (name + suffix)
                if old := self.rules_path(name, behaviour):
                    _check_replaceable(old, model, overwrite)
                model.save(new)
                if old and old != new:
                    remove(old)

    def copy(self, out: PathLike) -> "Run":
        """Copy the run, to work on it.

        Args:
            out: A new or empty folder.

        Returns:
            The copy.
        """
        out = Path(out)
        if out.resolve().is_relative_to(self.path.resolve()):
            check_free(out)
            raise InputError(f"{out} is inside the run itself. Choose a folder outside it.")
        if self.scale:
            return self._write_anew(out)
        entries = [x for x in self.path.iterdir() if not x.name.startswith(OURS)]
        files = [x for entry in entries for x in (entry, *entry.rglob("*")) if x.is_file()]
        with new_run(out):
            for file in sorted(files, key=lambda path: path == self.path / "run.json"):
                with replacing(out / file.relative_to(self.path)) as temporary:
                    shutil.copyfile(file, temporary)  # not its mode, which may be read-only
            return load_run(out, frame=self.frame, force=self.scenario.force)

    def _write_anew(self, out: Path) -> "Run":
        """Only the networks and the rules. Any other file would hold the old lengths."""
        with new_run(out):
            for behaviour in self.networks:
                for name, (file, *_) in self._rule_files(behaviour).items():
                    self.rules(name, behaviour).save(out / behaviour / file.name)
            return finish_run(out, self.scenario, self.frame, self.networks)


def _check_replaceable(old: Path, rules: Rules, overwrite: bool) -> None:
    if is_text(old):  # it may be the only copy of someone's work
        raise InputError(f"{old} is never replaced, since it is text. Rename or remove it.")
    if not overwrite and not _adds_only_notes(rules, load_rules(old)):
        raise InputError(f"{old} holds other rules. Add --force to replace them.")


def _adds_only_notes(new: Rules, old: Rules) -> bool:
    """Whether these are the old rules again. A later release may record more of their origin."""
    plain = copy.copy(new)
    plain.origin = {key: value for key, value in new.origin.items() if key in old.origin}
    return old.same_as(plain)


@contextlib.contextmanager
def working_on(run: Run, out: PathLike | None = None) -> Iterator[Run]:
    """The run, or its copy in `out`, for one writer. A block that fails leaves no trace."""
    if out is None:
        run.check_writable()
    with changing(run.path) if out is None else new_run(Path(out)):
        yield run if out is None else run.copy(out)


def finish_run(
    out: Path,
    scenario: Scenario,
    frame: Frame,
    networks: Mapping[str, Network],
    seed: int | None = None,
    training: Mapping[str, Any] | None = None,
) -> Run:
    """Write the networks, and last `run.json`, which makes the folder a run."""
    for behaviour, network in networks.items():
        network.save(out / behaviour / "network.npz")
    settings: dict[str, Any] = {
        "scenario": scenario_settings(scenario),
        "frame": frame_settings(frame),
    }
    header = {
        "format": FORMAT,
        "version": format_version(settings["scenario"], settings["frame"]),
        **settings,
        "behaviours": list(networks),
        "seed": seed,
        "training": training,
        "packages": {name: importlib.metadata.version(name) for name in _PACKAGES},
    }
    write_text(out / "run.json", json.dumps(header, indent=2) + "\n")
    return load_run(out, frame=frame, force=scenario.force)


def load_run(source: PathLike, frame: str | Frame | None = None, *, force: Force = None) -> Run:
    """Open a run.

    Args:
        source: Its folder, or a shipped run's name: "paddock", "open", "scattered", "gate", "pen",
            "orchard" or "team".
        frame: The frame from `make_frame` that it was made with, if any. A run holds no code.
        force: Likewise, its scenario's `force`.

    Returns:
        The run.

    Examples:
        >>> from agents import load_run
        >>> load_run("paddock").drive
        <Network 4-5-5-4>
    """
    path = find_run(source)
    with reading(path / "run.json", "a run's description"):
        header = read_json(path / "run.json")
        check_format(header, FORMAT, VERSION)
        frame = stored_frame(header["frame"], frame, path)
        scenario = stored_scenario(header["scenario"], force, path)
        behaviours, seed, training = header["behaviours"], header["seed"], header["training"]
        if behaviours not in (["collect", "drive"], ["whole"]):
            raise ValueError(f"its behaviours are {behaviours!r}")
    networks = {name: load_network(path / name / "network.npz") for name in behaviours}
    with reading(path, "a run"):
        Controller.of(networks, frame)
    return Run(path, scenario, frame, seed, networks, training)
