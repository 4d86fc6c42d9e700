// Tuned for a CPU: each group is a single work-item, which reads consecutive addresses, whichever axis is reduced.
// A long axis is divided into pieces, and the next launch reduces their partial results. That keeps all cores busy,
// and the rounding error of floats small. If LANES is 1, the operands stay in order, so any operator works.
#include "axes.h"
#include "vector.h"

#ifndef OUT_TYPE // A value_t has at least 32 bits. The last launch may write the result's own, narrower type.
#define OUT_TYPE value_t
#endif

// LANES inputs of a row, from its input k on.
INLINE vector_t load_lanes(INPUT_ARRAYS, place_t front, axis_t row, long k)
{
    const place_t place = front + along(row, k), step = along(row, 1);
#ifndef STRIDED // Those inputs lie in several cache lines, and prefetching one of them only disturbs the processor.
    prefetch_after(in, cell_of(place));
#endif
    return gather_vector(in, cell_of(place), cell_of(step), index_of(place), index_of(step));
}

// The reduced axis runs along memory, and a piece of a row goes into four accumulators. They take vectors in turn,
// so that the addresses only rise. If LANES is 1, each takes one quarter of the piece, which keeps the order.
// The pieces of all rows are numbered together, and each group takes `share` of them.
kernel void along_rows(INPUT_ARRAYS, global OUT_TYPE *out, place_t corner,
                       axis_t rows, axis_t layers, long piece, long pieces, long share)
{
    const long last = min((long)(get_group_id(0) + 1) * share, rows.length * pieces);
    for (long task = get_group_id(0) * share; task < last; task++) {
        const long row = pieces == 1 ? task : task / pieces;
        const place_t front = corner + along(rows, row);
        const long begin = (task - row * pieces) * piece;
        const long end = min(begin + piece, layers.length);
        const long turns = (end - begin) / (4 * LANES);
        const long apart = LANES == 1 ? turns : LANES;

        vector_t a = vector_identity(), b = a, c = a, d = a;
        for (long turn = 0; turn < turns; turn++) {
            const long k = begin + turn * (LANES == 1 ? 1 : 4 * LANES);
            a = combine_vector_in_order(a, load_lanes(in, front, layers, k));
            b = combine_vector_in_order(b, load_lanes(in, front, layers, k + apart));
            c = combine_vector_in_order(c, load_lanes(in, front, layers, k + 2 * apart));
            d = combine_vector_in_order(d, load_lanes(in, front, layers, k + 3 * apart));
        }
        vector_t lanes = combine_vector(combine_vector(a, b), combine_vector(c, d));

        long k = begin + turns * 4 * LANES;
        for (; k + LANES <= end; k += LANES)
            lanes = combine_vector_in_order(lanes, load_lanes(in, front, layers, k));
#ifdef MAY_OVERLAP // The operator may take an input twice, so one more vector covers the last few.
        if (k < end)
            lanes = combine_vector_in_order(lanes, load_lanes(in, front, layers, end - LANES));
        k = end;
#endif
        value_t total = fold_lanes(lanes);
        for (; k < end; k++)
            total = combine(total, load_at(in, front + along(layers, k)));
        out[task] = total;
    }
}

// Writes the lanes of a vector to consecutive cells.
INLINE void store_lanes(global OUT_TYPE *out, vector_t v)
{
    value_t values[LANES];
    to_values(v, values);
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        out[lane] = values[lane];
}

#ifdef SHORT_ROW
// Rows of a few cells, one after another: each lane takes one row. The last vector may compute some rows again.
kernel void short_rows(INPUT_ARRAYS, global OUT_TYPE *out, place_t corner, long rows, long share)
{
    const long first = get_group_id(0) * share;
    const long last = get_group_id(0) + 1 < get_num_groups(0) ? first + share : rows;
    for (long next = first; next < last; next += LANES) {
        const long row = min(next, last - LANES);
        const place_t front = corner + row * SHORT_ROW;
        vector_t totals = gather_vector(in, front, SHORT_ROW, front, SHORT_ROW);
        prefetch_after(in, front);
        for (long k = 1; k < SHORT_ROW; k++) {
            prefetch_after(in, front + k * LANES);
            totals = combine_vector_in_order(totals, gather_vector(in, front + k, SHORT_ROW, front + k, SHORT_ROW));
        }
        store_lanes(out + row, totals);
    }
}
#endif

#ifdef TILE
// LANES inputs of a layer, from its column j on. Neighbouring columns are CELL_STEP cells and INDEX_STEP indices apart.
// The same columns of a later layer, which lie `ahead` cells further on, are prefetched.
INLINE vector_t load_columns(INPUT_ARRAYS, place_t layer, long j, long ahead)
{
    const long cell = cell_of(layer) + j * CELL_STEP;
    prefetch_input(in, cell + ahead);
    return gather_vector(in, cell, CELL_STEP, index_of(layer) + j * INDEX_STEP, INDEX_STEP);
}

// The reduced axis runs across memory: a tile of totals stays in the cache, and four layers are added at a time.
// Narrow layers are read several to a row, as one wide layer. Then `spare` cells are left after the last.
// The last tile ends with a whole vector too, which may compute some columns of the one before it again.
kernel void across_columns(INPUT_ARRAYS, global OUT_TYPE *out, place_t corner, axis_t planes,
                           axis_t layers, long columns, long spare, long piece, long share)
{
    const long first = get_group_id(0) * TILE;
    const long count = get_group_id(0) + 1 < get_num_groups(0) ? TILE : columns - first;
    const long vectors = (count + LANES - 1) / LANES, last_vector = first + count - LANES;
    const long begin = get_group_id(1) * piece;
    const long end = min(begin + piece, layers.length);
    const long last = min((long)(get_group_id(2) + 1) * share, planes.length);
    const long ahead = cell_of(along(layers, 4));

    vector_t totals[TILE / LANES + 1];
    for (long plane = get_group_id(2) * share; plane < last; plane++) {
        const place_t front = corner + along(planes, plane);
        for (long v = 0; v < vectors; v++)
            totals[v] = vector_identity();

        long k = begin;
        for (; k + 4 <= end; k += 4) {
            const place_t a = front + along(layers, k), b = front + along(layers, k + 1);
            const place_t c = front + along(layers, k + 2), d = front + along(layers, k + 3);
            for (long v = 0; v < vectors; v++) {
                const long j = min(first + v * LANES, last_vector);
                const vector_t w = load_columns(in, a, j, ahead), x = load_columns(in, b, j, ahead);
                const vector_t y = load_columns(in, c, j, ahead), z = load_columns(in, d, j, ahead);
                const vector_t upper = combine_vector_in_order(w, x), lower = combine_vector_in_order(y, z);
                totals[v] = combine_vector_in_order(totals[v], combine_vector_in_order(upper, lower));
            }
        }
        for (; k < end; k++)
            for (long v = 0; v < vectors; v++) {
                const long j = min(first + v * LANES, last_vector);
                totals[v] = combine_vector_in_order(totals[v], load_columns(in, front + along(layers, k), j, ahead));
            }

        global OUT_TYPE *row = out + (plane * get_num_groups(1) + get_group_id(1)) * columns;
        for (long v = 0; v < vectors; v++)
            store_lanes(row + min(first + v * LANES, last_vector), totals[v]);
        const place_t rest = front + along(layers, end);
        if (end == layers.length)
            for (long j = first; j < min(first + count, spare); j++)
                row[j] = combine(row[j], load_as(in, cell_of(rest) + j * CELL_STEP, index_of(rest) + j * INDEX_STEP));
    }
}
#endif
