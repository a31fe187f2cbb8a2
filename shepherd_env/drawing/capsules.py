"""An obstacle's shape, for any picture: a disc at each point, and a rectangle between each two."""

import numpy as np


def rectangles(points: np.ndarray, radius: float) -> np.ndarray:
    """(pieces, 4, 2): the corners of each straight piece that has a length."""
    starts, ends = points[:-1], points[1:]
    lengths = np.hypot(*(ends - starts).T)[:, None]
    across = (ends - starts)[:, ::-1] * (-radius, radius) / np.where(lengths > 0, lengths, 1)
    corners = starts + across, ends + across, ends - across, starts - across
    return np.stack(corners, axis=1)[lengths[:, 0] > 0]
