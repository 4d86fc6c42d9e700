// Sums a pitched (X, Y, Z) tensor along axis 0 into a pitched (Y, Z) matrix, one work-item an output.
kernel void sum_layers(global const int *in, global int *out, int X, int Y, int Z, int in_pitch, int out_pitch)
{
    const int z = get_global_id(0), y = get_global_id(1);
    if (y >= Y || z >= Z)
        return;

    int sum = 0;
    for (int x = 0; x < X; x++)
        sum += in[(x * Y + y) * in_pitch + z];
    out[y * Z + z] = sum;
}
