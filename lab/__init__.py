"""Reduction Lab: parallel reductions and scans from real OpenCL kernels."""

from lab.errors import LabError

__all__ = ["LabError"]
