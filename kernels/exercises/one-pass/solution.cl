// out[3 * g], out[3 * g + 1] and out[3 * g + 2] are the sum, the minimum and the maximum of group g.
kernel void statistics(global const int *in, global int *out, int n, local int *scratch)
{
    const int lid = get_local_id(0), size = get_local_size(0), i = get_global_id(0);
    local int *sum = scratch, *low = scratch + size, *high = scratch + 2 * size;

    const int value = i < n ? in[i] : 0;
    sum[lid] = value;
    low[lid] = i < n ? value : INT_MAX;
    high[lid] = i < n ? value : INT_MIN;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int stride = size / 2; stride > 0; stride /= 2) {
        if (lid < stride) {
            sum[lid] += sum[lid + stride];
            low[lid] = min(low[lid], low[lid + stride]);
            high[lid] = max(high[lid], high[lid + stride]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid == 0)
        for (int which = 0; which < 3; which++)
            out[3 * get_group_id(0) + which] = scratch[which * size];
}
