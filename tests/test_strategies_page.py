"""docs/strategies.md follows the catalogue. Run this file with Python to rewrite its tables."""

from itertools import groupby
from pathlib import Path

import lab

PAGE = Path(__file__).parent.parent / "docs" / "strategies.md"
MARK = "<!-- The tables below are written by `python tests/test_strategies_page.py`. -->\n"
HEADINGS = {"reduce": "Reductions", "axis": "Axes and layouts", "domain": "Domains", "scan": "Scans"}


def row(*cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def tables():
    lines = []
    for family, members in groupby(lab.list_strategies(), lambda strategy: strategy.family):
        lines += ["", f"## {HEADINGS[family]}"]
        for topic, strategies in groupby(members, lambda strategy: strategy.topic):
            lines += ["", f"### {topic}", "", row("Strategy", "Idea", "Work", "Depth", "Traffic", "Needs", "Origin")]
            lines.append("|---" * 7 + "|")
            for s in strategies:
                link = f"[`{s.name}`](../kernels/{s.file})"
                lines.append(row(link, s.idea, s.work, s.depth, s.traffic, s.needs_text, s.origin))
    return "\n".join(lines) + "\n"


def test_the_page_lists_the_catalogue():
    assert PAGE.read_text("utf-8").split(MARK)[1] == tables(), "Run python tests/test_strategies_page.py"


def test_every_entry_has_its_own_name_and_a_kernel():
    from importlib import import_module

    from lab.strategies.catalogue import FAMILIES

    entries = [strategy for module in FAMILIES.values() for strategy in import_module(module).STRATEGIES]
    assert len({strategy.name for strategy in entries}) == len(entries)
    assert [strategy.name for strategy in entries if "kernel void" not in strategy.source.lower()] == []


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text("utf-8").split(MARK)[0] + MARK + tables(), "utf-8")
