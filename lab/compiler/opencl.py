"""OpenCL C: what its compiler knows before it reads a file, how clang is asked, and what its errors mean."""

from __future__ import annotations

import re
from functools import cache

import numpy as np

from lab.compiler.building import Refused, build
from lab.compiler.c_macros import c_macros, constants, float_limits
from lab.compiler.preprocess import Expanded, expand
from lab.compiler.translator import translate
from lab.plan import Source
from lab.program.errors import SourceError
from lab.program.instructions import Kernel
from lab.program.ordering import GLOBAL_FENCE, LOCAL_FENCE

_DEFAULT_STD = "CL3.0"
_SCALARS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double")
_WIDTHS = (2, 3, 4, 8, 16)
_SIZES = ("size_t", "ptrdiff_t", "intptr_t", "uintptr_t")
_TYPES = (*_SCALARS, *_SIZES, *(f"{name}{width}" for name in _SCALARS for width in _WIDTHS))
_KERNEL_EXEC = "__kernel __attribute__((work_group_size_hint(size, 1, 1))) __attribute__((vec_type_hint(type)))"

_EXTENSIONS = (
    "cl_khr_fp64 cl_khr_fp16 cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
    "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_subgroups cl_khr_subgroup_shuffle "
    "cl_khr_subgroup_shuffle_relative cl_intel_required_subgroup_size"
)
_FEATURES_OF_3_0 = (
    "__opencl_c_fp64 __opencl_c_int64 __opencl_c_subgroups __opencl_c_work_group_collective_functions "
    "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device"
)
_NOT_A_DEVICES = "__SPIR__ __SPIR __SPIR64__ __SPIR64 __IMAGE_SUPPORT__"
"""Macros of the target that clang compiles for."""
_FOR_THE_BUILT_INS = (
    "-fdeclare-opencl-builtins -cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue,"
    "-__opencl_c_program_scope_global_variables -D__opencl_c_named_address_space_builtins -D__opencl_subgroup_builtins "
    "-Dcl_khr_subgroup_shuffle -Dcl_khr_subgroup_shuffle_relative -D__opencl_c_atomic_order_seq_cst "
    "-D__opencl_c_atomic_scope_device"
)
_FOR_A_VERSION = {
    "CL1.2": "",
    "CL2.0": "-D__opencl_c_work_group_collective_functions -D__opencl_c_generic_address_space",
    "CL3.0": "-D__opencl_c_work_group_collective_functions",
}
_GENERIC_POINTERS = "__opencl_c_generic_address_space"
"""A feature that the simulator has in OpenCL C 3.0 only if its macro is defined, as it is by a watched device."""
_LIKE_DRIVERS = "-Wno-error=incompatible-pointer-types -Wno-error=return-mismatch -Dinline= -D__inline= -D__inline__="
"""Drivers are built on older versions of clang, to which these were only warnings. They also call a plain `inline`
function, for which C99 wants a second definition."""

_REFUSED = re.compile(r'"(?:\\.|[^"\\\n])*"|\b(image[123]d\w*_t|sampler_t|pipe|queue_t|__asm__|__asm|asm)\b')
_OTHER_EXTENSIONS = re.compile(
    r"undeclared identifier '((intel_sub_group|sub_group_(non_uniform|clustered|(inverse_)?ballot|elect|rotate"
    r"|broadcast_first)|get_sub_group_.._mask)\w*)'"
)
_BODY = "@__clang_ocl_kern_imp_"
"""Before a kernel's name, this names the function that has its body."""


def _language(source: Source) -> list[str]:
    flags = ["-x", "cl", "-triple", "spir64", f"-cl-std={source.std or _DEFAULT_STD}"]
    return [*flags, "-cl-single-precision-constant"] if source.single_constants else flags


@cache
def macros(std: str) -> dict[str, str]:
    """Each with its replacement."""
    table = dict.fromkeys(f"{_EXTENSIONS} {_FEATURES_OF_3_0 if std == 'CL3.0' else ''}".split(), "1")
    table |= {"__OPENCL_VERSION__": f"{std[2]}{std[4]}0", "CLK_IMAGE_MEM_FENCE": "4"}
    table |= {"CLK_LOCAL_MEM_FENCE": str(LOCAL_FENCE), "CLK_GLOBAL_MEM_FENCE": str(GLOBAL_FENCE)}
    table |= {
        "FP_ILOGBNAN": "INT_MAX",
        **dict.fromkeys(("kernel_exec(size, type)", "__kernel_exec(size, type)"), _KERNEL_EXEC),
    }
    if std != "CL1.2":
        table |= {"ATOMIC_VAR_INIT(value)": "(value)", "ATOMIC_FLAG_INIT": "0", "MAX_WORK_DIM": "3"}
    table |= float_limits("HALF", np.float16, "h") | constants("_F", "f") | constants("_H", "h")
    return table | {f"as_{name}(...)": f"__builtin_astype((__VA_ARGS__), {name})" for name in _TYPES} | c_macros()


@cache
def _declarations() -> str:
    lines = [f"typedef unsigned {name} u{name};" for name in ("char", "short", "int", "long")]
    lines += [
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        "typedef ulong size_t, uintptr_t; typedef long ptrdiff_t, intptr_t; typedef uint cl_mem_fence_flags;",
        "typedef enum memory_scope { memory_scope_work_item, memory_scope_work_group, memory_scope_device,"
        " memory_scope_all_svm_devices, memory_scope_all_devices = 3, memory_scope_sub_group } memory_scope;",
        "typedef enum memory_order { memory_order_relaxed, memory_order_acquire = 2, memory_order_release,"
        " memory_order_acq_rel, memory_order_seq_cst } memory_order;",
        "int printf(__constant const char *, ...);",
    ]
    lines += [f"typedef {name} {name}{n} __attribute__((ext_vector_type({n})));" for name in _SCALARS for n in _WIDTHS]
    return "\n".join(lines)


def preprocess(source: Source, leaves_out_missing: bool = False) -> Expanded:
    flags = [*_language(source), "-cl-ext=-all", *(f"-U{name}" for name in _NOT_A_DEVICES.split())]
    return expand(source, flags, macros(source.std or _DEFAULT_STD), (lambda _: False) if leaves_out_missing else None)


class OpenClFile:
    def __init__(self, source: Source, program: Expanded) -> None:
        self._program = program
        for match in _REFUSED.finditer(program.text):
            if match[1]:
                site = program.site(1 + program.text.count("\n", 0, match.start()))
                raise SourceError("unsupported", f"the simulator does not run `{match[1]}`.", site)
        flags = f"{_FOR_THE_BUILT_INS} {_FOR_A_VERSION[source.std or _DEFAULT_STD]} {_LIKE_DRIVERS}".split()
        if _GENERIC_POINTERS in dict(source.defines) and source.std != "CL1.2":
            flags += [f"-cl-ext=+{_GENERIC_POINTERS}", f"-D{_GENERIC_POINTERS}"]
        try:
            self._module, self._warnings = build(program, _declarations(), [*_language(source), *flags], {})
        except Refused as refused:
            if missing := _OTHER_EXTENSIONS.search(refused.error.message):
                message = f"the simulator does not run `{missing[1]}`. Use sub_group_shuffle or sub_group_reduce_*."
                raise SourceError("unsupported", message, refused.site) from None
            error = refused.error
            raise SourceError(error.kind, error.sentence, refused.site, error.macro) from None
        functions = self._module.functions.values()
        self.kernels = {self._module.debug.name(f.metadata["!dbg"]): f for f in functions if " spir_kernel " in f.head}

    def compile(self, name: str) -> Kernel:
        module, entry = self._module, self.kernels[name]
        body = module.functions.get(_BODY + entry.symbol[1:], entry)
        kernel = translate(module, body, self._program, "opencl", self._warnings)
        kernel.name = name
        kernel.group_shape = tuple(map(int, module.debug.items(entry.metadata.get("!reqd_work_group_size")))) or None
        for width in module.debug.items(entry.metadata.get("!intel_reqd_sub_group_size")):
            kernel.warp_width = int(width)
        return kernel
