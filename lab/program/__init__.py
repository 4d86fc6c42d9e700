"""A compiled kernel as plain data, and what its operations mean. The compiler makes it, and the simulator runs it."""
