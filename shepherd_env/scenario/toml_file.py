"""Reading TOML that was saved by any editor, or pasted from a page."""

import contextlib
import re
import tomllib
from pathlib import Path
from typing import Any

from shepherd_env.errors import SettingError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]  # the last takes any bytes
_INVISIBLE = str.maketrans("", "", "\u200b\ufeff\x1a")
_TYPOGRAPHIC = str.maketrans("\u00a0\u202f\u3000“”‘’−", "   \"\"''-")


def read_text(path: Path, max_bytes: int) -> str:
    """A file's text, with newlines for its line ends and no invisible characters."""
    from charset_normalizer import from_bytes  # only files need it

    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise SettingError(f"{error.strerror}. Check the path.") from None
    if len(raw) > max_bytes:
        raise SettingError(f"it is over {max_bytes:,} bytes. Check that it is the right file.")
    text = str(from_bytes(raw, cp_isolation=_ENCODINGS, threshold=float("inf")).best())
    return re.sub("\r\n?", "\n", text.translate(_INVISIBLE))


def parse_toml(text: str, example: str) -> dict[str, Any]:
    """Valid TOML is read as it is. Any other may have a page's spaces, quotes or code fence."""
    with contextlib.suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    text = re.sub("(?m)^```.*", "", text.translate(_TYPOGRAPHIC))
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        found, lines = re.search(r"at line (\d+)", str(error)), text.split("\n")
        line = f" in {lines[int(found[1]) - 1].strip()[:60]!r}" if found else ""
        raise SettingError(f"{error}{line}. Write TOML, such as: {example}") from None
