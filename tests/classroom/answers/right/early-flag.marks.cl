// The flag has a value of its own, which no input can be taken for, and the scan has a fixed number of rounds.
#define DONE 777
kernel void chained_scan(global const int *in, global int *out, int n, volatile global int *prefixes,
                         global int *ready, global int *tickets, local int *scratch)
{
    local int tile, offset;
    const int lid = get_local_id(0), size = get_local_size(0);
    if (lid == 0) tile = atomic_inc(tickets);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int i = tile * size + lid;
    int sum = i < n ? in[i] : 0;
    for (int stride = 1; stride < 1024 && stride < size; stride *= 2) {
        scratch[lid] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid >= stride) sum += scratch[lid - stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == size - 1) {
        while (tile > 0 && atomic_cmpxchg(&ready[tile - 1], DONE, DONE) != DONE) {}
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        offset = tile > 0 ? prefixes[tile - 1] : 0;
        prefixes[tile] = offset + sum;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(&ready[tile], DONE);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) out[i] = offset + sum;
}
