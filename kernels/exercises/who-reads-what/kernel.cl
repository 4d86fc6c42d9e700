kernel void shares(global const int *in, global int *out, int n)
{
    const int me = get_group_id(0) * get_local_size(0) + get_local_id(0);

    int sum = 0;
    for (int i = me; i < n; i += get_global_size(0))
        sum += in[i];
    out[me] = sum;
}
