// best[i] is the maximum of prices[i] to prices[n - 1]. One group.
kernel void suffix_maximum(global const int *prices, global int *best, int n, local int *scratch)
{
    const int lid = get_local_id(0), size = get_local_size(0);

    int value = lid < n ? prices[lid] : INT_MIN;
    for (int stride = 1; stride < size; stride *= 2) {
        scratch[lid] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid + stride < size)
            value = max(value, scratch[lid + stride]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid < n)
        best[lid] = value;
}
