// Rung 5, unroll the last warp: the final six rounds are written out, which spares the loop's own instructions.
// Harris drops their barriers too, trusting 32 lanes to move in lock step. OpenCL makes no such promise, and
// since Volta neither does CUDA, so the barriers stay. shuffle.cl shows the safe way to be rid of them.
// Needs a commutative operator and a power-of-two group. Writes one partial a group.
// LAST_VALUES is what the loop leaves: 64 values, or fewer in a smaller group.
#include "group.h"

kernel void unroll_last_warp(global const input_t *in, global value_t *partials, ulong n, local value_t *scratch)
{
    const size_t lid = get_local_id(0);
    const size_t size = get_local_size(0);
    const size_t i = get_group_id(0) * 2 * size + lid;

    scratch[lid] = combine(i < n ? load(in, i) : IDENTITY, i + size < n ? load(in, i + size) : IDENTITY);

    for (size_t stride = size / 2; stride > 32; stride /= 2)
        tree_round(scratch, stride);

    if (LAST_VALUES > 32) tree_round(scratch, 32);
    if (LAST_VALUES > 16) tree_round(scratch, 16);
    if (LAST_VALUES > 8) tree_round(scratch, 8);
    if (LAST_VALUES > 4) tree_round(scratch, 4);
    if (LAST_VALUES > 2) tree_round(scratch, 2);
    tree_round(scratch, 1);

    if (lid == 0)
        partials[get_group_id(0)] = scratch[0];
}
