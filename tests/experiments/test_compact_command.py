import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

from agents import Frontier, compare, extract_run, load_run, sweep_sizes
from agents.evaluation.frontier import Point
from agents.rollout.seeds import trial_generator
from agents.trials.flock import FlockTrials
from experiments.bench.timing import Row
from experiments.bench.viper import as_draft
from experiments.figures import frontier_figure
from extraction import Agreement, InputError, Inputs, Layer, Measurement, Network, load_rules
from extraction.methods import compact
from extraction.rules.draft import Draft

pytestmark = pytest.mark.usefixtures("brief_compact")


def test_a_runs_lists_are_stored_and_herd_as_its_networks_do(shepherd):
    found = shepherd("extract open --method compact --max-rules 6 --out mine --json").json
    run = load_run("mine")
    assert all(x["rules"] <= 6 and x["plays_as_well"] for x in found["methods"]["compact"].values())
    players = {name: run.controller(name) for name in ("network", "compact")}
    result = compare(players, run.scenario, 40, seed=3)["compact"]
    assert result.success_rate == 1 and abs(result.steps_difference.mean) < 20
    assert result.fidelity_visited > 0.93 and result.fidelity > 0.9


def test_lists_that_play_worse_say_so(tmp_path):
    with pytest.warns(UserWarning) as caught:
        extract_run(
            load_run("open").copy(tmp_path / "mine"), "compact", max_rules=1, overwrite=True
        )
    assert any("play worse" in str(x.message) and "against 100" in str(x.message) for x in caught)


def test_a_review_fails_a_dog_that_runs_off_and_hands_back_where():
    run = load_run("open")
    trials = FlockTrials(run, [run.scenario], trial_generator(0))
    assert trials.review(None).passed
    back = Draft.constant(4, run.drive.actions.index("back"))
    review = trials.review({"collect": back, "drive": back})
    assert not review.passed and review.words.startswith("0.0% success")
    assert np.vstack(list(review.troubles.values()))[:, 0].max() > 100


def test_a_sweep_of_a_shipped_run_gives_what_each_size_gives(shepherd, monkeypatch, tmp_path):
    monkeypatch.setattr(compact, "SIZES", (3, 5))
    monkeypatch.setattr("agents.extracting.sizes._FLOCK_EPISODES", 20)
    found = shepherd("extract open --method compact --sweep f.pdf --size 7x3 --json").json
    sizes, others = found["frontier"]["sizes"], found["frontier"]["others"]
    assert [x["max_rules"] for x in sizes] == [3, 5] and not found["methods"]
    assert others["ecdt"]["fidelity_visited"] == 1 and others["small"]["tuned"]
    assert (tmp_path / "f.pdf").read_bytes().count(b"/MediaBox [ 0 0 504 216 ]") == 1
    run = load_run("open").copy("mine")
    extract_run(run, "compact", max_rules=5, overwrite=True)
    again = compare({"it": run.controller("compact")}, run.scenario, 20)["it"]
    assert (again.rules, again.mean_steps) == (sizes[1]["rules"], sizes[1]["mean_steps"])


def test_a_tanh_network_is_copied_in_its_environment_and_says_when_to_stop(shepherd):
    layers = [Layer([[0, 0, 3, 1]], [0], "tanh"), Layer([[-1], [1]], [0, 0])]
    Network(layers, Inputs([-np.inf] * 4, [np.inf] * 4)).save("pole.npz")
    ran = shepherd("extract pole.npz --method compact --max-terms 2 --env CartPole-v1 --out r.txt")
    assert "more rules stop helping at 2" in ran.out
    (condition,) = load_rules("r.txt").rule(1).conditions
    assert condition.weights[2] / condition.weights[3] == pytest.approx(3, rel=0.05)


def test_a_tables_sweep_is_on_its_held_out_rows(shepherd):
    load_iris(as_frame=True).frame.to_csv("iris.csv", index=False)
    shepherd("fit iris.csv --label target --out iris.npz")
    line = "extract iris.npz --data iris.csv --method compact --max-rules 3 --sweep f.png --json"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compact, "SIZES", (2, 3))
        found = shepherd(line).json
    two, three = found["frontier"]["sizes"]
    assert two["fidelity_held_out"] < 0.75 < three["fidelity_held_out"]
    assert three["fidelity_held_out"] == found["fidelity_held_out"]
    assert found["frontier"]["recommended"] == 3


def point(rules, fidelity, success, steps=450):
    return Point(Measurement(rules, 2, visited=Agreement(9, fidelity)), success, steps)


@pytest.mark.parametrize(
    ("least", "sizes", "taken"),
    [
        (None, {2: point(4, 0.99, 0.7), 4: point(8, 0.95, 1), 8: point(9, 0.955, 1)}, 4),
        (None, {2: point(4, 0.99, 1, 600), 4: point(8, 0.9, 1), 8: point(15, 0.98, 0.995)}, 8),
        (0.9, {2: point(4, 0.8, 1), 4: point(8, 0.91, 1), 8: point(15, 0.99, 1)}, 4),
        (None, {2: point(4, 0.8, 0, None), 4: point(7, 0.9, 0, None)}, 4),
    ],
)
def test_a_size_is_recommended_by_success_first(least, sizes, taken):
    frontier = Frontier(sizes, {"network": Point(Measurement(), 1, 450)}, 100, least)
    assert frontier.recommended == taken
    line, ring = frontier_figure(frontier).axes[0].lines[:2]
    assert list(line.get_xdata()) == [x.measurement.rules for x in sizes.values()]
    assert list(ring.get_xdata()) == [sizes[taken].measurement.rules]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("open --out x --method c5 --sweep f.png", ["--sweep", "compact"]),
        ("open --out x --method compact --sweep f.gif", ["f.gif", ".png"]),
        ("open --out x --method compact --size 3x3", ["--size", "--sweep"]),
        ("open --out x --method compact --max-terms 40", ["--max-terms", "12"]),
        ("open --out x --method compact --min-fidelity 97", ["--min-fidelity", "0 to 1"]),
        ("open --out x --method c5 --max-terms 2", ["--max-terms", "compact"]),
    ],
)
def test_bad_input_is_refused_before_any_work(shepherd, tmp_path, line, words):
    shepherd(f"extract {line}").refused(*words)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("given", [{"sizes": []}, {"others": ["c6"]}, {"env": "X"}, {"bins": 3}])
def test_a_bad_sweep_is_refused(paddock, given):
    with pytest.raises(InputError):
        sweep_sizes(paddock, **given)


def test_the_peers_list_decides_as_scikit_learns_tree_does():
    rng = np.random.default_rng(0)
    states, fresh = rng.normal(size=(2, 500, 3))
    tree = DecisionTreeClassifier(max_leaf_nodes=9).fit(states, states.argmax(axis=1) + 1)
    assert len(as_draft(tree)) == 9
    assert np.array_equal(as_draft(tree).decide(fresh), tree.predict(fresh))
    row = Row("ours", 9, "theirs", 1, at_most=0.5, disagreement=0.01, peer_disagreement=0.04)
    assert row.met and "0.25 times the disagreements" in str(row)


@pytest.mark.slow
def test_the_real_mountain_car_dqn_becomes_sixteen_rules(shepherd, reference_networks, monkeypatch):
    monkeypatch.undo()  # the whole search
    network = reference_networks / "real" / "dqn_MountainCar-v0.zip"
    found = shepherd("extract --method compact --env MountainCar-v0 --json", network).json
    assert found["rules"] <= 16 and found["fidelity_visited"] > 0.96 and found["plays_as_well"]


def test_extracting_again_may_add_to_an_origin_and_never_changes_one(tmp_path):
    run = load_run("open").copy(tmp_path / "mine")
    rules = {name: run.rules("compact", name) for name in run.networks}
    rules["drive"].origin["note"] = 1
    run.save_rules("compact", rules)
    rules["drive"].origin["note"] = 2
    with pytest.raises(InputError, match="other rules"):
        run.save_rules("compact", rules)


def test_show_says_when_nothing_is_rounded_and_whose_rule_is_missing(shepherd):
    line = "show open --method compact --episodes 0"
    assert "numbers are in full" in shepherd(f"{line} --behaviour drive").out
    assert "rounded to 2 digits" in shepherd(f"{line} --behaviour drive --digits 2").out
    shepherd(f"{line} --rule 6").refused("drive", "no rule 6", "--behaviour")


def test_the_default_methods_keep_a_stored_list(tmp_path, monkeypatch):
    monkeypatch.setattr("agents.extracting.run.DEFAULT_METHODS", ("ecdt", "compact"))
    run = load_run("open").copy(tmp_path / "mine")
    with pytest.warns(UserWarning, match="compact rules are kept"):
        assert list(extract_run(run)) == ["ecdt"]
    assert run.rules("compact", "drive").same_as(load_run("open").rules("compact", "drive"))
