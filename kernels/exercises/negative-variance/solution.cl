// variances[r] is the variance of row r. One work-item a row.
kernel void row_variances(global const float *in, global float *variances, int rows, int columns)
{
    const int row = get_global_id(0);
    if (row >= rows)
        return;

    float sum = 0;
    for (int k = 0; k < columns; k++)
        sum += in[row * columns + k];
    const float mean = sum / columns;

    float squares = 0;
    for (int k = 0; k < columns; k++) {
        const float distance = in[row * columns + k] - mean;
        squares += distance * distance;
    }
    variances[row] = squares / columns;
}
