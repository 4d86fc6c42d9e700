// One work-item a tile.
kernel void reference(global const int *in, global int *places, int n, int size)
{
    const int begin = get_global_id(0) * size, end = min(begin + size, n);

    int best = begin;
    for (int i = begin; i < end; i++)
        if (in[i] > in[best])
            best = i;
    places[get_global_id(0)] = best;
}
