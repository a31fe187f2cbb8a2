"""How long a list's rules may be, and what their length is worth."""

from typing import NamedTuple

import numpy as np


class Style(NamedTuple):
    """Prices are in the loss's units: a term is kept only if it wins that share of the states."""

    conditions: int = 4  # the most in a rule
    terms: int = 4  # the most in a condition
    term_price: float = 2e-4
    by_regret: bool = False  # whether a wrong action costs the score that it gives up, or just 1

    @property
    def digit_price(self) -> float:
        return self.term_price / 4

    def price(self, test: np.ndarray) -> float:
        """A condition costs two terms more than its own."""
        return self.term_price * (2 + np.count_nonzero(test[:-1]))


# For lists that are to be tuned, where every number is one more to search.
SPARSE = Style(conditions=2, terms=3, term_price=8e-4, by_regret=True)
# For tuning on a return, which does best from a close copy and prunes it later.
CLOSE = SPARSE._replace(terms=6, term_price=2e-4)
