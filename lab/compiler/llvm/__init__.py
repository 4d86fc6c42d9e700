"""Reads the text of LLVM IR that clang writes without optimisation.

llvmlite gives debug records, predicates and the operands of constants only as text, so it would spare no parsing.
"""
