// out[i] is in[i] minus the smallest input of its warp.
kernel void above_the_minimum(global const int *in, global int *out, int n)
{
    const int i = get_global_id(0);

    // Your code goes here.
}
