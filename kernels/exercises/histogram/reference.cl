kernel void reference(global const int *values, global int *counts, int n)
{
    for (int i = 0; i < n; i++)
        counts[values[i]]++;
}
