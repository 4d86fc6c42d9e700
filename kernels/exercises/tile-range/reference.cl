// One work-item a tile.
kernel void reference(global const int *in, global int *ranges, int n, int size)
{
    const int begin = get_global_id(0) * size, end = min(begin + size, n);

    int low = in[begin], high = low;
    for (int i = begin; i < end; i++) {
        low = min(low, in[i]);
        high = max(high, in[i]);
    }
    ranges[get_global_id(0)] = high - low;
}
