// The device's own reduction across a group, for sum, min and max. Every work-item calls it, and work-item 0
// gets the total. Where the lab does not define HAS_COLLECTIVES, a tree in `scratch` stands in.
#ifndef COLLECTIVE_H
#define COLLECTIVE_H
#include "group.h"

value_t group_collective(value_t value, local value_t *scratch)
{
#if !defined(HAS_COLLECTIVES)
    return group_tree(value, get_local_size(0), scratch);
#elif defined(OPERATOR_SUM)
    return work_group_reduce_add(value);
#else
#ifdef OPERATOR_MIN
    const value_t total = work_group_reduce_min(value);
#else
    const value_t total = work_group_reduce_max(value);
#endif
#if VALUE_IS_FLOAT
    // The built-in skips a NaN, where NumPy passes it on.
    return work_group_any(isnan(value)) ? NAN : total;
#else
    return total;
#endif
#endif
}

#endif
