"""An approximate explanation, and its words."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from extraction.explanations.explanation import Wording, aligned, explanation_dict
from extraction.explanations.nearest import Counterfactual
from extraction.methods import method_title
from extraction.models.network import Network
from extraction.rules.rule import Condition, Rule
from extraction.rules.text import plain, rule_lines
from extraction.rules.tree import Rules


@dataclasses.dataclass(frozen=True)
class LocalExplanation:
    """An approximate rule around a state, from a `LocalExplainer`. Printing it gives words.

    Unlike an exact rule, it may hold where the model acts otherwise. What a method does not give is
    None.

    Attributes:
        method: The method's name.
        state: The inputs' values.
        action: The action's index.
        conditions: The rule.
        precision: The share of fresh samples inside the rule that get the action.
        coverage: The share of the data, or of the box, that is inside the rule.
        counterfactual: The nearest state found with another action.
        attributes: The inputs' names, with a one-hot group as one.
        chosen: The positions in `attributes` of those in the rule.
        significance: For a network, each attribute's share in the decision.
        model: What was explained.
        weights: LIME's and s-LIME's weight for each attribute.
        samples: How many samples gave them.
        stable: Whether s-LIME's order of attributes passed its stability test.
        precision_at_least: Anchor's lower bound on the precision.
        confidence: The probability that this bound holds.
        anchored: Whether the bound reaches the precision asked for.

    Examples:
        >>> from extraction import Inputs, Layer, LocalExplainer, Network
        >>> tilt = Network([Layer([[-1], [1]], [0, 0])], Inputs([-1], [1], ["tilt"]))
        >>> found = LocalExplainer(tilt, "anchor").explain([0.6])
        >>> found.action, found.anchored, found.precision
        (1, True, 1.0)
    """

    method: str
    state: tuple[float, ...]
    action: int
    conditions: tuple[Condition, ...]
    precision: float
    coverage: float
    counterfactual: Counterfactual | None
    attributes: tuple[str, ...]
    chosen: tuple[int, ...]
    significance: tuple[float, ...] | None
    model: Network | Rules = dataclasses.field(repr=False, compare=False)
    weights: tuple[float, ...] | None = None
    samples: int | None = None
    stable: bool | None = None
    precision_at_least: float | None = None
    confidence: float | None = None
    anchored: bool | None = None

    def __str__(self) -> str:
        return local_text(self, self.model.inputs.names)

    def to_dict(self) -> dict[str, Any]:
        """The explanation, as `shepherd explain --json` prints it.

        Returns:
            A dictionary, ready for JSON.
        """
        return explanation_dict(self)


def _share(share: float) -> str:
    """Rounded down, so that it claims no more than was measured."""
    return f"{math.floor(share * 1000 + 1e-9) / 10:g}%"


def _table(explanation: LocalExplanation, wording: Wording) -> list[str]:
    attributes, weights = explanation.model.inputs.attributes, explanation.weights
    columns = {
        "input": [plain(each.name) for each in attributes],
        "is now": [wording.now(each, explanation.state) for each in attributes],
        "weight": [f"{weight:+.3g}" if weight else "0" for weight in weights or ()],
        "significance": [f"{share:.0%}" for share in explanation.significance or ()],
    }
    filled = {title: cells for title, cells in columns.items() if cells}
    rows, strength = list(zip(*filled.values(), strict=True)), weights or explanation.significance
    order = sorted(range(len(rows)), key=lambda i: -abs(strength[i]) if strength else 0)
    return aligned([tuple(filled), *(rows[i] for i in order)])


def _notes(explanation: LocalExplanation, action: str) -> list[str]:
    notes, bound = [], explanation.precision_at_least
    if explanation.weights:
        notes.append(
            f"A weight is how much likelier {action} is with the input in its present bin, "
            f"from {explanation.samples:,} samples."
        )
    if explanation.stable is not None:
        verdict = "passed" if explanation.stable else "did not pass"
        notes.append(f"The order of the rule's inputs {verdict} the stability test.")
    if bound is not None and explanation.confidence:
        start = (
            "Its" if explanation.anchored else "No rule on these bins is precise enough. This one's"
        )
        notes.append(
            f"{start} precision is at least {_share(bound)}, "
            f"with {explanation.confidence:.0%} confidence."
        )
    return notes


def local_text(explanation: LocalExplanation, phrases: Sequence[str]) -> str:
    wording = Wording(explanation.model, phrases)
    action, title = wording.action(explanation.action), method_title(explanation.method)
    rule = rule_lines(Rule(0, explanation.conditions, explanation.action), explanation.model)
    covers = _share(explanation.coverage) if explanation.coverage >= 1e-3 else "under 0.1%"
    measured = (
        f"The rule covers {covers} of states, and {_share(explanation.precision)} of fresh "
        f"samples inside it get {action}."
    )
    paragraphs = [
        [f"{action}, explained by {title}:", *(f"  {x}" for x in rule)],
        _table(explanation, wording),
        [
            measured,
            *_notes(explanation, action),
            wording.change(explanation.state, explanation.counterfactual),
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs)
