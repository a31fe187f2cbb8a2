"""Strömbom's step in plain NumPy, one sheep at a time. The kernel must equal it."""

import itertools

import numpy as np


def unit(vector):
    length = np.linalg.norm(vector)
    return vector / length if length > 1e-12 else np.zeros(2)


def pieces(scenario):
    for each in scenario.obstacle:
        points = np.array(each.points if each.points[1:] else each.points * 2)
        yield from ((a, b, each.radius) for a, b in itertools.pairwise(points))


def nearest(a, b, point):
    along = b - a
    return a + along * np.clip((point - a) @ along / (along @ along), 0, 1) if along.any() else a


def between(a, b, c, d):
    """The least distance between the segments ab and cd."""
    matrix = np.column_stack([b - a, c - d])
    if abs(np.linalg.det(matrix)) > 1e-14:
        shares = np.linalg.solve(matrix, c - a)
        if shares.min() >= 0 and shares.max() <= 1:
            return 0.0
    ends = (a, b, c), (a, b, d), (c, d, a), (c, d, b)
    return min(np.linalg.norm(point - nearest(*segment, point)) for *segment, point in ends)


def move(scenario, start, step):
    """The nearest obstacle in the way takes the part of the step that would enter it."""

    def fenced(point):
        return point.clip(0, scenario.field_side) if scenario.fence else point

    end = fenced(start + step)
    for _ in range(3):
        hit = [
            (start - nearest(a, b, start), radius)
            for a, b, radius in pieces(scenario)
            if between(a, b, start, end) < radius
        ]
        if not hit:
            return end
        gaps = [np.linalg.norm(away) - radius for away, radius in hit]
        first = next(i for i, gap in enumerate(gaps) if gap < min(gaps) + 1e-6)
        away = unit(hit[first][0])
        end = fenced(end + away * ((start - end) @ away - gaps[first] + 1e-6))
    return start


def stops(scenario, dog, sheep):
    """A near sheep stops the dog, unless an obstacle is between them or just behind it."""
    if np.linalg.norm(sheep - dog) >= scenario.stop_factor * scenario.repulsion_range:
        return False
    beyond = sheep + scenario.repulsion_range * unit(sheep - dog)
    return all(between(a, b, dog, beyond) >= radius for a, b, radius in pieces(scenario))


def step(scenario, sheep, headings, dogs, dog_headings, noise, graze_draws, speeds, forces):
    s, moves, new_headings = scenario, np.zeros_like(sheep), headings.copy()
    for i, position in enumerate(sheep):
        others = np.delete(sheep, i, axis=0)
        distances = np.linalg.norm(position - others, axis=1)
        close = others[distances < s.repulsion_range]
        repulsion = unit(sum((unit(position - other) for other in close), np.zeros(2)))
        sensed = [dog for dog in dogs if np.linalg.norm(position - dog) < s.sensing_range]
        if sensed:
            near = np.argsort(distances)[: s.neighbours]
            cohesion = unit(others[near].mean(axis=0) - position) if len(near) else np.zeros(2)
            moves[i] = unit(
                s.inertia_weight * headings[i]
                + s.cohesion_weight * cohesion
                + s.repulsion_weight * repulsion
                + s.dog_weight * unit(sum(unit(position - dog) for dog in sensed))
                + s.noise_weight * noise[i]
                + s.alignment_weight * unit(np.delete(headings, i, axis=0)[near].sum(axis=0))
                + forces[i]
            )
        else:
            grazes = not repulsion.any() and graze_draws[i] < s.graze_probability
            moves[i] = unit((noise[i] if grazes else repulsion) + forces[i])
        if moves[i].any():
            new_headings[i] = moves[i]
    new_dogs = [
        dog
        if any(stops(s, dog, each) for each in sheep)
        else move(s, dog, s.dog_speed * unit(heading))
        for dog, heading in zip(dogs, dog_headings, strict=True)
    ]
    new_sheep = [move(s, *each) for each in zip(sheep, speeds[:, None] * moves, strict=True)]
    return np.array(new_sheep), new_headings, np.array(new_dogs)


def strays(scenario, sheep, dogs):
    """Each dog's stray, by its number. Dogs with none drive."""
    spread, taken = np.linalg.norm(sheep - sheep.mean(axis=0), axis=1), {}
    for i in np.argsort(-spread):
        free = [dog for dog in range(len(dogs)) if dog not in taken]
        apart = all(np.linalg.norm(sheep[i] - other) >= 20 for other in taken.values())
        if free and apart and spread[i] > scenario.gathering_radius:
            taken[min(free, key=lambda dog: np.linalg.norm(dogs[dog] - sheep[i]))] = sheep[i]
    return taken
