"""What printing and storing read of a rule model. `Rules` is built on those, so it comes later."""

from collections.abc import Iterator
from typing import Any, Protocol

from extraction.models.decision import Decision
from extraction.models.inputs import Inputs
from extraction.rules.arrays import TreeArrays
from extraction.rules.leaves import Leaves
from extraction.rules.rule import Rule


class RulesView(Protocol):
    tree: TreeArrays
    inputs: Inputs
    actions: tuple[str, ...]
    decision: Decision
    origin: dict[str, Any]
    listed: tuple[Rule, ...]
    leaves: Leaves

    @property
    def kind(self) -> str: ...
    @property
    def method(self) -> str: ...
    @property
    def tuned(self) -> bool: ...
    @property
    def conditions_per_rule(self) -> float: ...
    def leaf_rule(self, leaf: int, action: int) -> Rule: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Rule]: ...
