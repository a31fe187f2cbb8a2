"""Rules about to be exported, and what the header of every export says of them."""

import dataclasses
import warnings
from collections.abc import Iterator

from extraction.errors import InputError
from extraction.evaluation.measurement import FIDELITY_STATES, fidelity
from extraction.export.rounding import rounded
from extraction.models.decision import TOLERANCE
from extraction.models.model import Model
from extraction.models.overrides import overridden
from extraction.rules.text import TUNED, plain, with_unit
from extraction.rules.text_writer import exact_text
from extraction.rules.tree import Rules


@dataclasses.dataclass(frozen=True)
class ExportedRules:
    rules: Rules
    source: str | None
    fidelity: float | None
    name: str = "policy"  # an identifier, which keeps apart the policies of one file
    unmeasured: str = "no network was given"  # why there is no fidelity

    def summary(self) -> Iterator[str]:
        """The source and the fidelity. No line holds anything unprintable."""
        rules, origin = self.rules, self.rules.origin
        made = f"{len(rules):,} {plain(rules.method)} rule{'s' * (len(rules) > 1)}"
        made += f" of a {plain(str(origin['network']))} network" if "network" in origin else ""
        yield f"Source: {made}, from {plain(self.source)}." if self.source else f"Source: {made}."
        if rules.tuned:
            yield TUNED
        if self.fidelity is None:
            yield f"Fidelity: not measured, since {self.unmeasured}."
        else:
            same = f"{round(self.fidelity * FIDELITY_STATES):,} of {FIDELITY_STATES:,}"
            near = f", to within {TOLERANCE:.0%} of each output's range," * rules.continuous
            yield f"Fidelity: the network's action{near} in {same} uniform states."

    def header(self) -> Iterator[str]:
        """The summary, then the inputs with their box and units, and the actions."""
        inputs = self.rules.inputs
        yield from self.summary()
        yield "Inputs, and the box that the rules were made for:"
        for i, (name, unit) in enumerate(zip(inputs.names, inputs.units, strict=True)):
            ends = f"{exact_text(inputs.low[i])} to {with_unit(exact_text(inputs.high[i]), unit)}"
            yield f"  x[{i}]  {plain(name)}: {ends}"
        for group in inputs.categories:
            yield f"  One of {', '.join(f'x[{i}]' for i in group)} is 1, and the others are 0."
        yield "The action's outputs:" if self.rules.continuous else "Actions:"
        for i, name in enumerate(self.rules.actions):
            yield f"  {i}  {plain(name)}{self._bounds(i)}"

    def _bounds(self, output: int) -> str:
        decision = self.rules.decision
        if not decision.continuous:
            return ""
        ends = [exact_text(end[output]) for end in (decision.low, decision.high)]
        how = "squashed by tanh into" if decision.squash else "clipped to"
        return ": unbounded" if ends == ["-inf", "inf"] else f": {how} {' to '.join(ends)}"


def refuse_own_code(instance: object, base: type, what: str) -> None:
    if names := overridden(instance, base):
        raise InputError(
            f"{what} has its own {' and '.join(names)}, which an export cannot see. "
            f"Export plain rules, and write that part in the target's language."
        )


def prepared(
    rules: Rules,
    network: Model | None,
    source: str | None,
    digits: int | None,
    seed: int,
    name: str = "policy",
) -> ExportedRules:
    """The rules as they will be written, with the fidelity of just those."""
    if not isinstance(rules, Rules):
        raise InputError(
            f"Only rules can be exported, not a {type(rules).__name__}. Extract some first."
        )
    refuse_own_code(rules, Rules, f"The {name}" + " policy" * (name != "policy"))
    tuned, rules = rules.tuned, rules if digits is None else rounded(rules, digits)
    if network is None:
        return ExportedRules(rules, source, None, name)
    if len(rules.inputs) != len(network.inputs):
        raise InputError(
            f"The rules take {len(rules.inputs)} inputs and the network {len(network.inputs)}. "
            f"Give the network that they were made from."
        )
    if rules.continuous != network.continuous:
        reason = f"the network's actions are {'continuous' if network.continuous else 'discrete'}"
        if not tuned:  # tuning may change the kind of action
            warnings.warn(f"Fidelity is not measured: {reason}, and these are not.", stacklevel=3)
        return ExportedRules(rules, source, None, name, reason)
    return ExportedRules(rules, source, fidelity(rules, network, seed=seed), name)
