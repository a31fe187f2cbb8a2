"""The pickles of Stable-Baselines3, through an unpickler that builds only plain data."""

import pickle
import re
from typing import IO, Any

import numpy as np

from extraction.errors import InputError

_ADMITTED = re.compile(
    r"numpy(\._?core\.(multiarray|numeric))?\.(ndarray|dtype|_reconstruct|_frombuffer|scalar)"
    r"|stable_baselines3\.common\.(vec_env\.vec_normalize\.VecNormalize|running_mean_std\.RunningMeanStd)"
    r"|gym(nasium)?\.(spaces\.\w+\.\w+|utils\.seeding\.[\w.]+|vector\.vector_env\.AutoresetMode)"
    r"|numpy\.random\.[\w.]+|builtins\.getattr"
)


class Record:
    """Stands in for an admitted class, so that none of its code runs. It keeps the state."""

    state: Any = None
    arguments: tuple = ()

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __call__(self, *arguments: Any) -> "Record":
        return Record(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return dict
        if not _ADMITTED.fullmatch(f"{module}.{name}"):
            raise InputError(f"it asks for {module}.{name}, which is never run.")
        return type(name, (Record,), {})


def unpickle(file: IO[bytes]) -> Any:
    return _Unpickler(file).load()


def fields_of(value: Any) -> dict[str, Any]:
    """The attributes of a pickled object or a live one."""
    return value.state if isinstance(value, Record) else vars(value)


def array_of(value: Any) -> np.ndarray:
    """A pickled NumPy array or scalar, from its bytes, or any live numbers."""
    if not isinstance(value, Record):
        return np.asarray(value)
    axes = None
    if value.state:
        _, shape, dtype, by_columns, raw = value.state
    elif isinstance(value.arguments[0], Record):
        (dtype, raw), shape, by_columns = value.arguments, (), False
    else:
        raw, dtype, shape, order, axes = (*value.arguments, None)[:5]
        by_columns = order == "F"
    if not re.fullmatch(r"[biuf]\d+", dtype.arguments[0]):
        raise ValueError("an array in it holds no numbers")
    values = np.frombuffer(raw, dtype.state[1] + dtype.arguments[0])
    values = values.reshape(shape, order="F" if by_columns else "C")
    return values if axes is None else values.transpose(axes)
