"""Release, acquire and scope, and the two departures from the specification."""
# ruff: noqa: E501  (one case a line)

import pytest

from lab.analysis.hazards import hazards
from tests.analysis.racing import FENCE, GLOBAL, LOCAL, analysed, atomic, fence, races, recorded

WRITE, RAISE, SEEN, READ = "out[0] = 7;", "atomic_xchg(out + 1, 1);", "atomic_or(out + 1, 0)", "out[2] = out[0];"
READ_FENCE, WRITE_FENCE = f"read_{FENCE}", f"write_{FENCE}"
RELEASE, ACQUIRE = fence("release"), fence("acquire")
NEIGHBOUR, NEXT_WARP, NEXT_GROUP = 9, 12, 16


def message(release=RELEASE, signal=RAISE, seen=SEEN, acquire=ACQUIRE, reader=NEXT_GROUP):
    """Work-item 8 writes out[0] on line 2, and signals on line 4. The reader sees that on line 5, and reads on line 7."""
    return f"if (g == 8) {{ {WRITE}\n{release}\n{signal} }}\nif (g == {reader} && {seen}) {{\n{acquire}\n{READ} }}"


def store(**how):
    return atomic("store", 1, 1, **how) + ";"


def load(**how):
    return atomic("load", 1, **how)


def swap(expected, success, failure):
    call = f"atomic_compare_exchange_strong_explicit((global atomic_int *)out + 1, &n, 2, memory_order_{success}, memory_order_{failure}, memory_scope_device)"
    return f"(n = {expected}, {call}, true)"


ORDERED = {
    "two fences": message(),
    "sequential consistency": message(fence("seq_cst"), acquire=fence("seq_cst")),
    "mem_fence": message(FENCE, acquire=FENCE),
    "write_mem_fence and read_mem_fence": message(WRITE_FENCE, acquire=READ_FENCE),
    "the atomics' own orders": message("", store(order="release"), load(order="acquire"), ""),
    "the default order": message("", "atomic_store((global atomic_int *)out + 1, 1);", "atomic_load((global atomic_int *)out + 1)", ""),
    "a fence and an atomic's order": message(seen=load(order="acquire"), acquire=""),
    "an atomic's order and a fence": message("", store(order="release")),
    "a volatile read": message(seen="((volatile global int *)out)[1]"),
    "a swap that acquires": message(seen=swap(1, "acquire", "relaxed"), acquire=""),
    "a swap that fails, and acquires": message(seen=swap(5, "acquire", "acquire"), acquire=""),
    "the group's scope within a group": message(fence(scope="work_group"), store(scope="work_group"), load(scope="work_group"), fence(scope="work_group"), NEXT_WARP),
    "the sub-group's scope within one": message(fence(scope="sub_group"), store(scope="sub_group"), load(scope="sub_group"), fence(scope="sub_group"), NEIGHBOUR),
    "a wide release and a narrow acquire, within a group": message(acquire=fence(scope="work_group"), reader=NEXT_WARP),
}  # fmt: skip

RACES = {
    "no acquire": (message(acquire=""), 5, "The acquire is missing: with no fence between them, a later access may take effect before the atomic on line 5."),
    "no acquire, within a group": (message(acquire="", reader=NEXT_WARP), 5, "The acquire is missing: with no fence between them, a later access may take effect before the atomic on line 5."),
    "no release": (message(release=""), 4, "on line 2 may take effect after the atomic on line 4."),
    "no release, and an atomic that acquires": (message("", seen=load(order="acquire"), acquire=""), 4, "after the atomic on line 4."),
    "no acquire, and an atomic that releases": (message("", store(order="release"), acquire=""), 5, "before the atomic on line 5."),
    "read_mem_fence as the release": (message(READ_FENCE), 3, "The fence on line 3 is no release."),
    "write_mem_fence as the acquire": (message(acquire=WRITE_FENCE), 6, "The fence on line 6 is no acquire."),
    "a relaxed fence": (message(fence("relaxed")), 3, "The fence on line 3 is no release."),
    "a fence on local memory": (message(fence(space="LOCAL")), 3, "The fence on line 3 does not order global memory. It lacks CLK_GLOBAL_MEM_FENCE."),
    "a release for the group": (message(fence(scope="work_group")), 3, "The fence on line 3 has memory_scope_work_group, which is too narrow: these work-items share only memory_scope_device."),
    "an acquire for the group": (message(acquire=fence(scope="work_group")), 6, "The fence on line 6 has memory_scope_work_group"),
    "a release for the sub-group": (message(fence(scope="sub_group"), reader=NEXT_WARP), 3, "share only memory_scope_work_group."),
    "a store for the group": (message(signal=store(scope="work_group")), 4, "The atomic on line 4 has memory_scope_work_group"),
    "a load for the group": (message(seen=load(scope="work_group")), 5, "The atomic on line 5 has memory_scope_work_group"),
    "an atomic that acquires, as the release": (message("", f"{atomic('exchange', 1, 1, order='acquire')};"), 4, "The release is missing"),
    "an atomic that releases, as the acquire": (message(seen=atomic("fetch_or", 1, 0, order="release"), acquire=""), 5, "The acquire is missing"),
    "a swap that would acquire if it did not fail": (message(seen=swap(5, "acquire", "relaxed"), acquire=""), 5, "The acquire is missing"),
}  # fmt: skip


@pytest.mark.parametrize("name", ORDERED)
def test_a_release_and_an_acquire_hand_a_value_over(name):
    assert races(ORDERED[name], 3, 8) == []
    assert races(ORDERED[name].replace(WRITE, "").replace("}\nif", f"{WRITE} }}\nif"), 3, 8), "the read must happen"


@pytest.mark.parametrize("name", RACES)
def test_the_advice_names_the_one_link_that_is_missing(name):
    body, line, advice = RACES[name]
    (finding,), _ = analysed(body, 3, 8)
    assert finding.kind == "race"
    assert line in (finding.line, *finding.related_lines)
    assert advice in finding.message
    assert finding.message.partition("on the next.")[2].count(" The ") == 1


@pytest.mark.parametrize(
    ("body", "is_noted"),
    [
        (message(FENCE), True),
        (message(acquire=FENCE), True),
        (message(FENCE, acquire=FENCE, reader=NEXT_WARP), False),
        (message(FENCE + RELEASE), False),
        (message(), False),
    ],
)
def test_mem_fence_gets_a_note_only_where_two_groups_rely_on_it(body, is_noted):
    findings, notes = analysed(body, 3, 8)
    assert findings == []
    assert [note.startswith("mem_fence on line ") for note in notes] == [True] * is_noted


def relayed(middle):
    """Group 0 signals, group 1 runs `middle`, and group 2 looks at the same flag."""
    return f"if (g == 0) {{ {WRITE} {RELEASE} {RAISE} }} if (g == 4) {{ {middle} }} if (g == 8 && {SEEN}) {{ {ACQUIRE} {READ} }}"


def passed_on(middle):
    """Group 1 sees the flag of group 0, runs `middle`, and raises another for group 2."""
    return relayed(f"{SEEN}; {middle} atomic_inc(out + 3);").replace(f"&& {SEEN}", "&& atomic_or(out + 3, 0)")


def between_groups(before, signal, after, reader=5):
    """Work-item 1 writes, 0 signals, 4 sees it, and the reader reads."""
    return (
        f"if (g == 1) {WRITE} {before} if (g == 0) {{ {signal} }} if (g == 4) {SEEN}; {after} if (g == {reader}) {READ}"
    )


def only(item, statement):
    return f"if (g == {item}) {statement}"


DEVICE_BARRIER = "work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);"
SUB_GROUP_BARRIER = "sub_group_barrier(CLK_GLOBAL_MEM_FENCE);"
CHAINS = {
    "a later update carries the release on": (relayed("atomic_inc(out + 1);"), True),
    "another work-item's store does not": (relayed(store()), False),
    "nor does its store after its update": (relayed("atomic_inc(out + 1);" + store()), False),
    "the same work-item's store does": (message("", store(order="release") + store(), reader=4), True),
    "a read hands nothing on": (f"if (g == 0) {{ {WRITE} {RELEASE} s[0] = {load()}; }} if (g == 4) {{ {SEEN}; {ACQUIRE} {READ} }}", False),
    "sub-groups' barriers on both sides": (f"{only(0, WRITE)} {SUB_GROUP_BARRIER} if (g == 1) {{ {RELEASE} {RAISE} }} if (g == 4 && {SEEN}) {ACQUIRE} {SUB_GROUP_BARRIER} {only(5, READ)}", True),
    "read_mem_fence, then a local barrier": (f"if (g == 0) {{ {WRITE} {READ_FENCE} }} {LOCAL} {only(1, READ)}", False),
    "a group acquires and releases": (passed_on(fence()), True),
    "a group only releases": (passed_on(RELEASE), False),
    "a group only acquires": (passed_on(ACQUIRE), False),
    "a group releases before it acquires": (passed_on(RELEASE + ACQUIRE), False),
    "an acquire before the flag is read": (f"if (g == 0) {{ {WRITE} {RELEASE} {RAISE} }} {ACQUIRE} if (g == 4 && {SEEN}) {READ}", False),
    "barriers on both sides": (between_groups(GLOBAL, RELEASE + RAISE, only(4, ACQUIRE) + GLOBAL), True),
    "each reader acquires after a barrier": (between_groups(GLOBAL, RELEASE + RAISE, LOCAL + only(5, ACQUIRE)), True),
    "no barrier after the acquire": (between_groups(GLOBAL, RELEASE + RAISE, ACQUIRE), False),
    "a local barrier after the acquire": (between_groups(GLOBAL, RELEASE + RAISE, only(4, ACQUIRE) + LOCAL), False),
    "a local barrier after mem_fence": (between_groups(GLOBAL, RELEASE + RAISE, only(4, FENCE) + LOCAL), True),
    "the writer releases before a barrier": (between_groups(only(1, RELEASE) + LOCAL, RAISE, ACQUIRE, 4), True),
    "barriers of device scope": (between_groups(DEVICE_BARRIER, RAISE, DEVICE_BARRIER), True),
    "ordinary barriers": (between_groups(GLOBAL, RAISE, GLOBAL), False),
    "a barrier too narrow for its group": (f"{only(0, WRITE)} work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_item); {only(1, READ)}", False),
}  # fmt: skip


@pytest.mark.parametrize("name", CHAINS)
def test_chains(name):
    body, is_ordered = CHAINS[name]
    assert bool(races(body, 3)) != is_ordered


@pytest.mark.parametrize(
    ("scope", "groups", "size", "is_atomic"),
    [("device", 2, 4, True), ("work_group", 2, 4, False), ("work_group", 1, 8, True), ("sub_group", 1, 8, False), ("sub_group", 1, 4, True)],
)  # fmt: skip
@pytest.mark.parametrize("both", ["{narrow}", "if (g) atomic_inc(out); else {narrow}", "if (g < n - 1) atomic_inc(out); else {narrow}"])  # fmt: skip
def test_an_atomic_is_only_atomic_within_its_scope(both, scope, groups, size, is_atomic):
    findings, _ = analysed(both.format(narrow=atomic("fetch_add", 0, 1, scope=scope) + ";"), groups, size)
    assert ["only atomic within its scope" in finding.message for finding in findings] == [True] * (not is_atomic)


RESETS = {
    "mem_fence": (f"{FENCE} if (atomic_inc(out) == n - 1) {{ {FENCE} out[0] = 0; }}", True),
    "the atomic's order": (f"if ({atomic('fetch_add', 0, 1, order='acq_rel')} == n - 1) out[0] = 0;", True),
    "an acquire alone": (f"if (atomic_inc(out) == n - 1) {{ {ACQUIRE} out[0] = 0; }}", True),
    "after a loop of swaps": (
        f"int old; do old = *(volatile global int *)out; while (atomic_cmpxchg(out, old, old + 1) != old); if (old == n - 1) {{ {ACQUIRE} out[0] = 0; }}",
        True,
    ),
    "while a group that has its ticket still looks": (
        f"int old = atomic_inc(out); s[0] = *(volatile global int *)out; if (old == n - 1) {{ {ACQUIRE} out[0] = 0; }}",
        False,
    ),
    "no acquire": (f"{FENCE} if (atomic_inc(out) == n - 1) out[0] = 0;", False),
    "by the last but one": (f"{FENCE} if (atomic_inc(out) == n - 2) {{ {FENCE} out[0] = 0; }}", False),
}


@pytest.mark.parametrize("order", ["forward", "reverse"])
@pytest.mark.parametrize("name", RESETS)
def test_the_last_group_may_reset_the_ticket(name, order):
    body, is_right = RESETS[name]
    assert bool(races(body, 4, 1, order=order)) != is_right


@pytest.mark.parametrize(("acquire", "release"), [(True, True), (True, False), (False, True)])
def test_a_lock_in_local_memory_needs_both_fences(acquire, release):
    local_fence = "mem_fence(CLK_LOCAL_MEM_FENCE);"
    body = f"""s[l] = 0; {LOCAL} while (atomic_cmpxchg(s, 0, 1)) {{}}
        {local_fence * acquire} s[1] += in[g]; {local_fence * release} atomic_xchg(s, 0);"""
    assert bool(races(body)) != (acquire and release)


def test_a_plain_read_of_the_flag_receives_nothing():
    body = f"if (g == 0) {{ {WRITE}\n{RELEASE} {RAISE} }}\nif (g == 4 && out[1]) {{ {ACQUIRE}\n{READ} }}"
    assert {2, 5} <= {line for race in races(body) for line in race}


def test_a_plain_store_ends_a_release_sequence():
    body = relayed(f"{SEEN}; {ACQUIRE} out[1] = 2;").replace(READ, f"\n{READ}")
    assert 3 in {line for race in races(body, 3) for line in race}


def test_a_flag_in_local_memory_reaches_no_other_group():
    body = f"s[l] = 1; {LOCAL} if (g == 0) {{ {WRITE} {RELEASE} atomic_inc(s); }} if (g == 4 && atomic_or(s, 0)) {{ {ACQUIRE} {READ} }}"
    assert races(body)


def test_the_scope_of_a_barrier_is_ignored_for_local_memory():
    assert races("s[l] = 1; work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_item); out[g] = s[3 - l];") == []


@pytest.mark.parametrize(("reader", "is_ordered"), [(1, True), (4, False)])
def test_the_barrier_of_a_sub_group_hands_on_nothing_to_the_next(reader, is_ordered):
    body = f"if (g == 0) {{ {WRITE} {RELEASE} {RAISE} }} if (g == 8 && {SEEN}) {ACQUIRE} {SUB_GROUP_BARRIER} {only(8 + reader, READ)}"
    assert bool(races(body, size=8)) != is_ordered


@pytest.mark.parametrize(("mask", "is_ordered"), [(0b0110, True), (0b1011, False), (0b1100, False)])
def test_a_barrier_with_a_mask_orders_only_the_lanes_that_it_names(mask, is_ordered):
    run = recorded(f"{only(1, WRITE)} {SUB_GROUP_BARRIER} {only(2, READ)}")
    run.syncs["mask"] = mask
    run.launches[0].contested = {int(region): None for region in run.accesses["region"]}  # As the mask would have it.
    assert bool(hazards(run)[0]) != is_ordered


def test_an_earlier_atomic_of_too_narrow_a_scope_races_with_a_later_one():
    assert races(f"{only(0, store(scope='work_group'))}\n{only(4, RAISE)}") == [[2, 3]]


def test_a_narrow_read_does_not_race_with_the_read_of_another_group():
    assert races(only(0, RAISE) + only(4, f"s[0] = {load()};") + only(1, f"s[0] = {load(scope='work_group')};")) == []


def test_an_atomic_out_of_bounds_lends_its_scope_to_no_other():
    findings, _ = analysed(f"atomic_inc(out);\n{atomic('fetch_add', 99, 1, scope='work_group')};")
    assert [finding.kind for finding in findings] == ["out-of-bounds"]


def test_one_missing_acquire_is_one_finding():
    body = f"((global int *)in)[g] = 1; {RELEASE}\nif (atomic_inc(out) == n - 1) {{\ns[0] = in[0];\nout[0] = 0; }}"
    assert races(body, 4, 1) == [[2, 3, 4, 5]]
