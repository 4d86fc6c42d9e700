"""Runs lowered kernels, many work-items at a time, with NumPy."""
