// The running maximum of one value a work-item. The whole group calls it together.
// Afterwards, scratch holds every work-item's result.
int running_maximum(int value, local int *scratch)
{
    const int lid = get_local_id(0);

    scratch[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 1; stride < get_local_size(0); stride *= 2) {
        if (lid >= stride)
            value = max(value, scratch[lid - stride]);
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[lid] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

kernel void scan_tiles(global const int *in, global int *out, global int *highs, int n, local int *scratch)
{
    // Scan each tile, and note its high.
}

kernel void scan_highs(global int *highs, int tiles, local int *scratch)
{
    // Scan the tiles' highs.
}

kernel void propagate(global int *out, global const int *highs, int n)
{
    // Let each day know of the tiles before its own.
}
