"""A Gymnasium environment, however the user names it: an id, an object, or a factory."""

import contextlib
import dataclasses
import functools
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Union

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from agents.control.own_code import blame, own_module
from extraction import Decision, InputError, Network
from extraction.models.model import Model

UNLIMITED_STEPS = 10_000  # where an environment has no limit of its own
EnvLike = Union[str, EnvSpec, gymnasium.Env, Callable[..., gymnasium.Env], "GymTask"]


def _found(text: str) -> EnvLike:
    """An id, or after `module:` an id that the module registers, or an object in it."""
    if ":" not in text:
        return text
    module, name = own_module(text), text.rpartition(":")[2]
    registered = any(name in (spec.id, spec.name) for spec in gymnasium.registry.values())
    return name if registered else getattr(module, name, name)


def _name_of(env: Any) -> str:
    spec = env if isinstance(env, EnvSpec) else getattr(env, "spec", None)
    if isinstance(spec, EnvSpec):
        return spec.id
    kind = type(env.unwrapped) if isinstance(env, gymnasium.Env) else env
    return getattr(kind, "__name__", "").replace("<lambda>", "") or "the environment"


def _limited(env: gymnasium.Env) -> gymnasium.Env:
    inner = env
    while isinstance(inner, gymnasium.Wrapper):
        if isinstance(inner, gymnasium.wrappers.TimeLimit):
            return env
        inner = inner.env
    return gymnasium.wrappers.TimeLimit(env, UNLIMITED_STEPS)


@dataclasses.dataclass(frozen=True)
class GymTask:
    name: str
    make: Callable[[], Any]

    @classmethod
    def of(cls, env: EnvLike, keywords: Mapping[str, Any] | None = None) -> "GymTask":
        if isinstance(env, GymTask):
            return env
        name, keywords = env if isinstance(env, str) else _name_of(env), dict(keywords or {})
        source = _found(env) if isinstance(env, str) else env
        if keywords:
            name += f" ({', '.join(f'{key}={value!r}' for key, value in keywords.items())})"
        if isinstance(source, str | EnvSpec):
            # Another process can make it from its spec, though only this one has registered it.
            source = gymnasium.registry.get(source, source) if isinstance(source, str) else source
            return cls(name, functools.partial(gymnasium.make, source, **keywords))
        if callable(source):
            return cls(name, functools.partial(source, **keywords))
        if keywords:
            raise InputError(f"{name} is already made. With arguments, give an id or a factory.")
        return cls(name, lambda: source)

    def _made(self) -> gymnasium.Env:
        try:
            env = self.make()
        except (gymnasium.error.Error, ImportError) as error:
            raise InputError(f"{str(error).rstrip('.')}. Check --env.") from None
        except TypeError as error:
            cause = str(error).partition(" was raised from the environment creator")[0]
            raise InputError(f"{self.name}: {cause}. Check its arguments (--env-arg).") from error
        except Exception as error:
            raise blame(self.name, error) from error
        if not isinstance(env, gymnasium.Env):
            kind = "a vector of environments" if hasattr(env, "num_envs") else type(env).__name__
            raise InputError(
                f"The environment must be one gymnasium.Env, not {kind}. "
                f"Give an id, such an object, or a function that makes one."
            )
        return env

    @contextlib.contextmanager
    def opened(self, most: int = 1) -> Iterator[list[gymnasium.Env]]:
        """At least so many separate environments, or one if every call gives that one."""
        with contextlib.ExitStack() as stack:
            envs: list[gymnasium.Env] = []
            for _ in range(max(most, 2)):
                env = self._made()
                if envs and env.unwrapped is envs[0].unwrapped:
                    stack.pop_all()  # it is the user's own object, and theirs to close
                    break
                envs.append(_limited(env))
                stack.callback(env.close)
            yield envs


def optional_task(env: EnvLike | None, keywords: Mapping[str, Any] | None) -> GymTask | None:
    if env is None and keywords:
        raise InputError("env_kwargs are an environment's arguments. Give env too.")
    return None if env is None else GymTask.of(env, keywords)


def _check_bounds(name: str, decision: Decision, space: spaces.Box) -> None:
    """An actor's file often ends at -1 to 1, and leaves the scaling to code."""
    ours, theirs = np.array([decision.low, decision.high]), np.array([space.low, space.high])
    theirs = theirs.reshape(2, -1)
    for output in np.flatnonzero((np.isfinite(ours) & ~np.isclose(ours, theirs)).any(axis=0))[:1]:
        mine, its = (" to ".join(f"{end:g}" for end in x[:, output]) for x in (ours, theirs))
        message = (
            f"{name}'s action runs from {mine}, and the environment's from {its}. It is not "
            f"rescaled. If a network's should be, pass --decision squashed:LOW,HIGH."
        )
        warnings.warn(message, stacklevel=2)


def check_fit(name: str, model: Model, env: gymnasium.Env) -> None:
    actions, seen = env.action_space, env.observation_space
    continuous = isinstance(actions, spaces.Box) and actions.dtype.kind == "f"
    if not (continuous or isinstance(actions, spaces.Discrete)):
        kind = type(actions).__name__.replace("Box", "whole-number Box")
        raise InputError(f"The environment has {kind} actions. Rules need Discrete or Box ones.")
    if continuous != model.continuous:
        kinds = ["discrete", "continuous"]
        advice = continuous * (
            " If its outputs are the action, add --decision continuous, or if code puts them "
            "through tanh, --decision squashed:LOW,HIGH."
        )
        raise InputError(
            f"{name} has {kinds[model.continuous]} actions, and the environment has "
            f"{kinds[continuous]} ones. Check --env.{advice * isinstance(model, Network)}"
        )
    if not seen.is_np_flattenable:
        raise InputError(
            f"The environment's {type(seen).__name__} observations have no fixed size. "
            f"Wrap it so that it gives what the policy sees."
        )
    theirs = spaces.flatdim(seen), spaces.flatdim(actions)
    ours = len(model.inputs), len(model.actions)
    if theirs != ours:
        raise InputError(
            f"{name} has {ours[0]} inputs and {ours[1]} actions, and the environment has "
            f"{theirs[0]} and {theirs[1]}. Check --env."
        )
    if isinstance(actions, spaces.Box):
        _check_bounds(name, model.decision, actions)
    keys = list(seen.keys()) if isinstance(seen, spaces.Dict) else []
    own = list(dict.fromkeys(re.sub(r"(\[\d+\])?( is \d+)?$", "", x) for x in model.inputs.names))
    if own != keys and set(own) == set(keys):
        raise InputError(
            f"{name} reads the observation in the order {', '.join(own)}, and the environment "
            f"declares {', '.join(keys)}. Give spaces.Dict a list of pairs in the first order."
        )


def action_maker(space: Any) -> Callable[[np.ndarray], Sequence[Any]]:
    """From a batch of a model's actions to those that the environment takes, within its bounds."""
    if isinstance(space, spaces.Discrete):
        return lambda chosen: (chosen + int(space.start)).tolist()
    shape, low, high = (-1, *space.shape), space.low, space.high
    return lambda chosen: np.minimum(
        np.maximum(chosen.reshape(shape).astype(space.dtype), low), high
    )


def one_hot_groups(space: gymnasium.Space, first: int = 0) -> list[range]:
    """Where flattening puts each discrete part of an observation."""
    if isinstance(space, spaces.Discrete):
        return [range(first, first + int(space.n))]
    parts: list[gymnasium.Space] = []
    if isinstance(space, spaces.MultiDiscrete):
        parts = [spaces.Discrete(size) for size in space.nvec.ravel()]
    elif isinstance(space, spaces.Tuple | spaces.Dict):
        parts = list(space.values() if isinstance(space, spaces.Dict) else space)
    groups = []
    for part in parts:
        groups += one_hot_groups(part, first)
        first += spaces.flatdim(part)
    return groups
