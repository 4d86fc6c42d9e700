// Adds to count[0] the number of readings that are greater than `limit`.
kernel void count_above(global const int *readings, global int *count, int n, int limit)
{
    int mine = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        if (readings[i] > limit)
            mine++;
    atomic_add(count, mine);
}
