// OpenCL 2.0's compare-and-swap works on floats, and adds nothing itself.
kernel void weighted_sum(global const float *weights, global const float *values, global float *total, int n)
{
    const int i = get_global_id(0);
    if (i >= n) return;
    global atomic_float *cell = (global atomic_float *)total;
    const float term = weights[i] * values[i];
    float old = atomic_load(cell);
    while (!atomic_compare_exchange_strong(cell, &old, old + term)) {}
}
