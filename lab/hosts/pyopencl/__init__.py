"""Watches a pyopencl program, and replays its launches on the simulator. See docs/watch.md.

The modules that import pyopencl are loaded when a watch begins.
"""
