kernel void three_orders(global const float *in, global float *out)
{
    float forward = 0, backward = 0;
    for (int i = 0; i < 8; i++) {
        forward += in[i];
        backward += in[7 - i];
    }
    const float tree = ((in[0] + in[1]) + (in[2] + in[3])) + ((in[4] + in[5]) + (in[6] + in[7]));

    out[0] = forward - in[0];
    out[1] = backward - in[0];
    out[2] = tree - in[0];
}
