kernel void first_field(global const float *aos, global const float *soa, global float *out)
{
    const int i = get_global_id(0);

    const float from_aos = aos[4 * i];
    const float from_soa = soa[i];
    out[i] = from_aos + from_soa;
}
