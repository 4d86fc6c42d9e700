// The plain reference: one work-item carries a running total along the array.
// No scan does less work, and none takes more steps. Launch one work-item.
#include "operator.h"
#include "output.h"

kernel void serial_scan(global const input_t *in, global output_t *out, ulong n, uint exclusive,
                        global value_t *total)
{
    value_t before = IDENTITY;
    for (ulong i = 0; i < n; i++) {
        const value_t after = combine(before, load(in, i));
        store(in, out, i, exclusive ? before : after);
        before = after;
    }
    *total = before;
}
