// partials[g] is the sum of |in[i]| over group g. `scratch` has one cell a work-item.
kernel void absolute_sum(global const float *in, global float *partials, int n, local float *scratch)
{
    const int lid = get_local_id(0), i = get_global_id(0);

    scratch[lid] = i < n ? fabs(in[i]) : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (lid < stride)
            scratch[lid] += scratch[lid + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid == 0)
        partials[get_group_id(0)] = scratch[0];
}
