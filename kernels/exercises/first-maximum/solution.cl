// places[g] is the first index in `in` of the largest value of group g.
kernel void first_maximum(global const int *in, global int *places, int n, local int *values, local int *indices)
{
    const int lid = get_local_id(0), i = get_global_id(0);

    values[lid] = i < n ? in[i] : INT_MIN;
    indices[lid] = i;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (lid < stride) {
            const int own = values[lid], value = values[lid + stride], index = indices[lid + stride];
            if (value > own || (value == own && index < indices[lid])) {
                values[lid] = value;
                indices[lid] = index;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid == 0)
        places[get_group_id(0)] = indices[0];
}
