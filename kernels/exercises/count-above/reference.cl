kernel void reference(global const int *readings, global int *count, int n, int limit)
{
    for (int i = 0; i < n; i++)
        count[0] += readings[i] > limit;
}
