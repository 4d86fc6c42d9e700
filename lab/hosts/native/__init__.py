"""Runs a whole CUDA program with no GPU. See docs/watch.md.

`building.py` compiles its host code against the lab's runtime, `process.py` and `messenger.c` carry its calls, and
`simulated.py` is the device that runs its launches. `running.py` puts them together.
"""
