// One work-item an output.
kernel void reference(global const int *in, global int *out, int n)
{
    const int i = get_global_id(0), begin = i / 32 * 32, end = min(begin + 32, n);

    int least = in[i];
    for (int k = begin; k < end; k++)
        least = min(least, in[k]);
    out[i] = in[i] - least;
}
