"""A live torch module. A copy of it, in eval mode, is followed as it runs on one state."""

import contextlib
import functools
import warnings
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.readers.chain import NOISE, warn_if_unbounded
from extraction.readers.checking import FLOAT32, Runnable
from extraction.readers.outputs import (
    BATCH,
    comparable,
    in_batches,
    is_actor,
    network_of,
    policy_among,
    takes_batches,
    without_helpers,
)
from extraction.readers.parts import warn_of_earlier_steps


def _warn_of_what_is_left(module: Any, output: str, unchanged: bool | None, width: int) -> None:
    if unchanged is None:
        tensors = dict(module.named_parameters()) | dict(module.named_buffers())
        paths = tuple(f"{name.strip()}." for name in output.split(","))
        warn_of_earlier_steps(tensors, [x for x in tensors if x.startswith(paths)], width)
    elif not unchanged:
        warnings.warn(
            f"forward() changes a state before it reaches {output}, and that is left out. Leave "
            f"out output=, or name one of forward()'s results in it.",
            stacklevel=2,
        )


def _acts_in_get_action(module: Any) -> bool:
    """As in CleanRL's SAC: forward() stops at a Gaussian, which get_action() squashes."""
    marks = all(hasattr(module, name) for name in ("get_action", "action_scale"))
    return marks and any(map(NOISE.search, module.state_dict()))


def from_module(
    module: Any, output: str | None = None, width: int | None = None, continuous: bool = False
) -> Runnable:
    """`width` is the number of inputs, if it is known."""
    import torch

    from extraction.readers import torch_running
    from extraction.readers.torch_trace import numbers_of

    if any(x.is_meta or torch.nn.parameter.is_lazy(x) for x in module.parameters()):
        raise InputError("its layers have no weights yet. Train it, or load its state dict.")
    with warnings.catch_warnings(action="ignore"):
        twin = torch_running.copied(module)
    dtype = next((x.dtype for x in twin.parameters() if x.is_floating_point()), torch.float32)
    precision = max(FLOAT32, torch.finfo(dtype).eps)
    if output is None and _acts_in_get_action(twin):
        output = "get_action"
    if output is None and not torch_running.has_forward(twin):
        output = torch_running.actor_of(twin)
    call: Any = twin
    parts = torch_running.parts_named(twin, output) if output else []

    def run_parts(states: Any) -> Any:
        return functools.reduce(lambda values, part: part(values), parts, states)

    def run_all(states: np.ndarray) -> dict[str, Any]:
        return torch_running.results_of(call(torch.tensor(states, dtype=dtype)))

    with torch_running.running(module):
        if parts:
            with contextlib.suppress(InputError):  # what forward() returns by that name comes first
                shape, _ = torch_running.state_shape(twin, run_all, width)
                parts = [] if output in run_all(np.full(shape, 0.5)) else parts
        call = run_parts if parts else twin
        shape, settled = torch_running.state_shape(twin, run_all, width)
        outputs = torch_running.traced(twin, call, torch.full(shape, 0.5, dtype=dtype), precision)
    if parts and isinstance(parts[0], torch.nn.Module):  # a method may run all that comes before
        with torch_running.running(module):
            unchanged = torch_running.gets_the_state(twin, parts[0], shape, dtype)
        _warn_of_what_is_left(twin, str(output), unchanged, shape[-1])
    wanted, continuous = (
        None if parts else output,
        continuous or is_actor(outputs, twin.state_dict()),
    )
    if continuous and wanted is None:
        outputs = without_helpers(outputs, {n: numbers_of(x) for n, x in twin.named_parameters()})
    policy = policy_among(outputs, wanted)
    network = network_of(policy.result, continuous)
    warn_if_unbounded(network)
    if not settled:
        message = f"It takes any number of inputs, so {shape[-1]} is assumed. Pass low and high."
        warnings.warn(message, stacklevel=2)

    def run_batch(states: np.ndarray) -> np.ndarray:
        return numbers_of(run_all(states if len(shape) > 1 else states[0])[policy.name])

    def run(states: np.ndarray) -> np.ndarray:
        with torch_running.running(module):
            return in_batches(run_batch, states, BATCH if takes_batches(run_batch, states) else 1)

    return Runnable(network, comparable(policy.result, network, run), "the module", precision)
