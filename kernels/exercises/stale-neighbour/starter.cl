// out[i] = in[i] - in[i - 1], and out[0] = in[0]. `tile` has one cell a work-item.
kernel void differences(global const int *in, global int *out, int n, local int *tile)
{
    const int lid = get_local_id(0), i = get_global_id(0);
    if (i >= n)
        return;

    tile[lid] = in[i];

    if (lid > 0)
        tile[lid] -= tile[lid - 1];
    else if (i > 0)
        tile[lid] -= in[i - 1];
    out[i] = tile[lid];
}
