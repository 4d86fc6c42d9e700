// Leaves the largest |a[i] - b[i]| in worst[0]. One work-item a pair.
kernel void largest_gap(global const int *a, global const int *b, global int *worst, int n)
{
    const int i = get_global_id(0);
    if (i >= n)
        return;

    const int gap = abs(a[i] - b[i]);
    atomic_max(worst, gap);
}
