"""Controllers and fields that are built to fail in one way."""

import numpy as np
import pytest

from agents import Controller, Heuristic, compare, diagnose, load_run, record, shadow
from extraction import load_rules
from shepherd_env import load_scenario

pytestmark = pytest.mark.filterwarnings("ignore::extraction.OutsideBoxWarning")
WALL = {"obstacle": [{"points": [[0, 60], [140, 60]], "radius": 1}], "dog_start": [0, 0, 50, 50]}
STILL = {"graze_probability": 0}
TIGHT = STILL | {"sheep_start": [120, 120, 130, 130]}
BEHIND = TIGHT | {"dog_start": [140, 140, 150, 150]}


def heading(forward, outward):
    return f"forward = {forward}, outward = {outward}"


def with_second_rule(tmp_path, behaviour, does):
    """Shipped rules, under one that never fires and then one that always does."""
    run = load_run("open" if "=" in does else "paddock")
    rules, path = run.controller("smooth" if "=" in does else "small").policies, tmp_path / "x.txt"
    rules[behaviour].save(path)
    head, _, rest = path.read_text().partition("rule 1\n")
    rest = "".join(line for line in rest.splitlines(True) if not line.startswith("rule "))
    name = rules[behaviour].inputs.names[2]
    path.write_text(f"{head}if {name} < -1 m then {does}\nif {name} > -1 m then {does}\n{rest}")
    return Controller.of(rules | {behaviour: load_rules(path)}, run.frame)


@pytest.mark.parametrize(
    ("kind", "behaviour", "does", "name", "keys"),
    [
        ("runaway", "drive", heading(-1, 0), "open", STILL),
        ("runaway", "collect", heading(0, 1), "open", {}),
        ("runaway", "collect", "south", "paddock", {}),
        ("stalled", "drive", heading(0, 0), "open", STILL),
        ("stalled", "collect", heading(0, 0), "paddock", {}),
        ("looping", "drive", heading("behind_flock + 110", "-off_line"), "open", TIGHT | {"max_turn": 8}),
        ("flock_lost", "drive", heading("behind_flock + 9", "-off_line"), "open", TIGHT),
        ("slow", "drive", heading("behind_flock - 9", "-off_line"), "open", BEHIND | {"sheep_speed": 0.05}),
        ("blocked", "collect", "north", "paddock", WALL),
    ],
)  # fmt: skip
def test_a_faulty_rule_is_named_with_its_kind(tmp_path, kind, behaviour, does, name, keys):
    controller = with_second_rule(tmp_path, behaviour, does)
    world = load_scenario(name, max_steps=700, **keys)
    result = compare({"it": controller}, world, 40)["it"]
    assert result.failures[kind] >= 38 and sum(result.failures.values()) == 40
    episode = record(controller, world, int((result.failure_kinds == kind).argmax()))
    found = diagnose(episode)
    assert (found.kind, found.behaviour, found.rules) == (kind, behaviour, (2,))
    assert found.words.startswith(f"From step {found.from_step}, {behaviour} rule 2 ")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "name", "keys"),
    [
        ("blocked", "gate", {}),
        ("blocked", "pen", {}),
        ("blocked", "paddock", WALL),
        ("flock_lost", "scattered", {}),
        ("flock_lost", "open", {"cohesion_weight": 0}),
        *[("slow", "open", {"max_steps": steps}) for steps in (1, 50, 150, 300)],
    ],
)
@pytest.mark.parametrize("scale", [1, 0.04])
def test_a_field_that_defeats_the_heuristic(kind, name, keys, scale):
    world = load_scenario(name, **{"max_steps": 3_000} | keys).scaled(scale)
    failures = compare({"it": Heuristic()}, world, 100, seed=5)["it"].failures
    assert failures[kind] >= 0.95 * sum(failures.values()) > 10


@pytest.mark.parametrize("kind", ["runaway", "stalled"])
def test_the_step_at_which_it_began_and_whose_it_is(kind):
    def faulty(state):
        sound, fault = Heuristic().headings(state), state.dogs - state.centre[:, None]
        broken = (state.step >= 27)[:, None, None] & (
            [[0], [1]] if kind == "runaway" else [[1], [1]]
        )
        return np.where(broken, fault * (kind == "runaway"), sound)

    world = load_scenario("open", dogs=2, max_steps=1_100, target_radius=0.001, sheep=5)
    found = diagnose(record(faulty, world, 3))
    assert (found.kind, found.rules, found.dog) == (kind, (), 2 if kind == "runaway" else 1)
    assert abs(found.from_step - 27) <= 1


def test_compare_counts_what_diagnose_says_compiled_or_not():
    rules, world = load_run("paddock").controller("small"), load_scenario("open", max_steps=1_001)
    compiled, stepped = compare({"a": rules, "b": rules.headings}, world, 40).values()
    assert compiled.failure_kinds.tolist() == stepped.failure_kinds.tolist()
    kinds, seeds = np.unique(compiled.failure_kinds, return_index=True)
    assert len(kinds) >= 3
    for kind, seed in zip(kinds, seeds, strict=True):
        found = diagnose(record(rules, world, int(seed)))
        assert (found.kind if found else "") == kind


def test_rules_that_only_shadow_a_dog_are_not_blamed():
    away = record(lambda state: state.dog - state.centre, load_scenario("open", max_steps=200))
    found = diagnose(shadow(load_run("open").controller("small"), away))
    assert (found.kind, found.rules) == ("runaway", ()) and "the dog ran away" in found.words
