// Lowers lowest[0] to the minimum of rows top to bottom - 1 and columns left to right - 1.
kernel void box_minimum(global const int *image, global int *lowest, int pitch,
                        int top, int bottom, int left, int right)
{
    const int x = get_global_id(0), y = get_global_id(1);

    const int row = top + y, column = left + x;
    if (row < bottom && column < right)
        atomic_min(lowest, image[row * pitch + column]);
}
