// Reductions across a one-dimensional group of any size. Every work-item of the group calls them together.
#ifndef GROUP_H
#define GROUP_H
#include "operator.h"

// One round of a tree over a power of two: once the last round's writes are visible, the cells below `stride`
// absorb the next `stride` cells.
void tree_round(local value_t *scratch, uint stride)
{
    const uint lid = get_local_id(0);

    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < stride)
        scratch[lid] = combine(scratch[lid], scratch[lid + stride]);
}

// The largest power of two below `count`, or 0 if there is none: the first stride of a tree over `count` values.
uint first_stride(uint count)
{
    return count > 1 ? 1U << (31 - clz(count - 1)) : 0;
}

// A tree over the values of the first `count` work-items. Its first round folds in whatever lies above a power
// of two. Work-item 0 gets the total. Needs a commutative operator, and one cell of `scratch` a work-item,
// which is free for other uses afterwards.
value_t group_tree(value_t value, uint count, local value_t *scratch)
{
    const uint lid = get_local_id(0);

    scratch[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint stride = first_stride(count); stride > 0; stride /= 2) {
        if (lid < stride && lid + stride < count)
            scratch[lid] = value = combine(value, scratch[lid + stride]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

#endif
