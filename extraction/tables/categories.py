"""Columns of categories or classes."""

import collections
import math
from collections.abc import Sequence

import numpy as np

from extraction.tables.cells import MISSING, folded, is_missing, is_number, tidy
from extraction.tables.numbers import number
from extraction.tables.report import Report, shown

ABSENT, UNKNOWN = -1, -2  # the codes of a missing value, and of a category that is not listed


def _value(text: str) -> float:
    """No category is written with thousands, so a point or a comma is a decimal mark."""
    plain = is_number(text) and text[-1].isdecimal() and text[0] not in "$€£¥"
    return number(text, "," if "," in text else ".") if plain else math.nan


def _key(text: str) -> str | float:
    """What spellings of one category share. A spreadsheet saves 1.0 as 1, or as 1,0."""
    value = _value(text)
    return value if abs(value) < 1e15 else folded(text)


def _distinct(cells: np.ndarray) -> tuple[list[str], np.ndarray]:
    places: dict[str, int] = collections.defaultdict(lambda: len(places))
    codes = np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))
    return list(places), codes


def _absent(texts: list[str], marks: Sequence[str], as_written: bool) -> set[str]:
    marked = set(map(_key, marks))
    absent = {text for text in texts if text in ("", "?") or _key(text) in marked}
    words = {text for text in texts if not is_number(text)} - absent
    blanks = {word for word in words if word.lower() in MISSING}
    if any(map(is_number, texts)) and all(map(is_missing, words)):
        return absent | (blanks if as_written else words)
    return absent if as_written else absent | blanks  # NA may be North America


def find_levels(
    cells: np.ndarray,
    name: str,
    marks: Sequence[str],
    as_written: bool,
    report: Report,
    typed: bool = False,
) -> tuple[str, ...]:
    """A column's categories, in order. Spellings of one word count as the most frequent one.

    In a `typed` column of text, NA is a word, and 01 is not 1.
    """
    counts: collections.Counter[str] = collections.Counter()
    for cell, count in collections.Counter(cells).items():
        counts[tidy(cell)] += count
    present = counts.keys() - _absent(list(counts), marks, as_written or typed)
    levels, spellings = [], dict[str | float, str]()
    for text in sorted(present, key=lambda text: (-counts[text], text)):
        key = text if as_written or (typed and is_number(text)) else _key(text)
        first = spellings.setdefault(key, text)
        pair = f"column {name!r} has both {shown(first)} and {shown(text)}"
        if first == text:
            levels.append(text)
        elif isinstance(key, float):
            report.notes.append(f"The {pair}, which are one number.")
        elif len(key) <= 2 and key != "no":  # as the genotypes Aa and aa are
            levels.append(text)
            report.warn(f"{pair}, which count as different. If they are one, spell them alike.")
        else:
            report.warn(f"{pair}, which count as one. --categorical keeps them apart.")
    numeric = not any(math.isnan(_value(level)) for level in levels)
    return tuple(sorted(levels, key=lambda x: (_value(x) if numeric else 0, folded(x), x)))


def encode(cells: np.ndarray, levels: Sequence[str], marks: Sequence[str]) -> np.ndarray:
    """Each cell's place among `levels`, or else ABSENT or UNKNOWN."""
    distinct, codes = _distinct(cells)
    exact = {level: code for code, level in enumerate(levels)}
    alike = {_key(level): code for level, code in reversed(exact.items())}
    texts = [tidy(cell) for cell in distinct]
    absent = _absent(texts, marks, False)
    found = [
        exact.get(text, ABSENT if text in absent else alike.get(_key(text), UNKNOWN))
        for text in texts
    ]
    return np.array(found, np.int32)[codes]
