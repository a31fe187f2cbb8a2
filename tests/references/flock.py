"""Strömbom's step in plain NumPy, one sheep at a time. The kernel must equal it."""

import numpy as np


def unit(vector):
    length = np.linalg.norm(vector)
    return vector / length if length > 1e-12 else np.zeros(2)


def step(scenario, sheep, headings, dog, dog_heading, noise, graze_draws):
    s, moves, new_headings = scenario, np.zeros_like(sheep), headings.copy()
    for i, position in enumerate(sheep):
        others = np.delete(sheep, i, axis=0)
        distances = np.linalg.norm(position - others, axis=1)
        close = others[distances < s.repulsion_range]
        repulsion = unit(sum((unit(position - other) for other in close), np.zeros(2)))
        if np.linalg.norm(position - dog) < s.sensing_range:
            nearest = others[np.argsort(distances)[: s.neighbours]]
            cohesion = unit(nearest.mean(axis=0) - position) if len(nearest) else np.zeros(2)
            moves[i] = unit(
                s.inertia_weight * headings[i]
                + s.cohesion_weight * cohesion
                + s.repulsion_weight * repulsion
                + s.dog_weight * unit(position - dog)
                + s.noise_weight * noise[i]
            )
        elif repulsion.any():
            moves[i] = repulsion
        elif graze_draws[i] < s.graze_probability:
            moves[i] = noise[i]
        if moves[i].any():
            new_headings[i] = moves[i]
    if np.linalg.norm(sheep - dog, axis=1).min() >= s.stop_factor * s.repulsion_range:
        dog = dog + s.dog_speed * unit(dog_heading)
    sheep = sheep + s.sheep_speed * moves
    if s.fence:
        sheep, dog = sheep.clip(0, s.field_side), dog.clip(0, s.field_side)
    return sheep, new_headings, dog
