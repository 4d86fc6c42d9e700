// Rung 7, many inputs a work-item: a fixed number of groups sweeps the input, and only then forms its trees.
// In the loop every lane is busy, loads are coalesced and nobody waits. The tree's cost is paid once a group.
// Needs a commutative operator and a power-of-two GROUP_SIZE. Writes one partial a group.
#include "group.h"

kernel void grid_stride(global const input_t *in, global value_t *partials, ulong n, local value_t *scratch)
{
    const size_t lid = get_local_id(0);

    value_t total = IDENTITY;
    for (ulong i = get_group_id(0) * 2 * GROUP_SIZE + lid; i < n; i += 2 * get_global_size(0))
        total = combine(total, combine(load(in, i), i + GROUP_SIZE < n ? load(in, i + GROUP_SIZE) : IDENTITY));
    scratch[lid] = total;

#pragma unroll
    for (uint stride = GROUP_SIZE / 2; stride > 0; stride /= 2)
        tree_round(scratch, stride);

    if (lid == 0)
        partials[get_group_id(0)] = scratch[0];
}
