kernel void reference(global const int *in, global int *out, int n)
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        out[i] = sum += in[i];
}
