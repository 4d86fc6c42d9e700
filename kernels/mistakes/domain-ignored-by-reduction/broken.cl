// A reduction as Brook+ runs it: the output's shape cuts the input into blocks, one for each output.
// The caller wants the first column alone, and passes the domain (1, 4).
kernel void sum_stream(global const int *in, global int *out, int2 in_size, int2 out_size, int2 domain)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= domain.x || at.y >= domain.y)
        return;

    const int2 block = in_size / out_size;
    int sum = 0;
    for (int y = 0; y < block.y; y++)
        for (int x = 0; x < block.x; x++)
            sum += in[(at.y * block.y + y) * in_size.x + at.x * block.x + x];
    out[at.y * out_size.x + at.x] = sum;
}
