enum { SUM, MINIMUM, MAXIMUM };

int apply(int which, int a, int b)
{
    return which == SUM ? a + b : which == MINIMUM ? min(a, b) : max(a, b);
}

// out[3 * g], out[3 * g + 1] and out[3 * g + 2] are the sum, the minimum and the maximum of group g.
kernel void statistics(global const int *in, global int *out, int n, local int *scratch)
{
    const int lid = get_local_id(0), size = get_local_size(0), i = get_global_id(0);
    const int identities[] = {0, INT_MAX, INT_MIN};

    for (int which = SUM; which <= MAXIMUM; which++) {
        scratch[lid] = i < n ? in[i] : identities[which];
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int stride = size / 2; stride > 0; stride /= 2) {
            if (lid < stride)
                scratch[lid] = apply(which, scratch[lid], scratch[lid + stride]);
            barrier(CLK_LOCAL_MEM_FENCE);
        }

        if (lid == 0)
            out[3 * get_group_id(0) + which] = scratch[0];
    }
}
