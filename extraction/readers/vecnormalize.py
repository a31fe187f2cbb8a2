"""`VecNormalize` statistics, from a pickle, through an unpickler that builds only plain data."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.files.reading import reading
from extraction.models.activations import clip
from extraction.models.network import Network
from extraction.readers.chain import Chain

MAX_BYTES = 2**26
_NUMPY = re.compile(r"numpy(\._?core\.(multiarray|numeric))?")
_RECORDS = re.compile(
    r"stable_baselines3\.common\.(vec_env\.vec_normalize\.VecNormalize|running_mean_std\.RunningMeanStd)"
    r"|gym(nasium)?\.(spaces\.\w+\.\w+|utils\.seeding\.[\w.]+|vector\.vector_env\.AutoresetMode)"
    r"|numpy\.random\.[\w.]+|collections\.OrderedDict|builtins\.getattr"
)


class _Record:
    """Stands in for each admitted class, so that none of their code runs. It keeps their state."""

    state: Any = None
    arguments: tuple = ()

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __call__(self, *arguments: Any) -> "_Record":
        return _Record(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        arrays = ("ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar")
        if (_NUMPY.fullmatch(module) and name in arrays) or _RECORDS.fullmatch(f"{module}.{name}"):
            return _Record
        raise InputError(
            f"it asks for {module}.{name}, which is never run. Give VecNormalize's file."
        )


def _values(value: Any) -> np.ndarray:
    """The numbers of a pickled NumPy array or scalar, from its bytes."""
    if not isinstance(value, _Record):
        return np.array([value], np.float64)
    parts = value.state or value.arguments
    dtype = next(part for part in parts if isinstance(part, _Record))
    raw = next(part for part in parts if isinstance(part, bytes | bytearray))
    if dtype.arguments[0] not in ("f4", "f8", "i4", "i8"):
        raise ValueError("its statistics are not numbers")
    values = np.frombuffer(raw, dtype.state[1] + dtype.arguments[0]).astype(np.float64)
    if value.state and value.state[3]:  # stored in column order
        return values.reshape(value.state[1], order="F").ravel()
    return values


def with_statistics(network: Network, source: Any) -> Network:
    """The network behind the scaling and clipping of `source`: a file, or a live `VecNormalize`."""
    live = hasattr(source, "norm_obs")
    with reading("VecNormalize" if live else Path(source), "a VecNormalize file"):
        if not live and Path(source).stat().st_size > MAX_BYTES:
            raise InputError(
                f"it is over the limit of {MAX_BYTES // 2**20} MB. Is it VecNormalize's?"
            )
        if live:
            settings = vars(source)
        else:
            with Path(source).open("rb") as file:
                settings = _Unpickler(file).load().state
        if not settings["norm_obs"]:
            return network
        moments = vars(settings["obs_rms"]) if live else settings["obs_rms"].state
        mean, variance = (_values(moments[name]).ravel() for name in ("mean", "var"))
        epsilon, limit = (_values(settings[name]).item() for name in ("epsilon", "clip_obs"))
        if len(mean) != len(network.inputs):
            raise InputError(
                f"it has statistics for {len(mean)} inputs, and the policy has "
                f"{len(network.inputs)}. Give the file that was saved with this policy."
            )
        chain, spread = Chain(len(mean)), np.sqrt(variance + epsilon)
        chain.scale(1 / spread, -mean / spread)
        chain.activate(clip(-limit, limit))
        chain.extend(network.layers)
        return Network(chain.layers(), network.inputs, network.actions, network.decision)
