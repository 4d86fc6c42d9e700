kernel void tile_totals(global const int *in, global int *totals)
{
    const int tile = get_global_id(0);
    totals[tile] = in[3 * tile] + in[3 * tile + 1] + in[3 * tile + 2];
}

kernel void scan_totals(global const int *totals, global int *offsets)
{
    const int tile = get_global_id(0);

    int sum = 0;
    for (int earlier = 0; earlier < tile; earlier++)
        sum += totals[earlier];
    offsets[tile] = sum;
}
