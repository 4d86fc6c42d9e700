// Adds in[first] to in[n - 1]. Writes one partial sum a work-item.
kernel void window_sum(global const int *in, global int *partials, int first, int n)
{
    const int me = get_global_id(0), items = get_global_size(0);
    const int chunk = (n - first) / items;
    const int begin = first + me * chunk;

    int sum = 0;
    for (int i = begin; i < begin + chunk; i++)
        sum += in[i];
    partials[me] = sum;
}
