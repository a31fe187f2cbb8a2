"""A run's learning curve."""

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogFormatter

from agents import Run
from agents.training.records import read_curve
from shepherd_env.drawing.palette import BLUE, GREY, INK, VERMILION


def learning_figure(run: Run) -> Figure:
    """Each behaviour's reward, and the pair's success and steps on the validation episodes.

    Args:
        run: One that was trained. An imported run has no learning curve.

    Returns:
        A figure of three panels, over the training steps.

    Examples:
        >>> from agents import load_run
        >>> from experiments.figures import learning_figure, save_figure
        >>> save_figure(learning_figure(load_run("paddock")), "learning.png")
    """
    curve = read_curve(run)
    steps = [row.steps for row in curve]
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    reward, success, length = figure.subplots(1, 3)
    reward.plot(steps, [row.collect_reward for row in curve], ".-", color=BLUE, label="collect")
    reward.plot(steps, [row.drive_reward for row in curve], ".--", color=VERMILION, label="drive")
    reward.set(title="Training, while exploring", ylabel="mean reward a step")
    latest, kept = (
        {"color": GREY, "label": "latest pair"},
        {"color": INK, "label": "pair kept"},
    )
    success.plot(steps, [100 * row.success for row in curve], ".-", **latest)
    success.step(steps, [100 * row.best_success for row in curve], where="post", **kept)
    success.set(title="Validation: success", ylabel="success (%)", ylim=(-3, 103))
    length.plot(steps, [row.episode_steps for row in curve], ".-", **latest)
    length.step(steps, [row.best_steps for row in curve], where="post", **kept)
    length.set(title="Validation: episode length", ylabel="mean steps, failures too", yscale="log")
    length.yaxis.set_major_formatter("{x:.0f}")
    length.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    for panel in (reward, success, length):
        panel.set_xlabel("training steps a behaviour")
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.spines[["top", "right"]].set_visible(False)
        panel.legend(frameon=False)
    return figure
