"""An episode beside its polytopes and its rule: as a page, a GIF or an MP4, or in a window."""

from experiments.replay.output import save_replay, watch

__all__ = ["save_replay", "watch"]
