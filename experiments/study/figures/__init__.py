"""A study's pictures. Each drawer yields those that the study has results for."""

from collections.abc import Iterator

from experiments.study.description import NetworkProblem, PaperProblem, protocol_words
from experiments.study.figures.boundaries import direction_maps, p2_maps, skin_maps
from experiments.study.figures.captioned import CaptionedFigure
from experiments.study.figures.components import component_views
from experiments.study.figures.disagreement import disagreements
from experiments.study.figures.thresholds import threshold_sweeps
from experiments.study.figures.timing import explanation_times, extraction_times, scaling_times
from experiments.study.findings import Findings

_FIRST_PAPER = (
    component_views, p2_maps, skin_maps, direction_maps, disagreements,
    extraction_times, explanation_times,
)  # fmt: skip


def pictures(findings: Findings) -> Iterator[CaptionedFigure]:
    study = findings.plan.study
    label = protocol_words([*study.of_kind(PaperProblem), *study.of_kind(NetworkProblem)])
    for drawer in _FIRST_PAPER:
        for each in drawer(findings):
            above = (label[0].upper() + label[1:], each.figure.get_suptitle())
            each.figure.suptitle(". ".join(filter(None, above)), fontsize=10)
            yield each._replace(title=f"{each.title}: {label}")
    yield from scaling_times(findings)
    yield from threshold_sweeps(findings)
