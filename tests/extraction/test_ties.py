"""Proofs, simplification, texts and explanations against brute force, on models full of ties.

TIE_CASES=10000 runs more cases than the usual few. With `-s`, it prints what they came to.
"""

import collections
import os
import warnings

import numpy as np
import pytest

from extraction import (
    Network,
    Property,
    certify_equivalent,
    certify_property,
    explain,
    export_rules,
    extract,
    load_rules,
)
from extraction.geometry import cutting
from extraction.proofs import equivalence, property_proof
from tests.references import whole_numbers as whole
from tests.references.exported import c_answers, needs_gcc, python_answers
from tests.references.whole_numbers import Units, WholeList, meets

CASES = int(os.environ.get("TIE_CASES", "120"))
# A property that leaves no input free, ties that rounding decides, and ties on faces.
RARE = [8420, 1193, 1996, 2050, 2963, 3473, 4379, 5069, 5765, 6352, 6436, 6833, 7840, 8356, 9022, 9053, 21146, 26975, 108861]  # fmt: skip
UNITS = [Units(1, 0, 1), Units(1, 1e9, 1), Units(2.0**-30, 0, 1), Units(1, 1e9, 1), Units(1e-9, 0, 1e-9), Units(1e-9, 0, 1)]  # fmt: skip


class Case:
    """Where the units are `exact`, float64 agrees with exact arithmetic on whole numbers and halves.

    At a scale of 1e-9 it rounds ties either way, and then `predict` on those states is the truth.
    """

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.units = units = UNITS[seed % len(UNITS)]
        self.box = box = whole.random_box(rng, units)
        self.halves = box.halves()
        draw = whole.random_network if rng.random() < 0.55 else whole.random_list
        for _ in range(5):  # few should take one action everywhere
            self.whole = draw(rng, box)
            if np.ptp(self.whole.decide(self.halves)):
                break
        self.source = units.model(box, self.whole)
        self.rules = extract(self.source) if isinstance(self.source, Network) else self.source
        self.model = self.source if rng.random() < 0.4 else self.rules
        self.states, self.start = units.states(box, self.halves), rng.integers(len(self.halves))
        self.rows = self.whole.rows()
        self.when = whole.random_conditions(
            rng, [*self.rows[:3], whole.random_row(rng, box)], rng.choice([0, 0, 1, 1, 2])
        )
        rows = [*self.rows, *(row for row, _ in self.when)]
        self.kinds = whole.every_kind(box, rows, self.halves[self.start])
        self.truth = self.whole.decide(self.kinds.points)

    def one_by_one(self, model):
        """A network can round a batch differently."""
        if self.units.exact or not isinstance(model, Network):
            return model.predict(self.states)
        return np.array([model.predict(state) for state in self.states])

    def is_real(self, state):
        inputs, state = self.model.inputs, np.array(state)
        hot = sorted(state[list(self.box.group)])
        return ((inputs.low <= state) & (state <= inputs.high)).all() and hot in (
            [],
            [0, 1],
            [0, 0, 1],
        )

    def judge(self, result, wrong, wrong_halves):
        """`wrong` are the kinds of state that refute a claim, and `wrong_halves` such floats."""
        roomy = (wrong & self.kinds.roomy).any()
        if result.verdict in ("holds", "empty"):
            assert not (wrong_halves.any() or roomy or (wrong.any() and self.units.exact)), (
                "false holds"
            )
        elif result.verdict == "fails":
            assert self.is_real(result.counterexample)
        elif self.units.exact:
            assert wrong.any() and not roomy and not wrong_halves.any(), "needlessly undecided"
        return f"{result.verdict}{', on a tie alone' * bool(wrong.any() and not roomy)}"


def check_property(case, _):
    inside = meets(case.when, case.kinds.points)
    allowed = np.unique(
        case.truth[inside & case.kinds.roomy]
    ).tolist()  # only a tie can refute these
    if not allowed or case.rng.random() < 0.25:
        allowed = case.rng.permutation(3)[: case.rng.integers(1, 3)].tolist()
    conditions = [case.units.condition(case.box, *each) for each in case.when]
    texts = [
        " + ".join(f"{w} x{i}" for i, w in enumerate(c.weights)) + f" {c.op} {c.bound}"
        for c in conditions
    ]

    def refute(states):
        met = [(sum((states * c.weights).T) > c.bound) == (c.op == ">") for c in conditions]
        return np.all([[case.model.predict(x) not in allowed for x in states], *met], axis=0)

    proof = certify_property(case.model, Property(when=texts, always=allowed))
    assert proof.verdict != "fails" or refute(np.array([proof.counterexample]))[0]
    if case.units.exact and proof.verdict in ("holds", "empty"):
        assert proof.holds == inside.any()
    return case.judge(proof, inside & ~np.isin(case.truth, allowed), refute(case.states))


def rival_of(case):
    """A list that differs from the model little if at all, or the exact rules of a network."""
    rng, twin = case.rng, case.whole
    if not isinstance(twin, WholeList):
        if rng.random() < 0.4:
            return twin, case.source, case.rules
        twin = case.units.whole_list(case.box, case.rules)
    entries = [(list(conditions), action) for conditions, action in twin.entries]
    if entries and (conditions := entries[place := rng.integers(len(entries))][0]):
        row, strict = conditions.pop(rng.integers(len(conditions)))
        if (edit := rng.random()) < 0.6:
            conditions.append((-row, not strict))  # < for <=
        elif edit < 0.8:
            del entries[place]
    rival = WholeList(entries, twin.default)
    return rival, case.model, case.units.model(case.box, rival)


def check_equivalence(case, _):
    rival, *models = rival_of(case)
    a, b = models[:: case.rng.choice([-1, 1])]
    found = certify_equivalent(a, b)
    assert found.verdict != "fails" or a.predict(found.counterexample) != b.predict(
        found.counterexample
    )
    differ = a.predict(case.states) != b.predict(case.states)
    differ |= case.one_by_one(a) != case.one_by_one(b)
    return case.judge(found, rival.decide(case.kinds.points) != case.truth, differ)


def assert_alike(case, rules):
    kept = case.units.whole_list(case.box, rules).decide(case.kinds.points) == case.truth
    assert kept.all() or not case.units.exact, "a changed action"


def check_simplified(case, _):
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "The rules were not simplified")
        simple = case.rules.simplified()
    if simple is case.rules:
        return f"{'refused' if caught else 'no smaller'}{', at 1e-9' * (not case.units.exact)}"
    assert (simple.predict(case.states) == case.rules.predict(case.states)).all(), (
        "a changed action"
    )
    assert_alike(case, simple)
    return "smaller"


def check_text(case, folder):
    """And exact rules against their network."""
    case.rules.save(folder / "rules.txt")
    text, exact = load_rules(folder / "rules.txt"), case.whole.decide(case.halves)
    assert_alike(case, text)
    changed = text.predict(case.states) != case.rules.predict(case.states)
    changed |= case.source.predict(case.states) != case.rules.predict(case.states)
    if case.units.exact:
        assert not changed.any() and (text.predict(case.states) == exact).all(), "a changed action"
    elif changed.any():
        scores = np.sort(case.rules.scores(case.states[changed]), axis=1) / case.units.gain
        assert (scores[:, -1] - scores[:, -2] < 1e-13).all(), "a changed action"
        return "a tie rounded another way, at 1e-9"
    return "with rules for ties" if len(text) > len(case.rules) else "alike"


def check_conditions(case, found):
    conditions = [case.units.whole_condition(case.box, each) for each in found.conditions]
    points = case.kinds.points
    if case.units.exact:
        assert meets(conditions, case.halves[[case.start]])[0]
        assert (case.truth[meets(conditions, points)] == found.action).all(), "a missing condition"
        for i in range(0 if case.box.group else len(conditions)):
            others = meets(conditions[:i] + conditions[i + 1 :], points)
            assert (others & ~meets(conditions, points)).any(), "a needless condition"


def check_ranges(case, found, others, other_halves, slack):
    """`others` are the kinds of state with another action, and `other_halves` such floats."""
    box, start, points = case.box, case.halves[case.start], case.kinds.points
    assert sorted(x.input for x in found.ranges) == [i for i in (0, 1) if box.low[i] < box.high[i]]
    for each in found.ranges:
        i, fixed = each.input, np.arange(len(start)) != each.input
        ends = [case.units.back(box, np.full(len(box.low), x))[i] for x in (each.low, each.high)]
        on_line = (2 * points == start * points[:, -1:])[:, fixed].all(axis=1)
        moved = points[:, i] / points[:, -1] != case.kinds.corners[:, i]
        places = [
            *case.kinds.corners[others & on_line & moved, i],
            *case.halves[other_halves & (case.halves == start)[:, fixed].all(axis=1), i] / 2,
        ]
        assert not any(ends[0] + slack < x < ends[1] - slack for x in places), "too wide a range"
        for end, beyond, sign in ((each.low, each.below, -1), (each.high, each.above, 1)):
            if beyond is None:
                assert end == (case.model.inputs.high if sign > 0 else case.model.inputs.low)[i]
                assert not any(sign * (x - start[i] / 2) > 0 for x in places), "too wide a range"
                continue
            states = np.tile(case.states[case.start], (11, 1))
            steps = sign * case.units.scale * slack * 0.25 ** np.arange(8)
            states[:, i] = [end, *np.nextafter(end, [-np.inf, np.inf]), *(end + steps)]
            assert beyond != found.action and beyond in [
                case.model.decide(x[None]) for x in states
            ], "too narrow a range"


def check_explanation(case, _):
    box, units, state = case.box, case.units, case.states[case.start]
    found, floats = explain(case.model, state), case.one_by_one(case.model)
    assert found.action == case.model.predict(state) and str(found)
    check_conditions(case, found)
    others = (case.truth != found.action) & units.exact
    other_halves = (floats != found.action) & (floats == case.whole.decide(case.halves))
    slack = 1e-4 if units.shift else 1e-6
    check_ranges(case, found, others, other_halves, slack)

    def distance(states):
        moves = (states - case.halves[case.start, :-1] / 2) / np.maximum(box.high - box.low, 1)
        return np.linalg.norm(moves, axis=1).min(initial=np.inf)

    least, other = distance(case.kinds.corners[others]), found.counterfactual
    roomy = distance(case.kinds.corners[others & case.kinds.roomy])
    surely = min(roomy, distance(case.halves[other_halves, :-1] / 2))  # float64 has such a state
    if other is None:
        assert surely == np.inf, "a missing counterfactual"
        everywhere = "Every state" in str(found)
        assert not (everywhere and others.any()), "a missing counterfactual"
        return "none exists" if everywhere else "none found"
    assert case.is_real(other.at) and found.action != other.action == case.model.predict(other.at)
    assert other.distance == pytest.approx(distance(units.back(box, [other.at])), abs=1e-9)
    assert other.distance <= (min(least, surely) if other.nearest else surely) + slack, (
        "not the nearest"
    )
    return f"{'nearest' if other.nearest else 'nearest found'}{', on a tie' * bool(least < roomy - slack)}"


CHECKS = [check_property, check_equivalence, check_simplified, check_text, check_explanation]


def test_claims_about_small_models_match_brute_force(monkeypatch, tmp_path):
    monkeypatch.setattr(equivalence, "_SAMPLES", 20)  # so that the sweep has to find it all
    monkeypatch.setattr(property_proof, "_SAMPLES", 2)
    outcomes, failures = collections.Counter(), []
    for seed in sorted({*range(CASES), *RARE}):
        monkeypatch.setattr(cutting, "MOST_VERTEX_INPUTS", -1 if seed % 5 < 2 else 5)
        case = Case(seed)
        for check in CHECKS:
            try:
                outcome = check(case, tmp_path)
            except AssertionError as error:
                outcome = f"WRONG: {str(error).splitlines()[0][:40]}"
                failures.append(f"seed {seed}, {check.__name__}: {error}")
            outcomes[f"{check.__name__}: {outcome}"] += 1
    print(*(f"\n{count:6} {outcome}" for outcome, count in sorted(outcomes.items())))
    assert not failures, "\n".join(failures[:40])
    on_ties = {each.partition(":")[0] for each in outcomes if " tie" in each}
    assert len(on_ties) == 4 and outcomes["check_simplified: smaller"] > CASES / 3


@needs_gcc
@pytest.mark.parametrize("seed", range(12))
def test_exported_code_decides_ties_as_the_rules_do(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("extraction.export.branches.MOST_RULES", 64 * (seed < 6))
    case = Case(seed)
    corners = np.column_stack([case.kinds.corners, np.ones(len(case.kinds.corners))])
    states = np.vstack([case.states, np.unique(case.units.states(case.box, corners), axis=0)])
    expected = np.column_stack([case.rules.predict(states), case.rules.fired(states)])
    for name, answers in (("rules.c", c_answers), ("rules.py", python_answers)):
        export_rules(case.rules, tmp_path / name)
        np.testing.assert_array_equal(answers(tmp_path / name, states)[:, :2], expected)
