"""A comparison as a chart: one row a controller."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agents import Comparison, Result
from experiments.figures.panels import literal
from experiments.formatting.tables import controller_label, counted, flock_text, percent
from extraction.rules.text import plain
from shepherd_env.drawing.palette import (
    DARK_GREY,
    GRID,
    INK,
    LIGHT_GREY,
)


def _point(
    panel: Axes, row: int, value: float, interval: tuple[float, ...] | None, text: str
) -> None:
    if interval:
        panel.plot(interval, [row, row], color=INK, linewidth=1.5)
    panel.plot(value, row, "o", color=INK, markersize=5)
    panel.annotate(
        text, (value, row), xytext=(0, 7), textcoords="offset points", ha="center", fontsize=9
    )


def _note(panel: Axes, row: int, text: str) -> None:
    where = panel.get_yaxis_transform()
    panel.text(
        0.5, row, text, transform=where, ha="center", va="center", color=DARK_GREY, fontsize=9
    )


def _label(name: str, result: Result) -> str:
    label = literal(plain(controller_label(name, result)))
    has_fidelity = result.tuned and result.fidelity_visited is not None
    return f"{label}\n{percent(result.fidelity_visited)} fidelity" if has_fidelity else label


def comparison_figure(comparison: Comparison) -> Figure:
    """Success, the spread of steps, and the paired difference in steps from the reference.

    Args:
        comparison: From `compare`.

    Returns:
        A figure with one row for each controller.

    Examples:
        >>> from agents import compare, load_run
        >>> from experiments.figures import comparison_figure, save_figure
        >>> run = load_run("open")
        >>> dogs = {name: run.controller(name) for name in ("network", "small")}
        >>> save_figure(comparison_figure(compare(dogs, run.scenario, 10)), "comparison.png")
    """
    count, columns = len(comparison), 3 if comparison.reference else 2
    figure = Figure(figsize=(4 * columns + 0.6, 1.6 + 0.55 * count), layout="constrained")
    panels = figure.subplots(1, columns, sharey=True)
    success, steps = panels[:2]
    for row, (name, result) in enumerate(comparison.items()):
        interval = tuple(100 * end for end in result.success_interval)
        _point(success, row, 100 * result.success_rate, interval, percent(result.success_rate))
        if result.success.any():
            steps.boxplot(
                result.steps[result.success], positions=[row], widths=0.45, whis=(5, 95),
                tick_labels=[""], showfliers=False, patch_artist=True, manage_ticks=False,
                boxprops={"facecolor": LIGHT_GREY}, medianprops={"color": INK},
                orientation="horizontal",
            )  # fmt: skip
        else:
            _note(steps, row, "no success")
        if difference := result.steps_difference:
            _point(panels[2], row, difference.mean, difference.interval, f"{difference.mean:+z.0f}")
        elif comparison.reference:
            _note(panels[2], row, "" if name == comparison.reference else "no shared success")
    success.set_yticks(range(count), [_label(name, x) for name, x in comparison.items()])
    success.set(ylim=(count - 0.5, -0.7), xlabel="success (%), with its 95% interval")
    success.set_xticks([tick for tick in success.get_xticks() if 0 <= tick <= 100])
    steps.set_xlabel("steps of successes: median, quartiles, 5% to 95%")
    if comparison.reference:
        panels[2].axvline(0, color=DARK_GREY, linewidth=0.8, zorder=0)
        panels[2].set_xlabel(literal(f"extra steps over {comparison.reference}, with 95% interval"))
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="x", color=GRID)
        panel.set_axisbelow(True)
        panel.margins(x=0.12)
    episodes = counted(len(comparison.seeds), "episode")
    figure.suptitle(f"{episodes} of {flock_text(comparison)}, the same for each")
    return figure
