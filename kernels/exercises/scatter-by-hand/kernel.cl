kernel void keep_odd(global const int *in, global int *places, global int *out)
{
    local int flags[8];
    const int lid = get_local_id(0);

    flags[lid] = in[lid] % 2;
    barrier(CLK_LOCAL_MEM_FENCE);

    int place = 0;
    for (int earlier = 0; earlier < lid; earlier++)
        place += flags[earlier];

    places[lid] = place;
    if (flags[lid])
        out[place] = in[lid];
}
