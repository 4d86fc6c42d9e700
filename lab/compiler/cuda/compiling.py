"""CUDA: how clang is asked for one kernel of a whole file, and what its errors mean."""

from __future__ import annotations

import re

from lab import limits
from lab.compiler.building import PROGRAM, Built, Refused, build
from lab.compiler.cuda import defaults, toolkit
from lab.compiler.cuda.file import CHOSEN, CudaFile, TemplateParameter, parameter_types
from lab.compiler.cuda.macros import cuda_macros
from lab.compiler.llvm.module import Module
from lab.compiler.preprocess import Expanded, expand
from lab.compiler.translator import translate
from lab.errors import LabError
from lab.plan import Source
from lab.program import cuda_limits
from lab.program.errors import CompilerWarning, Site, SourceError
from lab.program.instructions import Kernel
from lab.report import either

_LANGUAGE = (
    "-x cuda -triple nvptx64-nvidia-cuda -aux-triple x86_64-unknown-linux-musl -fcuda-is-device -target-cpu sm_80 "
    "-target-feature +ptx80 -std=c++17 -fno-rtti -Wno-reserved-user-defined-literal"
)
_LIKE_NVCC = (
    f"-ftemplate-depth={limits.NESTING} -fno-strict-float-cast-overflow -fno-strict-return -fno-threadsafe-statics "
    "-complex-range=basic -Wno-c++11-narrowing -Wno-register -Wno-non-pod-varargs -Wno-enum-enum-conversion"
)
_UNKNOWN = re.compile(r"(?:undeclared identifier|unknown type name|no \w+ named|undefined template) '(\w+)'(.*)")
_NOT_SIMULATED = re.compile(
    r"(__)?(nv|NV)_\w+|cuda[A-Z]\w+|curand\w*|(tex|surf)\w*[123]D\w*|thrust|nvcuda|wmma"
    r"|__(brkpt|prof_trigger|pm\d)|d(add|sub|mul)|double2u?(int|ll)|(u?(int|ll)|float)2double"
    r"|clock(64)?|malloc|alloca|free|__(is(Global|Shared|Local|(Grid)?Constant)|barrier_sync|cluster|pipeline|cvta)\w*"
)
_LACKED = {
    r"\basm\b|inline assembly": "inline PTX",
    r"(__host__ function|function for call to) 'operator (new|delete)": "`new` and `delete`",
    r"kernel launch from": "a launch from a kernel",
    r"reference to 'numeric_limits' is ambiguous": "this without its namespace. Write cuda::std::numeric_limits",
}
"""By a pattern of the error that clang gives for it."""
_IN_CONSTANT_MEMORY = re.compile(r"[\w ]*addrspace\(4\) externally_initialized")
_LIBRARIES = re.compile(rf"in (namespace )?'({'|'.join(toolkit.NAMESPACES)})\b")


def preprocess(source: Source) -> Expanded:
    flags = [*_LANGUAGE.split(), "-U__clang__", "-U__CUDA__", "-U__noinline__"]
    return expand(source, flags, cuda_macros(), toolkit.stands_in_for)


def compile_kernel(file: CudaFile, name: str) -> Kernel:
    key, arguments = file.find(name) or ("", "")
    template = file.template_parameters(key)
    types = parameter_types(name)
    if not arguments and not types and not all(parameter.has_default for parameter in template):
        example = ", ".join(map(_example, template))
        names = ", ".join(parameter.name for parameter in template)
        raise LabError(f"{key} is a template of {names}. Name it with its arguments, such as '{key}<{example}>'.")
    program, (module, warnings) = _first_that_builds(
        file, key, arguments or ("<>" if template and not types else ""), types
    )
    chosen = module.variable(f"@{CHOSEN}").value
    assert chosen
    function = module.functions[chosen.what]
    kernel = translate(module, function, program, "cuda", warnings)
    kernel.name, kernel.warp_width = key + arguments + types, 32
    if any(word.endswith("FuncAttributeMaxDynamicSharedMemorySize") for word in file.words):
        kernel.opted_bytes = cuda_limits.OPTED_SHARED_BYTES  # Only a host that is followed tells for how much.
    if most := function.attributes.get("nvvm.maxntid"):
        kernel.most_threads = int(most)
    _require_room(kernel, module)
    kernel.warnings += defaults.notes(file, key, kernel, function, program)
    if file.missing:
        names, several = ", ".join(file.missing), len(file.missing) > 1
        message = f"{names} {'were' if several else 'was'} not found, and the kernel compiles without"
        advice = "If a header sets macros that the kernel tests, " + either(
            "name its folder with -I.", page="paste its text in place of the #include."
        )
        site = next(iter(file.missing.values()))
        kernel.warnings += (CompilerWarning(site, f"{message} {'them' if several else 'it'}", advice),)
    return kernel


def _require_room(kernel: Kernel, module: Module) -> None:
    """Nvcc refuses a kernel with too much static shared memory, and a file with too much constant memory."""
    variables = (module.variable(symbol) for symbol, text in module.entries.items() if _IN_CONSTANT_MEMORY.match(text))
    if (size := sum(variable.type.size for variable in variables)) > cuda_limits.CONSTANT_BYTES:
        message = (
            f"the __constant__ variables take {size:,} bytes, and CUDA allows {cuda_limits.CONSTANT_BYTES:,}. "
            "Make the largest __device__, or pass it as a buffer."
        )
        raise SourceError("compile-error", message, kernel.sites[0])
    if (size := cuda_limits.static_shared_bytes(kernel)) > cuda_limits.SHARED_BYTES:
        message = (
            f"{kernel.name} has {size:,} bytes of static shared memory, and CUDA allows {cuda_limits.SHARED_BYTES:,}. "
            "Use less, or declare it extern __shared__ and opt in to more with cudaFuncSetAttribute."
        )
        raise SourceError("compile-error", message, kernel.sites[0])


def _example(parameter: TemplateParameter) -> str:
    return {"typename": "float", "bool": "false"}.get(parameter.kind, "256")


def _first_that_builds(file: CudaFile, key: str, arguments: str, types: str) -> tuple[Expanded, Built]:
    flags = [*_LANGUAGE.split(), *_LIKE_NVCC.split(), *toolkit.flags()]
    for program in file.programs(key, arguments, types):
        words = {word for word in set(re.findall(r"\w+", program.text)) if not file.declares(word)}
        # A header that is missing may have included any other.
        parts = toolkit.parts_for(words, None if file.missing else file.expanded.absent)
        try:
            return program, build(program, toolkit.declared(program.text, parts), flags, toolkit.folders())
        except Refused as refused:
            refusal = _refusal(file, refused, refused.site or file.site_of(key), parts)
    raise refusal


def _refusal(file: CudaFile, refused: Refused, site: Site, parts: list[toolkit.Part]) -> SourceError:
    message = refused.error.message
    if own := re.search(r"the simulator does not run .*", message):
        return SourceError("unsupported", f"{own[0]}.", site)
    lines = (file.expanded.text.split("\n")[line - 1 : line] for path, line in refused.error.places if path == PROGRAM)
    if message.startswith("expected") and re.search(r"\basm\b", "".join(next(lines, []))):
        message = "inline assembly"  # Nvcc needs no commas between its operands.
    if lacked := next((what for pattern, what in _LACKED.items() if re.search(pattern, message)), None):
        return SourceError("unsupported", f"the simulator does not run {lacked}.", site)
    if "<overloaded function type>" in message and CHOSEN in message:
        message = "this name fits several kernels, or none with these template arguments. Give each its own name."
        return SourceError("unsupported", message, site)
    if "variable-length array" in message or "variable length array" in message:
        message = "the size of an array must be a constant. Neither warpSize nor blockDim is one: use a constexpr."
        return SourceError("compile-error", message, site)
    if "no matching" in message and any(path == "/toolkit/cub.cuh" for path, _ in refused.error.places):
        return SourceError(
            "unsupported", f"the simulator has only the usual forms of CUB's functions: {message}.", site
        )
    if not (unknown := _UNKNOWN.search(message)):
        return SourceError(refused.error.kind, refused.error.sentence, site)
    name, fact = unknown[1], message.partition(";")[0]
    if any(declaration.on_host for declaration in file.outline.by_name.get(name, ())):
        message = f"`{name}` belongs to the host, so a kernel cannot use it. Declare it __device__."
    elif header := toolkit.header_for(name, parts):
        message = f"{fact}. Add #include <{header}>."
    elif _NOT_SIMULATED.fullmatch(name) or _LIBRARIES.search(unknown[2]):
        return SourceError("unsupported", f"the simulator does not have `{name}`.", site)
    elif file.missing and not unknown[2].startswith(" in '"):  # No header adds to a struct.
        message = f"{fact}. It may come from {' or '.join(file.missing)}, which was not found: " + either(
            "put the header beside the file, name its folder with -I, or define the name with -D.",
            page="paste its text in place of the #include, or define the name with #define.",
        )
    else:
        return SourceError("compile-error", refused.error.sentence, site, refused.error.macro)
    return SourceError("compile-error", message, site)
