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

// Copies the keys whose bit `bit` is 0 to the front of `out`, and the others behind them. One group.
kernel void split(global const int *keys, global int *out, int n, int bit, local int *scratch)
{
    const int lid = get_local_id(0);
    const int key = lid < n ? keys[lid] : 0;
    const int is_zero = (key >> bit & 1) == 0;

    const int zeros_before = group_scan(is_zero, scratch);
    const int ones_before = lid - zeros_before;
    const int zeros = scratch[get_local_size(0) - 1];

    if (lid < n)
        out[is_zero ? zeros_before : zeros + ones_before] = key;
}
