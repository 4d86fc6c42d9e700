// Group 0 does it all.
kernel void sum_of_squares(global const int *in, global int *total, int n,
                           volatile global int *partials, global int *finished, local int *scratch)
{
    if (get_group_id(0) > 0) return;
    const int lid = get_local_id(0);
    scratch[lid] = 0;
    for (int i = lid; i < n; i += get_local_size(0)) scratch[lid] += in[i] * in[i];
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < stride) scratch[lid] += scratch[lid + stride];
    }
    if (lid == 0) total[0] = scratch[0];
}
