"""Choosing how a replay is shown."""

from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote

from agents import Controller, Episode
from experiments.pages.assembly import write_page
from experiments.replay import video, window
from experiments.replay.env_commentary import commentaries_of
from experiments.replay.leads import leads_of
from experiments.replay.page_data import page_data
from experiments.replay.scenes import Scenes
from extraction import InputError, Network
from extraction.files.writing import PathLike


def check_replay_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".html", *video.FORMATS):
        raise InputError(f"{path}: a replay is saved as .html, .gif or .mp4. Change the suffix.")
    video.check_extra(path)


def save_replay(
    episodes: Episode | Mapping[str, Episode],
    path: PathLike,
    *,
    reference: Controller | Network | None = None,
    progress: Callable[[int, int], None] | None = None,
    dog: int = 1,
    run: str | None = None,
    report: str | None = None,
) -> None:
    """Write an episode, beside the map of its rules, as a page or a film.

    Args:
        episodes: One episode, or one or two by name.
        path: Its suffix names the format: .html, .gif or .mp4. A file there is replaced.
        reference: A flock's networks, or in any other environment one network. A page marks the
            steps at which they would have moved otherwise, and shows how much each input counts.
        progress: Called with (done, total), in steps or frames.
        dog: Which of a team a film follows, from 1. A page has them all, and opens on this one.
        run: The name of the run, for a page's heading.
        report: The path of a report for a page to link back to, from the page's own folder.

    Examples:
        >>> from agents import load_run, record
        >>> from experiments.replay import save_replay
        >>> run = load_run("open")
        >>> episode = record(run.controller("small"), run.scenario, seed=3)
        >>> save_replay(episode, "episode.html", reference=run.controller("network"))
    """
    path = Path(path)
    check_replay_suffix(path)
    commentaries = commentaries_of(episodes, reference, dog)
    if path.suffix.lower() == ".html":
        title = " against ".join(commentary.title for commentary in commentaries)
        data, herding = page_data(commentaries, progress), not commentaries[0].episode.env
        data["dog"] = int(dog) - 1
        swapped = {} if herding else {"field.js": "picture.js"}
        write_page(
            path, "episode", data, swapped=swapped, title=title, herding=herding, run=run,
            report=report and quote(report), leads=list(leads_of(commentaries)),
            notes=commentaries[0].episode.notes,
        )  # fmt: skip
    else:
        video.save_film(Scenes(commentaries), path, progress)


def watch(
    episodes: Episode | Mapping[str, Episode],
    *,
    reference: Controller | Network | None = None,
    dog: int = 1,
) -> None:
    """Play an episode in a window, until that is closed. It needs a display.

    Args:
        episodes: One episode, or one or two by name.
        reference: As in `save_replay`.
        dog: Which of a team to follow, from 1.

    Examples:
        >>> from agents import load_run, record
        >>> from experiments.replay import watch
        >>> watch(record(load_run("open").controller("small"), "open"))  # doctest: +SKIP
    """
    window.require_display()
    commentaries = commentaries_of(episodes, reference, dog)
    window.show_window(Scenes(commentaries), " against ".join(c.title for c in commentaries))
