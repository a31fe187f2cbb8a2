"""Every public name is documented, its example runs, and the reference is up to date."""

import doctest
import pkgutil

import pytest

from docs import make_reference

PUBLIC = {k: x for names in make_reference.public_names().values() for k, x in names.items()}
NEED_A_DISPLAY = ("experiments.replay.watch",)


def omissions(thing):
    """What its docstring should say, and does not."""
    if not thing.docstring:
        return ["a docstring"]
    sections = {section.kind.name: section.value for section in thing.docstring.parsed}
    described = {
        x.name.lstrip("*") for kind in ("parameters", "attributes") for x in sections.get(kind, ())
    }
    names = [x.name for x in make_reference.parameters(thing)]
    stale = {x.name.lstrip("*") for x in sections.get("parameters", ())} - set(names)
    lacking = [name for name in names if name not in described] + [f"not {x}" for x in stale]
    has_result = thing.is_function and str(thing.returns) != "None"
    return lacking + ["its result"] * (has_result and not {"returns", "yields"} & sections.keys())


@pytest.mark.parametrize("path", PUBLIC)
def test_parameters_and_results_are_documented(path):
    parts = {path: PUBLIC[path], **make_reference.members(PUBLIC[path])}
    assert {name: lacking for name, x in parts.items() if (lacking := omissions(x))} == {}


@pytest.mark.parametrize("path", PUBLIC)
def test_the_example_runs(path, tmp_path, monkeypatch, brief_compact):
    monkeypatch.chdir(tmp_path)
    assert ">>> " in (pkgutil.resolve_name(path).__doc__ or ""), "it has no example"
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for thing in (PUBLIC[path], *make_reference.members(PUBLIC[path]).values()):
        text = thing.docstring.value if thing.docstring else ""
        assert "+SKIP" not in text or path in NEED_A_DISPLAY
        assert not runner.run(
            doctest.DocTestParser().get_doctest(text, {}, thing.path, None, 0)
        ).failed


def test_the_reference_has_every_name_as_it_is_now():
    stored = {page.name: page.read_text("utf-8") for page in make_reference.FOLDER.glob("*.md")}
    assert [path for path in PUBLIC if f"\n## {path}\n" not in "".join(stored.values())] == []
    assert stored == make_reference.pages(), "run make reference"
