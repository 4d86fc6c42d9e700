// Tuned for a CPU: each group is a single work-item, which loops over one contiguous chunk.
// Four vector accumulators take the vectors in turn, so that no addition waits for another and the addresses only rise.
// The accumulators start again every BLOCK_TURNS iterations, which keeps the rounding error of floats small.
// If LANES is 1, each takes a quarter of the chunk. That keeps the operands in order, so any operator works.
// Each group writes one partial result.
#include "vector.h"

kernel void tuned_cpu(INPUT_ARRAYS, global value_t *partials, ulong n)
{
    const ulong chunk = (n + get_num_groups(0) - 1) / get_num_groups(0);
    const ulong begin = min(get_group_id(0) * chunk, n);
    const ulong end = min(begin + chunk, n);
    const ulong turns = (end - begin) / (4 * LANES);
    const ulong apart = LANES == 1 ? turns : LANES;

    const vector_t none = vector_identity();
    vector_t total_a = none, total_b = none, total_c = none, total_d = none;
    for (ulong block = 0; block < turns; block += BLOCK_TURNS) {
        const ulong block_end = min(block + BLOCK_TURNS, turns);
        vector_t a = none, b = none, c = none, d = none;
        for (ulong turn = block; turn < block_end; turn++) {
            const ulong i = begin + turn * (LANES == 1 ? 1 : 4 * LANES);
            a = combine_vector_in_order(a, load_vector(in, i));
            b = combine_vector_in_order(b, load_vector(in, i + apart));
            c = combine_vector_in_order(c, load_vector(in, i + 2 * apart));
            d = combine_vector_in_order(d, load_vector(in, i + 3 * apart));
        }
        total_a = combine_vector(total_a, a);
        total_b = combine_vector(total_b, b);
        total_c = combine_vector(total_c, c);
        total_d = combine_vector(total_d, d);
    }
    const vector_t total = combine_vector(combine_vector(total_a, total_b), combine_vector(total_c, total_d));

    value_t tail = IDENTITY;
    for (ulong i = begin + turns * 4 * LANES; i < end; i++)
        tail = combine(tail, load(in, i));

    partials[get_group_id(0)] = combine(fold_lanes(total), tail);
}
