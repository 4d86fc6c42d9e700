// maxima[v] is the largest value of variable v. One group a variable.
kernel void aosoa_maxima(global const int *in, global int *maxima, int variables, int elements, int width,
                         local int *scratch)
{
    const int lid = get_local_id(0), v = get_group_id(0);

    int best = INT_MIN;
    for (int e = lid; e < elements; e += get_local_size(0))
        best = max(best, in[(e / width * variables + v) * width + e % width]);
    scratch[lid] = best;

    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < stride)
            scratch[lid] = max(scratch[lid], scratch[lid + stride]);
    }

    if (lid == 0)
        maxima[v] = scratch[0];
}
