// totals[r] is the sum of row r. One work-item a row.
kernel void balances(global const float *amounts, global float *totals, int rows, int columns)
{
    const int row = get_global_id(0);

    // Your code goes here.
}
