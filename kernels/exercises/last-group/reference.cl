kernel void reference(global const int *in, global int *total, int n)
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += in[i] * in[i];
    total[0] = sum;
}
