"""Rules with short numbers, which are easier to edit and are not quite the same rules."""

import functools

from extraction.errors import InputError
from extraction.rules.lists import Outcome
from extraction.rules.rule import Condition, Rule, as_law
from extraction.rules.text import number_text
from extraction.rules.text_writer import check_fits_text, ranked
from extraction.rules.tree import Rules


def rounded(rules: Rules, digits: int) -> Rules:
    """A list of the same rules, with each condition and law rounded as it is printed.

    A test and its opposite round alike, so a tree's rules still leave no gap between them.
    """
    if not 1 <= digits <= 17:
        raise InputError(f"Numbers are rounded to 1 to 17 digits, not {digits}.")
    check_fits_text(rules)
    inputs = rules.inputs

    @functools.cache
    def short(condition: Condition) -> Condition:
        lead = ranked(condition, inputs)[0]
        scale, span = abs(condition.weights[lead]) or 1.0, inputs.high[lead] - inputs.low[lead]
        weights = tuple(float(number_text(weight / scale, digits)) for weight in condition.weights)
        return Condition(
            weights, condition.op, float(number_text(condition.bound / scale, digits, span))
        )

    def outcome(rule: Rule) -> Outcome:
        law = [[float(number_text(number, digits)) for number in row] for row in rule.law or ()]
        return as_law(law) if law else rule.action

    *entries, (_, default) = [([*map(short, rule.conditions)], outcome(rule)) for rule in rules]
    origin = {"method": "rounded", "digits": digits}
    return Rules.from_list(entries, default, inputs, rules.actions, origin, rules.decision)
