"""The dashboard's tabs. A tab's module is imported, and its page built, when a visitor first opens it."""

TABS = {
    "Work": "lab.dashboard.run_tabs:WorkTab",
    "Memory": "lab.dashboard.run_tabs:MemoryTab",
    "Counts": "lab.dashboard.counts_tab:CountsTab",
    "Edit": "lab.dashboard.edit_tab:EditTab",
    "Data": "lab.dashboard.data_tab:DataTab",
    "Correctness": "lab.dashboard.correctness_tab:CorrectnessTab",
    "Share": "lab.dashboard.share_tab:ShareTab",
}
"""Each is called with the visitor's State, and returns something that Panel can show."""
