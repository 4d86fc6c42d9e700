kernel void reference(global const int *in, global int *out, int n)
{
    out[0] = in[0];
    for (int i = 1; i < n; i++)
        out[i] = in[i] - in[i - 1];
}
