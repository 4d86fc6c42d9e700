// One work-item for each element of the face that remains. It walks through the layers behind that element.
// The reduced axis only decides which of the tensor's steps are those of the rows, the columns and the layers.
// Neighbouring work-items have neighbouring columns, so their reads coalesce unless the last axis is reduced.
// Keeps the order, so any operator will do. The output has a pitch of its own.
#include "axes.h"

kernel void axis_face(global const input_t *in, global value_t *out, place_t corner,
                      axis_t rows, axis_t columns, axis_t layers, long output_pitch)
{
    const long j = get_global_id(0);
    const long i = get_global_id(1);
    if (i >= rows.length || j >= columns.length)
        return;

    const place_t front = corner + along(rows, i) + along(columns, j);

    value_t total = IDENTITY;
    for (long k = 0; k < layers.length; k++)
        total = combine(total, load_at(in, front + along(layers, k)));

    out[i * output_pitch + j] = total;
}
