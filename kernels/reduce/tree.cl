// Rung 3, sequential addressing: each round, the lower half of the values absorbs the upper half.
// Neighbouring work-items touch neighbouring cells, so there is no bank conflict, and whole warps fall idle together.
// Needs a commutative operator and a power-of-two group. Writes one partial a group.
#include "operator.h"

kernel void tree(global const input_t *in, global value_t *partials, ulong n, local value_t *scratch)
{
    const size_t lid = get_local_id(0);
    const size_t i = get_global_id(0);

    scratch[lid] = i < n ? load(in, i) : IDENTITY;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (lid < stride)
            scratch[lid] = combine(scratch[lid], scratch[lid + stride]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid == 0)
        partials[get_group_id(0)] = scratch[0];
}
