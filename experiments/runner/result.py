"""What a job returns, and its one form on disk and in transit.

That form is a zip file of `result.json` and the job's own files under `files/`.
"""

import dataclasses
import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

from extraction.files.reading import check_format, open_archive

FORMAT, VERSION = "shepherd-job-result", 1
_HEADER = "result.json"


@dataclasses.dataclass(frozen=True)
class JobResult:
    """A job gives `row` and `files`. The worker adds the time taken, and its packages' versions."""

    row: Mapping[str, Any]
    files: Mapping[str, bytes] = dataclasses.field(default_factory=dict, repr=False)
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    versions: Mapping[str, str] = dataclasses.field(default_factory=dict)


def plain(value: Any) -> Any:
    """The `default` of `json.dumps` that takes NumPy's numbers and arrays."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"JSON cannot hold a {type(value).__name__}")
    return value.tolist()


def pack(key: str, result: JobResult) -> bytes:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "key": key,
        "row": dict(result.row),
        "files": list(result.files),
        "seconds": result.seconds,
        "cpu_seconds": result.cpu_seconds,
        "versions": dict(result.versions),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_HEADER, json.dumps(header, default=plain))
        for name, content in result.files.items():
            archive.writestr(f"files/{name}", content)
    return packed.getvalue()


def unpack(key: str, packed: bytes) -> JobResult:
    """Reads every member, so that the zip file's checksums find any damage."""
    with open_archive(io.BytesIO(packed)) as archive:
        header = json.loads(archive.read(_HEADER))
        check_format(header, FORMAT, VERSION)
        if header["key"] != key:
            raise ValueError("it is another job's")
        files = {name: archive.read(f"files/{name}") for name in header["files"]}
    return JobResult(
        header["row"], files, header["seconds"], header["cpu_seconds"], header["versions"]
    )
