"""Runs lowered kernels, many work-items at a time, with NumPy.

A long loop in a few work-items gains nothing from that, and pays Python's cost for every instruction. So each
instruction is bound to its operands once for a launch, work-items that stay together keep their registers from block
to block, and a single work-item holds NumPy scalars in place of arrays. Scalars and arrays go through the same code.
"""
