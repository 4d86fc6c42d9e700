// out[i] is in[i] minus the smallest input of its warp.
kernel void above_the_minimum(global const int *in, global int *out, int n)
{
    const int i = get_global_id(0);

    const int own = i < n ? in[i] : INT_MAX;

    int least = own;
    for (int mask = 16; mask > 0; mask /= 2)
        least = min(least, sub_group_shuffle_xor(least, mask));

    if (i < n)
        out[i] = own - least;
}
