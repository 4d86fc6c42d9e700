// best[i] is the maximum of prices[i] to prices[n - 1]. One group.
kernel void suffix_maximum(global const int *prices, global int *best, int n, local int *scratch)
{
    const int lid = get_local_id(0), size = get_local_size(0);

    // Your code goes here.
}
