// out[i] is the sum of the values from the last head at or before i, up to i. One group.
kernel void segment_sums(global const int *values, global const int *heads, global int *out, int n,
                         local int *sums, local int *closed)
{
    const int lid = get_local_id(0);

    int sum = lid < n ? values[lid] : 0, is_closed = lid < n && heads[lid];
    for (int stride = 1; stride < n; stride *= 2) {
        sums[lid] = sum;
        closed[lid] = is_closed;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid >= stride && !is_closed) {
            sum += sums[lid - stride];
            is_closed = closed[lid - stride];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid < n)
        out[lid] = sum;
}
