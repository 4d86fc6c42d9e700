"""Derives CUDA from the lab's OpenCL C, line for line, so that each strategy has one source.

What wraps a device's own instructions cannot be derived. kernels/include/cuda/ has the atomics and the vectors, and the
other headers have their shuffles, fence and block reduction under `#ifdef __CUDACC__`. There is no arithmetic on
vectors, and CUDA's indices have 32 bits where OpenCL's have 64. A lesson with narrow warps passes its width to the
shuffles, and a width of 64 is refused.
"""

from lab.translation.plans import (
    LANGUAGES,
    chosen_language,
    file_in,
    plan_in_cuda,
    source_in_cuda,
    text_in,
    use_language,
)
from lab.translation.spelling import to_cuda

__all__ = [
    "LANGUAGES",
    "chosen_language",
    "file_in",
    "plan_in_cuda",
    "source_in_cuda",
    "text_in",
    "to_cuda",
    "use_language",
]
