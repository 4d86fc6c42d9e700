"""A small pyopencl host for the tests of the watch."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void tree(global const int *in, global int *out, int n, local int *scratch) {
    int lid = get_local_id(0), i = get_global_id(0);
    scratch[lid] = i < n ? in[i] : 0;
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        BARRIER;
        if (lid < stride) scratch[lid] += scratch[lid + stride];
    }
    if (lid == 0) out[get_group_id(0)] = scratch[0];
}
kernel void count(global const int *in, global int *total) { atomic_add(total, in[get_global_id(0)]); }
kernel void relay(global const int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)] + 1; }
kernel void choose(global const int *in, global int *out) { if (in && in[0] > 0) out[0] = 1; }
kernel void ids(global int *out) { if (get_local_id(0) == 0) out[get_group_id(0)] = get_local_size(0); }
kernel void grow(global int *out) { out[get_global_id(0)] += 1; }
"""
FLAGS = cl.mem_flags


class Host:
    def __init__(self, queue, barrier="barrier(CLK_LOCAL_MEM_FENCE)"):
        self.queue = queue
        self.program = cl.Program(queue.context, SOURCE).build([f"-DBARRIER={barrier}"])

    def empty(self, n, flags=FLAGS.READ_WRITE):
        return cl.Buffer(self.queue.context, flags, 4 * n)

    def ones(self, n, flags=FLAGS.READ_WRITE):
        return cl.Buffer(self.queue.context, flags | FLAGS.COPY_HOST_PTR, hostbuf=np.ones(n, np.int32))

    def launch(self, name, items, *args, group=None, queue=None, **keywords):
        return cl.Kernel(self.program, name)(queue or self.queue, (items,), group and (group,), *args, **keywords)

    def tree(self, x, out, n, group=16):
        self.launch("tree", -(-n // group) * group, x, out, np.int32(n), cl.LocalMemory(4 * group), group=group)

    def read(self, buffer):
        values = np.empty(buffer.size // 4, np.int32)
        cl.enqueue_copy(self.queue, values, buffer)
        return values


def places(watched):
    return [(finding.kind, finding.kernel, finding.launch, finding.line) for finding in watched.findings]
