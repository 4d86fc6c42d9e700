// The trial of a user's operator. It is no strategy: it computes both sides of each law, and the host compares them.
// Each work-item folds three neighbouring stretches of real inputs into a, b and c, as any parallel kernel may.
#include "operator.h"

#ifndef SPAN
#define SPAN 1
#define span_index(x, i) 0
#endif

kernel void try_laws(global const input_t *in, global const ulong *index, global const int *lengths,
                     global value_t *sides, global int *found)
{
    const size_t trial = get_global_id(0);
    value_t operand[3];
    int k = 0, taken = 0;
    for (size_t at = trial * WINDOW; at < (trial + 1) * WINDOW && k < 3; at++) {
        const long cell = span_index(in[at], index[at]);
        if (cell < 0 || cell >= SPAN)
            continue;
        const value_t value = map_value(in[at], index[at]);
        operand[k] = taken ? combine(operand[k], value) : value;
        if (++taken == lengths[3 * trial + k]) {
            taken = 0;
            k++;
        }
    }
    const int count = k + (taken > 0);
    found[trial] = count;
    if (count == 0)
        return;

    // Where a span has dropped the other inputs, the first operand stands in.
    const value_t a = operand[0], b = operand[count > 1 ? 1 : 0], c = operand[count > 2 ? 2 : 0], e = IDENTITY;

    // In the order of SIDES in lab/strategies/laws.py.
    const value_t r = combine(a, b);
    global value_t *out = sides + trial * SIDES;
    *out++ = a;
    *out++ = b;
    *out++ = c;
    *out++ = e;
    *out++ = r;
    *out++ = combine(r, c);
    *out++ = combine(a, combine(b, c));
    *out++ = combine(combine(e, a), b);
    *out++ = combine(e, r);
    *out++ = combine(r, e);
    *out++ = combine(combine(a, e), b);
    *out++ = combine(a, combine(e, b));
    *out++ = COMMUTATIVE ? combine(b, a) : r;
    *out++ = IDEMPOTENT ? combine(r, r) : r;
}
