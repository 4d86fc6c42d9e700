"""Guesses the launch of a kernel that nothing launches, from what it reads and writes in a few small trial runs.

The guess ends as a launch description. No trial run's result is compared with anything, so no reading is chosen
because the kernel passes under it.

Inputs are the buffers whose data the kernel reads, `const` or not. A number's meaning follows from the cells that are
read when it is doubled, and its name counts only where that shows nothing. A group is as large as its attribute, its
template or its local memory says. There is one group if every group would do just the same.
"""
