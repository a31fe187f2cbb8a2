import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import load_run
from extraction import InputError, Inputs, Layer, Network, extract
from extraction.proofs import certify_property, load_properties
from tests.references.laws import PENDULUM, pendulum_laws, random_actor, steering_laws
from tests.references.small_lists import MIXED, written

ROAD = Inputs([0, 0], [30, 100], ["speed", "gap"], ["m/s", "m"])
ACTIONS = ("go", "brake")
BRAKING = Network([Layer([[2, -1]], [0], "relu"), Layer([[0], [1]], [5, 0])], ROAD, ACTIONS)


@pytest.fixture
def files(shepherd):
    """The network brakes where 2 speed - gap > 5, as do its rules. The late rules wait for 15."""
    BRAKING.save("network.npz")
    extract(BRAKING).save("exact.json")
    written(ROAD, ("2 speed - gap > 15", 1), actions=ACTIONS).save("late.txt")


def claiming(text):
    Path("claims.toml").write_text(text)
    return "--property claims.toml"


def test_equivalence_has_status_0_and_says_what_is_proved(shepherd, files):
    found = shepherd("certify exact.json --against network.npz --json").json
    assert (found["holds"], found["counterexample"], found["agreement"]) == (True, None, 1)
    words = shepherd("certify network.npz --against exact.json").out
    assert words.startswith("Equivalent") and "single decisions" in words and "1e-09" in words


def test_a_difference_has_status_1_and_a_state_that_explain_takes(shepherd, files):
    ran = shepherd("certify late.txt --against network.npz --json")
    found = json.loads(ran.out)
    assert (ran.status, found["holds"], found["exact"]) == (1, False, True)
    assert found["agreement"] == pytest.approx(1 - (55**2 - 45**2) / 4 / 3000)
    assert found["worst_loss"] == pytest.approx(10) and found["actions"] == [0, 1]
    words = shepherd("certify late.txt --against network.npz").out
    assert "91.667%" in words and "go by late.txt, but brake by network.npz" in words
    at = words.split("For shepherd explain: ")[1].strip()
    actions = [
        shepherd(f"explain {x} --json", at).json["action"] for x in ("late.txt", "network.npz")
    ]
    assert actions == [0, 1]


@pytest.mark.parametrize("model", ["network.npz", "exact.json"])
@pytest.mark.parametrize(
    ("text", "status", "verdict"),
    [
        ('when = "speed > 10 m/s and gap < 10 m"\nalways = "brake"', 0, "holds"),
        ('[[property]]\nwhen = ["gap - 2 speed > 0", "gap > 1"]\nnever = [1]', 0, "holds"),
        ('when = "speed > 10 and gap < 20"\nnever = "go"', 1, "fails"),
        ('when = "speed > 20 and speed + gap < 15"\nalways = "go"', 4, "empty"),
    ],
)
def test_each_verdict_has_its_own_status(shepherd, files, model, text, status, verdict):
    ran = shepherd(f"certify {model} {claiming(text)} --json")
    proof = json.loads(ran.out)
    assert (ran.status, proof["verdict"], proof["holds"]) == (status, verdict, status == 0)
    assert (proof["counterexample"] is not None) == (verdict == "fails")
    assert shepherd(f"certify {model} --property claims.toml").out.startswith(verdict.capitalize())


def test_the_gravest_of_several_verdicts_is_reported(shepherd, files):
    tables = 'when = "gap > 90"\nalways = "go"', 'always = "go"', 'when = "gap < 0"\nalways = "go"'
    ran = shepherd(
        "certify exact.json --json " + claiming("".join(f"[[property]]\n{x}\n" for x in tables))
    )
    found = json.loads(ran.out)
    assert [each["verdict"] for each in found["properties"]] == ["holds", "fails", "empty"]
    assert ran.status == 1 and BRAKING.predict(found["counterexample"]) == 1


def test_work_past_the_limit_has_status_3(shepherd, files):
    ran = shepherd("certify exact.json --against network.npz --max-cells 1 --json")
    found = json.loads(ran.out)
    assert (ran.status, found["verdict"], found["holds"]) == (3, "undecided", False)
    ran = shepherd(
        "certify exact.json --max-cells 1 " + claiming('when = "gap - 2 speed > -4"\nnever = 1')
    )
    assert ran.status == 3 and ran.out.startswith("Undecided") and "--max-cells" in ran.out


def test_a_counterexample_names_its_categories(shepherd):
    written(MIXED, ("colour is blue and size is not big and x > 3", 1)).save("rules.json")
    words = shepherd("certify rules.json " + claiming('never = "go"')).out
    assert "colour is blue" in words and "size is small" in words and "red" not in words


def test_a_runs_policies_go_by_name(shepherd, paddock):
    found = shepherd("certify paddock --method ecdt --against network --json").json
    assert [each["behaviour"] for each in found["policies"]] == ["collect", "drive"]
    paddock.drive.save("drive.npz")
    assert shepherd("certify drive.npz --against paddock --behaviour drive").status == 0
    assert shepherd("certify drive.npz --against paddock --behaviour drive --method c5").status == 1
    shepherd("certify drive.npz --against paddock").refused("--behaviour")
    shepherd("certify drive.npz --property paddock").refused("--behaviour collect or drive")
    shepherd("certify paddock --against c6").refused("c6", "ecdt")
    shepherd("certify paddock --against c5 --behaviour driving").refused("'drive'")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('when = "sped > 1"\nnever = "go"', ["'property 1'", "sped", "Did you mean speed"]),
        ('name = "calm"\nnever = "stop"', ["'calm'", "unknown action 'stop'", "go, brake"]),
        ("never = 2", ["unknown action 2"]),
        ("never = []", ["one action or more"]),
        ("never = true", ["one action or more"]),
        ('when = "gap > 1"', ["either always or never"]),
        ('always = "go"\nnever = "go"', ["either always or never"]),
        ('when = 3\nnever = "go"', ["when is a text"]),
        ('if = "gap > 1"\nnever = "go"', ["unknown key 'if'"]),
        ('when = "gap > 1"\n[[property]]\nnever = "go"', ["'when' stands before"]),
        ('[[properties]]\nnever = "go"', ["properties", "[[property]]"]),
        ('behaviour = "walk"\nnever = "go"', ["unknown behaviour 'walk'"]),
        ('version = 2\nnever = "go"', ["version 2", "Upgrade"]),
        ('version = "1"\nnever = "go"', ["whole number"]),
        ("when = gap > 1", ["line 1"]),
        ("# nothing", ["no property"]),
    ],
)
def test_a_mistake_in_a_property_file_is_named(shepherd, files, text, words):
    shepherd("certify exact.json " + claiming(text)).refused("claims.toml", *words)


def test_bad_arguments_are_refused(shepherd, files):
    Network(BRAKING.layers, Inputs([0, 0], [40, 100]), ACTIONS).save("wider.npz")
    written(MIXED).save("table.json")
    advice = "--low=0.0,0.0 --high=30.0,100.0"
    shepherd("certify exact.json --against wider.npz").refused("boxes differ", "speed", advice)
    assert shepherd(f"certify wider.npz --against exact.json {advice}").status == 0
    assert shepherd("certify exact.json --against wider.npz --high=30,").status == 0
    shepherd("certify exact.json --against table.json").refused("2 inputs", "8")
    shepherd("certify exact.json").refused("--against", "--property")
    shepherd("certify exact.json --against late.txt --low=1,1").refused("--low")
    shepherd("certify exact.json --against late.txt --max-seconds 0").refused("time")
    shepherd("certify exact.json --against gone.json").refused("gone.json")
    shepherd("certify exact.json --property gone.toml").refused("gone.toml", "paddock")


KEYS = st.sampled_from(["when", "always", "never", "name", "version", "property", "behaviour"])
ATOMS = st.sampled_from(['"gap > 1"', '"go"', '""', "1", "-1", "1.5", "nan", "true", "{}", "{a=1}", "2020-01-01"])  # fmt: skip
LINES = st.builds("{} = {}".format, KEYS, ATOMS | st.builds("[{}]".format, ATOMS))


@settings(max_examples=60)
@given(
    st.lists(LINES | st.sampled_from(["[[property]]", "[property]", 'never = "go"']), max_size=4)
)
def test_any_property_file_is_read_or_refused(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "claims.toml"
    path.write_text("\n".join(lines))
    try:
        proofs = [certify_property(BRAKING, claim) for claim in load_properties(path)]
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert proofs and all(np.isfinite(proof.counterexample or 0).all() for proof in proofs)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        'name = "früh"\nwhen = "gap\u00a0< 2 and speed > 4"\nalways = "brake"\n',
        "```toml\nname\u00a0= “früh”\nwhen = ‘gap < 2 and speed > 4’\nalways = “brake”\n```\n",
    ],
)
def test_a_property_file_reads_however_it_was_saved_or_pasted(tmp_path, text, encoding, line_end):
    path = tmp_path / "claims.toml"
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    (claim,) = load_properties(path)
    assert (claim.name, claim.always) == ("früh", "brake")
    assert certify_property(BRAKING, claim).holds  # which it does not without either condition


def test_a_version_1_property_file_still_reads(shepherd, files):
    path = Path(__file__).parents[1] / "formats" / "properties-v1" / "braking.toml"
    proofs = json.loads(shepherd("certify network.npz --json --property", path).out)["properties"]
    assert [(x["name"], x["behaviour"], x["verdict"]) for x in proofs] == [
        ("Close and fast, it brakes", "drive", "holds"),
        ("property 2", "drive", "fails"),
    ]


def test_a_network_without_bounds_is_worded_in_the_other_models_box(shepherd, files):
    endless = Inputs([0, -np.inf], [30, np.inf], ROAD.names, ROAD.units)
    BRAKING.relabelled(endless, ACTIONS).save("endless.npz")
    written(ROAD, ("speed > 15", 1), actions=ACTIONS).save("fast.txt")
    bounded, ran = (shepherd(f"certify {x}.npz --against fast.txt") for x in ("network", "endless"))
    assert (ran.status, ran.err) == (1, "") and "speed > 15 m/s" in ran.out
    assert ran.out.replace("endless", "network") == bounded.out


def test_a_difference_on_a_tie_alone_is_called_so(shepherd, files):
    written(ROAD, ("2 speed - gap >= 5", 1), actions=ACTIONS).save("early.txt")
    ran = shepherd("certify early.txt --against network.npz")
    assert ran.status == 1 and "takes no volume" in ran.out and "Region" not in ran.out
    speed, gap = map(float, ran.out.split("--at=")[1].split(","))
    assert 2 * speed - gap == 5


def test_the_gap_between_laws_and_a_network(shepherd, files):
    actor = random_actor(0, (3, 6, 1), squash=True).relabelled(PENDULUM, ["torque"])
    actor.save("actor.npz")
    extract(actor).save("same.json")
    pendulum_laws().save("laws.txt")
    assert shepherd("certify same.json --against actor.npz").out.startswith("Equivalent")
    ran = shepherd(line := "certify laws.txt --against actor.npz")
    (gap,) = shepherd(line, "--max-gap", 9, "--json").json["gaps"]
    assert ran.status == 1 and f"The largest gap in torque is {gap['gap']:.6g}, to" in ran.out
    at = ran.out.split("For shepherd explain: ")[1].strip()
    actions = [shepherd("explain --json", x, at).json["action"][0] for x in line.split()[1::2]]
    assert actions == pytest.approx(gap["actions"])
    assert shepherd(line, "--max-gap", gap["gap"] * 0.99).status == 1
    ran = shepherd(line, "--max-gap", gap["gap"] * 1.01, "--max-cells", 1)
    assert ran.status == 3 and "is at least" in ran.out
    shepherd("certify exact.json --against network.npz --max-gap 1").refused("continuous")
    shepherd("certify laws.txt --max-gap 1", *claiming("never = 0").split()).refused("--against")


def test_steering_laws_beside_discrete_networks(shepherd):
    run = load_run("open")
    shutil.copytree(run.path, "run")
    for behaviour, network in run.networks.items():
        steering_laws(run.frame, network.inputs).save(f"run/{behaviour}/mine.json")
    line = "certify run --method mine"
    shepherd(f"{line} --against network").refused("is a choice", "--property", "compare")
    shepherd(f"{line} --property open").refused("is a choice", 'always = "forward > 0"')
    assert shepherd(f"{line} --against mine --json").json["holds"]
    claim = 'behaviour = "drive"\nwhen = "behind_flock > {}"\nalways = "forward - outward > 0"'
    assert "always forward - outward > 0" in shepherd(f"{line} {claiming(claim.format(5))}").out
    assert shepherd(f"{line} {claiming(claim.format(5.1))}").status == 0
    ran = shepherd(f"{line} {claiming(claim.format(4))}")
    assert ran.status == 1 and "checked on the model: forward = -1.0, outward =" in ran.out
