// Launched over the first column of a 3 x 3 stream. The caller has filled `in` with zeros,
// and expects three rows of 1, 0, 0 in `out`.
kernel void set_to_one(global const float *in, global float *out, int width)
{
    out[get_global_id(1) * width + get_global_id(0)] = 1.0f;
}

// Launched first, over the whole stream: a kernel changes nothing outside its domain.
kernel void copy(global const float *in, global float *out)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}
