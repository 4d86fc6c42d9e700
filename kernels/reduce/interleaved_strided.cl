// Rung 2, strided index: the same pairs as rung 1, handed to the first work-items, so that warps stay full.
// Now neighbouring lanes touch cells 2, 4, 8... apart, which share banks of local memory: bank conflicts.
// Keeps the order. Needs a power-of-two group. Writes one partial a group.
#include "operator.h"

kernel void interleaved_strided(global const input_t *in, global value_t *partials, ulong n, local value_t *scratch)
{
    const size_t lid = get_local_id(0);
    const size_t i = get_global_id(0);

    scratch[lid] = i < n ? load(in, i) : IDENTITY;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t stride = 1; stride < get_local_size(0); stride *= 2) {
        const size_t cell = 2 * stride * lid;
        if (cell < get_local_size(0))
            scratch[cell] = combine(scratch[cell], scratch[cell + stride]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid == 0)
        partials[get_group_id(0)] = scratch[0];
}
