"""What the page calls the options of `lab check`. Advice names an option in a terminal, and a field in the page."""

TASKS = {
    "partials": "one result for each group",
    "total": "the total",
    "inclusive-scan": "an inclusive scan",
    "exclusive-scan": "an exclusive scan",
}
FIELDS = {
    "kernel": "Kernel",
    "task": "It should compute",
    "op": "Operator",
    "input": "Input",
    "output": "Output",
    "dtype": "Type",
    "n": "Size",
    "group-size": "<Group> size",
    "groups": "<Groups>",
    "scratch": "Scratch elements",
    "warp-width": "Warp width",
    "arg": "Other arguments",
}
CONFIRM = "Check that it computes this"
