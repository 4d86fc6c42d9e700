// partials[g] is the sum of the squares of the values of group g. `scratch` has one cell a work-item.
kernel void sum_of_squares(global const int *in, global int *partials, int n, local int *scratch)
{
    const int lid = get_local_id(0), i = get_global_id(0);

    const int value = i < n ? in[i] : 0;
    scratch[lid] = value * value;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (lid < stride)
            scratch[lid] += scratch[lid + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid == 0)
        partials[get_group_id(0)] = scratch[0];
}
