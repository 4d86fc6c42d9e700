// Stream compaction, as the output function of an exclusive sum. It replaces output.h.
// The map gives 1 for an input to keep and 0 for any other. So an input's prefix counts the kept inputs before it,
// which is its position in the output. The scan's total is the length of the output.
#ifndef OUTPUT_H
#define OUTPUT_H
#include "operator.h"

#define OUTPUT_IS_VALUE 0
typedef input_t output_t;

void store(global const input_t *in, global output_t *out, ulong i, value_t prefix)
{
    const input_t x = read_input(in, i);
    if (map_value(x, i))
        out[prefix] = x;
}

// A CPU cannot predict that branch, so tuned_cpu_scan takes this in place of its own scan_range. It stores every input,
// and the next one overwrites any that is not kept. It first counts each block, which the compiler does with vectors.
// Then it can stop at the block's last input to keep: it skips an empty block, and stays within its own outputs.
#define OUTPUT_SCANS_RANGES
#define BLOCK_LENGTH 128
value_t scan_range(global const input_t *in, global output_t *out, ulong i, ulong end, uint exclusive, value_t prefix)
{
    for (; i < end; i += BLOCK_LENGTH) {
        const uint length = min(end - i, (ulong)BLOCK_LENGTH);
        uint kept = 0;
        for (uint k = 0; k < length; k++)
            kept += load(in, i + k);

        const value_t after_block = prefix + kept;
#pragma unroll 8
        for (ulong k = i; k < i + length; k++) {
            if (prefix == after_block)
                break;
            const input_t x = read_input(in, k);
            out[prefix] = x;
            prefix += map_value(x, k);
        }
    }
    return prefix;
}

#endif
