"""The public names are those that the manual lists, and the manual and the notebooks use no others."""

import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TABLE = (ROOT / "docs" / "python.md").read_text("utf-8").partition("## What is public")[2]
PUBLIC = {module: re.findall(r"`(\w+)`", names) for module, names in re.findall(r"\| `([\w.]+)` \| (.*)", TABLE)}


def test_there_are_five_public_modules():
    assert list(PUBLIC) == ["lab", "lab.notebook", "lab.classroom", "lab.timing", "lab.strategies"]


@pytest.mark.parametrize("module", PUBLIC)
def test_each_exports_what_the_manual_lists(module):
    assert set(import_module(module).__all__) == set(PUBLIC[module])


def test_the_manual_and_the_notebooks_use_only_public_names():
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]:
        text = path.read_text("utf-8")
        for module, names in re.findall(r"from (lab[\w.]*) import ([\w, ]+)", text):
            assert set(names.split(", ")) <= set(PUBLIC.get(module, ())), (path.name, module)
        for name in re.findall(r"(?<![\w./-])lab\.(\w+)\(", text):
            assert name in PUBLIC["lab"], (path.name, name)


def test_the_changelog_leads_to_public_names_and_starts_with_this_version():
    text = (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert re.search(r"^## (.*)", text, re.MULTILINE)[1] == import_module("lab").__version__
    advice = "".join(re.findall(r"^\|.*\|(.*)\|$", text, re.MULTILINE))
    imports = re.findall(r"from (lab[\w.]*) import ([\w, ]+)", advice)
    assert len(imports) >= 10
    for module, names in imports:
        assert set(names.split(", ")) <= set(PUBLIC[module])
