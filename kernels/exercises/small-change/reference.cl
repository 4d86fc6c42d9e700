// One work-item a row. A double has digits to spare.
kernel void reference(global const float *amounts, global float *totals, int columns)
{
    double sum = 0;
    for (int k = 0; k < columns; k++)
        sum += amounts[get_global_id(0) * columns + k];
    totals[get_global_id(0)] = sum;
}
