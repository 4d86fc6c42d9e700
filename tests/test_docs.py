"""The manual's examples run, its links lead somewhere, it stays short, and its limits are those of the code."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import lab
from lab import limits
from lab.cli import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
UNITS = {"": 1, "s": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"^```.*?^```", "", text_of(page), flags=re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    script = tmp_path / "examples.py"
    script.write_text("\n".join(examples(page)), encoding="utf-8")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "kernels" / "README.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []


def test_the_manual_is_short():
    """Words are counted as `wc -w` counts them. To add to a full manual, take something out."""
    assert len(PAGES[1:]) <= 18
    assert sum(len(text_of(page).split()) for page in PAGES[1:]) <= 24_000


def test_the_manual_names_every_strategy_and_command():
    page = text_of(ROOT / "docs" / "strategies.md")
    assert [strategy.name for strategy in lab.list_strategies() if f"`{strategy.name}`" not in page] == []
    page = text_of(ROOT / "docs" / "command-line.md")
    assert [command for command in COMMANDS if f"lab {command}" not in page] == []


def test_the_code_names_only_pages_that_exist():
    for path in [*ROOT.glob("lab/**/*.py"), *ROOT.glob("lab/**/*.toml"), *ROOT.glob("notebooks/*.ipynb")]:
        for name in re.findall(r"\bdocs/[a-z-]+\.md", text_of(path)):
            assert (ROOT / name).is_file(), (path, name)


def test_the_stated_limits_are_those_of_the_code():
    page = text_of(ROOT / "docs" / "limits.md")
    rows = re.findall(r"\| ([\d,.]+) ?(\w*) \| `(\w+)` \|", page)
    stated = {name: float(number.replace(",", "")) * UNITS[unit] for number, unit, name in rows}
    assert len(stated) >= 10
    assert stated == {name: getattr(limits, name) for name in re.findall(r"`([A-Z_]+)` \|", page)}


def test_the_first_check_says_what_the_page_says(tmp_path, capsys):
    text = text_of(ROOT / "docs" / "getting-started.md")
    (tmp_path / "sum.cl").write_text(re.search(r"```c\n(.*?)```", text, re.DOTALL)[1])
    options, shown = re.search(r"\$ lab check sum.cl(.*)\n(.*\n.*) \.\.\.", text).groups()
    assert main(["check", str(tmp_path / "sum.cl"), *options.split()]) == 1
    assert capsys.readouterr().out.startswith(shown)
