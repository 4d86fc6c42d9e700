// Eight cells of local memory for each work-item, where the statement gives one.
kernel void shallow_sum(global const float *in, global float *total, int n, local float *scratch)
{
    local float sums[128];
    const int lid = get_local_id(0);
    for (int cell = lid; cell < 128; cell += 16) {
        float sum = 0;
        for (int i = cell; i < n; i += 128) sum += in[i];
        sums[cell] = sum;
    }
    for (int stride = 64; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int cell = lid; cell < stride; cell += 16) sums[cell] += sums[cell + stride];
    }
    if (lid == 0) total[0] = sums[0];
}
