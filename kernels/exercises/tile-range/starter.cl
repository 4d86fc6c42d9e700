// ranges[g] is the largest value of group g minus its smallest. `low` and `high` have one cell a work-item.
kernel void tile_range(global const int *in, global int *ranges, int n, local int *low, local int *high)
{
    const int lid = get_local_id(0), i = get_global_id(0);

    low[lid] = i < n ? in[i] : 0;
    high[lid] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (lid < stride) {
            low[lid] = min(low[lid], low[lid + stride]);
            high[lid] = max(high[lid], high[lid + stride]);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }

    if (lid == 0)
        ranges[get_group_id(0)] = high[0] - low[0];
}
