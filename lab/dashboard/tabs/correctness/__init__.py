"""Is it right? Against the reference, at the edges, in floats, and where it is known to be wrong."""

from __future__ import annotations

import panel as pn

from lab.dashboard.state import State
from lab.dashboard.state.visitor import GALLERY, PROGRAMS
from lab.dashboard.tabs.correctness.gallery import GalleryPage
from lab.dashboard.tabs.correctness.programs import ProgramsPage
from lab.dashboard.tabs.correctness.rounding import RoundingPage
from lab.dashboard.tabs.correctness.verdicts import MatrixPage, VerdictsPage
from lab.dashboard.widgets.parts import sections


def tab(state: State) -> pn.Column:
    pages = {
        "Every strategy": lambda: VerdictsPage(state, "Every strategy"),
        "Awkward cases": lambda: MatrixPage(state, "Awkward cases"),
        "Rounding": lambda: RoundingPage(state),
        GALLERY: lambda: GalleryPage(state),
        PROGRAMS: lambda: ProgramsPage(state),
    }
    return sections(state, "Correctness", pages)
