// The running maximum of one value a work-item. The whole group calls it together.
// Afterwards, scratch holds every work-item's result.
int running_maximum(int value, local int *scratch)
{
    const int lid = get_local_id(0);

    scratch[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 1; stride < get_local_size(0); stride *= 2) {
        if (lid >= stride)
            value = max(value, scratch[lid - stride]);
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[lid] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

kernel void scan_tiles(global const int *in, global int *out, global int *highs, int n, local int *scratch)
{
    const int i = get_global_id(0);

    const int high = running_maximum(i < n ? in[i] : INT_MIN, scratch);
    if (i < n)
        out[i] = high;
    if (get_local_id(0) == get_local_size(0) - 1)
        highs[get_group_id(0)] = high;
}

kernel void scan_highs(global int *highs, int tiles, local int *scratch)
{
    const int tile = get_local_id(0);

    const int high = running_maximum(tile < tiles ? highs[tile] : INT_MIN, scratch);
    if (tile < tiles)
        highs[tile] = high;
}

kernel void propagate(global int *out, global const int *highs, int n)
{
    const int i = get_global_id(0), tile = get_group_id(0);

    if (tile > 0 && i < n)
        out[i] = max(highs[tile - 1], out[i]);
}
