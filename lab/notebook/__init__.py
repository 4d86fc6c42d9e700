"""All that a notebook shows: questions, tables, plots and the dashboard's views."""

from lab.dashboard.app.alone import view
from lab.dashboard.tabs.compare import CompareView
from lab.dashboard.tabs.compare.ladder import LadderView
from lab.dashboard.tabs.memory.layouts import LayoutsView
from lab.dashboard.tabs.memory.view import MemoryView
from lab.dashboard.widgets.stepper import WorkView
from lab.lessons.gallery import mistakes
from lab.lessons.programs import host_mistakes
from lab.lessons.rounding import atomic_spread
from lab.lessons.rounding import errors as rounding_errors
from lab.notebook.cuda import run_cuda
from lab.notebook.questions import predict
from lab.notebook.tables import costs, cuda_glossary, estimates, listing, table
from lab.views.networks import work_and_depth
from lab.views.offline import to_html
from lab.views.rounding import error_plot, spread_plot

__all__ = [
    "CompareView",
    "LadderView",
    "LayoutsView",
    "MemoryView",
    "WorkView",
    "atomic_spread",
    "costs",
    "cuda_glossary",
    "error_plot",
    "estimates",
    "host_mistakes",
    "listing",
    "mistakes",
    "predict",
    "rounding_errors",
    "run_cuda",
    "spread_plot",
    "table",
    "to_html",
    "view",
    "work_and_depth",
]
