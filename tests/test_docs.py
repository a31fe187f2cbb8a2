"""The manual is true: its walk-throughs run, and it lists what the code has."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from extraction.methods import METHODS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("docs/reference/*.md")]


def blocks(text):
    return re.findall(r"^```(sh|python)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def follow(language, code, folder, source=ROOT):
    """Run a block of the docs as a user would, with the packages in `source`."""
    shell = f'set -e\nshepherd() {{ "{sys.executable}" -m experiments "$@"; }}\n{code}'
    command = ["bash", "-c", shell] if language == "sh" else [sys.executable, "-c", code]
    environment = os.environ | {"PYTHONPATH": str(source), "COLUMNS": "200"}
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, f"{code}\n{ran.stderr}"
    return ran.stdout


def test_the_methods_page_lists_each_record():
    page = (ROOT / "docs" / "methods.md").read_text("utf-8")
    for name, method in METHODS.items():
        assert f"| `{name}` | {method.help} | {method.takes.words} |" in page


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.slow
def test_the_tutorial_runs(tmp_path):
    steps = blocks((ROOT / "docs" / "tutorial.md").read_text("utf-8"))
    printed = [follow(*step, tmp_path) for step in steps if not step[1].startswith("make")]
    assert "The exact rules repeat every episode: True" in "".join(printed)
    assert (tmp_path / "episode.html").stat().st_size > 50_000


@pytest.mark.slow
def test_the_walk_through_mends_a_failure(shepherd):
    page = (ROOT / "docs" / "failures.md").read_text("utf-8")
    printed = "".join(follow(*step, ".") for step in blocks(page) if step[0] == "sh")
    assert re.search("> (From step .*)", page)[1] in printed
    gain = re.search(r"from 0% to (\S+),", page)[1]
    assert re.search(rf"small/closer \(tuned\) +{gain}", printed)


@pytest.mark.slow
def test_the_example_method_is_one_file_and_one_line(tmp_path):
    source = tmp_path / "source"
    for package in ("shepherd_env", "extraction", "agents", "experiments"):
        shutil.copytree(ROOT / package, source / package)  # with its compiled kernels
    guide = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    (_, code), (_, commands) = blocks(guide.split("## A method")[1].split("\n## ")[0])
    methods = source / "extraction" / "methods"
    (methods / "stump.py").write_text(code)
    listing = (methods / "__init__.py").read_text()
    (methods / "__init__.py").write_text(
        listing.replace("_MODULES = (\n", '_MODULES = (\n"stump",')
    )
    printed = follow("sh", commands, tmp_path, source)
    assert "stump: The best single test" in printed and re.search(r"\nstump +4 +0.5 ", printed)
    assert "| Stump" in (tmp_path / "runs/stump-study/report.md").read_text("utf-8")
