"""`lab.watch` on live pyopencl objects."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from pyopencl.scan import GenericScanKernel

import lab
from lab import limits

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

    def launch(self, name, items, *args, group=None, **keywords):
        return cl.Kernel(self.program, name)(self.queue, (items,), group and (group,), *args, **keywords)

    def tree(self, x, out, n, group=16):
        self.launch("tree", -(-n // group) * group, x, out, np.int32(n), cl.LocalMemory(4 * group), group=group)

    def read(self, buffer):
        values = np.empty(buffer.size // 4, np.int32)
        cl.enqueue_copy(self.queue, values, buffer)
        return values


@pytest.fixture
def host(queue):
    return Host(queue)


def places(watched):
    return [(finding.kind, finding.kernel, finding.launch, finding.line) for finding in watched.findings]


def test_a_right_sum_is_followed_through_launches_and_a_copy(host):
    with lab.watch() as watched:
        x, partials, moved, total = host.ones(60), host.empty(4), host.empty(8), host.empty(1)
        host.tree(x, partials, 60)
        cl.enqueue_copy(host.queue, moved, partials, byte_count=12, src_offset=4)
        host.tree(moved, total, 3)
        assert host.read(total) == 44
    assert watched.ok and watched.report.notes == []
    assert watched.inputs_of(total) == {"in": list(range(16, 60))}
    assert watched.report.origins[0].endswith("out[0] came from in[16..59].")
    assert (watched.report.launches, watched.report.coverage.whole) == (2, 2)


def test_a_race_is_reported_once_with_its_places(queue):
    with lab.watch() as watched:
        host = Host(queue, barrier="")
        for _ in range(3):
            host.tree(host.ones(16), host.empty(1), 16)
    assert places(watched) == [("race", "tree", 1, 7)]
    assert watched.findings[0].script.file.endswith("test_watch.py")
    assert watched.report.drawn_finding.accesses


def fill(host, total):
    cl.enqueue_fill_buffer(host.queue, total, np.int32(0), 4, 4)


def write(host, total):
    cl.enqueue_copy(host.queue, total, np.zeros(1, np.int32), dst_offset=4)


def copy(host, total):
    cl.enqueue_copy(host.queue, total, host.ones(1), dst_offset=4)


def write_rectangle(host, total):
    where = {"buffer_origin": (0, 1), "host_origin": (0, 0), "region": (4, 1), "buffer_pitches": (4,)}
    cl.enqueue_copy(host.queue, total, np.zeros(1, np.int32), **where)


def copy_rectangle(host, total):
    cl.enqueue_copy(host.queue, total, host.ones(1), src_origin=(0,), dst_origin=(4,), region=(4,))


def map_and_write(host, total):
    mapped, _ = cl.enqueue_map_buffer(host.queue, total, cl.map_flags.WRITE, 4, (1,), np.int32)
    mapped[:] = 0
    mapped.base.release(host.queue)


@pytest.mark.parametrize("command", [fill, write, copy, write_rectangle, copy_rectangle, map_and_write])
@pytest.mark.parametrize("cell", [0, 1])
def test_a_command_writes_just_the_cells_that_it_names(host, command, cell):
    with lab.watch() as watched:
        x, out = host.empty(2), host.empty(2)
        command(host, x)
        host.launch("relay", 1, x, out, global_offset=(cell,))
        host.read(out)
    assert places(watched) == ([] if cell == 1 else [("uninitialised-read", "relay", 1, 12)])


def test_garbage_is_blamed_on_its_first_reader_once_it_is_used(host):
    with lab.watch() as watched:
        total, moved, relayed = host.empty(1), host.empty(1), host.empty(1)
        host.launch("count", 8, host.ones(8), total)
        cl.enqueue_copy(host.queue, moved, total)
        host.launch("relay", 1, moved, relayed)
        assert watched.ok
        host.launch("choose", 1, relayed, host.empty(1))
    assert places(watched) == [("uninitialised-read", "count", 1, 11)]
    assert "Launch 3 uses it, on line 13 of choose." in watched.findings[0].message


def test_reading_back_more_than_was_written_is_a_note(host):
    with lab.watch() as watched:
        partials = host.empty(8)
        host.tree(host.ones(32), partials, 32)
        host.read(partials)
    assert watched.ok
    assert "reads back out[2..7], which nobody has written" in watched.report.notes[0]


def test_a_sub_buffer_shares_the_state_of_its_parent(host):
    step = host.queue.device.mem_base_addr_align // 8
    with lab.watch() as watched:
        whole, out = host.empty(step), host.empty(1)
        part = whole.get_sub_region(step, 4)
        host.launch("relay", 1, host.ones(1), part)
        host.launch("relay", 1, whole.get_sub_region(step, 8), out)
        host.read(out)
    assert watched.ok and watched.inputs_of(out) == {"in": [0]}


def test_unusual_launches_are_replayed_without_alarm(host):
    before = host.empty(1)
    cl.enqueue_fill_buffer(host.queue, before, np.int32(1), 0, 4)
    largest = host.queue.device.max_work_group_size
    with lab.watch() as watched:
        host.launch("choose", 1, None, host.empty(1))
        host.launch("choose", 1, before, host.empty(1))
        host.launch("choose", 1, host.ones(1, FLAGS.HOST_NO_ACCESS), host.empty(1))
        host.tree(host.ones(largest), host.empty(1), largest, group=largest)
        host.launch("relay", 2, host.ones(8), host.empty(8), group=4, g_times_l=True)
        sizes = host.empty(3000)
        host.launch("ids", 3000, sizes)
        chosen = host.read(sizes)[0]
    assert watched.ok and watched.report.coverage.whole == 6
    assert {largest, chosen} <= watched.report.coverage.group_sizes


def test_a_large_launch_is_sampled_with_its_last_group(host, monkeypatch):
    monkeypatch.setattr(limits, "REPLAYED_WHOLE", 100)
    with lab.watch() as watched:
        x, partials, total = host.ones(256), host.empty(16), host.empty(1)
        host.tree(x, partials, 256)
        host.tree(partials, total, 16)
        assert host.read(total) == 256 and watched.ok
        with pytest.raises(lab.LabError, match="cannot be traced"):
            watched.inputs_of(total)
        host.tree(host.ones(1024).get_sub_region(0, 1000), partials, 256)
    assert places(watched) == [("out-of-bounds", "tree", 3, 4)]
    assert "1 of 3 launches replayed whole, and 2 sampled" in str(watched.report.coverage)


def test_a_kernel_that_has_used_its_allowance_is_thinned_out(host, monkeypatch):
    monkeypatch.setattr(limits, "KERNEL_REPLAY_ROWS", 1)
    with lab.watch() as watched:
        for _ in range(9):
            host.launch("relay", 1, host.ones(1), host.empty(1))
    assert watched.report.coverage.as_json() | {"whole": 4, "skipped": 5} == watched.report.coverage.as_json()


def test_a_launch_that_waits_for_a_user_event_is_skipped(host):
    with lab.watch() as watched:
        gate, out = cl.UserEvent(host.queue.context), host.empty(1)
        host.launch("relay", 1, host.ones(1), out, wait_for=[gate])
        gate.set_status(cl.command_execution_status.COMPLETE)
        assert host.read(out) == 2
    assert watched.report.summary == "Not checked." and not watched.report.notes
    assert "user event" in str(watched.report.coverage)


def test_pyopencls_own_kernels_raise_no_alarm(queue):
    with lab.watch() as watched:
        x = cl_array.to_device(queue, np.arange(300, dtype=np.int32))
        largest, prefixes = cl_array.max(2 * x[10:] + cl_array.zeros(queue, 290, np.int32)), cl_array.cumsum(x)
        assert largest.get() == 598 and prefixes.get()[-1] == 44850
    assert watched.ok and watched.report.coverage.whole == watched.report.launches >= 6
    assert list(watched.inputs_of(prefixes, 17).values()) == [list(range(18))]


def test_the_liberties_of_pyopencls_scan_are_notes_but_a_users_fault_in_it_is_found(queue):
    def scan(statement):
        x = cl_array.to_device(queue, np.arange(700, dtype=np.int32))
        segments = {"scan_expr": "across_seg_boundary ? b : a + b", "is_segment_start_expr": "i % 9 == 0"}
        kernel = GenericScanKernel(
            queue.context, np.int32, "int *x", "x[i]", neutral="0", output_statement=statement, **segments
        )
        with lab.watch() as watched:
            kernel(x)
        return watched

    watched = scan("x[i] = item;")
    assert watched.ok and "tests local memory that nobody has written" in " ".join(watched.report.notes)
    assert [finding.kind for finding in scan("x[i / 2] = item;").findings] == ["race"]


def test_an_empty_array_is_unwritten_also_if_a_pool_hands_it_out_again(queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    with lab.watch() as watched:
        cl_array.sum(cl_array.zeros(queue, 8, np.int32, allocator=pool)).get()
        assert watched.ok
        cl_array.sum(cl_array.empty(queue, 8, np.int32, allocator=pool)).get()
    assert [finding.kind for finding in watched.findings] == ["uninitialised-read"]


def test_pyopencl_is_left_as_it_was(host):
    before = cl.Buffer, cl.enqueue_nd_range_kernel, cl.Program.build
    with pytest.raises(ZeroDivisionError), lab.watch() as watched:
        assert isinstance(host.empty(1), cl.Buffer)
        raise ZeroDivisionError
    host.launch("relay", 1, host.ones(1), host.empty(1))
    assert (cl.Buffer, cl.enqueue_nd_range_kernel, cl.Program.build) == before and cl.Buffer is before[0]
    assert watched.report.launches == 0
