// One sum for each variable of a (variables, elements) matrix, whose rows lie `pitch` apart.

kernel void partial_sums(global const float *in, global float *partials, int elements, int pitch, local float *scratch)
{
    const int lid = get_local_id(0);
    const int v = get_global_id(1);

    float sum = 0.0f;
    for (int e = get_global_id(0); e < elements; e += get_global_size(0))
        sum += in[v * pitch + e];

    scratch[lid] = sum;
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < stride)
            scratch[lid] += scratch[lid + stride];
    }
    if (lid == 0)
        partials[v * get_num_groups(0) + get_group_id(0)] = scratch[0];
}

kernel void finish(global const float *partials, global float *out, int groups)
{
    const int v = get_global_id(0);

    float sum = 0.0f;
    for (int g = 0; g < groups; g++)
        sum += partials[v * groups + g];
    out[v] = sum;
}
