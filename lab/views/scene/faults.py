"""A finding, as things to draw."""

from __future__ import annotations

from typing import Any

from lab.analysis.findings import Finding, on_line, who
from lab.report import worded
from lab.simulator.recording import Access, Recording
from lab.views.scene.shapes import cell_name, input_cell
from lab.views.scene.tree import UNDEFINED, row_text
from lab.views.scene.window import Cell, cells_of

_MOST_MARKED = 256
_STRIP_PARTS = 256
_VERBS = {Access.READ: "reads", Access.VOLATILE_READ: "reads", Access.WRITE: "writes"}


def marked_cells(run: Recording, finding: Finding) -> dict[Cell, str]:
    """The cells that a finding is about, and what is wrong with each."""
    marked = dict.fromkeys(cells_of(run, run.accesses[list(finding.accesses)]), "race")
    for label, tags in (("missed", finding.missed), ("repeated", finding.repeated)):
        marked |= {input_cell(run, int(tag)): label for tag in tags[:_MOST_MARKED]}
    if finding.output:
        name, index = finding.output
        marked[Cell([buffer.name for buffer in run.plan.buffers].index(name), 0, int(index))] = "wrong"
    return marked


def fault(run: Recording, finding: Finding) -> dict[str, Any]:
    rows = run.accesses[list(finding.accesses)]
    return {
        "kind": finding.kind,
        "message": finding.message,
        "file": finding.file,
        "step": finding.step,
        "lines": [line for line in (finding.line, *finding.related_lines) if line is not None],
        "cells": {cell.key: label for cell, label in marked_cells(run, finding).items()},
        "missed": len(finding.missed),
        "repeated": len(finding.repeated),
        "strips": _strips(run, finding),
        "accesses": [
            {
                "step": int(row["step"]),
                "item": int(row["item"]),
                "who": worded(who(run, row["launch"], row["item"]), run.plan.language),
                "verb": _VERBS.get(row["kind"], "updates"),
                "value": UNDEFINED if row["tag"] < 0 else row_text(row),
                "cell": cell_name(run, cell),
                "line": on_line(run, row["site"]),
            }
            for row, cell in zip(rows, cells_of(run, rows), strict=True)
        ],
    }


def _strips(run: Recording, finding: Finding) -> list[dict[str, Any]]:
    """Each input buffer from end to end, cut into equal parts, with the parts that hold a missed or repeated input."""
    strips = []
    for name, tags in run.input_tags.items():
        parts = min(len(tags), _STRIP_PARTS)
        marked = {
            label: sorted({(int(tag) - tags.start) * parts // len(tags) for tag in wrong if int(tag) in tags})
            for label, wrong in (("missed", finding.missed), ("repeated", finding.repeated))
        }
        if any(marked.values()):
            strips.append({"name": name, "size": len(tags), "parts": parts, "marked": marked})
    return strips
