// *cell += value, as one indivisible step.
void atomic_add_float(volatile global float *cell, float value)
{
    // Your code goes here.
}

kernel void weighted_sum(global const float *weights, global const float *values, global float *total, int n)
{
    // And here.
}
