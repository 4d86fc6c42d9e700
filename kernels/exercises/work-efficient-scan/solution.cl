// out[i] is the sum of in[0] to in[i - 1]. One group, with two values a work-item.
kernel void exclusive_scan(global const int *in, global int *out, int n, local int *scratch)
{
    const int lid = get_local_id(0), size = get_local_size(0), i = 2 * lid;
    const int first = i < n ? in[i] : 0, second = i + 1 < n ? in[i + 1] : 0;

    scratch[lid] = first + second;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int stride = 1; stride < size; stride *= 2) {
        const int cell = 2 * stride * (lid + 1) - 1;
        if (cell < size)
            scratch[cell] += scratch[cell - stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int stride = size / 4; stride > 0; stride /= 2) {
        const int cell = 2 * stride * (lid + 1) - 1;
        if (cell + stride < size)
            scratch[cell + stride] += scratch[cell];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    const int before = lid > 0 ? scratch[lid - 1] : 0;
    if (i < n)
        out[i] = before;
    if (i + 1 < n)
        out[i + 1] = before + first;
}
