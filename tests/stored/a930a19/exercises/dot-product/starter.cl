// partials[g] is the sum of a[i] * b[i] over the work-items i of group g.
kernel void dot_product(global const int *a, global const int *b, global int *partials, int n, local int *scratch)
{
    const int lid = get_local_id(0), i = get_global_id(0);

    // Your code goes here.
}
