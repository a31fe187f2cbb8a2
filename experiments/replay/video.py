"""A replay as a GIF or an MP4. It needs no display."""

import importlib.util
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import imageio.v2 as imageio
import numpy as np
from PIL import Image, ImageColor

from experiments.replay.scenes import Scenes
from extraction import InputError
from extraction.errors import missing_extra
from extraction.files.writing import replacing
from shepherd_env.drawing.field import to_pixels
from shepherd_env.drawing.palette import (
    ACTIONS,
    DOG,
    GRASS,
    INK,
    LAWS,
    OBSTACLE,
    OTHER_DOG,
    OUTSIDE,
    PLANNER,
    ROUTE,
    WHITE,
    on_grass,
    pale,
    shades,
)

# For each suffix: frames a second, and the most frames. Longer episodes skip steps.
FORMATS = {".gif": (12.5, 200), ".mp4": (30.0, 2_000)}
_HOLD_SECONDS = 1.5  # on the outcome


def check_extra(path: Path) -> None:
    if path.suffix.lower() == ".mp4" and not importlib.util.find_spec("imageio_ffmpeg"):
        raise InputError(missing_extra("An MP4", "video"))


def save_film(scenes: Scenes, path: Path, progress: Callable[[int, int], None] | None) -> None:
    fps, most = FORMATS[path.suffix.lower()]
    steps = [*range(0, scenes.steps, math.ceil(scenes.steps / most)), scenes.steps]

    def frames() -> Iterator[np.ndarray]:
        for done, step in enumerate(steps, 1):
            yield to_pixels(scenes.draw(step))
            if progress:
                progress(done, len(steps))

    with replacing(path) as temporary:
        if path.suffix.lower() == ".gif":
            palette = _palette(scenes)
            first, *rest = (
                Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
                for frame in frames()
            )
            durations = [1000 / fps] * len(rest) + [1000 * _HOLD_SECONDS]
            first.save(temporary, save_all=True, append_images=rest, duration=durations, loop=0)
        else:
            with imageio.get_writer(temporary, fps=fps, quality=7) as writer:
                for frame in frames():
                    writer.append_data(frame)
                for _ in range(round(fps * _HOLD_SECONDS)):
                    writer.append_data(frame)


def _palette(scenes: Scenes) -> Image.Image:
    """One palette for all frames, so that colours do not flicker and frames compress well."""
    inks = *ACTIONS, *LAWS, INK
    named = *inks, *map(on_grass, inks), *map(pale, ACTIONS), WHITE, DOG, GRASS, OUTSIDE
    named += OBSTACLE, OTHER_DOG, PLANNER, ROUTE
    fixed = [value for colour in named for value in ImageColor.getrgb(colour)]
    shares, count = [0.5], 50
    if not scenes.herding:  # the picture's colours are not known, and may come and go
        fixed += shades(np.linspace(0, 1, 41)).ravel().tolist()
        shares, count = [0, 0.25, 0.5, 0.75, 1], 128
    sample = np.vstack([to_pixels(scenes.draw(int(share * scenes.steps))) for share in shares])
    common = Image.fromarray(sample).quantize(count, Image.Quantize.FASTOCTREE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette(fixed + common[: 3 * count])
    return palette
