// partials[g] is the sum of |in[i]| over group g. `scratch` has one cell a work-item.
kernel void absolute_sum(global const float *in, global float *partials, int n, local float *scratch)
{
    const int lid = get_local_id(0), i = get_global_id(0);

    float sum = i < n ? fabs(in[i]) : 0.0f;
    for (int mask = 16; mask > 0; mask /= 2)
        sum += sub_group_shuffle_xor(sum, mask);

    if (get_sub_group_local_id() == 0)
        scratch[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (lid == 0) {
        for (int warp = 1; warp < get_num_sub_groups(); warp++)
            sum += scratch[warp];
        partials[get_group_id(0)] = sum;
    }
}
