// sums[r] is the sum of row r. One group a row, and one cell of `scratch` a work-item.
kernel void row_sums(global const int *matrix, global int *sums, int columns, int pitch, local int *scratch)
{
    const int lid = get_local_id(0), size = get_local_size(0), row = get_group_id(0);
    const int chunk = (columns + size - 1) / size;

    int sum = 0;
    for (int column = lid * chunk; column < min((lid + 1) * chunk, columns); column++)
        sum += matrix[row * pitch + column];
    scratch[lid] = sum;

    for (int stride = size / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < stride)
            scratch[lid] += scratch[lid + stride];
    }

    if (lid == 0)
        sums[row] = scratch[0];
}
