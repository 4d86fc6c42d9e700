"""The limits on what a user may ask for. docs/limits.md states those that a user is likely to meet."""

SOURCE_BYTES = 256 * 1024
"""Of one kernel file or header."""

EXPANDED_BYTES = 2 * 1024**2
"""Of a program's tokens once its macros and headers are expanded."""

INCLUDED_LINES = 150_000
"""Of the text that a driver is given, with its headers in place."""

IR_BYTES = 32 * 1024**2
COMPILER_BYTES = 2 * 1024**3
"""Of what clang writes for one program, and of its address space, where the system can cap it."""

CACHED_FILES = 4000
"""Of the compiled kernels and expanded programs that are kept on disk."""

NESTING = 120
"""Of calls and of templates inside one another."""

INSTRUCTIONS = 100_000
"""Of a kernel once its calls are inlined."""

HOST_STEPS = 1_000_000
"""Instructions of a host function that a check follows, without the turns of long loops that it jumps over."""

SECONDS = 20.0
"""Of processor time, for one job on a user's source, compilation included."""

REPAIR_SECONDS = 3.0
"""Of processor time, for trying changes to a kernel that fails."""

REPAIR_TRIALS = 24
"""The most changes that are tried in that time."""

BUSY_SECONDS = 300.0
"""That such a job may wait for the processor besides. After them the machine is called too busy, with no verdict."""

WORKER_BYTES = 4 * 1024**3
"""The address space of a worker process, where the system can cap it."""

BASE_TICKS = 200_000
TICKS_PER_ELEMENT = 150
MOST_TICKS = 20_000_000
"""A launch may run BASE_TICKS instructions, and TICKS_PER_ELEMENT more for each cell of the largest buffer."""

LONG_LOOP_TICKS = 2_500_000
"""A launch may run so many instead, while a loop in at most 64 work-items is on course to end within them."""

REPEAT_TICKS = 300_000
SWEEP_REPEAT_TICKS = 10_000
"""For a check's runs on other data and in other orders: at the first size, and at each later size of a sweep."""

STRETCH_TICKS = 40_000
NARROW_STRETCH_TICKS = 1_200_000
STRETCH_ROWS = 2_000_000
"""Of a launch at a real size that a check adds by itself: its instructions, those if the kernel has a variable of 16
bits, and its accesses."""

WORK_ITEMS = 2**26
"""Of one simulated launch."""

GROUP_SIZE = 1024
LOCAL_BYTES = 64 * 1024
PRIVATE_BYTES = 64 * 1024
GLOBAL_BYTES = 256 * 1024**2
"""Simulated memory: local of one group, private of one work-item, and all buffers together."""

PROGRAM_BYTES = 1024**3
"""Of one allocation, and of the buffers of one launch, in a whole CUDA program that `lab watch` runs."""

TRACE_ROWS = 12_000_000
"""Accesses, combinations and other records of one trace."""

RECORDED_ITEMS = 2**19
"""A plan with more work-items in a launch, or more cells in a buffer, is not expected to fit a trace."""

KEPT_ROWS = 3_000_000
"""That a check without a trace keeps: the accesses to contested cells, what may order them, and the guilty groups."""

CHAINED_ACCESSES = 80_000
"""To one cell, whose order through fences and atomics is followed. That takes a bit for each pair of them."""

KEPT_ORIGINS = 1_000_000
"""After so many reads of garbage, such a check names only the first work-item of each instruction that reads more."""

WAVE_WORK = 2**25
"""Of one wave of such a check. A block of instructions counts 4, and 1 more for each 64 work-items that run it."""

UPLOAD_BYTES = 16 * 1024**2
"""Of a data file."""

VALUE_BYTES = 8 * 1024
"""Of an operator's value, or of all the values of a span."""

RANGE_ELEMENTS = 2**24
"""Of a `range` that is passed without a map, and so becomes an array."""

GROUP_PRIVATE_BYTES = 512 * 1024
"""Of the values that the work-items of one group hold, which bounds the group size for large values."""

BENCHMARK_ELEMENTS = 2**28
PAGE_BENCHMARK_ELEMENTS = 2**26
"""Of the input that is timed: from the command line, and from the dashboard, whose server is shared."""

ESTIMATE_BYTES = 2 * 1024**3
EXCERPT_TICKS = 300_000
EXCERPT_TURNS = 2048
"""For an estimate: of one buffer, and the instructions of one launch and the turns of one loop that are simulated."""

LAUNCH_SECONDS = 2.0
"""A sweep leaves out a size at which, to judge by the size before, one run would take longer."""

GPU_LAUNCH_SECONDS = 0.25
"""The same on a GPU, where it stays far from the two seconds after which Windows resets the device."""

GPU_STEPS = 2**19
GPU_ATOMICS = 2**26
"""Of a launch on a GPU: the values that one work-item takes in a row, and the atomic operations on one cell.

Were a step to take a microsecond, or an atomic operation 8 nanoseconds, such a launch would last half a second.
"""

LLVMPIPE_STEPS = 2**14
"""The same steps on Mesa's llvmpipe, which gives all the loops of a work-item 65,535 iterations between them."""

RESULTS_ROWS = 5_000
"""Measurements in one sweep, and in a file of results."""

PICTURE_ELEMENTS = 16_384
"""Of the input that the dashboard traces. A launch there may have four times as many work-items."""

PAGE_SETTING = 2048
"""Of a number that is typed into the dashboard's controls, such as a pitch or a tile size."""

LINK_CHARACTERS = 6000
"""Of the part of a link that holds the view."""

MARKING_SECONDS = 60.0
"""For one exercise. It only guards against a stuck compiler: a kernel that runs too long meets its limit of ticks."""

SUBMISSION_BYTES = 512 * 1024**2
"""That are read and unpacked of one student's work, or of a download that is a compressed tar archive."""

NOTEBOOK_BYTES = 64 * 1024**2
"""Of a notebook that is handed in, with its outputs."""

ARCHIVE_FILES = 100_000
"""In one student's archives together, or in the archive of a download."""

ARCHIVE_DEPTH = 3
FOLDER_DEPTH = 32
"""Of archives, and of folders, inside one another in a student's work."""

REPLAY_SECONDS = 120.0
"""Of processor time, for the replays of all the launches of one watched kernel."""

TIMELINE_STEPS = 2000
TIMELINE_BYTES = 256 * 1024**2
"""Of a CUDA program: the calls that its timeline shows, and the buffers that it keeps to draw their launches."""

TIMELINE_LAUNCHES = 24
TIMELINE_PICTURE_BYTES = 4 * 1024**2
"""The launches that a timeline can step through, and the size after which no further one is drawn."""

PROGRAM_SECONDS = 300.0
"""By the clock, for a program that the page runs. Its build is included, and the first builds the C++ library."""

PRINTED_CHARACTERS = 200_000
"""That a page or a notebook shows of a program's output."""

LINEAGE_ROWS = 4_000_000
"""Combinations and cells that a watch keeps of its last launches, to tell where a value came from."""
