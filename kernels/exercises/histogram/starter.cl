// Adds to counts[b] how often the value b occurs. All values lie below `bins`.
kernel void histogram(global const int *values, global int *counts, int n, int bins, local int *own)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[values[i]]);
}
