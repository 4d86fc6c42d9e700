kernel void reference(global const int *keys, global int *out, int n, int bit)
{
    int place = 0;
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < n; i++)
            if ((keys[i] >> bit & 1) == side)
                out[place++] = keys[i];
}
