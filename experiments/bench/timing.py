"""How things are timed, and a benchmark's result."""

import dataclasses
import platform
import re
import time
from collections.abc import Callable
from pathlib import Path

import numba


@dataclasses.dataclass(frozen=True)
class Settings:
    seed: int = 0
    networks: Path | None = None


@dataclasses.dataclass(frozen=True)
class Row:
    """Two times, in seconds. With `at_least` the ratio is a speed-up, and otherwise a cost.

    A row with disagreements, as shares of the visited states, has their ratio instead.
    """

    name: str
    seconds: float
    peer: str
    peer_seconds: float | None
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""
    disagreement: float | None = None
    peer_disagreement: float | None = None

    @property
    def ratio(self) -> float | None:
        if self.disagreement is not None:
            return self.disagreement / self.peer_disagreement if self.peer_disagreement else None
        if self.peer_seconds is None:
            return None
        return (
            self.seconds / self.peer_seconds if self.at_most else self.peer_seconds / self.seconds
        )

    @property
    def met(self) -> bool | None:
        if self.ratio is None or not (self.at_least or self.at_most):
            return None
        return (self.at_least or 0) <= self.ratio <= (self.at_most or float("inf"))

    def __str__(self) -> str:
        lines = [f"{self.name}: {_result(self.seconds, self.disagreement)}"]
        if self.peer_seconds is not None:
            lines.append(f"{self.peer}: {_result(self.peer_seconds, self.peer_disagreement)}")
        if self.ratio is not None:
            verdict = f"{self.ratio:,.1f} times {'the cost' if self.at_most else 'as fast'}"
            if self.disagreement is not None:
                verdict = f"{self.ratio:,.2f} times the disagreements"
            if self.met is not None:
                goal = f"at most {self.at_most}" if self.at_most else f"at least {self.at_least}"
                verdict += f" (goal: {goal}, {'met' if self.met else 'NOT met'})"
            lines.append(verdict)
        return "\n  ".join(filter(None, [*lines, self.note]))


def _result(seconds: float, disagreement: float | None) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    differs = "" if disagreement is None else f"differs in {disagreement:.2%} of steps, after "
    return f"{differs}{seconds * scale:.3g} {unit}"


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def best_of(repeats: int, *timers: Callable[[], float]) -> list[float]:
    """Each timer's least time. They take turns, so that a busy moment slows them alike."""
    rounds = [[timer() for timer in timers] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def peak_megabytes() -> float | None:
    """The most memory that this process has held. Only Linux says."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+) kB", status.read_text() if status.exists() else "")
    return int(found[1]) / 1024 if found else None


def machine() -> str:
    processor, threads = numba.core.codegen.ll.get_host_cpu_name(), numba.config.NUMBA_NUM_THREADS
    return (
        f"{platform.system()} on {processor}, {threads} threads, Python {platform.python_version()}"
    )
