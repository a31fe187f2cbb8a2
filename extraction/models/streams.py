"""Separate random streams, so that no seed judges rules on states that shaped them."""

LEARNING_STREAM, JUDGING_STREAM, CHOOSING_STREAM, PERTURBING_STREAM = range(4)
