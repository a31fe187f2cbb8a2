"""Where `shepherd compare --out` puts its Markdown and LaTeX tables."""

from pathlib import Path
from typing import Any

from experiments.cli import options
from experiments.cli.output import Output


def table_paths(out: Path | None, force: bool, stem: str = "comparison") -> list[Path]:
    """`out` itself if it ends in .md or .tex, and else one of each in that folder. All are free."""
    if out is None:
        return []
    from extraction.export import TABLE_LANGUAGES

    alone = out.suffix.lower() in TABLE_LANGUAGES
    paths = [out] if alone else [out / f"{stem}{suffix}" for suffix in TABLE_LANGUAGES]
    options.check_outputs(paths, force)
    return paths


def write_tables(output: Output, results: Any, paths: list[Path], title: str | None = None) -> None:
    for path in paths:
        from experiments.results import save_tables

        save_tables(results, path, title=title)
    if paths:
        output.say(f"\nSaved {' and '.join(map(str, paths))}.")
