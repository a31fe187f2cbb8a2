"""The tokens of rules as text: how a name is spelled, and a cursor that reads them."""

import difflib
import functools
import json
import math
import re
from collections.abc import Collection, Iterable

from extraction.errors import InputError

_KEYWORDS = "if|and|then|else|elif|otherwise|always|rule|is|not|or"
_MARKS = r"\"#<>=≤≥\[\],:;*×"  # these end a name that has no quotes
_WORD = rf"(?!(?i:{_KEYWORDS}|[-+−/])(?![^\s{_MARKS}]))[^\s{_MARKS}]+"
_PHRASE = re.compile(rf"{_WORD}(?:[^\S\n]+{_WORD})*")
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_BLANK = re.compile(r"(?:\s+|#.*)*+")


def quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable())


def spelled(name: str) -> str:
    """A name as it is, or in quotes if it could be taken for anything else."""
    return name if name.isprintable() and _PHRASE.fullmatch(name) else quoted(name)


def spelled_in_sum(name: str) -> str:
    """As `spelled`, where a name must not begin like a number."""
    return quoted(name) if re.match(r"[-+−./0-9]", name) else spelled(name)


def any_of(names: Iterable[str]) -> re.Pattern[str]:
    """Matches the longest of those names that need no quotes in a sum."""
    bare = sorted((name for name in names if spelled_in_sum(name) == name), key=len, reverse=True)
    return re.compile(rf"(?:{'|'.join(map(re.escape, bare)) or '(?!)'})(?!\w)")


@functools.cache
def _pattern(symbols: str) -> re.Pattern[str]:
    ends = (re.escape(each) + r"(?!\w)" * each[-1].isalpha() for each in symbols.split())
    return re.compile("|".join(ends), re.IGNORECASE)


class Scanner:
    """A position in a text. It is always at a token, past any space and `#` comment."""

    def __init__(self, text: str, *, count_lines: bool) -> None:
        self.text, self._count_lines = text, count_lines
        self.move_to(0)

    def move_to(self, end: int) -> None:
        self.last_end = end
        self.place = _BLANK.match(self.text, end).end()  # type: ignore[union-attr]

    @property
    def finished(self) -> bool:
        return self.place == len(self.text)

    @property
    def on_new_line(self) -> bool:
        return self.finished or "\n" in self.text[self.last_end : self.place]

    def line_of(self, place: int) -> int:
        return self.text.count("\n", 0, place) + 1

    def rest_of_line(self) -> str:
        end = self.text.find("\n", self.place)
        return self.text[self.place : end if end >= 0 else None]

    def match(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.match(self.text, self.place)
        if found:
            self.move_to(found.end())
        return found and found[0]

    def take(self, symbols: str) -> str | None:
        """Consume one of these space-separated keywords or signs, if it is next."""
        found = self.match(_pattern(symbols))
        return found and found.lower()

    def sees(self, symbols: str) -> bool:
        return bool(_pattern(symbols).match(self.text, self.place))

    def sign(self) -> float | None:
        found = self.take("+ - −")
        return None if found is None else 1.0 if found == "+" else -1.0

    def number(self) -> float | None:
        start, digits = self.place, self.match(_NUMBER)
        if digits is None:
            return None
        if re.match(r"[,.][0-9]", self.text[self.last_end : self.last_end + 2]):
            raise self.error("write numbers as 1234.5, with one point and no comma.", start)
        if math.isinf(float(digits)):
            raise self.error(f"{digits[:40]} is too large a number. Use a smaller one.", start)
        return float(digits)

    def signed_number(self) -> float:
        sign, number = self.sign() or 1.0, self.number()
        if number is None:
            raise self.expected("a number")
        return sign * number

    def quoted(self) -> str | None:
        start = self.place
        if not self.sees('"'):
            return None
        try:
            return str(json.loads(self.match(_QUOTED) or "", strict=False))
        except ValueError:
            message = r'close the quotes on this line. Inside them, write \" for " and \\ for \.'
            raise self.error(message, start) from None

    def name(self) -> str | None:
        """A name in quotes, or the words up to the next keyword, sign or line."""
        name = self.quoted()
        return self.match(_PHRASE) if name is None else name

    def one_of(self, kind: str, known: Collection[str]) -> str:
        start, name = self.place, self.name()
        if name is None:
            raise self.expected(f"one of {_listed(known)}")
        if name not in known:
            raise self.unknown(kind, name, known, start)
        return name

    def error(self, message: str, place: int | None = None) -> InputError:
        line = self.line_of(self.place if place is None else place)
        return InputError(f"line {line}: {message}" if self._count_lines else message)

    def expected(self, wanted: str) -> InputError:
        """What is missing at the end of a line is that line's mistake, not the next one's."""
        return self.unexpected(wanted, self.last_end)

    def unexpected(self, wanted: str, place: int | None = None) -> InputError:
        found = "the text ends" if self.finished else f"found {self.rest_of_line()[:30]!r}"
        return self.error(f"expected {wanted}, but {found}.", place)

    def unknown(self, kind: str, name: str, known: Collection[str], place: int) -> InputError:
        by_lower_case = {each.lower(): each for each in known}
        close = difflib.get_close_matches(name[:200].lower(), by_lower_case, n=1)
        advice = f"Choose from {_listed(known)}."
        if close:
            advice = f"Did you mean {spelled_in_sum(by_lower_case[close[0]])}?"
        return self.error(f"unknown {kind} {name[:60]!r}. {advice}", place)


def _listed(names: Collection[str]) -> str:
    return ", ".join([*map(spelled_in_sum, list(names)[:12]), *["..."] * (len(names) > 12)])
