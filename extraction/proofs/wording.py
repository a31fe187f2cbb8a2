"""Verdicts in words."""

from collections.abc import Iterator, Sequence

from extraction.models.model import Model
from extraction.proofs.compatibility import shared_inputs
from extraction.proofs.equivalence import Equivalence
from extraction.proofs.properties import Property, several
from extraction.proofs.property_proof import Proof
from extraction.rules.rule import Rule
from extraction.rules.text import plain, rule_lines, with_unit
from extraction.rules.tree import Rules


def share_text(share: float) -> str:
    """A percentage that reads 0 or 100 only when it is."""
    if 0 < share < 1e-5:
        return f"{100 * share:.2g}%"
    return "over 99.999%" if 1 - 1e-5 < share < 1 else f"{100 * share:.3f}%"


def scope_text(tolerance: float) -> str:
    return (
        f"A proof is about single decisions inside the box, not about what follows from them.\n"
        f"It covers exact ties. It may miss a sliver thinner than {tolerance:.1g} of each input's\n"
        f"range, or a state that rounding puts on the other side of a tie."
    )


def _cells(count: int) -> str:
    return f"{count:,} cell{'s' * (count != 1)}"


def _state_lines(state: Sequence[float], model: Model) -> Iterator[str]:
    inputs, numbers = model.inputs, [repr(value).removesuffix(".0") for value in state]
    for i, name in enumerate(inputs.names):
        if inputs.numeric[i]:
            yield f"  {plain(name)} = {with_unit(numbers[i], inputs.units[i])}"
        elif state[i]:
            yield f"  {plain(name)}"
    yield f"  For shepherd explain: --at={','.join(numbers)}"


def summary_lines(found: Equivalence, names: Sequence[str]) -> Iterator[str]:
    """The verdict, the agreement and the worst loss."""
    both = " and ".join(map(plain, names))
    if found.holds:
        why = f"in all {_cells(found.cells)} of the box" if found.cells else "by the same tests"
        yield f"Equivalent: {both} take the same action {why}."
        return
    if found.reason:
        yield f"Undecided: no difference between {both} was found, but {found.reason}."
    else:
        yield f"Not equivalent: {both} differ."
    if found.interval:
        low, high = map(share_text, found.interval)
        yield (
            f"They agree on an estimated {share_text(found.agreement)} of the box's volume "
            f"(95% interval {low} to {high}, from {found.samples:,} states)."
        )
    elif found.regions:
        share = min(found.agreement, 1 - 1e-9)
        yield f"They agree on {share_text(share)} of the box's volume (exact)."
    else:
        yield "They differ only right on a threshold or a tie, which takes no volume."
    if found.worst_loss:
        amount = f"{'at least ' * bool(found.interval)}{found.worst_loss:.4g}"
        yield f"The worst loss in the network's output (Q) is {amount}."


def difference_lines(found: Equivalence, a: Model, b: Model, names: Sequence[str]) -> Iterator[str]:
    """The largest regions of disagreement, and the counterexample."""
    actions = (a if a.inputs.named else b).actions
    model = Rules.from_list([], 0, shared_inputs(a, b), actions, {})  # a network may have no box

    def choices(actions: tuple[int, int]) -> str:
        first, second = (plain(model.actions[action]) for action in actions)
        return f"{first} by {plain(names[0])}, but {second} by {plain(names[1])}"

    for number, region in enumerate(found.regions, 1):
        size = share_text(region.share)
        if found.interval:
            size = f"about {100 * region.share:.2g}%" if region.share else "too small to estimate"
        yield f"\nRegion {number} of disagreement ({size}{' of the box' * bool(region.share)})"
        *conditions, _ = rule_lines(Rule(0, region.conditions, 0), model)
        yield from (f"  {line}" for line in conditions)
        yield f"  {'then' if conditions else 'always'} {choices(region.actions)}"
    if found.counterexample and found.actions:
        yield f"\nCounterexample, checked on both: {choices(found.actions)}"
        yield from _state_lines(found.counterexample, model)


def gap_lines(
    found: Equivalence, a: Model, b: Model, names: Sequence[str], max_gap: float | None
) -> Iterator[str]:
    """For continuous actions: the verdict, and each output's largest gap."""
    both, limit = " and ".join(map(plain, names)), f"{max_gap:g}" if max_gap else "rounding"
    if found.holds:
        start = f"Within {limit}" if max_gap else "Equivalent"
        yield f"{start}: {both} differ by no more than {limit} in all {_cells(found.cells)}."
    elif found.reason:
        yield f"Undecided: no gap over {limit} between {both} was found, but {found.reason}."
    else:
        start = f"Not within {limit}" if max_gap else "Not equivalent"
        yield f"{start}: {both} differ by more than {limit}."
    if found.interval:
        yield (
            f"Every output is within 5% of its range in an estimated "
            f"{share_text(found.agreement)} of the box (from {found.samples:,} states)."
        )
    for name, each in zip((a if a.inputs.named else b).actions, found.gaps, strict=True):
        title, size = f"The largest gap in {plain(name)}", f"{each.gap:.6g}"
        if each.exact and each.gap <= each.precision / 2:
            yield f"{title} is rounding: at most about {each.precision:.1g}."
            continue
        if each.exact:
            yield f"\n{title} is {size}, to within {each.precision:.1g}."
        elif each.at_most is None:
            yield f"\n{title} is at least {size}. The search reached --max-seconds or --max-cells."
        else:
            yield f"\n{title} is at least {size}, and at most {each.at_most:.6g}."
        mine, theirs = (f"{x:.6g} by {plain(y)}" for x, y in zip(each.actions, names, strict=True))
        yield f"Checked on both: {mine}, but {theirs}, at"
        yield from _state_lines(each.state, a if a.inputs.named else b)


def _claimed(claim: Property, model: Model) -> str:
    if model.continuous:
        given = several(claim.never if claim.always is None else claim.always)
        joint = " or " if claim.always is None else " and "
        return plain(joint.join(" ".join(text.split()) for text in given))
    named = claim.allowed(model) == (claim.never is None)
    return " or ".join(plain(name) for name, x in zip(model.actions, named, strict=True) if x)


def _taken(action: int | tuple[float, ...], model: Model) -> str:
    if not isinstance(action, tuple):
        return plain(model.actions[action])
    return ", ".join(f"{plain(x)} = {y!r}" for x, y in zip(model.actions, action, strict=True))


def proof_lines(proof: Proof, claim: Property, model: Model) -> Iterator[str]:
    actions = _claimed(claim, model)
    where = " and ".join(" ".join(text.split()) for text in claim.texts)
    yield f"{proof.verdict.capitalize()}: {plain(claim.name)}"
    how = "always" if claim.never is None else "never"
    yield f"  if {plain(where)} then {how} {actions}" if where else f"  {how} {actions}"
    if proof.holds:
        yield f"  Proved in all {_cells(proof.cells)} of that region."
    elif proof.verdict == "empty":
        yield "  No state of the box meets these conditions, so nothing is proved. Check them."
    elif proof.counterexample and proof.action is not None:
        yield f"  Counterexample, checked on the model: {_taken(proof.action, model)} at"
        yield from (f"  {line}" for line in _state_lines(proof.counterexample, model))
    else:
        yield f"  No counterexample was found, but {proof.reason}."
