"""The dashboard's tabs. A tab's module is imported, and its page built, when a visitor first opens it."""

TABS = {
    "Work": "lab.dashboard.run_tabs:work_tab",
    "Memory": "lab.dashboard.run_tabs:memory_tab",
    "Counts": "lab.dashboard.counts_tab:counts_tab",
    "Edit": "lab.dashboard.edit_tab:edit_tab",
    "Data": "lab.dashboard.data_tab:DataTab",
    "Correctness": "lab.dashboard.correctness_tab:correctness_tab",
    "Timings": "lab.dashboard.timings:timings_tab",
    "Compare": "lab.dashboard.compare:compare_tab",
    "Exercises": "lab.dashboard.exercises_tab:exercises_tab",
    "Share": "lab.dashboard.share_tab:ShareTab",
}
"""Each is called with the visitor's State, and returns something that Panel can show."""
