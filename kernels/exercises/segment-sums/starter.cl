// out[i] is the sum of the values from the last head at or before i, up to i. One group.
kernel void segment_sums(global const int *values, global const int *heads, global int *out, int n,
                         local int *sums, local int *closed)
{
    const int lid = get_local_id(0);
    if (lid >= n)
        return;

    int sum = values[lid];
    for (int i = lid; i > 0 && !heads[i]; i--)
        sum += values[i - 1];
    out[lid] = sum;
}
