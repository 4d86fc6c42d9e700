kernel void reference(global const int *in, global int *out, global int *count, int n)
{
    int kept = 0;
    for (int i = 0; i < n; i++)
        if (i == 0 || in[i] != in[i - 1])
            out[kept++] = in[i];
    count[0] = kept;
}
