"""Separate random streams, so that no seed evaluates rules on states that shaped them."""

LEARNING_STREAM, EVALUATION_STREAM, CHOOSING_STREAM, PERTURBING_STREAM = range(4)
