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

// Copies the first value of each run to the front of `out`, and writes their number to count[0]. One group.
kernel void drop_repeats(global const int *in, global int *out, global int *count, int n, local int *scratch)
{
    const int lid = get_local_id(0);

    // Your code goes here.
}
