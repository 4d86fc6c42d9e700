"""Queues, events, maps, images and the flags of buffers, under `lab.watch`."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from pyopencl import wait_for_events

import lab
from tests.watching.host import FLAGS, places

OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE


def kinds(watched):
    return [finding.kind for finding in watched.findings]


def poll(event):
    while event.command_execution_status != cl.command_execution_status.COMPLETE:
        pass


def elsewhere(queue):
    """A blocking copy of another buffer."""
    cl.enqueue_copy(queue, cl.Buffer(queue.context, FLAGS.READ_WRITE, 4), np.zeros(1, np.int32))


def only(call):
    def without_its_event(*args):
        call(*args)

    return without_its_event


# Each gets the writer's queue and event and the reader's queue, and gives the reader's `wait_for`.
# Then: whether it orders the two in different in-order queues, and whether in one out-of-order queue.
WAITS = {
    "nothing": (lambda first, event, second: None, False, False),
    "flush": (lambda first, event, second: first.flush(), False, False),
    "wait_for": (lambda first, event, second: [event], True, True),
    "wait": (lambda first, event, second: event.wait(), True, True),
    "wait_for_events, imported before": (lambda first, event, second: wait_for_events([event]), True, True),
    "poll": (lambda first, event, second: first.flush() or poll(event), True, True),
    "finish": (lambda first, event, second: first.finish(), True, True),
    "finish the reader's": (lambda first, event, second: second.finish(), False, True),
    "blocking copy": (lambda first, event, second: elsewhere(first), True, False),
    "marker": (lambda first, event, second: [cl.enqueue_marker(first)], True, True),
    "marker, unused": (only(lambda first, event, second: cl.enqueue_marker(second, [event])), True, False),
    "barrier": (only(lambda first, event, second: cl.enqueue_barrier(second)), False, True),
    "barrier for it": (only(lambda first, event, second: cl.enqueue_barrier(second, [event])), True, True),
    "migration": (
        lambda first, event, second: [
            cl.enqueue_migrate_mem_objects(first, [cl.Buffer(first.context, FLAGS.READ_WRITE, 4)], 0, [event])
        ],
        True,
        True,
    ),
}


@pytest.mark.parametrize("is_one_queue", [False, True])
@pytest.mark.parametrize("name", WAITS)
def test_two_launches_race_unless_one_waits(host, name, is_one_queue):
    wait, *orders = WAITS[name]
    first = cl.CommandQueue(host.queue.context, properties=OUT_OF_ORDER * is_one_queue)
    second = first if is_one_queue else host.queue
    with lab.watch() as watched:
        x, between, out = host.ones(4), host.ones(4), host.empty(4)
        event = host.launch("relay", 4, x, between, queue=first)
        host.launch("relay", 4, between, out, queue=second, wait_for=wait(first, event, second)).wait()
        first.finish()
    assert kinds(watched) == ([] if orders[is_one_queue] else ["race"])
    for finding in watched.findings:
        assert "launch 2 (line 12 of relay) reads in[0], which launch 1 (line 12 of relay) at" in finding.message
        assert ("out of order" in finding.message) == is_one_queue


@pytest.fixture
def other(host):
    queue = cl.CommandQueue(host.queue.context)
    yield queue
    queue.finish()
    host.queue.finish()


def test_unordered_commands_may_read_together_write_apart_and_update_atomically(host, other):
    with lab.watch() as watched:
        x, out, total = host.ones(8), host.empty(12), host.ones(1)
        for queue, offset in ((host.queue, 0), (other, 4)):
            host.launch("relay", 4, x, out, global_offset=(offset,), queue=queue)
            host.launch("count", 8, x, total, queue=queue)
        cl.enqueue_fill_buffer(other, out, np.int32(0), 32, 16)
        assert watched.ok
        cl.enqueue_fill_buffer(other, out, np.int32(0), 12, 4)
        cl.enqueue_fill_buffer(other, x, np.int32(0), 28, 4)
        cl.enqueue_copy(other, np.empty(1, np.int32), total)
    starts = [finding.message.partition(" (")[0] for finding in watched.findings]
    assert starts == [
        "the fill writes out[3], which launch 1",
        "the fill writes in[7], which launch 2",
        "the copy reads total[0], which launch 2",
    ]
    first = watched.findings[0].as_json()
    assert (first["kernel"], first["launch"], first["line"]) == ("relay", 1, first["script"]["line"])
    assert first["script"]["file"].endswith("test_queues.py")


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_copy_that_does_not_block_is_waited_for_when_its_event_is_dropped(host, other, is_kept):
    with lab.watch() as watched:
        x = host.ones(4)
        events = [cl.enqueue_copy(other, x, np.ones(4, np.int32), is_blocking=False)]
        if not is_kept:
            events.clear()
        host.launch("grow", 4, x)
    assert kinds(watched) == ["race"] * is_kept


def test_pyopencls_arrays_order_themselves_in_any_queue(host, other):
    loose = cl.CommandQueue(host.queue.context, properties=OUT_OF_ORDER)
    with lab.watch() as watched:
        x = cl_array.to_device(loose, np.arange(300, dtype=np.int32)) * 2
        assert cl_array.sum(x.with_queue(other)).get(host.queue) == 89700
        y = x + 1
        assert watched.ok
        host.launch("grow", 300, y.data)
    loose.finish()
    assert set(kinds(watched)) == {"race"}


@pytest.mark.parametrize(
    ("flag", "kernel", "line"),
    [("READ_ONLY", "relay", 12), ("READ_ONLY", "count", 11), ("WRITE_ONLY", "count", 11), ("WRITE_ONLY", "grow", 15)],
)
def test_a_kernel_must_keep_to_a_buffers_flags(host, flag, kernel, line):
    with lab.watch() as watched:
        out = host.ones(4, getattr(FLAGS, flag)).get_sub_region(0, 16)
        host.launch(kernel, 4, *([out] if kernel == "grow" else [host.ones(4), out]))
    assert places(watched) == [("invalid-access", kernel, 1, line)] and flag in watched.findings[0].message


def test_flags_bind_neither_the_host_nor_a_store_that_does_not_run(host):
    with lab.watch() as watched:
        x, out = host.empty(4, FLAGS.READ_ONLY), host.empty(4, FLAGS.WRITE_ONLY)
        cl.enqueue_copy(host.queue, x, np.zeros(4, np.int32))
        host.launch("relay", 4, x, out)
        host.launch("choose", 1, x, x)
        cl.enqueue_copy(host.queue, x, out)
        host.read(out)
    assert watched.ok


@pytest.mark.parametrize("ending", ["none", "release", "with", "drop"])
@pytest.mark.parametrize("flag", ["READ", "WRITE"])
def test_a_mapped_buffer_may_only_be_read_and_only_if_it_is_mapped_for_reading(host, flag, ending):
    with lab.watch() as watched:
        x, out = host.ones(8), host.empty(4)
        mapped, _ = cl.enqueue_map_buffer(host.queue, x, getattr(cl.map_flags, flag), 16, (4,), np.int32)
        if ending == "release":
            mapped.base.release()
        elif ending == "with":
            with mapped.base:
                pass
        elif ending == "drop":
            del mapped
        host.launch("relay", 4, x, out)
        host.launch("grow", 4, x)
    expected = [] if ending != "none" else [2] if flag == "READ" else [1, 2]
    assert [(found.kind, found.launch) for found in watched.findings] == [("invalid-access", k) for k in expected]


def test_another_queue_must_wait_for_the_unmap(host, other):
    for waits in (True, False):
        with lab.watch() as watched:
            x = host.empty(4)
            mapped, _ = cl.enqueue_map_buffer(other, x, cl.map_flags.WRITE, 0, (4,), np.int32)
            event = mapped.base.release()
            host.launch("grow", 4, x, wait_for=[event] if waits else None)
        assert kinds(watched) == ([] if waits else ["race"])


def test_sub_buffers_may_overlap_only_if_all_are_read(host, other):
    step = host.queue.device.mem_base_addr_align // 8
    with lab.watch() as watched:
        whole = host.ones(step)
        low, middle, high = (whole.get_sub_region(k * step, 2 * step) for k in range(3))
        host.launch("relay", 4, middle, host.empty(4), queue=other)
        host.launch("relay", 4, whole, host.empty(4))
        other.finish()
        mapped, _ = cl.enqueue_map_buffer(host.queue, low, cl.map_flags.WRITE, 0, (4,), np.int32)
        host.launch("grow", 4, high)
        mapped.base.release()
        host.launch("relay", 4, low, high)
        host.launch("relay", 4, whole, whole)
        assert watched.ok
        host.launch("relay", 4, low, middle)
        host.launch("count", 4, whole, high).wait()
        host.launch("grow", 4, low)
        host.launch("relay", 4, middle, host.empty(4), queue=other)
    assert [(found.kind, found.launch) for found in watched.findings] == [("invalid-access", k) for k in (6, 7, 9)]


PAINT = "kernel void paint(write_only image1d_buffer_t image) { write_imagei(image, 1, (int4)(7)); }"


@pytest.mark.parametrize("way", ["write", "fill", "copy", "map", "kernel"])
def test_a_buffer_is_written_through_its_image(host, way):
    queue, where = host.queue, {"origin": (1,), "region": (1,)}
    layout = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
    with lab.watch() as watched:
        x, out = host.empty(4), host.empty(4)
        image = cl.create_image(queue.context, FLAGS.READ_WRITE, layout, shape=(4,), buffer=x)
        if way == "write":
            # enqueue_copy calls these for 2-D images only, and PoCL makes none of those from a buffer.
            cl._cl._enqueue_write_image(queue, image, (1,), (1,), np.ones(1, np.int32))
        elif way == "fill":
            cl.enqueue_fill_image(queue, image, np.ones(4, np.int32), **where)
        elif way == "copy":
            cl._cl._enqueue_copy_buffer_to_image(queue, host.ones(1), image, offset=0, **where)
        elif way == "map":
            cl.enqueue_map_image(queue, image, cl.map_flags.WRITE, (1,), (1,), (1,), np.int32)[0][:] = 1
        else:
            cl.Program(queue.context, PAINT).build().paint(queue, (1,), None, image)
        host.launch("relay", 1, x, out, global_offset=(1,))
        host.read(out)
        assert kinds(watched) == (["unsupported"] if way == "kernel" else [])
        host.launch("choose", 1, x, out)
    assert kinds(watched) == ["unsupported" if way == "kernel" else "uninitialised-read"]
