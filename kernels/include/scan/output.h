// Where a scan's prefixes go. Every scan calls store once for each index, in no fixed order.
// For a fused output function the lab writes another header of this name. scan/compact.h is one.
#ifndef OUTPUT_H
#define OUTPUT_H
#include "operator.h"

#define OUTPUT_IS_VALUE 1
typedef value_t output_t;

void store(INPUT_ARRAYS, global output_t *out, ulong i, value_t prefix)
{
    out[i] = prefix;
}

#endif
