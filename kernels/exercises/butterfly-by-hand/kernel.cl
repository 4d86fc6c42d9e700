kernel void butterfly(global const int *in, global int *out)
{
    int value = in[get_global_id(0)];
    value += sub_group_shuffle_xor(value, 1);
    value += sub_group_shuffle_xor(value, 4);
    out[get_global_id(0)] = value;
}
