"""Running a copy of a torch module: what to call, on which shape, and what comes back."""

import contextlib
import copy
import dataclasses
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import distributions, nn

from extraction.errors import InputError
from extraction.readers.chain import MAX_INPUTS, check_width, refuse
from extraction.readers.outputs import CRITIC, Output, no_such_output
from extraction.readers.parts import COPY
from extraction.readers.torch_trace import Calls, Trace
from extraction.readers.values import Values

_NOT_DENSE = (
    nn.modules.conv._ConvNd,
    nn.RNNBase,
    nn.RNNCellBase,
    nn.Embedding,
    nn.MultiheadAttention,
)
_SMALL_WIDTHS = range(1, 65)


def _uncopyable(module: nn.Module) -> dict[int, Any]:
    """What to use for each attribute that cannot be copied, by its id. An open log is shared."""
    found: dict[int, Any] = {}
    values = [
        value
        for part in module.modules()
        for name, value in [*vars(part).items(), *part.named_buffers(recurse=False)]
        if name not in ("_modules", "_buffers")
    ]
    for value in sorted(values, key=callable):  # a method last, since it holds its module
        try:
            copy.deepcopy(value, dict(found))
        except Exception:
            if torch.is_tensor(value):  # one with a gradient's history, as weight_norm leaves
                found[id(value)] = value.detach().clone()
            else:
                found[id(value)] = copy.copy(value) if isinstance(value, list | dict) else value
    return found


@torch.inference_mode(False)
@torch.no_grad()
def copied(module: nn.Module) -> nn.Module:
    """On the CPU and in eval mode."""
    try:
        twin = copy.deepcopy(module).cpu()
    except Exception:  # a module may hold anything
        twin = copy.deepcopy(module, _uncopyable(module)).cpu()
    for part in twin.modules():
        part.training = False  # an exported module refuses eval()
        if isinstance(part, nn.DataParallel):
            part.device_ids = []
    return twin


@contextlib.contextmanager
def running(original: nn.Module) -> Iterator[None]:
    """Uncompiled, with no checks of a distribution's numbers, and the user's seed left alone."""
    with contextlib.ExitStack() as stack:
        for part in original.modules():  # a lambda in the copy may still call the original's parts
            if getattr(part, "training", False):
                stack.callback(setattr, part, "training", True)
                part.training = False
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.no_grad())
        stack.enter_context(torch.random.fork_rng(devices=[]))
        stack.enter_context(torch.compiler.set_stance("force_eager"))
        stack.enter_context(torch.jit.optimized_execution(False))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        base = distributions.Distribution
        stack.callback(base.set_default_validate_args, base._validate_args)
        base.set_default_validate_args(False)
        yield


def _centre(spread: distributions.Distribution) -> torch.Tensor:
    """A Gaussian policy's action without its noise."""
    if isinstance(spread, distributions.Normal | distributions.MultivariateNormal):
        return spread.loc
    if not isinstance(spread, distributions.Independent | distributions.TransformedDistribution):
        refuse(f"a {type(spread).__name__} distribution")
    action = _centre(spread.base_dist)
    for transform in getattr(spread, "transforms", ()):
        action = transform(action)
    return action


def results_of(result: Any, name: str = "") -> dict[str, torch.Tensor]:
    """Each tensor in what a module returns, by its key or its position."""
    if isinstance(result, distributions.Categorical | distributions.Bernoulli):
        result = result.probs
    elif isinstance(result, distributions.Distribution):
        result = {"loc": _centre(result)}
    elif dataclasses.is_dataclass(result):
        result = vars(result)
    elif isinstance(result, tuple | list):
        result = dict(zip(getattr(result, "_fields", range(len(result))), result, strict=True))
    if isinstance(result, Mapping):
        parts = (results_of(x, f"{name}.{key}".lstrip(".")) for key, x in result.items())
        return {key: tensor for part in parts for key, tensor in part.items()}
    return {name or "0": result} if torch.is_tensor(result) else {}


def has_forward(module: nn.Module) -> bool:
    return getattr(module.forward, "__func__", None) is not nn.Module.forward


def part_named(module: nn.Module, name: str) -> Callable[..., Any] | None:
    """A module inside it, or a method."""
    with contextlib.suppress(AttributeError):
        owner, _, last = name.rpartition(".")
        found = getattr(module.get_submodule(owner), last)
        return found if callable(found) and not name.isdecimal() else None
    return None


def parts_named(module: nn.Module, output: str) -> list[Callable[..., Any]]:
    """What `output` lists, to be called in turn. Nothing, if it may name a result of forward()."""
    names = [name.strip() for name in output.split(",")]
    parts = {name: part for name in names if (part := part_named(module, name)) is not None}
    for name in names:
        if name not in parts and (names[1:] or not has_forward(module)):
            raise no_such_output(name, dict(module.named_children()))
    for name in names[:-1]:
        if isinstance(part := parts[name], nn.Module) and type([*part.modules()][-1]) is nn.Linear:
            warnings.warn(
                f"{name} ends in a dense layer, and no activation is put after it. If one belongs "
                f"there, give the parts and the activation as an nn.Sequential.",
                stacklevel=2,
            )
    return [parts[name] for name in names if name in parts]


def gets_the_state(
    module: nn.Module, part: nn.Module, shape: tuple[int, ...], dtype: torch.dtype
) -> bool | None:
    """Whether forward() hands a state to the part unchanged. None if it does not show that."""
    seen = list[torch.Tensor]()
    states = [torch.randn(shape, dtype=dtype) * scale for scale in (1, 1e3)]
    # A scripted part takes no hook, and the user's forward() may raise anything.
    with (
        contextlib.suppress(Exception),
        part.register_forward_pre_hook(lambda _, given: seen.append(given[0].clone())),
    ):
        for state in states:
            module(state.clone())
    if len(seen) != len(states):
        return None
    return all(torch.equal(x.ravel(), y.ravel()) for x, y in zip(seen, states, strict=True))


def actor_of(module: nn.Module) -> str:
    """The name of the one part that is no critic, for a module with no forward()."""
    parts = [name for name, x in module.named_children() if list(x.parameters())]
    actors = [name for name in parts if not (CRITIC.search(name) or COPY.search(name))]
    if len(actors) != 1 or not part_named(module, actors[0]):
        raise InputError(
            f"it has no forward(), and its parts are {', '.join(parts) or 'none'}. Name the part "
            f"or method that gives the policy in output=, or give the parts as an nn.Sequential."
        )
    message = f"It has no forward(), so {actors[0]} alone is taken for the policy. Pass output=."
    warnings.warn(message, stacklevel=2)
    return actors[0]


def state_shape(
    module: nn.Module, run: Callable[..., Any], width: int | None
) -> tuple[tuple[int, ...], bool]:
    """A module does not say what it takes, so shapes are tried. Also: whether only one fits."""
    errors: dict[tuple[int, ...], Exception] = {}

    def shapes_from(*shape: int) -> list[tuple[int, ...]] | None:
        try:
            return [tuple(x.shape) for x in run(np.full(shape, 0.5)).values()]
        except InputError:
            raise
        except Exception as error:  # the user's forward() may raise anything
            errors[shape] = error
            return None

    weights = [x.shape[1] for x in module.parameters() if x.ndim == 2]
    weights += [vars(x)["in_features"] for x in module.modules() if "in_features" in vars(x)]
    sizes = {*weights, *(x.numel() for x in module.buffers()), *_SMALL_WIDTHS}
    for widths in ([width] if width else [], sorted(n for n in sizes if 0 < n <= MAX_INPUTS)):
        for batch in ((1,), ()):
            found = {n: shapes for n in widths if (shapes := shapes_from(*batch, n)) is not None}
            if not found:
                continue
            least = min(found.keys() - {1} or found)  # one input fits wherever it is broadcast
            settled = not any(n > least and shapes == found[least] for n, shapes in found.items())
            adds_batch = any(len(shape) > 2 for shape in found[least]) and shapes_from(least)
            return (least,) if adds_batch else (*batch, least), settled
    for part in module.modules():
        if isinstance(part, _NOT_DENSE):
            refuse(type(part).__name__)
        if isinstance(part, nn.BatchNorm1d) and part.running_mean is None:
            refuse("BatchNorm1d with the statistics of each batch")
    check_width(tried := width or next(iter(weights), 1))
    error = errors.get((1, tried))
    raise InputError(
        f"it fails on a state of {tried} numbers ({type(error).__name__}: "
        f"{' '.join(str(error).split())[:200]}). Give a module that takes a batch of states alone, "
        f"and low and high if it takes another number."
    )


def traced(module: nn.Module, call: Callable, state: torch.Tensor, rounding: float) -> list[Output]:
    trace = Trace(rounding)
    trace.write(state, Values.inputs(*state.shape))
    with contextlib.ExitStack() as stack:
        for part in module.modules():
            home = type(part).__module__
            if home.startswith("torch.nn.modules") and not home.endswith("container"):
                enter = part.register_forward_pre_hook(
                    lambda layer, _: trace.names.append(type(layer).__name__)
                )
                leave = part.register_forward_hook(
                    lambda *_: trace.names.__delitem__(-1), prepend=True
                )
                stack.enter_context(enter)
                stack.enter_context(leave)
        with Calls(trace), trace:
            results = results_of(call(state))
    if trace.exit:
        refuse(trace.exit)
    for name, buffer in module.named_buffers():
        if trace.varies(buffer):
            refuse(f"a buffer that each state changes ({name})")
    if not results:
        raise InputError("it returns no tensor. Give a module that returns the actions' scores.")
    return [
        Output(name, trace.read(x), x.numel(), not x.is_floating_point())
        for name, x in results.items()
    ]
