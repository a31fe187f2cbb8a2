"""Counting finished work toward a caller's `progress(done, total)`."""

from collections.abc import Callable


def counter(progress: Callable[[int, int], None] | None, total: int) -> Callable[[int], None]:
    """A function that takes how much more is done, and reports the sum so far."""
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    return advance


def noting(
    progress: Callable[[float, float, str], None] | None, note: str
) -> Callable[[int, int], None] | None:
    """For one stage of work whose `progress` also takes a note."""
    return progress and (lambda done, total: progress(done, total, note))
