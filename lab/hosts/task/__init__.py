"""Guesses the launch of a kernel that nothing launches, from what it reads and writes in a few small trial runs.

The guess ends as a launch description. No trial run's result is compared with anything, so no reading is chosen
because the kernel passes under it.
"""
