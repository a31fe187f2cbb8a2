"""Fitting a short ordered list to a network: the one fitter behind `compact` and `distill`."""
