"""A study's pictures. Each drawer yields those that the study has results for."""

from collections.abc import Iterator

from experiments.study.figures.boundaries import direction_maps, p2_maps, skin_maps
from experiments.study.figures.captioned import CaptionedFigure
from experiments.study.figures.components import component_views
from experiments.study.figures.disagreement import disagreements
from experiments.study.figures.thresholds import threshold_sweeps
from experiments.study.figures.timing import explanation_times, extraction_times, scaling_times
from experiments.study.findings import Findings

DRAWERS = (
    component_views, p2_maps, skin_maps, direction_maps, disagreements,
    extraction_times, explanation_times, scaling_times, threshold_sweeps,
)  # fmt: skip


def pictures(findings: Findings) -> Iterator[CaptionedFigure]:
    for drawer in DRAWERS:
        yield from drawer(findings)
