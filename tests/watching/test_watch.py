"""`lab.watch` on live pyopencl objects."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from pyopencl.scan import GenericScanKernel

import lab
from lab import limits
from tests.watching.host import FLAGS, Host, places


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
    assert watched.findings[0].script.file.endswith("host.py")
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


def test_a_cell_that_is_partly_written_counts_as_written(host):
    with lab.watch() as watched:
        x, out = host.empty(3), host.empty(3)
        cl.enqueue_copy(host.queue, x, np.zeros(2, np.uint8), dst_offset=3)
        host.launch("relay", 2, x, out)
        host.read(out.get_sub_region(0, 8))
        assert watched.ok and not watched.report.notes
        host.launch("relay", 3, x, out)
        host.read(out)
    assert places(watched) == [("uninitialised-read", "relay", 2, 12)]


def test_a_large_launch_is_replayed_whole_and_its_garbage_is_followed(host):
    n, hole = 2**19 + 2**12, 300_007
    with lab.watch() as watched:
        x, partials, total = host.empty(n), host.empty(n // 256), host.empty(1)
        cl.enqueue_fill_buffer(host.queue, x, np.int32(1), 0, 4 * hole)
        cl.enqueue_fill_buffer(host.queue, x, np.int32(1), 4 * hole + 4, 4 * (n - hole - 1))
        host.tree(x, partials, n, group=256)
        host.tree(partials, total, 256, group=256)
        assert host.read(total) == 256**2 and watched.ok
        host.read(partials)
    assert places(watched) == [("uninitialised-read", "tree", 1, 4)]
    assert f"in[{hole}]" in watched.findings[0].message and watched.report.coverage.whole == 2


def test_a_kernel_that_has_used_up_its_time_makes_the_report_incomplete(host, monkeypatch):
    monkeypatch.setattr(limits, "REPLAY_SECONDS", 0)
    with lab.watch() as watched:
        out = host.empty(1)
        for _ in range(3):
            host.launch("relay", 1, host.ones(1), out)
        host.read(out)
    assert places(watched) == [("step-limit", "relay", 1, None)] and not watched.report.notes
    assert (watched.ok, watched.report.outcome, watched.report.hazards) == (False, "incomplete", [])
    assert watched.report.summary.startswith("Incomplete: in launch 1 (relay)") and "smaller" in watched.report.summary
    assert watched.report.coverage.as_json()["skipped"] == 3


def test_a_fault_counts_for_more_than_a_launch_that_is_too_large(host, monkeypatch):
    monkeypatch.setattr(limits, "GLOBAL_BYTES", 100)
    with lab.watch() as watched:
        host.launch("relay", 64, host.ones(64), host.empty(64))
        assert watched.report.outcome == "incomplete"
        host.launch("choose", 1, host.empty(1), host.empty(1))
    assert [finding.kind for finding in watched.findings] == ["uninitialised-read", "step-limit"]
    assert watched.report.outcome == "finding"


def test_a_launch_that_waits_for_a_user_event_is_skipped(host):
    with lab.watch() as watched:
        gate, out = cl.UserEvent(host.queue.context), host.empty(1)
        host.launch("relay", 1, host.ones(1), out, wait_for=[gate])
        gate.set_status(cl.command_execution_status.COMPLETE)
        assert host.read(out) == 2
    assert watched.report.outcome == "incomplete" and not watched.report.notes
    assert "user event" in watched.report.summary and "user event" in str(watched.report.coverage)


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
