"""Filling a template, with its styles, scripts, data and pictures inside it."""

import base64
import gzip
import io
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from extraction.files.writing import write_text
from shepherd_env.drawing.palette import ARROW, THEME

ASSETS = Path(__file__).parent / "assets"
_IMPORT = re.compile(r'^import [^;]*"\./([\w.]+)";\n', re.MULTILINE)


def _script(name: str, seen: set[str], swapped: Mapping[str, str]) -> str:
    """A module, after those that it imports. A page from a file cannot load them one by one."""
    if name in seen:
        return ""
    seen.add(name)
    text = (ASSETS / swapped.get(name, name)).read_text("utf-8")
    earlier = "".join(_script(other, seen, swapped) for other in _IMPORT.findall(text))
    return earlier + re.sub(r"^export ", "", _IMPORT.sub("", text), flags=re.MULTILINE)


def _palette_variables() -> str:
    light, dark = (
        "".join(f"--{name}:{pair[theme]};" for name, pair in THEME.items()) for theme in (0, 1)
    )
    return (
        f":root{{{light}--arrow:{json.dumps(ARROW)}}}\n"
        f"@media (prefers-color-scheme:dark){{:root{{{dark}}}}}\n"
    )


def png_address(content: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def picture_address(figure: Figure) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=120)
    return png_address(buffer.getvalue())


def write_page(
    path: Path,
    name: str,
    data: dict[str, Any] | None,
    *,
    folder: Path = ASSETS,
    swapped: Mapping[str, str] | None = None,
    **values: Any,
) -> None:
    """`values` are escaped. `data` goes to the script as gzipped JSON, which holds no markup.

    `folder` holds the page's own template and styles. `swapped` puts a script in another's place.
    """
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, ASSETS]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["png"] = png_address
    sheets = ASSETS / "base.css", *sorted(folder.glob(f"{name}*.css"))
    styles = _palette_variables() + "".join(file.read_text("utf-8") for file in sheets)
    if data is not None:
        packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
        values |= {
            "data": base64.b64encode(packed).decode(),
            "script": Markup(_script(f"{name}.js", set(), swapped or {})),
        }
    write_text(
        path, templates.get_template(f"{name}.jinja").render(styles=Markup(styles), **values)
    )
