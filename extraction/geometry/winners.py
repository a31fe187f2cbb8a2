"""Which of a leaf's affine scores are highest in some part of its cell."""

import numpy as np

from extraction.geometry.cutting import cut
from extraction.geometry.store import ABOVE, ACROSS, BELOW, NO_ROOM, NO_SLOT, Cells
from extraction.models.compiling import inline_kernel


@inline_kernel
def _aim_at_lead(scores: np.ndarray, plane: np.ndarray, later: int, earlier: int) -> None:
    """Make `plane` the test: the later score beats the earlier."""
    for i in range(len(plane)):
        plane[i] = scores[later, i] - scores[earlier, i]
    plane[-1] = scores[later, -1] + scores[earlier, -1]


@inline_kernel
def _wins_somewhere(
    cells: Cells,
    slots: np.ndarray,
    scores: np.ndarray,
    plane: np.ndarray,
    action: int,
    rivals: np.ndarray,
) -> int:
    """ABOVE if some part of the cell is left after cutting it by each rival's lead."""
    source, spare = slots[0], slots[3]
    kept, dropped = slots[1], slots[2]
    for rival in range(len(rivals)):
        if rival == action or not rivals[rival]:
            continue
        _aim_at_lead(scores, plane, max(action, rival), min(action, rival))
        below, above, losing = (kept, dropped, ABOVE) if action < rival else (dropped, kept, BELOW)
        side = cut(cells, source, below, above, plane)
        if side == ACROSS:
            source, kept, spare = kept, spare, kept
        elif side == losing or side == NO_ROOM:  # noqa: SIM109
            return BELOW if side == losing else NO_ROOM
    return ABOVE


@inline_kernel
def find_winners(
    cells: Cells, slots: np.ndarray, scores: np.ndarray, plane: np.ndarray, winners: np.ndarray
) -> bool:
    """Mark the scores that are highest in some part of the cell. False if there was no room.

    The cell is in `slots[0]`, the next three slots are free, and `plane` is scratch.
    """
    left = len(winners)
    for later in range(len(winners)):
        winners[later] = True
        for earlier in range(later):
            if winners[earlier] and winners[later]:
                _aim_at_lead(scores, plane, later, earlier)
                side = cut(cells, slots[0], NO_SLOT, NO_SLOT, plane)
                if side == NO_ROOM:
                    return False
                if side != ACROSS:
                    winners[earlier if side == ABOVE else later], left = False, left - 1
    # Two scores that cross both win somewhere. With more, one may be covered by the others.
    for action in range(len(winners)):
        if left > 2 and winners[action]:
            side = _wins_somewhere(cells, slots, scores, plane, action, winners)
            if side == NO_ROOM:
                return False
            if side == BELOW:
                winners[action], left = False, left - 1
    return True
