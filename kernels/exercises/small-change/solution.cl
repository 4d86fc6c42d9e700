// totals[r] is the sum of row r. One work-item a row.
kernel void balances(global const float *amounts, global float *totals, int rows, int columns)
{
    const int row = get_global_id(0);

    if (row >= rows)
        return;

    float sum = 0, lost = 0;
    for (int k = 0; k < columns; k++) {
        const float x = amounts[row * columns + k] + lost;
        const float next = sum + x;
        lost = x - (next - sum);
        sum = next;
    }
    totals[row] = sum;
}
