"""An episode beside its polytopes and its rule: in a window, or as a GIF or MP4."""

from experiments.replay.video import save_replay
from experiments.replay.window import watch

__all__ = ["save_replay", "watch"]
