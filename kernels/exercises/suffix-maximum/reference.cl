kernel void reference(global const int *prices, global int *best, int n)
{
    int value = INT_MIN;
    for (int i = n - 1; i >= 0; i--)
        best[i] = value = max(value, prices[i]);
}
