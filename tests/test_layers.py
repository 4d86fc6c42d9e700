"""Imports point from the later stages to the earlier ones, as docs/architecture.md lists them."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import lab

ROOT = Path(lab.__file__).parent.parent
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "lab").rglob("*.py")
}
ENTRY_POINTS = ("lab", "lab.__main__", "lab.main")


def stages():
    """The first column of the manual's table, from the earliest stage on."""
    rows = re.findall(r"^\| (`lab/.*?) \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.MULTILINE)
    return [
        path.removesuffix(".py").strip("/").replace("/", ".") for row in rows for path in re.findall("`(.*?)`", row)
    ]


def imports(module):
    """Those inside functions count too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else node.module for name in names}
    return found


GRAPH = {module: imports(module) for module in MODULES if module not in ENTRY_POINTS}


def stage_of(module, order):
    return next(place for place, stage in enumerate(order) if f"{module}.".startswith(f"{stage}."))


def test_no_module_imports_a_later_stage():
    order = [*stages(), "lab.dashboard", "lab.hosts"]
    for module, imported in GRAPH.items():
        for other in (name for name in imported if name.split(".")[0] == "lab"):
            assert other in GRAPH, f"{module} imports {other}, which is not one of today's stages"
            assert stage_of(other, order) <= stage_of(module, order), f"{module} imports {other}"


def test_there_is_no_circle():
    assert set(GRAPH) <= set(TopologicalSorter(GRAPH).static_order())


def test_the_analysis_only_reads_recordings():
    for module in (name for name in GRAPH if name.startswith("lab.analysis")):
        assert not GRAPH[module] & {"lab.devices", "lab.sandbox", "lab.simulator.run", "lab.strategies"}
        assert not re.search(r"import .*\b(execute|record)\b", MODULES[module].read_text("utf-8")), module


def test_the_dashboard_neither_plans_nor_compares():
    for module in (name for name in GRAPH if name.startswith("lab.dashboard")):
        assert not GRAPH[module] & {"lab.runs.comparison", "lab.runs.tolerance", "lab.strategies.planning"}
        assert not re.search(r"\b(make_plan|make_problem|reference|isclose)\(", MODULES[module].read_text("utf-8"))


def test_importing_the_lab_loads_neither_panel_nor_a_driver():
    script = "import sys, lab; print(*{'panel', 'holoviews', 'pyopencl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
