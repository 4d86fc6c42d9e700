// How the tiles of a single-pass scan tell later tiles what they know. A tile's status only ever moves forward.
#ifndef TILE_STATUS_H
#define TILE_STATUS_H
#include "operator.h"

#define EMPTY 0     // Nothing is known yet.
#define AGGREGATE 1 // aggregates[tile] holds the total of this tile alone.
#define PREFIX 2    // prefixes[tile] holds the total of this tile and all before it.

// The value first, then the status: whoever sees the status will find the value.
void publish(volatile global uint *status, uint state, volatile global value_t *values, uint tile, value_t value)
{
    values[tile] = value;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(&status[tile], state);
}

// A tile's status, which is still EMPTY if the tile has not answered after so many polls.
uint poll_status(volatile global uint *status, uint tile, uint polls)
{
    uint state = EMPTY;
    for (uint poll = 0; poll < polls && state == EMPTY; poll++)
        state = status[tile];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    return state;
}

#endif
