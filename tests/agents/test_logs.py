"""Logs as people keep them."""

import datetime
import warnings
from pathlib import Path

import numpy as np
import pytest

from agents import Heuristic, load_episode, load_run, record, shadow
from agents.logs import rows as log_rows
from extraction import InputError
from shepherd_env import load_scenario

NAMES = [*(f"sheep{n}" for n in range(1, 12)), "dog"]
RNG = np.random.default_rng(0)
PLACES = (RNG.uniform(20, 30, (12, 2)) + RNG.normal(0, 0.3, (21, 12, 2)).cumsum(axis=0)).round(3)
START = datetime.datetime(2026, 3, 4, 23, 59, 59)
DRIVE = Path(__file__).parents[3] / "shared" / "tracks" / "drive.csv"


def rows(time=lambda step, name: f"{step / 10:.1f}", skip=lambda step, name: False):
    return [
        f"{time(step, name)},{name},{x},{y}"
        for step, places in enumerate(PLACES)
        for name, (x, y) in zip(NAMES, places.tolist(), strict=True)
        if not skip(step, name)
    ]


@pytest.fixture
def read(tmp_path):
    def read(lines, header="time,id,x,y", **options):
        (path := tmp_path / "log.csv").write_text("\n".join([header, *lines]) + "\n")
        with warnings.catch_warnings(record=True, action="always") as caught:
            episode = load_episode(path, **options)
        places = np.hstack([episode.states.sheep, episode.states.dogs])
        return episode, places, " ".join(str(each.message) for each in caught)

    return read


def stamp(step):
    return START + datetime.timedelta(seconds=step / 10)


@pytest.mark.parametrize(
    "time",
    [
        lambda step, _: step,
        lambda step, _: 1_772_668_799_000 + 40 * step,
        lambda step, _: 1_772_668_799 + step / 30,
        lambda step, _: round(step / 30, 2),
        lambda step, _: stamp(step).isoformat(),
        lambda step, _: stamp(step).time(),
        lambda step, _: f"{stamp(step):%Y/%m/%d %H:%M:%S.%f}",
        lambda step, name: f"{stamp(step + 36_000 * (name == 'dog'))}+0{int(name == 'dog')}:00",
        lambda step, _: f"{(598 + step) // 60}:{(598 + step) % 60:02}.0",
        lambda step, name: step / 10 + 0.002 * NAMES.index(name),
    ],
)
def test_any_order_of_rows_and_any_clock(read, time):
    _, places, warned = read(np.random.default_rng(1).permutation(rows(time)))
    np.testing.assert_array_equal(places, PLACES)
    assert not warned


def test_another_dialect_with_more_columns(read):
    lines = [x.replace(",", ";").replace(".", ",") + ";ok" for x in rows()]
    _, places, warned = read(lines, "Time (s);ID;X [m];Y [m];fix")
    np.testing.assert_array_equal(places, PLACES)
    assert "and not fix" in warned


def test_a_data_frame():
    pandas = pytest.importorskip("pandas")
    cells = [(stamp(t), name, *PLACES[t, i]) for t in range(21) for i, name in enumerate(NAMES)]
    states = load_episode(pandas.DataFrame(cells, columns=["time", "id", "x", "y"])).states
    np.testing.assert_array_equal(states.sheep, PLACES[:, :-1])


def test_gaps_are_filled_and_said_and_are_no_logged_moves(read):
    def skip(step, name):
        return step in (4, 5) or (name, step) in (("sheep2", 10), ("dog", 15), ("sheep3", 20))

    episode, places, warned = read([*rows(skip=skip), rows()[0], "0.4,dog,,"])
    expected = PLACES.copy()
    expected[4:6] = np.linspace(PLACES[3], PLACES[6], 4)[1:3]
    expected[10, 1], expected[15, -1] = PLACES[[9, 11], 1].mean(0), PLACES[[14, 16], -1].mean(0)
    expected[20, 2] = PLACES[19, 2] + np.delete(PLACES[20] - PLACES[19], [2, 11], 0).mean(axis=0)
    np.testing.assert_allclose(places, expected)
    assert np.flatnonzero(~episode.logged).tolist() == [3, 4, 5, 14, 15]
    for words in ("2 steps at which nothing", "sheep2 for 1 step, dog for 1 step", "sheep3 for 1"):
        assert words in warned and words in " ".join(episode.notes)
    assert "1 for repeating another row" in str(episode.notes)
    assert "1 for having no position" in str(episode.notes)


def test_animals_with_clocks_of_their_own_are_interpolated(read):
    lines = [
        f"{t + i / 12},{name},{t + i / 12 + 2 * i},5"
        for t in range(9)
        for i, name in enumerate(NAMES)
    ]
    _, places, warned = read(lines)
    np.testing.assert_allclose(places[1:, :, 0], np.arange(1, 9)[:, None] + 2 * np.arange(12))
    assert "not logged at the same times" in warned


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([*rows(), "1.0,sheep99,25,25"], "left out sheep99"),
        ([x.replace("sheep11", "target") for x in rows()], "read as a sheep: 'target'"),
        ([*rows()[:-1], "2.0,dog,-999,-999"], "dog leaps"),
    ],
)
def test_what_may_be_a_mistake_gets_a_warning(read, lines, words):
    assert words in read(lines)[2]


def wandering(noise=0, frozen=None, dog_every=1):
    """The flock and the dog go east."""
    places = PLACES[0] + np.arange(121)[:, None, None] * (0.2, 0)
    places += np.random.default_rng(2).normal(0, noise, places.shape)
    places[40:, frozen or []] = places[40, frozen or []]
    return [
        f"{step},{name},{x},{y}"
        for step in range(121)
        for name, (x, y) in zip(NAMES, places[step].tolist(), strict=True)
        if name != "dog" or step % dog_every == 0
    ]


def east(state):
    return [[1, 0]]


def test_a_dead_tag_and_a_noisy_tracker_get_a_warning(read):
    assert not read(wandering())[2]
    assert "sheep4 has the very same position from step 40 to 120" in read(wandering(frozen=[3]))[2]
    (raw, _, warned), (thinned, _, quiet) = (read(wandering(0.3), every=x) for x in (1, 10))
    assert "--every" in warned and not quiet and thinned.steps == 12
    assert shadow(east, raw).agreement < 0.6 and shadow(east, thinned).agreement == 1


def test_a_dog_that_is_logged_less_often_still_has_its_moves(read):
    episode = read(wandering(dog_every=2))[0]
    assert episode.logged.all() and shadow(east, episode).agreement == 1


def test_a_log_that_runs_on_after_the_flock_was_home_is_a_success(read):
    episode = read(wandering(), target=(25, 25))[0]
    assert episode.success and not episode.states.arrived[-1]


def test_a_mark_for_a_lost_signal(read):
    _, places, warned = read([*rows()[:-1], "2.0,dog,-999.0,-999"], missing="-999")
    assert (places[-1, -1] == PLACES[-2, -1]).all() and "leaps" not in warned


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([*rows(), "0.3,dog,1,1"], "lines 49 and 254 put 'dog' in two places"),
        ([*rows(), "2.1,Sheep 1,1,1"], "'Sheep 1' and 'sheep1' may be one animal"),
        ([*rows(), "900,dog,1,1"], "nothing is logged for 8,980 steps"),
        ([*rows(), "2.1,dog,far,1"], "line 254 has 'far' for x"),
        ([*rows(), ",dog,1,1"], "line 254 has a position and no time"),
        ([*rows(), "2.1,,1,1"], "line 254 has a position and no id"),
        (rows(lambda step, _: f"{stamp(step):%d/%m/%Y %H:%M:%S.%f}"), "day and month"),
        (rows(lambda step, x: f"{stamp(step)}{'Z' * (x == 'dog')}"), "a date with a time zone"),
        (rows(skip=lambda _, name: name == "dog"), "it has no dog"),
        (rows(skip=lambda _, name: name != "dog"), "it has no sheep"),
        (rows(skip=lambda step, _: step), "at least one step"),
    ],
)
def test_what_is_ambiguous_is_refused_by_its_cause(read, lines, words):
    with pytest.raises(InputError, match=words):
        read(lines)


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("time,id,lat,lon", "no column 'x'"),
        ("time,id,x (m),y (cm)", "one unit"),
        ("time,t,x,y", "could each be"),
    ],
)
def test_unclear_columns_are_refused(read, header, words):
    with pytest.raises(InputError, match=words):
        read(rows(), header)


def test_the_limits(read, monkeypatch, tmp_path):
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(201_000_000)
    with pytest.raises(InputError, match="limit of 200 MB for a log"):
        load_episode(huge)
    monkeypatch.setattr(log_rows, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="limit of 100 rows"):
        read(rows())


@pytest.mark.parametrize("name", ["open", "paddock", "gate"])
def test_a_log_may_lie_anywhere_in_any_unit(read, name):
    rules, corner = load_run("open").controller("small"), np.array([-500_000, 5_400_000])
    far = [
        f"{t},{n},{x},{y}"
        for t in range(21)
        for n, (x, y) in zip(NAMES, 100 * PLACES[t] + corner, strict=True)
    ]
    moved, _, warned = read(far, scenario=name, target=corner + 700, scale=0.01)
    home = read(rows(), scenario="open", target=(7, 7))[0]
    np.testing.assert_allclose(shadow(rules, moved).inputs, shadow(rules, home).inputs, atol=1e-4)
    assert ("does not fit" in warned) == (name != "open")
    assert "Give --scale" in read(far, target=corner)[2]


def test_agreement_counts_moves_within_45_degrees(read):
    turns = np.exp(1j * np.radians([0, 44, -44, 46, 180, 0])) * [1, 2, 3, 1, 1, 0]
    track = np.append(0, turns.cumsum())
    lines = [f"{t},{x}" for t, z in enumerate(track) for x in (f"dog,{z.real},{z.imag}", "a,9,9")]
    episode = read(lines)[0]
    assert episode.agreement is None
    assert shadow(lambda state: [[1, 0]], episode).agreement == 3 / 5


@pytest.mark.parametrize(
    ("name", "rules"), [("open", "small"), ("open", "smooth"), ("team", "small")]
)
def test_an_episode_as_csv_gives_the_same_positions_and_decisions(tmp_path, name, rules):
    controller, world = load_run(name).controller(rules), load_scenario(name, max_steps=250)
    (live := record(controller, world, 3)).save(tmp_path / "e.csv")
    again = shadow(controller, load_episode(tmp_path / "e.csv", name))
    assert again.agreement == 1 > shadow(Heuristic(), again).agreement
    for ours, theirs in zip(again.team, live.team, strict=True):
        np.testing.assert_equal(
            *([x.states.sheep, x.states.dog, x.inputs, x.behaviours] for x in (ours, theirs))
        )
        np.testing.assert_allclose(ours.moves, theirs.moves)


@pytest.mark.skipif(not DRIVE.exists(), reason="the real drive is not beside this checkout")
def test_a_real_drive():
    episode = load_episode(DRIVE, target=(50, -5), scale=65 / 12)
    assert (episode.steps, episode.scenario.sheep) == (360, 14)
    assert 0 < shadow(Heuristic(), episode).agreement < 1
