// Level 4, the device: how groups share out the inputs, write their partials, and see those of other groups.
//
// A span is SPAN independent reductions with one operator, such as the bins of a histogram. A work-item holds an
// accumulator for each, and group g's partial for reduction e lies at g * SPAN + e. A plain reduction is a span of 1.
#ifndef DEVICE_H
#define DEVICE_H
#include "group.h"

#ifndef SPAN
#define SPAN 1
#define span_index(x, i) 0
#endif

#define FOR_EACH_REDUCTION(e) for (uint e = 0; e < SPAN; e++)

// Each group takes `chunk` inputs in a row. The last takes all that remain.
ulong chunk_end(ulong n, ulong chunk)
{
    return get_group_id(0) + 1 < get_num_groups(0) ? (get_group_id(0) + 1) * chunk : n;
}

// How many work-items of this group get an input.
uint busy_items(ulong n, ulong chunk)
{
    return min(chunk_end(n, chunk) - get_group_id(0) * chunk, (ulong)get_local_size(0));
}

// Adds this work-item's share of the group's chunk to its accumulators.
void accumulate(value_t *mine, INPUT_ARRAYS, ulong n, ulong chunk)
{
    FOR_EACH_REDUCTION(e)
        mine[e] = IDENTITY;

    const ulong end = chunk_end(n, chunk);
    for (ulong i = get_group_id(0) * chunk + get_local_id(0); i < end; i += get_local_size(0)) {
        const long e = span_index(read_input(in, i), i);
        if (0 <= e && e < SPAN)
            mine[e] = combine(mine[e], load(in, i));
    }
}

// In a follow-up launch, each work-item takes one of the n partials.
value_t own_partial(global const value_t *partials, ulong n, uint e)
{
    const size_t i = get_global_id(0);
    return i < n ? partials[i * SPAN + e] : IDENTITY;
}

// Work-item 0 writes a final total. It is combined with the result's old value, or else replaces it.
void store_result(value_t total, global value_t *result, bool keep_old)
{
    // One store, not one for each case: PoCL 7.1 lets every work-item run a guarded branch with two ways out.
    if (get_local_id(0) == 0) {
        if (keep_old)
            total = combine(*result, total);
        *result = total;
    }
}

// Work-item 0 writes its group's total: a partial, or the result if there is no other group.
void publish(value_t total, uint e, global value_t *out, bool keep_old)
{
    store_result(total, &out[get_group_id(0) * SPAN + e], keep_old && get_num_groups(0) == 1);
}

// Orders this work-item's accesses to global memory, as other groups see them.
#ifdef __CUDACC__
#define fence_across_groups __threadfence
#else
// OpenCL only promises that mem_fence reaches its own group, so it is the last resort.
void fence_across_groups(void)
{
#if defined(__NV_CL_C_VERSION)
    asm volatile("membar.gl;" ::: "memory");
#elif __OPENCL_C_VERSION__ == 200 || (defined(__opencl_c_atomic_scope_device) && defined(__opencl_c_atomic_order_acq_rel))
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}
#endif

// The last-group protocol: each group increments a counter when it finishes, and the last one does what remains.
// "Last" means last in time, whatever the group's number is. No group ever waits for another.
// Call it with the whole group, after work-item 0 has written the group's partials. It is true in one group,
// which may then read the partials of all.
bool finishes_last(volatile global uint *finished, local uint *is_last)
{
    if (get_local_id(0) == 0) {
        fence_across_groups();
        *is_last = atomic_inc(finished) == get_num_groups(0) - 1;
        fence_across_groups();
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return *is_last;
}

#ifdef __CUDACC__
// C++ cannot copy a volatile struct, so it is read field by field.
struct cell_t { value_t value; };
#define READ_VOLATILE(type, field) field = ((const volatile cell_t *)cell)->field;

__device__ value_t read_volatile(const volatile value_t *cell)
{
    value_t value;
    FOR_EACH_SCALAR(READ_VOLATILE, value)
    return value;
}

// A kernel has one dynamic shared array. This cuts it into one for each part of a tuple, each aligned to 8 bytes.
#define TAKE_SHARED(type, array, member) type *array = (type *)unused; unused += (blockDim.x * sizeof(type) + 7) / 8;
#define SHARED_ARRAYS_OF_PARTS extern __shared__ long long parts[]; long long *unused = parts; FOR_EACH_PART(TAKE_SHARED)

#endif
// This work-item's share of every group's partial. `volatile` keeps a stale cached copy from being used.
value_t fold_partials(volatile global const value_t *partials, uint e)
{
    value_t total = IDENTITY;
    for (size_t group = get_local_id(0); group < get_num_groups(0); group += get_local_size(0))
#ifdef __CUDACC__
        total = combine(total, read_volatile(&partials[group * SPAN + e]));
#else
        total = combine(total, partials[group * SPAN + e]);
#endif
    return total;
}

#endif
