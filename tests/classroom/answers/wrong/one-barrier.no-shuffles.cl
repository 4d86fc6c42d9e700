// One work-item in sixteen reads the values of the others.
kernel void absolute_sum(global const float *in, global float *partials, int n, local float *scratch)
{
    const int lid = get_local_id(0), i = get_global_id(0);
    if (lid % 16 == 0) {
        float sums[4] = {0};
        for (int k = 0; k < 16 && i + k < n; k++) sums[k % 4] += fabs(in[i + k]);
        scratch[lid / 16] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == 0) {
        float sum = 0;
        for (int k = 0; k < get_local_size(0) / 16; k++) sum += scratch[k];
        partials[get_group_id(0)] = sum;
    }
}
