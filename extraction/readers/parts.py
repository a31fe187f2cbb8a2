"""Which of a checkpoint's tensors are the policy's. Only their names and shapes can tell."""

import itertools
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.readers.chain import refuse, show_continuous
from extraction.readers.outputs import CRITIC, no_such_output
from extraction.readers.torch_file import Inert, is_module

Tensors = dict[str, np.ndarray]


def _word(words: str) -> re.Pattern:
    return re.compile(rf"(?<![a-z])({words})(?![a-z])", re.IGNORECASE)


COPY = _word("target|tgt|targ|old|ema")
_POLICY = _word("actor|policy|pi|actions?|logits?|advantages?|adv|a")
_USUAL = ("state_dict", "model_state_dict", "model", "policy", "actor")
_OF_STATES = _word(
    r"(obs\w*|states?|inputs?|features?|x)_"
    r"(means?|stds?|var|norm\w*|scal\w+|min|max|low|high|offset|shift|filter|stats)"
)
_STATISTICS = _word(r"rms|scaler|normali[sz](er|ation)|running_\w+|^(mean|std|var|mu|sigma)$")
_NORMALISER = re.compile(r"Running\w*(Mean|Stat)|MeanStd|ZFilter|Normali[sz]|(?<!Grad)Scaler")
_WEIGHT = re.compile(r"weight\w*$|\.original\d?$")
_DEEPEST = 4


def _array(value: Any) -> np.ndarray | None:
    if hasattr(value, "detach"):
        if value.is_meta:
            raise InputError("its layers have no weights yet. Train it, or load its state dict.")
        value = value.dequantize() if value.is_quantized else value
        return value.detach().cpu().to_dense().double().numpy()
    is_numbers = isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
    return value.astype(np.float64) if is_numbers else None


def _entries(content: Any) -> dict[str, Any]:
    if isinstance(content, list | tuple) and len(content) < 100:  # a longer one is a log
        content = dict(enumerate(content))
    content = vars(content).get("entries") if isinstance(content, Inert) else content
    return {str(key): x for key, x in content.items()} if isinstance(content, Mapping) else {}


def _holds_statistics(name: str, value: Any) -> bool:
    if isinstance(value, Inert) and _NORMALISER.search(value.origin.rpartition(".")[2]):
        return True
    if _OF_STATES.search(name):
        return value is not None and value is not False
    # A gradient scaler's state and the noise of exploring have such names, but only single numbers.
    parts = _entries(value).values() if isinstance(value, Mapping) else [value]
    plain = all(isinstance(x, bool | int | float | str | None) for x in parts)
    return bool(_STATISTICS.search(name)) and not plain


def _warn_unapplied(name: str) -> None:
    warnings.warn(
        f"It also holds {name}, which is not applied. If that scales the states, give "
        f"load_network a module whose forward() does the scaling too.",
        stacklevel=2,
    )


def _gather(content: Any, path: str, found: Tensors, notes: list[str], seen: set[int]) -> None:
    if id(content) in seen or path.count(".") > _DEEPEST or not (entries := _entries(content)):
        return
    seen.add(id(content))
    is_state = any(
        _WEIGHT.search(name) and getattr(x, "ndim", 0) > 1 for name, x in entries.items()
    )
    for name, value in entries.items():
        if is_state and (array := _array(value)) is not None:
            found[(path + name).replace("_orig_mod.", "")] = array  # torch.compile adds that
        elif is_module(value) or "_packed_params" in name:
            notes.append(f"{path}{name}, {'pickled code' if is_module(value) else 'quantized'}")
        elif isinstance(value, Inert) and re.search(r"(^|\.)(weight|bias)$", name):
            refuse(f"{path}{name}, which is no plain tensor but from {value.origin}")
        elif _holds_statistics(name, value):
            _warn_unapplied(f"item {path}{name}" if name.isdecimal() else path + name)
        elif (show_continuous([name]) or name == "action_bias") and (
            array := _array(value)
        ) is not None:
            found[path + name] = array
        elif not getattr(value, "ndim", 0):
            _gather(value, f"{path}{name}.", found, notes, seen)


def tensors_in(content: Any) -> Tensors:
    """Those of each state dict in a checkpoint, by their whole path. An optimiser's are none."""
    found, notes = Tensors(), list[str]()
    _gather(content, "", found, notes, set())
    for note in notes:
        if not found or note.endswith("quantized"):
            raise InputError(f"it holds {note}. Save the state_dict() of the plain float module.")
    if not found:
        keys = ", ".join(list(_entries(content))[:6]) or type(content).__name__
        raise InputError(f"it holds no dense layer, but {keys}. Save the policy's state_dict().")
    return found


def shared_path(names: Iterable[str]) -> str:
    common = os.path.commonprefix(list(names))  # noqa: RUF071
    return common[: common.rfind(".") + 1]


def _matrices(tensors: Tensors) -> list[np.ndarray]:
    return [x for name, x in tensors.items() if name.endswith("weight") and x.ndim == 2]


def _chains(tensors: Tensors) -> bool:
    pairs = itertools.pairwise(_matrices(tensors))
    return all(len(before) == after.shape[1] for before, after in pairs)


def _split(tensors: Tensors, word: re.Pattern) -> tuple[Tensors, Tensors]:
    """Those without the word in their own path, and those with it."""
    start = len(shared_path(tensors))
    marked = {
        name: x for name, x in tensors.items() if word.search(name[start:].rpartition(".")[0])
    }
    return {name: x for name, x in tensors.items() if name not in marked}, marked


def _groups(tensors: Tensors) -> dict[str, Tensors]:
    path, groups = shared_path(tensors), dict[str, Tensors]()
    for name, tensor in tensors.items():
        groups.setdefault(path + name.removeprefix(path).partition(".")[0], {})[name] = tensor
    return groups


def _warn(taken: Iterable[str], left: Iterable[str]) -> None:
    warnings.warn(
        f"It has several parts. {', '.join(taken)} is taken for the policy, and not "
        f"{', '.join(left)}. Pass --output.",
        stacklevel=2,
    )


def _without_helpers(tensors: Tensors) -> Tensors:
    """A target network and a critic serve only in training."""
    rest, copies = _split(tensors, COPY)
    if copies and {x.shape for x in _matrices(copies)} <= {x.shape for x in _matrices(rest)}:
        if any(_word("ema").search(name) for name in copies):
            _warn(_groups(rest), ["its moving average"])
        tensors = rest
    rest, critics = _split(tensors, CRITIC)
    if not (_matrices(rest) and _matrices(critics)):
        return tensors
    start = len(shared_path(tensors))
    if any(_POLICY.search(name[start:]) for name in rest):
        if any(_word("advantages?|adv").search(name[start:]) for name in rest):
            _warn(["Its advantage, which decides alike,"], ["the sum with its value"])
        return rest
    # With no such name, the rest may be only the trunk that leads to this head.
    apart = len(_matrices(rest)[-1]) != _matrices(critics)[0].shape[1]
    return rest if apart and len(_matrices(critics)[-1]) == 1 else tensors


def _named(tensors: Tensors, output: str) -> list[Tensors]:
    parts = []
    for wanted in (x.strip() for x in output.split(",")):
        paths = {
            x[0] for name in tensors if (x := re.match(rf"(.*?\.)??{re.escape(wanted)}\.", name))
        }
        paths = {f"{wanted}."} & paths or paths
        if len(paths) != 1:
            raise no_such_output(wanted, sorted(x[:-1] for x in paths) or _groups(tensors))
        parts.append({name: x for name, x in tensors.items() if name.startswith(tuple(paths))})
    return parts


def _feeders(tensors: Tensors, width: int) -> list[str]:
    """The parts that turn another number of values into `width`, as a trunk does for a head."""
    ends = {name: _matrices(part) for name, part in _groups(tensors).items()}
    return [name for name, x in ends.items() if x and len(x[-1]) == width != x[0].shape[1]]


def warn_of_earlier_steps(tensors: dict[str, Any], taken: list[str], width: int) -> None:
    """`taken` are the names of the tensors that the user chose, and `width` what they take."""
    for name, tensor in tensors.items():
        owner, _, own = name.rpartition(".")
        of_a_layer = getattr(tensors.get(f"{owner}.weight"), "ndim", 0) > 1
        if of_a_layer or name in taken or CRITIC.search(owner) or COPY.search(owner):
            continue
        if tensor.shape[-1:] == (width,) or _OF_STATES.search(own):
            _warn_unapplied(name)
            break
    for name in _feeders(tensors, width):
        if not any(own.startswith(f"{name}.") for own in taken):
            warnings.warn(
                f"The part in --output takes {width} values, as many as {name} gives. If it "
                f"follows {name}, list both, or pass a module that runs both.",
                stacklevel=2,
            )


def policy_parts(tensors: Tensors, output: str | None) -> list[Tensors]:
    """The policy's tensors. `output` names its parts in order, and each then comes by itself."""
    if output is not None:
        parts = [_without_helpers(part) for part in _named(tensors, output)]
        for first in _matrices(parts[0])[:1]:
            taken = [name for part in parts for name in part]
            warn_of_earlier_steps(tensors, taken, first.shape[1])
        return parts
    tensors = _without_helpers(tensors)
    if not _matrices(tensors) or any(x.ndim > 2 or "_hh" in n for n, x in tensors.items()):
        return [tensors]  # to be refused for what it is
    groups, path, first = _groups(tensors), shared_path(tensors), _matrices(tensors)[0]
    matrices = {name.removeprefix(path): _matrices(part) for name, part in groups.items()}
    # Networks that begin alike are rivals, even if their sizes happen to chain.
    rivals = [name for name, x in matrices.items() if x[1:] and x[0].shape == first.shape]
    if _chains(tensors) and len(rivals) < 2:
        return [tensors]
    usual = [name for name in _USUAL if matrices.get(name)]
    if len(usual) == 1 and not _feeders(tensors, matrices[usual[0]][0].shape[1]):
        _warn(usual, [name for name in matrices if name not in usual])
        return policy_parts(groups[path + usual[0]], None)
    raise InputError(
        f"its parts {', '.join(name for name, x in matrices.items() if x)} are not one chain of "
        f"layers as they are stored. Name the policy's in --output, in the order of their use, or "
        f"pass the module to load_network."
    )
