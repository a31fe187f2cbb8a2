"""What `torch.save` wrote, as plain containers and NumPy arrays. Nothing in it is imported or run.

torch's own safe loader refuses a whole checkpoint for one NumPy number or one object of settings
beside the weights. Here each of those becomes an `Inert`, which only has a name.
"""

import collections
import functools
import io
import math
import pickle
import re
import struct
from collections.abc import Callable
from typing import IO, Any, NoReturn

import numpy as np

from extraction.errors import InputError
from extraction.files.reading import MAX_NETWORK_BYTES, DamageError, open_archive

_MAGIC = 0x1950A86A20F9469CFC6C  # the first pickle in a file of torch before 1.6
_STORAGES = {
    "Float": "f4", "Double": "f8", "Half": "f2", "BFloat16": "u2", "Long": "i8", "Int": "i4",
    "Short": "i2", "Char": "i1", "Byte": "u1", "Bool": "?",
}  # fmt: skip
# Classes, and the functions by which the usual libraries pickle their data.
_MAKES_DATA = re.compile(
    r".*\._*[A-Z]\w*|(numpy|torch|pandas|collections|datetime|copy_?reg|_codecs|gym\w*)\..*"
    r"|.*\._+\w*(rebuild|reconstruct|unpickle|make|ctor)\w*|functools\.partial"
    r"|(__builtin__|builtins)\.(getattr|(frozen)?set|bytes|bytearray|complex|x?range|slice)"
)
_GO_LIVE = "Load it in Python and pass it to load_network, or save its state_dict()."


class Inert:
    """Stands in for any object of a class or from a function that the pickle names."""

    origin = ""
    state: Any = None

    def __new__(cls, *_: Any, **__: Any) -> "Inert":
        if not _MAKES_DATA.fullmatch(cls.origin):
            _refuse_code(cls.origin)
        return super().__new__(cls)

    def __call__(self, *_: Any) -> NoReturn:
        _refuse_code(f"what {self.origin} gives")

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        vars(self).setdefault("entries", {})[key] = value

    def extend(self, _: Any) -> None:
        pass

    append = add = extend


def _refuse_code(name: str) -> NoReturn:
    raise InputError(
        f"it holds pickled code, a call of {name}, which is never run. Save the state_dict() alone."
    )


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], storage: Callable[[str, np.dtype], Any]) -> None:
        super().__init__(file, encoding="latin1")
        self._storage, self._entries = storage, 0

    def find_class(self, module: str, name: str) -> Any:
        origin = f"{module}.{name}"
        if origin == "collections.OrderedDict":
            return collections.OrderedDict
        if origin in ("torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2"):
            return functools.partial(self._tensor)  # a new object, since a pickle can alter it
        if origin.startswith("torch._utils._rebuild_parameter"):
            return lambda tensor, *_: tensor
        if origin == "torch._tensor._rebuild_from_type_v2":  # a tensor with attributes
            return lambda rebuild, _, arguments, __: rebuild(*arguments)
        return type("Inert", (Inert,), {"origin": origin})

    def persistent_load(self, record: Any) -> Any:
        if record[0] == "module":
            return record[1]
        code = _STORAGES.get(record[1].origin.rpartition(".")[2].removesuffix("Storage"))
        return self._storage(record[2], np.dtype(f"<{code}")) if code else record[1]()

    def _tensor(self, storage: Any, start: int, shape: Any, steps: Any, *_: Any) -> Any:
        if isinstance(storage, Inert):
            return storage
        self._entries += math.prod(shape)
        if self._entries > MAX_NETWORK_BYTES // 2:
            raise InputError(
                f"it holds over {MAX_NETWORK_BYTES // 2:,} numbers, which is the limit."
            )
        if storage.dtype == np.uint16:  # bfloat16 is the upper half of a float32
            storage = (storage.astype(np.uint32) << 16).view(np.float32)
        size = storage.itemsize  # NumPy checks that the tensor lies within its storage
        return np.ndarray(shape, storage.dtype, storage, start * size, [x * size for x in steps])


def _unpickled(file: IO[bytes], storage: Callable[[str, np.dtype], Any]) -> Any:
    try:
        return _Unpickler(file, storage).load()
    except InputError:
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        OverflowError,
        MemoryError,
    ) as error:
        raise DamageError(f"its pickle is broken: {error}") from None


def _from_zip(file: IO[bytes]) -> Any:
    with open_archive(file, MAX_NETWORK_BYTES) as archive:
        members = {name.partition("/")[2]: name for name in archive.namelist()}
        if "constants.pkl" in members:
            raise InputError(
                "it is TorchScript, which is code, and is never run from a file. Open it with "
                "torch.jit.load in Python and pass that to load_network, or export it to ONNX."
            )
        if "data.pkl" not in members:
            raise InputError(f"it is a zip file, but not from torch.save. {_GO_LIVE}")
        swapped = "byteorder" in members and archive.read(members["byteorder"]) == b"big"

        @functools.cache
        def storage(key: str, dtype: np.dtype) -> np.ndarray:
            values = np.frombuffer(archive.read(members[f"data/{key}"]), dtype)
            return values.byteswap() if swapped else values

        return _unpickled(io.BytesIO(archive.read(members["data.pkl"])), storage)


def _from_pickles(file: IO[bytes]) -> Any:
    """The older format. Its storages follow the pickle, which is therefore read twice."""
    dtypes: dict[str, np.dtype] = {}

    def note(key: str, dtype: np.dtype) -> Inert:
        dtypes[key] = dtype
        return object.__new__(Inert)

    if not (type(magic := _unpickled(file, note)) is int and magic == _MAGIC):
        raise InputError(f"it is a plain pickle, and not from torch.save. {_GO_LIVE}")
    _unpickled(file, note), _unpickled(file, note)  # the format's version and the machine's
    start, storages = file.tell(), {}
    _unpickled(file, note)
    for key in _unpickled(file, note):
        if key not in dtypes:
            raise InputError(f"it holds quantized or complex numbers. {_GO_LIVE}")
        size = struct.unpack("<Q", file.read(8).ljust(8, b"\xff"))[0] * dtypes[key].itemsize
        if len(raw := file.read(min(size, MAX_NETWORK_BYTES))) < size:
            raise DamageError("it is cut short")
        storages[key] = np.frombuffer(raw, dtypes[key])
    file.seek(start)
    return _unpickled(file, lambda key, _: storages[key])


def load_saved(file: IO[bytes]) -> Any:
    start = file.read(16)
    file.seek(0)
    if start[2:].startswith(b"params"):
        raise InputError("it holds a JAX model, as Flax saves it. Save its layers as an .npz.")
    if not start.startswith((b"PK", b"\x80")):
        raise DamageError("torch.save did not write it")
    content = _from_zip(file) if start.startswith(b"PK") else _from_pickles(file)
    if is_module(content):
        raise InputError(f"it holds a whole module as pickled code, which is never run. {_GO_LIVE}")
    return content


def is_module(entry: Any) -> bool:
    return isinstance(entry, Inert) and isinstance(entry.state, dict) and "_modules" in entry.state
