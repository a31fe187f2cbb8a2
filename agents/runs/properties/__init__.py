"""The properties that come with the shipped runs: one TOML file for each."""

from pathlib import Path

from extraction import InputError
from extraction.files.writing import PathLike

FOLDER = Path(__file__).parent


def find_properties(source: PathLike) -> Path:
    """A property file. One of the user's comes before a shipped one of the same name."""
    path, shipped = Path(source), sorted(file.stem for file in FOLDER.glob("*.toml"))
    if path.is_file():
        return path
    if str(source) in shipped:
        return FOLDER / f"{source}.toml"
    raise InputError(
        f"{path} is not a file. Give a TOML file of properties, or a shipped run: "
        f"{', '.join(shipped)}."
    )
