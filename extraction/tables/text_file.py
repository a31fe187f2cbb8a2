"""Rows from delimited text, gzipped or not."""

import codecs
import contextlib
import gzip
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from extraction.errors import InputError
from extraction.files.decoding import DecodedText, decode
from extraction.tables import limits
from extraction.tables.options import SEPARATORS, TableOptions
from extraction.tables.report import Report, shown
from extraction.tables.row_source import SAMPLE_ROWS, RowSource
from extraction.tables.separators import likely_separator, split_lines

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_SAMPLE_CHARACTERS = 2**18


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if _is_gzip(path) else path.open("rb")


def _check_size(path: Path) -> None:
    """A gzip file ends in its unpacked size, modulo 4 GB."""
    limits.check_bytes(size := path.stat().st_size)
    if _is_gzip(path) and size > limits.MAX_BYTES / 1_032:  # deflate packs no tighter than this
        with path.open("rb") as file:
            file.seek(-4, io.SEEK_END)
            limits.check_bytes(
                int.from_bytes(file.read(), "little"), "MB unpacked, or is cut short"
            )


def _read_bytes(path: Path) -> bytearray:
    raw = bytearray()
    with _open(path) as file:
        while block := file.read(limits.MAX_LINE_BYTES):
            limits.check_bytes(len(raw) + len(block))
            if len(block) == limits.MAX_LINE_BYTES and b"\n" not in block and b"\r" not in block:
                raise InputError("a line is over the limit of 1 MB. Check that it is a table.")
            raw += block
    return raw


def _unmarked_utf16(head: bytearray) -> str | None:
    """UTF-16 with no byte-order mark can be valid UTF-8, but has a zero in every other byte."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    for name, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if head[high::2].count(0) > len(head) / 4 > 10 * head[low::2].count(0):
            return name
    return None


def _encoding_and_lines(path: Path, given: str | None, report: Report) -> tuple[str, int]:
    """The text is freed before its rows are parsed, so it adds nothing to the peak of memory."""
    raw = _read_bytes(path)
    encoding = given or _unmarked_utf16(raw[:4_096])
    try:
        content = DecodedText(raw.decode(encoding), encoding) if encoding else decode(raw)
    except UnicodeError:
        raise InputError(f"it is not valid {encoding}. Give the right --encoding.") from None
    text, head = content.text, content.text[:4_096]
    if not given and len(_CONTROL.findall(head)) > len(head) / 50:
        raise InputError("it is not text. Save the table as CSV or .xlsx.")
    lines = text.count("\n") or text.count("\r")
    limits.check_shape(lines - 1, 1)
    if not given and content.is_guess:
        place = next(_NOT_ASCII.finditer(text)).start()
        words = re.split(r'[ \t\n,;|"]', text[max(0, place - 40) : place + 40])
        word = next(each for each in words if not each.isascii())
        report.warn(
            f"it is not UTF-8, so it is read as {content.encoding}, which gives {shown(word)}. "
            f"If that is wrong, give --encoding."
        )
    return content.encoding, lines


@contextlib.contextmanager
def open_text(path: Path, options: TableOptions, report: Report) -> Iterator[RowSource]:
    _check_size(path)
    encoding, count = _encoding_and_lines(path, options.encoding, report)
    with io.TextIOWrapper(_open(path), encoding) as file:
        sample = file.readlines(_SAMPLE_CHARACTERS) or [""]
        sample[0] = sample[0].removeprefix("\ufeff")
        separator = options.separator
        if hint := _EXCEL_HINT.fullmatch(sample[0]):
            separator, sample[0] = separator or hint[1], ""
        separator = separator or likely_separator(sample[:SAMPLE_ROWS])
        name = next((k for k, v in SEPARATORS.items() if v == separator), repr(separator))
        report.read_as += [f"{'gzipped ' * _is_gzip(path)}{name}-separated text in {encoding}"]
        # DOS ends a file with Ctrl-Z.
        lines = map(str.rstrip, itertools.chain(sample, file), itertools.repeat("\x1a"))
        yield RowSource(split_lines(lines, separator), count, separator)
