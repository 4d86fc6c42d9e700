"""Watches a pyopencl program, and replays its launches on the simulator. See docs/watch.md.

`launches.py`, `transfers.py`, `queues.py` and `programs.py` alone know pyopencl, and are loaded when a watch begins.
"""
