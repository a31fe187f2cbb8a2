"""Runs on disk: a scenario, its networks and their rules."""
