// One group adds up all the values, and writes total[0]. Its size is a power of two.
kernel void shallow_sum(global const float *in, global float *total, int n, local float *scratch)
{
    const int lid = get_local_id(0), size = get_local_size(0);

    float sum = 0;
    for (int i = lid; i < n; i += size)
        sum += in[i];
    scratch[lid] = sum;

    for (int stride = size / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < stride)
            scratch[lid] += scratch[lid + stride];
    }

    if (lid == 0)
        total[0] = scratch[0];
}
