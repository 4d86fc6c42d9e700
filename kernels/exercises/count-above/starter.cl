// Adds to count[0] the number of readings that are greater than `limit`.
kernel void count_above(global const int *readings, global int *count, int n, int limit)
{
    // Your code goes here.
}
