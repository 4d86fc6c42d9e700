// maxima[v] is the largest value of variable v. One group a variable.
kernel void aosoa_maxima(global const int *in, global int *maxima, int variables, int elements, int width,
                         local int *scratch)
{
    const int lid = get_local_id(0), v = get_group_id(0);

    // Your code goes here.
}
