"""Measuring rule models: size, coverage and fidelity, and closed-loop trials."""
