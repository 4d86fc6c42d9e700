// Any-of with an early exit: the first match sets a global flag, and each work-item stops when it sees the flag.
// The answer is always the same, but the number of inputs that are read depends on the timing.
// The map is the test for a match. The flag is the result, and must start as 0.
#include "operator.h"

kernel void any_of(global const input_t *in, volatile global value_t *found, ulong n)
{
    for (ulong i = get_global_id(0); i < n && !*found; i += get_global_size(0)) {
        const value_t hit = load(in, i);
        if (hit)
            atomic_or(found, hit);
    }
}

#ifdef RUN
#include "range.h"

// For a CPU: each group is a single work-item, which tests RUN inputs with vectors before it looks at the flag again.
kernel void any_in_runs(global const input_t *in, volatile global value_t *found, ulong n)
{
    for (ulong i = get_group_id(0) * RUN; i < n && !*found; i += get_num_groups(0) * RUN)
        if (fold_range(in, i, min(i + RUN, n)))
            atomic_or(found, 1);
}
#endif
