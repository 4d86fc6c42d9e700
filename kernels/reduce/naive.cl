// The serial loop: one work-item folds every input, first to last.
// It keeps the order, so any associative operator will do. The rest of the device stands idle.
#include "operator.h"

kernel void naive(global const input_t *in, global value_t *result, ulong n)
{
    value_t total = IDENTITY;
    for (ulong i = 0; i < n; i++)
        total = combine(total, load(in, i));
    *result = total;
}
