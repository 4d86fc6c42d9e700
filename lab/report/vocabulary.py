"""What OpenCL and CUDA call the same thing. The lab writes OpenCL's word, and looks CUDA's up here."""

from __future__ import annotations

from lab.plan import Language

NOUNS = {
    "work-item": "thread",
    "sub-group": "warp",
    "work-group": "block",
    "group": "block",
    "last-group": "last-block",
    "local id": "thread index",
    "global id": "index in the grid",
    "local memory": "shared memory",
    "local array": "shared array",
    "local atomic": "shared atomic",
    "local cell": "shared cell",
    "local read": "shared read",
    "local write": "shared write",
    "private variable": "local variable",
    "private memory": "a thread's own memory",
    "global memory": "global memory",
    "constant memory": "constant memory",
}
"""They may begin with a capital, and end with the s of a plural."""

CODE = {
    "NDRange": "grid",
    "kernel": "__global__",
    "local": "__shared__",
    "get_local_id(0)": "threadIdx.x",
    "get_group_id(0)": "blockIdx.x",
    "get_local_size(0)": "blockDim.x",
    "get_num_groups(0)": "gridDim.x",
    "get_global_id(0)": "blockIdx.x * blockDim.x + threadIdx.x",
    "get_global_size(0)": "gridDim.x * blockDim.x",
    "get_max_sub_group_size()": "warpSize",
    "get_sub_group_size()": "warpSize",
    "barrier(CLK_LOCAL_MEM_FENCE)": "__syncthreads()",
    "barrier(CLK_GLOBAL_MEM_FENCE)": "__syncthreads()",
    "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)": "__syncthreads()",
    "sub_group_barrier(CLK_LOCAL_MEM_FENCE)": "__syncwarp()",
    "mem_fence(CLK_LOCAL_MEM_FENCE)": "__threadfence_block()",
    "mem_fence(CLK_GLOBAL_MEM_FENCE)": "__threadfence_block()",
    "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)": "__threadfence()",
    "atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)": "__threadfence()",
    "memory_scope_work_item": "thread scope",
    "memory_scope_sub_group": "warp scope",
    "memory_scope_work_group": "block scope",
    "memory_scope_device": "device scope",
    "sub_group_shuffle_down": "__shfl_down_sync",
    "sub_group_shuffle_xor": "__shfl_xor_sync",
    "atomic_add": "atomicAdd",
    "atomic_inc": "atomicAdd",
    "atomic_min": "atomicMin",
    "atomic_max": "atomicMax",
    "atomic_xchg": "atomicExch",
    "atomic_cmpxchg": "atomicCAS",
}

IN_CUDA = (
    NOUNS
    | {f"{opencl}s": f"{cuda}s" for opencl, cuda in NOUNS.items()}
    | {opencl.capitalize(): cuda.capitalize() for opencl, cuda in NOUNS.items()}
    | {f"{opencl}s".capitalize(): f"{cuda}s".capitalize() for opencl, cuda in NOUNS.items()}
    | CODE
)
"""Every term that a message may use."""


def word(term: str, language: Language) -> str:
    """A term that is not in the table is a fault in the lab, whichever language is asked for."""
    in_cuda = IN_CUDA[term]
    return in_cuda if language == "cuda" else term
