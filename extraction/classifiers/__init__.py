"""Fitting a network or an ensemble to a table."""
