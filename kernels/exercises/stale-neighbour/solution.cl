// out[i] = in[i] - in[i - 1], and out[0] = in[0]. `tile` has one cell a work-item.
kernel void differences(global const int *in, global int *out, int n, local int *tile)
{
    const int lid = get_local_id(0), i = get_global_id(0);

    if (i < n)
        tile[lid] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    if (i < n) {
        const int before = lid > 0 ? tile[lid - 1] : i > 0 ? in[i - 1] : 0;
        out[i] = tile[lid] - before;
    }
}
