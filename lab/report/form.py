"""What the page calls the options of `lab check`. Advice names an option in a terminal, and a field in the page."""

TASKS = {
    "partials": "one result for each <group>",
    "total": "the total",
    "inclusive-scan": "an inclusive scan",
    "exclusive-scan": "an exclusive scan",
    "block-inclusive-scan": "an inclusive scan of each tile",
    "block-exclusive-scan": "an exclusive scan of each tile",
    "rows": "one result for each row",
    "columns": "one result for each column",
    "softmax": "the softmax of each row",
    "layer-norm": "the layer norm of each row",
    "rms-norm": "the RMS norm of each row",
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
