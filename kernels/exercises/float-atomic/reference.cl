kernel void reference(global const float *weights, global const float *values, global float *total, int n)
{
    for (int i = 0; i < n; i++)
        total[0] += weights[i] * values[i];
}
