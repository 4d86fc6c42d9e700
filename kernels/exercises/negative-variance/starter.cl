// variances[r] is the variance of row r. One work-item a row.
kernel void row_variances(global const float *in, global float *variances, int rows, int columns)
{
    const int row = get_global_id(0);
    if (row >= rows)
        return;

    float sum = 0, squares = 0;
    for (int k = 0; k < columns; k++) {
        const float x = in[row * columns + k];
        sum += x;
        squares += x * x;
    }
    const float mean = sum / columns;
    variances[row] = squares / columns - mean * mean;
}
