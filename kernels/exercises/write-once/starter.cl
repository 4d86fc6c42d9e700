// The inclusive scan of one value a work-item. The whole group calls it together.
// Afterwards, scratch holds every work-item's result.
int group_scan(int value, local int *scratch)
{
    const int lid = get_local_id(0);

    scratch[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 1; stride < get_local_size(0); stride *= 2) {
        if (lid >= stride)
            value += scratch[lid - stride];
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[lid] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

kernel void first_pass(global const int *in, global int *out, global int *totals, int n, local int *scratch)
{
    const int i = get_global_id(0);

    const int within = group_scan(i < n ? in[i] : 0, scratch);
    if (i < n)
        out[i] = within;
    if (get_local_id(0) == get_local_size(0) - 1)
        totals[get_group_id(0)] = within;
}

kernel void scan_totals(global int *totals, int tiles, local int *scratch)
{
    const int tile = get_local_id(0);

    const int sum = group_scan(tile < tiles ? totals[tile] : 0, scratch);
    if (tile < tiles)
        totals[tile] = sum;
}

kernel void second_pass(global const int *in, global int *out, global int *totals, int n, local int *scratch)
{
    const int i = get_global_id(0), tile = get_group_id(0);

    if (tile > 0 && i < n)
        out[i] += totals[tile - 1];
}
