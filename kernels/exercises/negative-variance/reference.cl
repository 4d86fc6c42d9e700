// One work-item a row. A double has digits to spare.
kernel void reference(global const float *in, global float *variances, int columns)
{
    double sum = 0, squares = 0;
    for (int k = 0; k < columns; k++) {
        const double x = in[get_global_id(0) * columns + k];
        sum += x;
        squares += x * x;
    }
    variances[get_global_id(0)] = (squares - sum * sum / columns) / columns;
}
