"""Works out how a kernel is meant to be launched, from what it reads and writes in a few small trial runs.

No trial run's result is ever compared with anything, so no reading is chosen because the kernel passes under it.
"""
