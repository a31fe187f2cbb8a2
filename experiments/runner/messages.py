"""What passes between the coordinator and a worker. It holds no path: they may share no disk."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Protocol


@dataclasses.dataclass(frozen=True)
class Order:
    """A job to do. `needs` holds the key and the packed result of each job that it needs."""

    key: str
    function: str
    settings: Mapping[str, Any]
    needs: Mapping[str, tuple[str, bytes]]
    data: Mapping[str, bytes]


@dataclasses.dataclass(frozen=True)
class Reply:
    """A packed result, or why there is none. `crashed` says that the worker's process ended."""

    key: str
    packed: bytes | None = None
    reason: str = ""
    trace: str = ""
    crashed: bool = False


class Backend(Protocol):
    def capacity(self) -> int:
        """How many orders may be out at once. Raises `InputError` if no more can be done."""

    def submit(self, order: Order, deliver: Callable[[Reply], None]) -> None:
        """Start the order. Some thread calls `deliver` when it ends, however it ends."""
