// After a hundred failed swaps it goes on with exchanges, which cannot fail. So it never gives up.
kernel void weighted_sum(global const float *weights, global const float *values, global float *total, int n)
{
    const int i = get_global_id(0);
    if (i >= n) return;
    float term = weights[i] * values[i];
    uint guess = 0, tries;
    for (tries = 0; tries < 100; tries++) {
        const uint seen = atomic_cmpxchg((volatile global uint *)total, guess, as_uint(as_float(guess) + term));
        if (seen == guess) break;
        guess = seen;
    }
    if (tries > 99)
        while (term != 0.0f) {
            term += atomic_xchg(total, 0.0f);
            term = atomic_xchg(total, term);
        }
}
