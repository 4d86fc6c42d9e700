"""Measuring kernels on real devices."""
