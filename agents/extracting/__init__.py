"""Extracting rules where episodes give the states: from a run, or in an environment."""
