// One work-item a partial sum.
kernel void reference(global const float *in, global float *partials, int n, int size)
{
    const int begin = get_global_id(0) * size, end = min(begin + size, n);

    float sum = 0.0f;
    for (int i = begin; i < end; i++)
        sum += fabs(in[i]);
    partials[get_global_id(0)] = sum;
}
