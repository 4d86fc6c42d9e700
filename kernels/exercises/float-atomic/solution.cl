// *cell += value, as one indivisible step.
void atomic_add_float(volatile global float *cell, float value)
{
    uint guess, seen = as_uint(0.0f);
    do {
        guess = seen;
        seen = atomic_cmpxchg((volatile global uint *)cell, guess, as_uint(as_float(guess) + value));
    } while (seen != guess);
}

kernel void weighted_sum(global const float *weights, global const float *values, global float *total, int n)
{
    const int i = get_global_id(0);
    if (i < n)
        atomic_add_float(total, weights[i] * values[i]);
}
