// out[layer][column] is the maximum of in[layer][row][column] over all rows. One work-item an output.
kernel void column_maxima(global const int *in, global int *out, int layers, int rows, int columns, int pitch)
{
    const int column = get_global_id(0), layer = get_global_id(1);
    if (column >= columns || layer >= layers)
        return;

    global const int *top = in + layer * rows * pitch + column;
    int best = INT_MIN;
    for (int row = 0; row < rows; row++)
        best = max(best, top[row * pitch]);
    out[layer * columns + column] = best;
}
