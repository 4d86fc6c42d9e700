kernel void reference(global const int *values, global const int *heads, global int *out, int n)
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        out[i] = sum = (heads[i] ? 0 : sum) + values[i];
}
