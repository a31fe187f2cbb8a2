"""Convex cells of a box, and the one builder that grows trees by cutting them."""
