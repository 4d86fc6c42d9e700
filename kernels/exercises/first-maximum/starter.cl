// places[g] is the first index in `in` of the largest value of group g.
kernel void first_maximum(global const int *in, global int *places, int n, local int *values, local int *indices)
{
    const int lid = get_local_id(0), i = get_global_id(0);

    // Your code goes here.
}
