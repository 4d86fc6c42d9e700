"""Runs a whole CUDA program with no GPU. See docs/watch.md.

`building.py` compiles its host code against `headers/`, whose calls all reach `runtime.py`. That checks each call as
CUDA does, and passes what is left to a `Device`. `process.py` and `messenger.c` carry the calls of a native program,
and `simulated.py` is the device that runs its launches.
"""
