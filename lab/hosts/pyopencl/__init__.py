"""Watches a pyopencl program, and replays its launches on the simulator. See docs/watch.md.

A command waits for the earlier ones of an in-order queue, for its `wait_for`, for barriers, and for all that the host
has waited for. The host waits with `finish`, `wait`, `wait_for_events`, a blocking copy or map, `set_callback`, or by
seeing that an event is complete. As in pyopencl, dropping the event of a copy to or from the host waits for it, and
dropping a mapped array unmaps it. All that the host maps for writing counts as written.

The modules that import pyopencl are loaded when a watch begins.
"""
