"""Turning a file's bytes into text."""

from typing import NamedTuple

import charset_normalizer

# Latin-1 decodes any bytes, so there is always a match.
_CANDIDATES = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


class DecodedText(NamedTuple):
    text: str  # without a byte-order mark, and with its lines ending in newlines
    encoding: str

    @property
    def is_guess(self) -> bool:
        """Whether it is not Unicode, so that its letters may be those of another code page."""
        return not self.encoding.startswith("utf")


def decode(raw: bytes | bytearray) -> DecodedText:
    """Decode by the byte-order mark, or else with the first candidate that fits every byte."""
    # An empty sample turns off the scoring of how much the text looks like prose. Tables and
    # rules do not, and it would take valid UTF-8 that holds "€5" or "α≤β" for cp1252.
    match = charset_normalizer.from_bytes(
        raw, steps=1, chunk_size=0, cp_isolation=_CANDIDATES, preemptive_behaviour=False
    )[0]
    text = str(match).replace("\r\n", "\n").replace("\r", "\n")
    return DecodedText(text, match.encoding.replace("_", "-"))


def decoded(raw: bytes) -> str:
    """A file's text, for a caller that has no use for its encoding."""
    return decode(raw).text
