"""Reads the notebooks, and runs them as Jupyter does."""

import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"
STEMS = sorted(path.stem for path in FOLDER.glob("*.ipynb"))


def read(stem, folder=FOLDER):
    return nbformat.read(folder / f"{stem}.ipynb", as_version=4)


def sources(notebook, kind):
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


def execute(notebook, folder, *, driver):
    """Runs all cells in a fresh kernel. An error in one of them is raised."""
    environment = dict(os.environ, IPYTHONDIR=str(folder / ".ipython"))
    if not driver:
        (nothing := folder / ".no-vendors").mkdir(exist_ok=True)
        environment |= {"OCL_ICD_VENDORS": str(nothing)}
        environment.pop("PYOPENCL_CTX", None)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute(env=environment)
    return notebook


def text_of(cell):
    return "".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in cell.outputs)
