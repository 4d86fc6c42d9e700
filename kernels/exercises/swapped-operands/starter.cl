// The map t -> x * t + y is kept as a uint2. This is the map that applies `first`, and then `second`.
uint2 then(uint2 first, uint2 second)
{
    return (uint2)(second.x * first.x, second.x * first.y + second.y);
}

// y[i] = a[i] * y[i - 1] + b[i]. One group, with one cell of `maps` a work-item.
kernel void recurrence(global const uint *a, global const uint *b, global uint *y, int n, local uint2 *maps)
{
    const int lid = get_local_id(0);

    uint2 map = lid < n ? (uint2)(a[lid], b[lid]) : (uint2)(1, 0);
    for (int stride = 1; stride < get_local_size(0); stride *= 2) {
        maps[lid] = map;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid >= stride)
            map = then(map, maps[lid - stride]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lid < n)
        y[lid] = map.y;
}
