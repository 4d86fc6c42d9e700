// Look-back for a CPU. Each group is a single work-item, and a tile fits in its cache. It reduces the tile, looks back
// for its offset, and scans the tile while that is still in the cache. So main memory is read once and written once.
// `ticket` and `status` start as zeros. If `out` is `in`, announce_aggregates must run first.
#include "scan_lanes.h"
#include "tile_status.h"

// The total of all tiles before `tile`. It finds the nearest known prefix and adds the rest from left to right,
// so floats round alike in every run, whichever tiles have finished. A tile that publishes nothing is reduced here.
value_t look_back(INPUT_ARRAYS, uint tile, ulong tile_size, uint polls, volatile global uint *status,
                  volatile global value_t *aggregates, volatile global value_t *prefixes)
{
    uint next = tile;
    while (next > 0 && poll_status(status, next - 1, polls) != PREFIX)
        next--;

    value_t offset = next == 0 ? IDENTITY : announced(prefixes, next - 1);
    for (; next < tile; next++)
        if (poll_status(status, next, polls > 0) == EMPTY)
            offset = combine(offset, fold_range(in, next * tile_size, (next + 1) * tile_size));
        else
            offset = combine(offset, announced(aggregates, next));
    return offset;
}

kernel void tuned_cpu_scan(INPUT_ARRAYS, global output_t *out, ulong n, uint exclusive,
                           global value_t *total, uint polls, volatile global uint *ticket,
                           volatile global uint *status, volatile global value_t *aggregates,
                           volatile global value_t *prefixes, ulong tile_size)
{
    const uint tile = atomic_inc(ticket);
    const ulong start = tile * tile_size;
    const bool is_last = tile == get_num_groups(0) - 1; // No later tile needs its total.

    if (!is_last && status[tile] == EMPTY)
        announce(status, AGGREGATE, aggregates, tile, fold_range(in, start, start + tile_size));
    const value_t offset = look_back(in, tile, tile_size, polls, status, aggregates, prefixes);
    if (!is_last)
        announce(status, PREFIX, prefixes, tile, combine(offset, announced(aggregates, tile)));

    const value_t last = scan_range(in, out, start, is_last ? n : start + tile_size, exclusive, offset);
    if (is_last)
        *total = last;
}

// In place, a tile that is being scanned cannot be reduced by another. So this first publishes every aggregate.
kernel void announce_aggregates(INPUT_ARRAYS, volatile global uint *status,
                               volatile global value_t *aggregates, ulong tile_size)
{
    const uint tile = get_group_id(0);
    announce(status, AGGREGATE, aggregates, tile, fold_range(in, tile * tile_size, (tile + 1) * tile_size));
}
