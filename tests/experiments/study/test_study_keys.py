"""Which changes to the code leave a study's stored jobs valid."""

import dataclasses

import pytest

from experiments.study.description import ShepherdingProblem
from experiments.study.run import plan_study
from experiments.study.study_file import load_study
from extraction.methods import METHODS
from shepherd_env import Scenario
from tests.releases.surface import STUDIES


@dataclasses.dataclass(frozen=True, kw_only=True)
class WindyScenario(Scenario):
    wind: float = 0.0
    obstacles: tuple = ()


def planned(study):
    return plan_study(study, None, fetch=False).entries


def changed(before, after):
    return [new for old, new in zip(before, after, strict=True) if old.job.key != new.job.key]


def test_a_new_field_of_the_scenario_changes_keys_only_when_it_is_set():
    study = load_study(STUDIES["study.toml"])
    problem = next(x for x in study.of_kind(ShepherdingProblem) if not x.run)

    def jobs_in(scenario):
        problems = (dataclasses.replace(problem, scenario=scenario),)
        return planned(dataclasses.replace(study, problems=problems))

    before, fields = jobs_in(problem.scenario), dataclasses.asdict(problem.scenario)
    assert changed(before, jobs_in(WindyScenario(**fields))) == []
    windy = WindyScenario(**fields, wind=2.0)
    after = jobs_in(windy)
    assert changed(before, after) == after
    received = [x.job.settings["scenario"] for x in after if "scenario" in x.job.settings]
    assert {WindyScenario(**settings) for settings in received} == {windy}


@pytest.mark.parametrize(
    ("source", "method", "names", "stages"),
    [
        ("study.toml", "lime", {"lime"}, {"rules", "explanations", "herding"}),
        ("study.toml", "ecdt", {"ecdt"}, {"rules", "explanations", "herding"}),
        ("study.toml", "significance", {"significance", "picky"}, {"rules", "explanations", "herding"}),
        ("quick", "significance", {"significance"}, {"rules", "sweep"}),
    ],
)  # fmt: skip
def test_a_methods_new_version_changes_its_jobs_alone(monkeypatch, source, method, names, stages):
    before, record = planned(STUDIES[source]), METHODS[method]
    monkeypatch.setitem(METHODS, method, dataclasses.replace(record, version=record.version + 1))
    after = planned(STUDIES[source])
    own = [entry for entry in after if entry.place.get("method") in names]
    assert changed(before, after) == own and {entry.stage for entry in own} == stages


def test_no_two_functions_share_a_name_in_keys():
    functions = {entry.job.function for source in STUDIES.values() for entry in planned(source)}
    assert len({function.job_kind["function"] for function in functions}) == len(functions) > 1
