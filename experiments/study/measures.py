"""What each of the first paper's tables holds, under its protocol and under ours."""

import dataclasses
from typing import NamedTuple

from experiments.study.description import HELD_OUT, PAPER, PROTOCOLS, Variant


class Beside(NamedTuple):
    """A second figure of one method's rules, in the column after its own."""

    use: str
    own_heading: str
    heading: str
    column: str


@dataclasses.dataclass(frozen=True)
class Measure:
    name: str
    protocol: str
    column: str
    table: int | None  # the paper's
    heading: str
    note: str
    beside: tuple[Beside, ...] = ()

    @property
    def title(self) -> str:
        number = f"Table {self.table}. " if self.table else ""
        return f"{number}{self.heading}: {PROTOCOLS[self.protocol]}"

    @property
    def is_share(self) -> bool:
        """A share is shown in per cent, and more of it is better."""
        return self.table == 1

    @property
    def scale(self) -> int:
        return 100 if self.is_share else 1

    def beside_of(self, method: Variant | None) -> Beside | None:
        return next((x for x in self.beside if method and x.use == method.use), None)


_FIDELITY = "Accuracy of the networks and fidelity of the rules (%)"
_OVER_INPUTS = Beside("cnet", "on the hidden layer", "over the inputs", "rules")
MEASURES = (
    Measure(
        "paper-table-1", PAPER, "paper_score", 1, _FIDELITY,
        "As in the authors' code, networks learn from their columns and scaling, EC-DT is pruned, "
        "and on a table C-Net is scored against the labels. A list is scored on the states that it "
        "explains, which is our inference and says nothing of other states. Those are the held-out "
        "fifth of a table, or a policy's uniform samples. A policy's trees are scored on 100,000 "
        "fresh states.",
        (
            Beside("cnet", "as they score it", "against the network", "fidelity"),
            Beside("ecdt", "pruned", "not pruned", "fidelity"),
        ),
    ),
    Measure(
        "paper-table-2", PAPER, "paper_rules", 2, "Number of rules",
        "EC-DT's are the leaves that a training row visits, after merging on the last hidden unit. "
        "C-Net's are C5.0's rule set on the last hidden layer. A list has a rule for each distinct "
        "explanation.",
        (_OVER_INPUTS, Beside("ecdt", "pruned", "visited, not merged", "regions_met")),
    ),
    Measure(
        "paper-table-3", PAPER, "paper_conditions", 3, "Conditions in a rule",
        "EC-DT has one for each hidden unit, but none for a merged one. C-Net has its own, and the "
        "4 that the authors' code adds. Beside each is the held-out protocol's way of counting.",
        (
            Beside("cnet", "4 added", "earlier units added", "described_conditions"),
            Beside("ecdt", "pruned", "not pruned", "described_conditions"),
        ),
    ),
    Measure(
        "table-1", HELD_OUT, "fidelity", 1, _FIDELITY,
        "Both are on the held-out fifth of a table. A policy's fidelity is on 100,000 fresh "
        "uniform states.",
    ),
    Measure(
        "table-2", HELD_OUT, "paper_rules", 2, "Number of rules",
        "An EC-DT rule is an activation region anywhere in the box, and a C-Net rule is one on the "
        "last hidden layer. A list's default is not counted.", (_OVER_INPUTS,),
    ),
    Measure(
        "table-3", HELD_OUT, "paper_conditions", 3, "Conditions in a rule",
        "EC-DT has one for each hidden unit, and one for the output where there are two classes. "
        "C-Net has its own, and one for each unit before the last hidden layer.",
    ),
    Measure(
        "rules", HELD_OUT, "rules", None, "Number of rules over the inputs",
        "These are the rules that shepherd stores and runs: each has one action, and a list's "
        "default counts.",
        (Beside("cnet", "over the inputs", "on the hidden layer", "paper_rules"),),
    ),
    Measure(
        "conditions", HELD_OUT, "conditions_per_rule", None, "Conditions in a rule over the inputs",
        "As stored, before any simplifying.",
    ),
)  # fmt: skip
