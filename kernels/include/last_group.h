// The last-group protocol: groups count themselves out, and the last to finish does what remains.
// "Last" is a matter of time, not of the group's number. No group ever waits for another.
#ifndef LAST_GROUP_H
#define LAST_GROUP_H
#include "accumulators.h"

// Orders this work-item's accesses to global memory, as other groups see them.
// Where a device has a fence that is promised to reach other groups, it takes the place of mem_fence.
void fence_across_groups(void)
{
#if defined(__NV_CL_C_VERSION)
    asm volatile("membar.gl;" ::: "memory");
#elif defined(__opencl_c_atomic_scope_device) && defined(__opencl_c_atomic_order_acq_rel)
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

// Call it with the whole group, after work-item 0 has written the group's partials. It is true in one group,
// which may then read the partials of all.
bool finishes_last(volatile global uint *finished, local uint *is_last)
{
    if (get_local_id(0) == 0) {
        fence_across_groups();
        *is_last = atomic_inc(finished) == get_num_groups(0) - 1;
        fence_across_groups();
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return *is_last;
}

// This work-item's share of every group's partial. `volatile` keeps a stale cached copy from being used.
value_t fold_partials(volatile global const value_t *partials, uint e)
{
    value_t total = IDENTITY;
    for (size_t group = get_local_id(0); group < get_num_groups(0); group += get_local_size(0))
        total = combine(total, partials[group * SPAN + e]);
    return total;
}

#endif
