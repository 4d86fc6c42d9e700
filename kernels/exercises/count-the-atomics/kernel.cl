kernel void two_levels(global const int *in, global int *total, int n)
{
    local int subtotal;
    const int lid = get_local_id(0), i = get_global_id(0);

    if (lid == 0)
        subtotal = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (i < n)
        atomic_add(&subtotal, in[i]);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (lid == 0)
        atomic_add(total, subtotal);
}
