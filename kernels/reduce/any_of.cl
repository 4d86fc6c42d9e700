// Any-of with an early exit: the first hit raises a global flag, and whoever sees the flag stops reading.
// The answer is always the same, but how many inputs are looked at depends on the timing.
// The predicate is the map. The flag is the result, and must start as 0.
#include "operator.h"

kernel void any_of(global const input_t *in, volatile global value_t *found, ulong n)
{
    for (ulong i = get_global_id(0); i < n && !*found; i += get_global_size(0)) {
        const value_t hit = load(in, i);
        if (hit)
            atomic_or(found, hit);
    }
}
