// partials[g] is the sum of a[i] * b[i] over the work-items i of group g.
kernel void dot_product(global const int *a, global const int *b, global int *partials, int n, local int *scratch)
{
    const int lid = get_local_id(0), i = get_global_id(0);

    scratch[lid] = i < n ? a[i] * b[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int alive = get_local_size(0); alive > 1; alive = (alive + 1) / 2) {
        const int partner = lid + (alive + 1) / 2;
        if (partner < alive)
            scratch[lid] += scratch[partner];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid == 0)
        partials[get_group_id(0)] = scratch[0];
}
