"""Distilled rules are worded as any short list is."""

from agents.evaluation.wording import in_words

__all__ = ["in_words"]
