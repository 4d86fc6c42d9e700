// gains[w] is the sum of the positive values of warp w. Groups are whole warps of 32 lanes.
kernel void warp_gains(global const int *changes, global int *gains, int n)
{
    const int i = get_global_id(0);

    int sum = i < n ? max(changes[i], 0) : 0;
    for (int mask = 16; mask > 0; mask /= 2)
        sum += sub_group_shuffle_xor(sum, mask);

    if (get_sub_group_local_id() == 0)
        gains[i / 32] = sum;
}
