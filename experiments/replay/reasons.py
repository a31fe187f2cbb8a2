"""The words for one step's rule or law, on the page and in the films."""

import numpy as np

from extraction import Explanation, Rules
from extraction.models.model import Model
from extraction.rules.rule import Condition, Rule
from extraction.rules.text import DIGITS, law_lines, number_text, plain

DEFAULT_TITLE = "The default"
PLANNED_NOTE = "No rule decides this step: a wall parts the dog from what it pushes."


def rule_only(rules: Rules, state: np.ndarray) -> Explanation:
    """The rule that fires, in the box or outside it, without ranges or a counterfactual."""
    rule = rules.leaf_rule(*rules.locate(state[None])[:, 0].tolist())
    spans = rules.inputs.high - rules.inputs.low

    def room(condition: Condition) -> float:
        weights = np.array(condition.weights)
        return float(abs(weights @ state - condition.bound) / (abs(weights) @ spans or 1))

    conditions = tuple(sorted(rule.conditions, key=room))
    fired = tuple(state.tolist()), rule.action, rule.number, conditions
    return Explanation(*fired, (), None, None, None, rules)


def shown_rule(explanation: Explanation) -> Rule:
    """A list's rule is shown as it is written, without what keeps earlier rules from firing."""
    rules, number = explanation.model, explanation.rule or 0
    assert isinstance(rules, Rules)
    if rules.listed and number:
        return rules.listed[number - 1]
    law = tuple(map(tuple, rules.tree.scores[number - 1].tolist())) if rules.continuous else None
    return Rule(number, explanation.conditions, 0 if law else explanation.action, law)


def rule_title(explanation: Explanation) -> str:
    listed, number = getattr(explanation.model, "listed", ()), explanation.rule
    if listed and number == len(listed):
        return DEFAULT_TITLE
    return f"Rule {number:,}" if number else "The rule here"


def precedence(explanation: Explanation) -> str | None:
    """For a list: why this rule decides, and which later one it overrules."""
    listed, number = getattr(explanation.model, "listed", ()), explanation.rule
    if not listed or not number:
        return None
    if number == len(listed):
        return "No rule holds here, so the default decides."
    state, first = np.array(explanation.state), f"Rule {number:,} is the first that holds."
    own = listed[number - 1]
    for later in listed[number:-1]:
        other = (later.action, later.law) != (own.action, own.law)
        if other and all(c.holds(state) for c in later.conditions):
            action = plain(explanation.model.actions[later.action])
            instead = "" if later.law else f", which would give {action}"
            return f"{first} It overrules rule {later.number:,}{instead}."
    return first


def amount(value: float) -> str:
    """An output or a reward, to three digits."""
    return number_text(value, 3)


def return_text(value: float) -> str:
    return f"{value:z,.1f}" if abs(value) >= 100 else amount(value)


def outputs_text(names: tuple[str, ...], values: np.ndarray, most: int = 4) -> str:
    parts = [f"{plain(name)} = {amount(x)}" for name, x in zip(names, values, strict=True)]
    return ", ".join(parts[:most]) + (f" and {len(parts) - most} more" if parts[most:] else "")


def _now(model: Model, raw: float, bounded: float) -> str:
    clipped = raw != bounded and not model.decision.squash
    return f"{amount(raw)}, clipped to {amount(bounded)}" if clipped else amount(bounded)


def law_now(explanation: Explanation, digits: int = DIGITS) -> list[tuple[str, str]]:
    """For each output: the law's equation, and what it gives in this state. No law has none."""
    model, law = explanation.model, shown_rule(explanation).law
    if law is None:
        return []
    raw = model.scores(np.array([explanation.state]))
    pairs = zip(raw[0].tolist(), model.decision.actions(raw)[0].tolist(), strict=True)
    values = [_now(model, *pair) for pair in pairs]
    return list(zip(law_lines(law, model, digits), values, strict=True))
