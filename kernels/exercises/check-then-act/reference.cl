kernel void reference(global const int *a, global const int *b, global int *worst, int n)
{
    for (int i = 0; i < n; i++)
        worst[0] = max(worst[0], (int)abs(a[i] - b[i]));
}
