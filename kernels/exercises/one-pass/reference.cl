// One work-item a tile.
kernel void reference(global const int *in, global int *out, int n, int size)
{
    const int begin = get_global_id(0) * size, end = min(begin + size, n);

    int sum = 0, low = INT_MAX, high = INT_MIN;
    for (int i = begin; i < end; i++) {
        sum += in[i];
        low = min(low, in[i]);
        high = max(high, in[i]);
    }
    vstore3((int3)(sum, low, high), get_global_id(0), out);
}
