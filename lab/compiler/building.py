"""Has clang compile an expanded program to LLVM IR, unoptimised and with debug records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lab import limits
from lab.compiler import clang, diagnostics
from lab.compiler.llvm.module import Module
from lab.compiler.preprocess import Expanded
from lab.program.errors import CompilerWarning, Site, SourceError

PROGRAM, _DECLARATIONS = "/program", "/declarations"
_FLAGS = (
    "-emit-llvm -O0 -disable-llvm-passes -disable-llvm-verifier -disable-free -debug-info-kind=standalone "
    "-dwarf-version=5 -fdebug-compilation-dir=/nowhere -ffp-contract=off"
)


class Built(NamedTuple):
    module: Module
    warnings: list[CompilerWarning]


class Refused(Exception):
    """Clang found an error. `site` is the user's line that led to it, if there is one."""

    def __init__(self, error: diagnostics.Diagnostic, site: Site | None) -> None:
        self.error, self.site = error, site


def build(program: Expanded, declarations: str, flags: Sequence[str], folders: Mapping[str, Path]) -> Built:
    """`declarations` is what the language knows before it reads a program."""
    files = {PROGRAM: program.text, _DECLARATIONS: declarations}
    output = clang.run([*_FLAGS.split(), *flags, "-include", _DECLARATIONS, PROGRAM], files, folders, limits.IR_BYTES)
    if output.is_cut:
        raise SourceError("step-limit", f"the compiled program is larger than the limit of {limits.IR_BYTES:,} bytes.")

    def site_of(diagnostic: diagnostics.Diagnostic) -> Site | None:
        return next((program.site(line) for file, line in diagnostic.places if file == PROGRAM), None)

    if not output.text:
        raise Refused(error := diagnostics.first_error(output.diagnostics), site_of(error))
    warnings = [
        CompilerWarning(site, diagnostic.message, advice)
        for diagnostic in diagnostics.read(output.diagnostics)
        if (advice := diagnostics.ADVICE.get(diagnostic.option or "")) and (site := site_of(diagnostic))
    ]
    return Built(Module(output.text, PROGRAM), warnings)
