"""Following a module as it runs, through the operations that torch itself carries out.

Everything comes by here: hooks, in-place statements and TorchScript too. What each tensor stands
for is kept by its storage, so a view needs no step, and a write through one is seen by all.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from extraction.readers import closing, steps
from extraction.readers.steps import Unread, UnsupportedError, attempt
from extraction.readers.values import Values

_MOVES = (
    "_unsafe_view", "cat", "clone", "flip", "gather", "index", "index_put", "index_select",
    "repeat", "roll", "stack", "where",
)  # fmt: skip
_MOVED = ("self", "tensors", "values", "other")  # the arguments that those move
_SHAPE_ONLY = (
    "empty_like", "full_like", "ones_like", "zeros_like", "new_empty", "new_full", "new_ones",
    "new_zeros", "isinf", "isnan",  # states are finite
)  # fmt: skip
_SEEDED_IN_TRAINING = ("rrelu", "_scaled_dot_product")
_EXITS = ("numpy", "tolist", "__array__", "__dlpack__")


def _sum(left: Any, right: Any, alpha: float = 1) -> Any:
    return steps.add(left, steps.multiply(right, alpha))


def _dense(bias: Any, left: Any, right: Any, beta: float = 1, alpha: float = 1) -> Any:
    return _sum(steps.multiply(steps.product(left, right), alpha), bias, beta)


def _batch_norm(
    x: Any, gain: Any, shift: Any, mean: Any, variance: Any, training: bool, _: float, eps: float
) -> Values:
    if training:
        raise UnsupportedError("{} with the statistics of each batch")
    gain, shift = 1.0 if gain is None else gain, 0.0 if shift is None else shift
    return steps.normalise(x, gain, shift, mean, variance, eps)


def _extreme(x: Any, dim: Any = None, keepdim: bool = False, *, lowest: bool) -> Any:
    return closing.level(x, dim, keepdim), closing.choose(x, dim, keepdim, lowest)


def _top(x: Any, k: int, dim: int = -1, largest: bool = True, *_: bool) -> Any:
    if k != 1:
        raise UnsupportedError("{} of several actions")
    return _extreme(x, dim, True, lowest=not largest)


def _reduction(step: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, dim=None, keepdim=False: step(x, dim, keepdim)


_STEPS: dict[str, Callable[..., Any]] = {
    "add": _sum,
    "sub": lambda x, y, alpha=1: _sum(x, y, -alpha),
    "rsub": lambda x, y, alpha=1: _sum(y, x, -alpha),
    "neg": lambda x: steps.multiply(x, -1.0),
    "mul": steps.multiply,
    "div": steps.divide,
    **dict.fromkeys(("mm", "mv", "bmm", "dot"), steps.product),
    **dict.fromkeys(("addmm", "addmv"), _dense),
    "native_batch_norm": _batch_norm,
    **{name: functools.partial(steps.activate, name=name) for name in ("relu", "tanh", "sigmoid")},
    "leaky_relu": lambda x, slope=0.01: steps.leak(x, slope),
    "_prelu_kernel": steps.leak,
    "hardtanh": lambda x, low=-1, high=1: steps.clamp(x, low, high),
    "hardsigmoid": lambda x: steps.clamp(steps.plain(x).times(1 / 6).plus(0.5), 0, 1),
    "clamp": steps.clamp,
    **dict.fromkeys(("clamp_min", "maximum"), steps.maximum),
    **dict.fromkeys(("clamp_max", "minimum"), steps.minimum),
    "nan_to_num": lambda x, *_: x,
    "zero": lambda x: np.zeros(x.shape),
    "sum": _reduction(closing.total),
    "mean": _reduction(closing.mean),
    **dict.fromkeys(("amax", "amin", "logsumexp"), _reduction(closing.level)),
    "argmax": _reduction(closing.choose),
    "argmin": _reduction(functools.partial(closing.choose, lowest=True)),
    "max": functools.partial(_extreme, lowest=False),
    "min": functools.partial(_extreme, lowest=True),
    "topk": _top,
    "_softmax": lambda x, dim, _: closing.softmax(x, dim),
    "_log_softmax": lambda x, dim, _: closing.log_softmax(x, dim),
    **dict.fromkeys(("log", "exp"), closing.rising),
    "gt": closing.exceeds,
    "ge": functools.partial(closing.exceeds, or_equals=True),
    "round": closing.rounded,
}


def tensors_in(nest: Any) -> list[torch.Tensor]:
    if isinstance(nest, list | tuple):
        return [tensor for part in nest for tensor in tensors_in(part)]
    return [nest] if isinstance(nest, torch.Tensor) else []


def numbers_of(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().to_dense().double().numpy().copy()


def _address(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage().data_ptr() if tensor.layout == torch.strided else 0


def _whole(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.as_strided([tensor.untyped_storage().nbytes() // tensor.element_size()], [1], 0)


def _places(tensor: torch.Tensor) -> np.ndarray:
    """Where in its storage each entry lies."""
    steps_along = (np.arange(n) * s for n, s in zip(tensor.shape, tensor.stride(), strict=True))
    return np.asarray(sum(np.ix_(*steps_along), tensor.storage_offset()))


class Trace(TorchDispatchMode):
    def __init__(self, precision: float) -> None:
        super().__init__()
        self.names: list[str] = []  # of the layer and the function that are running
        self.exit: str | None = None  # how a value left torch, after which nothing can be known
        self._precision = precision
        # The tensor is kept so that no other gets its address.
        self._memory: dict[int, tuple[torch.Tensor, Any]] = {}

    def varies(self, tensor: torch.Tensor) -> bool:
        return tensor.numel() > 0 and _address(tensor) in self._memory

    def read(self, tensor: Any) -> Any:
        """What a tensor stands for. Anything else stands for itself."""
        if not isinstance(tensor, torch.Tensor):
            return tensor
        if not self.varies(tensor):
            return numbers_of(tensor.dequantize() if tensor.is_quantized else tensor)
        stored = self._memory[_address(tensor)][1]
        found = attempt("indexing", steps.rearranged, lambda x: x.take(_places(tensor)), stored)
        return found.bias if isinstance(found, Values) and not found.terms else found

    def write(self, tensor: torch.Tensor, result: Any) -> None:
        def put(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            old[_places(tensor)] = new
            return old

        whole = _whole(tensor)
        if whole.numel() == tensor.numel():
            order = _places(tensor).ravel().argsort()
            result = attempt("indexing", steps.rearranged, lambda x: x.take(order), result)
        else:
            result = attempt("a write to a slice", steps.rearranged, put, self.read(whole), result)
        self._memory[_address(tensor)] = tensor, result

    def leave(self, how: str) -> None:
        self.exit = self.exit or f"a value in Python ({how}), as in an if on the state"

    @contextlib.contextmanager
    def naming(self, name: str) -> Iterator[None]:
        self.names.append(name)
        try:
            yield
        finally:
            self.names.pop()

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, kind = kwargs or {}, func.overloadpacket.__name__.removesuffix("_")
        name = self.names[0] if self.names else kind.strip("_")
        if torch.Tag.nondeterministic_seeded in func.tags and not kind.startswith(
            _SEEDED_IN_TRAINING
        ):
            meaning: Any = Unread(f"random numbers ({name})")
        elif (
            func.is_view
            or torch.Tag.inplace_view in func.tags
            or kind in _SHAPE_ONLY
            or not any(map(self.varies, tensors_in([*args, *kwargs.values()])))
        ):
            return func(*args, **kwargs)
        else:  # before it runs, since it may overwrite its operands
            meaning = self._meaning(name, kind, func, args, kwargs)
        result = func(*args, **kwargs)
        if not (made := tensors_in(result)):
            self.leave(name)
        meanings = meaning if isinstance(meaning, tuple) else [meaning] * len(made)
        for tensor, each in zip(made, meanings, strict=False):
            if tensor.numel() and _address(tensor):
                self.write(tensor, each)
        return result

    def _meaning(self, name: str, kind: str, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if kind in _MOVES:
            return self._moved(name, func, args, kwargs)
        if kind in ("_to_copy", "copy", "fill"):
            source, dtype = args[kind != "_to_copy"], kwargs.get("dtype") or args[0].dtype
            rounding = torch.finfo(dtype).eps if dtype.is_floating_point else None
            spread = functools.partial(np.broadcast_to, shape=args[0].shape)
            copied = attempt(name, steps.rearranged, spread, self.read(source))
            kind = str(dtype).removeprefix("torch.")
            return attempt(name, steps.cast, copied, rounding, self._precision, kind)
        settings = {
            key: self.read(x) for key, x in kwargs.items() if key != "out" and x is not None
        }
        return attempt(name, _STEPS.get(kind), *map(self.read, args), **settings)

    def _moved(self, name: str, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        given = dict(zip((x.name for x in func._schema.arguments), args, strict=False)) | kwargs
        moved = [tensor for key in given if key in _MOVED for tensor in tensors_in(given[key])]
        for tensor in tensors_in([x for key, x in given.items() if key not in _MOVED]):
            if self.varies(tensor):
                return attempt(
                    f"{name} at places that depend on the state", None, self.read(tensor)
                )
        if given.get("accumulate") or "out" in given:
            return Unread(f"{name} with accumulate or out")

        def move(*places: np.ndarray) -> np.ndarray:
            numbered = (torch.from_numpy(each.copy()) for each in places)
            swapped = {
                key: next(numbered) if torch.is_tensor(x) else [next(numbered) for _ in x]
                for key, x in given.items()
                if key in _MOVED
            }
            return func(**given | swapped).numpy()

        return attempt(name, steps.rearranged, move, *map(self.read, moved))


class Calls(TorchFunctionMode):
    """Gives operations the names that the user called them by, and sees values leave for NumPy."""

    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self._trace = trace

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "a function")
        if name in _EXITS and self._trace.varies(args[0]):
            self._trace.leave(name.strip("_"))
        with self._trace.naming(name.strip("_")):
            return func(*args, **kwargs or {})
