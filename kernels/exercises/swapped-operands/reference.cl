kernel void reference(global const uint *a, global const uint *b, global uint *y, int n)
{
    uint value = 0;
    for (int i = 0; i < n; i++)
        y[i] = value = a[i] * value + b[i];
}
