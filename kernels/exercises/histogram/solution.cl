// Adds to counts[b] how often the value b occurs. All values lie below `bins`.
kernel void histogram(global const int *values, global int *counts, int n, int bins, local int *own)
{
    for (int bin = get_local_id(0); bin < bins; bin += get_local_size(0))
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&own[values[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int bin = get_local_id(0); bin < bins; bin += get_local_size(0))
        atomic_add(&counts[bin], own[bin]);
}
