// One work-item a partial sum.
kernel void reference(global const int *a, global const int *b, global int *partials, int n, int size)
{
    const int begin = get_global_id(0) * size, end = min(begin + size, n);

    int sum = 0;
    for (int i = begin; i < end; i++)
        sum += a[i] * b[i];
    partials[get_global_id(0)] = sum;
}
