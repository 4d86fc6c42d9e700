// One atomic an input: every work-item folds its value straight into the result.
// There is no tree, no barrier and no second launch, but all the work-items queue up at one cell.
// Needs a commutative operator. The result must start as the identity. Floats round differently from run to run.
#include "atomics.h"

kernel void atomic_per_item(global const input_t *in, global value_t *result, ulong n)
{
    const size_t i = get_global_id(0);
    if (i < n)
        atomic_combine_global(result, load(in, i));
}
