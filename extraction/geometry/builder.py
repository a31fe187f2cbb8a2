"""The one tree builder: short compiled walks, shared among threads, joined in preorder.

A walk stops after a fixed number of leaves and hands back the subtrees that it did not reach. The
jobs therefore do not depend on the number of threads, and nor does the tree. Between jobs Python
reports progress, checks the budget and hears Ctrl-C.
"""

import dataclasses
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from extraction.errors import BudgetError
from extraction.geometry.cutting import box_cell, make_cells, put_cell, suits_vertices
from extraction.geometry.settling import Units
from extraction.geometry.store import ABOVE, Cells
from extraction.geometry.walk import DEPTH, LAW, NO_ACTION, Graft, Walk, walk_subtree
from extraction.models.circuit import BREAKPOINTS, FIRST, STOP, make_circuit
from extraction.models.inputs import Inputs
from extraction.models.network import Layer

Progress = Callable[[int, int], None]  # regions so far, and the likely total
_LEVELS_PER_STAGE = 3
_SURELY_OVER = 2  # an estimate this many times the budget is believed
_SECONDS_BEFORE_ESTIMATE = 0.5  # most trees are done sooner than they could be estimated


@dataclasses.dataclass(frozen=True)
class Budget:
    """Extraction stops as soon as the rules are known, or very likely, to pass either limit.

    Attributes:
        rules: The most rules.
        megabytes: The most memory for the finished tree. Building it needs up to twice as much.

    Examples:
        >>> from agents import load_run
        >>> from extraction import Budget, extract
        >>> len(extract(load_run("paddock").drive, budget=Budget(rules=1_000))) <= 1_000
        True
    """

    rules: int = 3_000_000
    megabytes: int = 700


class PreorderTree(NamedTuple):
    """A tree or a run of it, in preorder, as `Walk` describes."""

    nodes: np.ndarray
    tests: np.ndarray
    scores: np.ndarray
    winners: np.ndarray


class _Walker(threading.local):
    """Each thread's arrays for walking one circuit."""

    def __init__(self, layers: Sequence[Layer], inputs: Inputs, graft: Graft) -> None:
        self.circuit, self.inputs, self.graft = make_circuit(layers), inputs, graft
        self.by_vertices = by_vertices = suits_vertices(inputs.low, inputs.high)
        self.box = box_cell(inputs.low, inputs.high, by_vertices)
        table = self.circuit.layers
        cuts = (table[:, STOP] - table[:, FIRST]) @ table[:, BREAKPOINTS]
        self.deepest = int(cuts) + len(graft.actions)
        self.actions = len(layers[-1].bias) if graft.actions[0] in (NO_ACTION, LAW) else 0
        self.rivals = 1 if graft.actions[0] == LAW else self.actions
        self.leaves_per_job = 4096 if by_vertices else 512
        self.widest = max(len(layer.bias) for layer in layers)
        self.growth = 0
        self.cells, self.walk = self._allocate()

    def _allocate(self) -> tuple[Cells, Walk]:
        low, high, width = self.inputs.low, self.inputs.high, len(self.inputs)
        levels = min(64 << self.growth, self.deepest + 4)
        start = len(self.box[0])
        capacity = (16 * start if self.by_vertices else start + 64) << self.growth
        cells = make_cells(low, high, self.by_vertices, levels, capacity, 1 + self.growth)
        units, leaves = len(self.circuit.biases), self.leaves_per_job
        return cells, Walk(
            units=Units(
                maps=np.eye(units, width + 2),
                sums=np.empty((levels, (width + 2) * self.widest)),
                unsettled=np.empty((levels, self.widest, 2), np.int64),
                hull=np.empty((2, width)),
                plane=np.empty(width + 2),
            ),
            slots=np.arange(levels),
            waiting=np.empty((levels, 3), np.int64),
            path=np.empty(self.deepest + 1, np.uint8),
            nodes=np.empty(2 * leaves + levels, np.int32),
            tests=np.empty((leaves + levels, width + 1)),
            scores=np.empty((leaves, self.actions, width + 1)),
            winners=np.ones((leaves, self.rivals), bool),
        )

    def _walk(self, prefix: bytes, most_leaves: int) -> tuple[int, int, int, int]:
        sides = np.frombuffer(prefix, np.uint8).copy()
        while True:
            put_cell(self.cells, self.walk.slots[0], *self.box)
            counts = walk_subtree(
                self.circuit, self.graft, self.cells, self.walk, sides, most_leaves
            )
            if counts[0] >= 0:
                return counts
            self.growth += 1
            self.cells, self.walk = self._allocate()

    def job(self, prefix: bytes) -> tuple[bytes, PreorderTree, list[bytes]]:
        """The start of the subtree at `prefix`, and the prefixes of the rest."""
        tests, leaves, waiting, _ = self._walk(prefix, self.leaves_per_job)
        walk = self.walk
        parts = walk.nodes[: tests + leaves], walk.tests[:tests], walk.scores[:leaves]
        grown = PreorderTree(*(part.copy() for part in (*parts, walk.winners[:leaves])))
        rest = [bytes([*walk.path[:depth], ABOVE]) for depth in walk.waiting[:waiting, DEPTH]]
        return prefix, grown, rest

    def leaf_depth(self, prefix: bytes) -> int | None:
        """The depth of the leaf on this path, or None if the path ends at a test."""
        _, leaves, _, depth = self._walk(prefix, 0)
        return depth if leaves else None


def _estimates(walker: _Walker) -> Iterator[float]:
    """Ever better estimates of the number of leaves, which rise toward the last.

    A sample of paths goes down a few random levels at a time. Those that reach a leaf are counted
    as in Knuth's estimator, and the others are resampled, which tames that estimator's variance.
    """
    rng, count = np.random.default_rng(0), 256 if walker.by_vertices else 48
    paths, tests, leaves = [b""], 1.0, 0.0
    while paths:
        top, weight = len(paths[0]), tests / count
        turns = rng.integers(2, size=(count, _LEVELS_PER_STAGE), dtype=np.uint8)
        paths = [paths[i % len(paths)] + turns[i].tobytes() for i in range(count)]
        depths = [walker.leaf_depth(path) for path in paths]
        leaves += sum(weight * 2.0 ** (depth - top) for depth in depths if depth is not None)
        paths = [path for path, depth in zip(paths, depths, strict=True) if depth is None]
        tests = weight * len(paths) * 2**_LEVELS_PER_STAGE
        yield leaves + 2 * tests


def grow(
    layers: Sequence[Layer],
    inputs: Inputs,
    graft: Graft | None,
    budget: Budget,
    progress: Progress | None = None,
) -> PreorderTree:
    """Cut the box by all but the last of `layers`, then by `graft` or into leaves of scores."""
    inputs.require_box()
    walker, tally = _Walker(layers, inputs, graft or Graft.leaf(NO_ACTION)), _Tally(budget)
    _, first, rest = walker.job(b"")
    tally.add(first)
    if not rest:
        return first
    done = {b"": first}
    finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
    pool = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)
    try:
        running, likely, patience = 0, 0.0, time.monotonic() + _SECONDS_BEFORE_ESTIMATE
        while rest or running:
            for prefix in rest:
                pool.submit(walker.job, prefix).add_done_callback(finished.put)
            if not likely and time.monotonic() > patience:
                for likely in _estimates(walker):
                    tally.check(
                        likely / _SURELY_OVER / tally.leaves,
                        f"an estimated {_round(likely):,} or more",
                    )
            running += len(rest) - 1
            prefix, done[prefix], rest = finished.get().result()
            tally.add(done[prefix])
            if progress and likely:
                progress(tally.leaves, int(max(likely, tally.leaves * 1.1)))
    finally:
        pool.shutdown(cancel_futures=True)
    runs = (done[prefix] for prefix in sorted(done))
    return PreorderTree(*(np.concatenate(parts) for parts in zip(*runs, strict=True)))


def _round(estimate: float) -> int:
    return int(float(f"{estimate:.1g}"))


@dataclasses.dataclass
class _Tally:
    budget: Budget
    leaves: int = 0
    rules: int = 0
    size: int = 0

    def add(self, grown: PreorderTree) -> None:
        self.leaves += len(grown.winners)
        self.rules += max(len(grown.winners), int(np.count_nonzero(grown.winners)))
        self.size += sum(part.nbytes for part in grown)
        self.check(1.0, f"at least {self.leaves:,}")

    def check(self, scale: float, regions: str) -> None:
        """Stop if `scale` times the tree so far is over the budget."""
        if scale * self.rules > self.budget.rules:
            limit = f"{self.budget.rules:,} rules (--max-rules)"
        elif scale * self.size > self.budget.megabytes * 2**20:
            limit = f"{self.budget.megabytes:,} MB (--max-megabytes)"
        else:
            return
        raise BudgetError(
            f"The tree has {regions} regions, over the budget of {limit}. Narrow the box with "
            f"--low and --high, use --method compact, get one state's rule from shepherd "
            f"explain, or raise the budget."
        )
