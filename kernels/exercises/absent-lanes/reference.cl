// One work-item a sum.
kernel void reference(global const int *changes, global int *gains, int n)
{
    const int begin = get_global_id(0) * 32, end = min(begin + 32, n);

    int sum = 0;
    for (int i = begin; i < end; i++)
        sum += max(changes[i], 0);
    gains[get_global_id(0)] = sum;
}
