"""Translates one kernel from LLVM IR to the simulator's instructions.

Calls are inlined. A variable lives in registers unless it is an array or its address is needed at run time. Vectors and
structs are taken apart into scalars.
"""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from lab import limits
from lab.compiler.llvm.module import Function, Module
from lab.compiler.preprocess import Expanded
from lab.compiler.translator import choices, functions, operands, places, selects, tidying
from lab.compiler.translator.builder import NO_SITE, Builder, Frame, Value, Variable
from lab.plan import Language, lab_headers
from lab.program import instructions as ir
from lab.program.errors import CompilerWarning, SimulatorFault

_SPACES = {1: "global", 2: "constant", 3: "local"}
"""Of OpenCL. Every pointer that a CUDA kernel is given points into global memory."""


def translate(
    module: Module, function: Function, text: Expanded, language: Language, warnings: Sequence[CompilerWarning]
) -> ir.Kernel:
    """The kernel gets those of the warnings that are about its own lines."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 25 * limits.NESTING))
    in_memory: set[Hashable] = set()
    while True:
        b, known = Builder(module, text, language, in_memory), len(in_memory)
        try:
            with np.errstate(all="ignore"):
                _enter(b, function)
                if len(in_memory) == known:
                    return _finish(b, warnings)
        except (LookupError, ValueError, TypeError, AssertionError, AttributeError, ArithmeticError) as error:
            raise SimulatorFault.at(b.kernel.sites[b.site], error) from error


def _enter(b: Builder, function: Function) -> None:
    record = function.metadata["!dbg"]
    b.frames.append(Frame(function, 0))
    b.at(record)
    b.frames.pop()
    declared = (
        b.debug.node(i.metadata["!variable"]) | i.metadata
        for i in function.blocks[0].instructions
        if i.opcode == "#dbg_declare"
    )
    names = {node.get("arg"): b.debug.name(node["!variable"]) for node in declared}
    args: list[Value] = []
    for position, (parameter, key) in enumerate(
        zip(function.parameters, b.debug.signature(record)[1:], strict=True), 1
    ):
        name, type_ = names.get(str(position), ""), b.debug.type(key)
        if type_.size > limits.PRIVATE_BYTES:
            raise b.error("step-limit", f"`{name}` is larger than the limit of {limits.PRIVATE_BYTES:,} bytes.")
        registers = tuple(ir.Register(leaf.dtype, is_pointer=leaf.type.kind == "pointer") for leaf in type_.leaves)
        slot = ir.Slot(name, type_, "private", registers)
        if type_.kind == "pointer":
            space = "global" if b.is_cuda else _SPACES.get(parameter.space, "private")
            seen = replace(type_, inner=type_.element.as_vector or type_.inner)
            slot = ir.Slot(name, seen, space, registers, const=b.debug.points_to_const(key) or space == "constant")
        b.kernel.parameters.append(slot)
        args.append(list(registers))
        if parameter.type.kind == "pointer" and type_.kind != "pointer":
            args[-1] = [place := operands.new_variable(b, ("argument", position), "", type_)]
            if isinstance(place.base, Variable):
                b.copies.update(place.base.registers)
            places.write(b, place, type_.leaves, list(registers))
    functions.inline(b, function, args)
    b.emit(end := ir.Exit())
    end.site = NO_SITE


def _finish(b: Builder, warnings: Sequence[CompilerWarning]) -> ir.Kernel:
    tidying.skip_copies(b)
    tidying.drop_unused_lanes(b)
    tidying.drop_needless_unsets(b.kernel)
    choices.mark_choices(b)
    tidying.join_blocks(b)
    selects.remove_branches(b)
    tidying.join_blocks(b)
    tidying.finish(b.kernel)
    own = {(site.file, site.line) for site in b.kernel.sites if site.file not in lab_headers()}
    b.kernel.warnings = tuple(warning for warning in warnings if warning.site[:2] in own)
    return b.kernel
