"""Right kernels, each with slips that spoil it. The lines at which a diagnosis may point are model-labelled."""
# ruff: noqa: E501  (one case a line)

from typing import NamedTuple

import numpy as np

from tests.kernels import changed

RANDOM = np.random.default_rng(5)
X = RANDOM.normal(0.5, 1, (2, 80)).astype(np.float32)
SHORT = X[:, :50]
COUNTS = RANDOM.integers(1, 10, 150).astype(np.int32)
SIGNED = RANDOM.permutation(np.arange(-40, 56)).astype(np.int32)


def launch(x, expect, groups, size, *more, out=None, start="unwritten"):
    """The kernel takes `x`, `y` and more numbers. `expect` is an object, or else the values of `y`."""
    out = expect if out is None else out
    buffers = {
        "x": {"role": "input", "dtype": x.dtype.name, "shape": list(x.shape), "data": x.ravel().tolist()},
        "y": {"role": "output", "dtype": out.dtype.name, "shape": list(out.shape), "data": start},
    }
    expect = expect if isinstance(expect, dict) else {"values": expect.ravel().tolist()}
    launches = [{"groups": groups, "group_size": size, "args": ["x", "y", *more]}]
    return {"version": 1, "buffers": buffers, "launches": launches, "expect": expect}


def by_rows(function, x, size, *more):
    return launch(x, function(x.astype(float)).astype(np.float32), len(x), size, x.shape[1], *more)


def softmax(x):
    e = np.exp(x - x.max(1, keepdims=True))
    return e / e.sum(1, keepdims=True)


def layer_norm(x):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)


def rms_norm(x):
    return x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-6)


SOFTMAX = """\
__global__ void softmax(const float *x, float *y, int cols) {
  const float *row = x + blockIdx.x * cols;
  float top = -INFINITY;
  for (int c = threadIdx.x; c < cols; c += 32) top = fmaxf(top, row[c]);
  for (int d = 16; d; d /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
  float z = 0;
  for (int c = threadIdx.x; c < cols; c += 32) z += expf(row[c] - top);
  for (int d = 16; d; d /= 2) z += __shfl_xor_sync(~0u, z, d);
  float inverse = 1.0f / z;
  for (int c = threadIdx.x; c < cols; c += 32)
    y[blockIdx.x * cols + c] = expf(row[c] - top) * inverse;
}"""
PADDED_SOFTMAX = """\
kernel void softmax(global const float *x, global float *y, int w) {
  local float t[64];
  int l = get_local_id(0), at = get_group_id(0) * w + l;
  float v = l < w ? x[at] : -INFINITY;
  t[l] = v;
  for (int h = 32; h; h >>= 1) { barrier(CLK_LOCAL_MEM_FENCE); if (l < h && t[l + h] > t[l]) t[l] = t[l + h]; }
  barrier(CLK_LOCAL_MEM_FENCE);
  float e = exp(v - t[0]);
  barrier(CLK_LOCAL_MEM_FENCE);
  t[l] = e;
  for (int h = 32; h > 0; h >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < h) t[l] += t[l + h];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (l < w) y[at] = e / t[0];
}"""
ONLINE = """\
__global__ void online(const float *x, float *y, int n) {
  x += blockIdx.x * n, y += blockIdx.x * n;
  float m = -1e30f, d = 0;
  for (int i = threadIdx.x; i < n; i += 32) {
    float next = fmaxf(m, x[i]);
    d = d * __expf(m - next) + __expf(x[i] - next);
    m = next;
  }
  for (int k = 16; k; k >>= 1) {
    float m2 = __shfl_xor_sync(~0u, m, k), d2 = __shfl_xor_sync(~0u, d, k);
    float both = fmaxf(m, m2);
    d = d * __expf(m - both) + d2 * __expf(m2 - both);
    m = both;
  }
  float r = 1 / d;
  for (int i = threadIdx.x; i < n; i += 32) y[i] = __expf(x[i] - m) * r;
}"""
RMS = """\
__global__ void rms(const float *x, float *y, int hidden, float eps) {
  __shared__ float warps[2];
  int t = threadIdx.x, base = blockIdx.x * hidden;
  float ss = 0.f;
  for (int i = t; i < hidden; i += blockDim.x) ss = fmaf(x[base + i], x[base + i], ss);
  for (int o = 1; o < 32; o *= 2) ss += __shfl_xor_sync(~0u, ss, o);
  if (t % 32 == 0) warps[t / 32] = ss;
  __syncthreads();
  float total = warps[0] + warps[1];
  float mean = total / hidden;
  float scale = rsqrtf(mean + eps);
  for (int i = t; i < hidden; i += blockDim.x) y[base + i] = x[base + i] * scale;
}"""
LAYER = """\
kernel void layer_norm(global const float *x, global float *y, int n) {
  int l = get_local_id(0), i = get_group_id(0) * n + l;
  float v = l < n ? x[i] : 0.0f;
  float mu = work_group_reduce_add(v) / n;
  float dev = l < n ? v - mu : 0.0f;
  float var = work_group_reduce_add(dev * dev);
  var /= n;
  float sd = sqrt(var + 1e-5f);
  if (l < n) y[i] = (v - mu) / sd;
}"""
QUANTISE = """\
kernel void quantise(global const float *x, global char *y, int n) {
  int first = get_group_id(0) * n;
  float big = 0;
  for (int i = get_local_id(0); i < n; i += 32)
    big = fmax(big, fabs(x[first + i]));
  big = work_group_reduce_max(big);
  float step = big / 127;
  for (int i = get_local_id(0); i < n; i += 32) y[first + i] = convert_char_sat(rint(x[first + i] / step));
}"""
ARGMAX = """\
__global__ void argmax(const int *x, int *y, int n) {
  __shared__ int value[32], place[32];
  int t = threadIdx.x, best = INT_MIN, where = t;
  for (int i = t; i < n; i += 32)
    if (x[i] > best) { best = x[i]; where = i; }
  value[t] = best; place[t] = where;
  for (int s = 16; s > 0; s /= 2) {
    __syncthreads();
    if (t < s && (value[t + s] > value[t] || (value[t + s] == value[t] && place[t + s] < place[t]))) {
      value[t] = value[t + s];
      place[t] = place[t + s];
    }
  }
  if (t == 0) *y = place[0];
}"""
ARGMIN_OF_PLACES = """\
kernel void argmin(global const int *x, global int *y, int n) {
  local int at[128];
  int l = get_local_id(0);
  at[l] = min(l, n - 1);
  for (int s = 1; s < 128; s *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l % (2 * s) == 0 && x[at[l + s]] < x[at[l]])
      at[l] = at[l + s];
  }
  if (!l) y[0] = at[0];
}"""
TILES = """\
__global__ void running(const int *x, int *y, int n) {
  int lane = threadIdx.x, carry = 0;
  for (int base = 0; base < n; base += 32) {
    int v = base + lane < n ? x[base + lane] : 0;
    for (int d = 1; d < 32; d <<= 1) {
      int up = __shfl_up_sync(~0u, v, d);
      if (lane >= d) v += up;
    }
    if (base + lane < n) y[base + lane] = carry + v;
    carry += __shfl_sync(~0u, v, 31);
  }
}"""
EXCLUSIVE_TILES = """\
kernel void offsets(global const int *x, global int *y, int n) {
  local int so_far;
  int l = get_local_id(0);
  if (l == 0) so_far = 0;
  for (int i = l; i - l < n; i += 64) {
    int own = i < n ? x[i] : 0;
    int before = work_group_scan_exclusive_add(own);
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = so_far + before;
    if (i < n) y[i] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l == 63) so_far = sum + own;
  }
}"""
BIASED = """\
kernel void biased(global const int *x, global int *y, int n, int bias) {
  int g = get_global_id(0);
  int mine = g == 0 ? bias : 0;
  if (g < n) mine += x[g];
  int all = work_group_reduce_add(mine);
  if (get_local_id(0) == 0) atomic_add(y, all);
}"""
COMPACT = """\
__global__ void keep_positive(const int *x, int *y, int n) {
  int lane = threadIdx.x, kept = 0;
  for (int i = lane; i < n; i += 32) {
    bool keep = x[i] > 0;
    unsigned votes = __ballot_sync(~0u, keep);
    int slot = kept + __popc(votes & ((1u << lane) - 1));
    if (keep) y[slot] = x[i];
    kept += __popc(votes);
  }
}"""
COMPACT_BY_SCAN = """\
kernel void keep_positive(global const int *x, global int *y, int n) {
  local int count[96];
  int l = get_local_id(0), flag = x[l] > 0 ? 1 : 0;
  count[l] = flag;
  for (int d = 1; d < n; d *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int left = l >= d ? count[l - d] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    count[l] += left;
  }
  int to = count[l] - 1;
  if (flag) y[to] = x[l];
}"""
HELPERS = """\
template <typename Op> __device__ float warpAll(float v, Op op) {
  for (int m = 16; m > 0; m >>= 1)
    v = op(v, __shfl_xor_sync(0xffffffff, v, m));
  return v;
}
template <typename Op> __device__ float blockAll(float v, Op op, float none) {
  __shared__ float part[32];
  int lane = threadIdx.x & 31, w = threadIdx.x >> 5;
  v = warpAll(v, op);
  __syncthreads();
  if (lane == 0) part[w] = v;
  __syncthreads();
  v = lane < blockDim.x / 32 ? part[lane] : none;
  return warpAll(v, op);
}
struct Max { __device__ float operator()(float a, float b) { return a > b ? a : b; } };
struct Add { __device__ float operator()(float a, float b) { return a + b; } };
__global__ void k(const float *in, float *out, int C) {
  in += blockIdx.x * C; out += blockIdx.x * C;
  float mx = -FLT_MAX;
  for (int j = threadIdx.x; j < C; j += blockDim.x) mx = fmaxf(mx, in[j]);
  mx = blockAll(mx, Max(), -FLT_MAX);
  float s = 0.f;
  for (int j = threadIdx.x; j < C; j += blockDim.x) {
    out[j] = __expf(in[j] - mx);
    s += out[j];
  }
  s = blockAll(s, Add(), 0.f);
  for (int j = threadIdx.x; j < C; j += blockDim.x) out[j] /= s;
}"""
TWO_TREES = """\
__kernel void ln(__global const float *src, __global float *dst, const int N)
{
    __local float a[64], b[64];
    const int tid = get_local_id(0);
    __global const float *p = src + get_group_id(0) * N;
    float s = 0.0f;
    for (int i = tid; i < N; i += 64)
        s += p[i];
    a[tid] = s;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int o = 32; o > 0; o /= 2) {
        if (tid < o) a[tid] += a[tid + o];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const float mean = a[0] / N;
    float q = 0.0f;
    for (int i = tid; i < N; i += 64)
        q += (p[i] - mean) * (p[i] - mean);
    b[tid] = q;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int o = 32; o > 0; o /= 2) {
        if (tid < o) b[tid] += b[tid + o];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const float rstd = rsqrt(b[0] / N + 1e-5f);
    for (int i = tid; i < N; i += 64)
        dst[get_group_id(0) * N + i] = (p[i] - mean) * rstd;
}"""
PAIR = """\
__global__ void k(const float *x, int *y, int n) {
  x += blockIdx.x * n;
  float v = -INFINITY; int id = n;
  for (int j = threadIdx.x; j < n; j += 32) if (x[j] > v) v = x[j], id = j;
  for (int o = 16; o > 0; o /= 2) {
    float ov = __shfl_down_sync(~0u, v, o);
    int oi = __shfl_down_sync(~0u, id, o);
    bool better = ov > v || (ov == v && oi < id);
    v = better ? ov : v;
    id = better ? oi : id;
  }
  if (threadIdx.x == 0) y[blockIdx.x] = id;
}"""
MEAN = """\
__global__ void k(const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = i < n ? x[i] : 0.f;
  for (int o = 16; o; o /= 2) v += __shfl_down_sync(~0u, v, o);
  float share = v / n;
  if (threadIdx.x % 32 == 0) atomicAdd(y, share);
}"""
LENGTHS = """\
kernel void k(global const float *x, global float *y, int n) {
  float s = 0;
  for (int i = get_local_id(0); i < n; i += get_local_size(0)) s += x[get_group_id(0) * n + i] * x[get_group_id(0) * n + i];
  s = work_group_reduce_add(s);
  float norm = sqrt(s);
  if (get_local_id(0) == 0) y[get_group_id(0)] = norm;
}"""


def peaks(*places, height=99):
    x = SIGNED.copy()
    x[list(places)] = height
    return x


def position(x, op, size, known=False):
    answer = np.array([getattr(x, op)()], np.int32)
    return launch(x, answer if known else {"op": op}, 1, size, len(x), out=answer)


ON_SOFTMAX, ON_RMS, ON_LAYER = by_rows(softmax, X, 32), by_rows(rms_norm, X, 64, 1e-6), by_rows(layer_norm, SHORT, 64)
ON_QUANTISE = launch(-X, np.rint(-X / (abs(X).max(1, keepdims=True) / 127)).astype(np.int8), 2, 32, 80)
ON_TILES = launch(COUNTS, {"task": "inclusive-scan"}, 1, 32, 150, out=COUNTS)
KNOWN_TILES = launch(COUNTS, COUNTS.cumsum(dtype=np.int32), 1, 32, 150)
ON_OFFSETS = launch(COUNTS, {"task": "exclusive-scan"}, 1, 64, 150, out=COUNTS)
ON_BIASED = launch(COUNTS, {"start": 1000}, 3, 64, 150, 1000, out=COUNTS[:1], start=0)
KNOWN_BIASED = launch(COUNTS, COUNTS.sum(keepdims=True, dtype=np.int32) + 1000, 3, 64, 150, 1000, start=0)
KEPT = np.r_[SIGNED[SIGNED > 0], np.zeros(41)].astype(np.int32)
AS_SOFTMAX, AS_LAYER = (launch(X, {"task": task}, 2, 64, 80, out=X) for task in ("softmax", "layer-norm"))
ON_PAIR, ON_LENGTHS = (
    launch(X, X.argmax(1).astype(np.int32), 2, 32, 80),
    by_rows(lambda x: np.sqrt((x * x).sum(1)), X, 32),
)
FLAT = X.ravel()
WITH_GAP = launch(SIGNED, {"values": KEPT[:55].tolist(), "at": [0, 55]}, 1, 32, 96, out=KEPT)


class Slip(NamedTuple):
    right: str
    change: tuple
    launch: dict
    kind: str
    lines: tuple
    words: str

    @property
    def wrong(self):
        return changed(self.right, self.change)


SLIPS = {
    "softmax, no maximum is subtracted": Slip(SOFTMAX, ("z += expf(row[c] - top)", "z += expf(row[c])"), by_rows(softmax, X + 100, 32), "wrong-value", (7,), "computes exp(99.6981)"),
    "softmax, the maximum starts at 0": Slip(SOFTMAX, ("-INFINITY", "0"), by_rows(softmax, X - 200, 32), "wrong-identity", (3,), "identity of max is -inf"),
    "softmax, the sum is shuffled down": Slip(SOFTMAX, ("z += __shfl_xor", "z += __shfl_down"), ON_SOFTMAX, "missed-input", (8, 9), "only 77 of the 80"),
    "softmax, the maximum is shuffled down": Slip(SOFTMAX, ("top, __shfl_xor", "top, __shfl_down"), ON_SOFTMAX, "missed-input", (5, 7), "has the whole maximum"),
    "softmax, too few shuffles": Slip(SOFTMAX, ("16; d; d /= 2) z", "8; d; d /= 2) z"), ON_SOFTMAX, "missed-input", (8,), "each power of two below 32"),
    "softmax, the sum stops early": Slip(SOFTMAX, ("c < cols; c += 32) z", "c < 64; c += 32) z"), ON_SOFTMAX, "missed-input", (7,), "x[0, 64..79]. This line loads"),
    "softmax, padded with 0": Slip(PADDED_SOFTMAX, ("-INFINITY", "0.0f"), by_rows(softmax, SHORT, 64), "wrong-identity", (4, 8), "The value 0 from this line"),
    "softmax, the tree stops early": Slip(PADDED_SOFTMAX, ("h > 0", "h > 1"), by_rows(softmax, SHORT, 64), "missed-input", (11,), "another turn"),
    "online softmax, the loop does not rescale": Slip(ONLINE, ("d * __expf(m - next)", "d"), ON_SOFTMAX, "wrong-value", (6,), "versions of the maximum"),
    "online softmax, the merge does not rescale": Slip(ONLINE, ("d * __expf(m - both) + d2 * __expf(m2 - both)", "d + d2"), ON_SOFTMAX, "wrong-value", (12,), "versions of the maximum"),
    "online softmax, shuffled down": Slip(ONLINE, ("xor_sync(~0u, m, k), d2 = __shfl_xor", "down_sync(~0u, m, k), d2 = __shfl_down"), ON_SOFTMAX, "missed-input", (10, 15), "combines with itself"),
    "online softmax, idle lanes": Slip(ONLINE, ("-1e30f", "-INFINITY"), by_rows(softmax, X[:, :7], 32), "wrong-value", (3, 12), "start value from line 3"),
    "rms, divided by the block": Slip(RMS, ("total / hidden", "total / blockDim.x"), ON_RMS, "wrong-value", (10,), "divisor 64. With 80"),
    "rms, a warp's sum": Slip(RMS, ("warps[0] + warps[1]", "warps[t / 32]"), ON_RMS, "missed-input", (9,), "Each warp has a part"),
    "rms, no root": Slip(RMS, ("rsqrtf(mean + eps)", "1 / (mean + eps)"), ON_RMS, "wrong-value", (11,), "the square root of"),
    "rms, the root for its inverse": Slip(RMS, ("rsqrtf", "sqrtf"), ON_RMS, "wrong-value", (11,), "rsqrt in place of sqrt"),
    "rms, a row of zeros": Slip(RMS, ("mean + eps", "mean"), by_rows(rms_norm, X * np.float32([[1], [0]]), 64, 1e-6), "wrong-value", (11,), "computes rsqrt(0)"),
    "rms, every thread adds eps": Slip(RMS, ("ss = 0.f", "ss = eps"), by_rows(rms_norm, X / 10000, 64, 1e-6), "wrong-identity", (4,), "64 times"),
    "layer norm, idle work-items deviate": Slip(LAYER, ("l < n ? v - mu : 0.0f", "v - mu"), ON_LAYER, "wrong-identity", (5, 6), "where there is no input"),
    "layer norm, divided by n - 1": Slip(LAYER, ("var /= n", "var /= n - 1"), ON_LAYER, "wrong-value", (7,), "divisor 49. With 50"),
    "layer norm, a sub-group's mean": Slip(LAYER, ("work_group_reduce_add(v)", "sub_group_reduce_add(v)"), ON_LAYER, "missed-input", (4,), "Each sub-group has a part"),
    "layer norm, a negative variance": Slip(LAYER, ("dev * dev);\n  var /= n;", "v * v) / n;\n  var -= mu * mu;"), by_rows(layer_norm, SHORT / 4 + 3000, 64), "wrong-value", (6, 7), "of about 9e+06 cancel"),
    "quantise, no absolute value": Slip(QUANTISE, ("fabs(x[first + i])", "x[first + i]"), ON_QUANTISE, "wrong-value", (5,), "the absolute value of each"),
    "argmax, a tie in the tree": Slip(ARGMAX, ("place[t + s] < place[t]", "false"), position(peaks(5, 34), "argmax", 32), "wrong-value", (9,), "x[5] meets x[34]"),
    "argmax, a tie in the loop": Slip(ARGMAX, ("x[i] > best", "x[i] >= best"), position(peaks(5, 37), "argmax", 32, True), "wrong-value", (5,), "x[5] meets x[37]"),
    "argmax, the place stays behind": Slip(ARGMAX, ("place[t] = place[t + s];", ""), position(peaks(45), "argmax", 32), "wrong-value", (9, 10, 11), "never takes the position 45"),
    "argmax, the thread for the place": Slip(ARGMAX, ("where = i", "where = t"), position(peaks(45), "argmax", 32), "wrong-value", (5,), "never takes the position 45"),
    "argmax, starts at 0": Slip(ARGMAX, ("INT_MIN", "0"), position(SIGNED - 100, "argmax", 32), "wrong-identity", (3,), "cannot beat it on line 5"),
    "argmin, a tie between places": Slip(ARGMIN_OF_PLACES, ("]] < x", "]] <= x"), position(peaks(9, 70, height=-99), "argmin", 128), "wrong-value", (7,), "x[9] meets x[70]"),
    "tiles, the carry is replaced": Slip(TILES, ("carry +=", "carry ="), ON_TILES, "missed-input", (10,), "x[0..31]. That is missing from the carry"),
    "tiles, the carry is replaced, known values": Slip(TILES, ("carry +=", "carry ="), KNOWN_TILES, "missed-input", (10,), "x[0..31]. That is missing from the carry"),
    "tiles, each lane carries its own": Slip(TILES, ("__shfl_sync(~0u, v, 31)", "v"), ON_TILES, "missed-input", (10,), "x[1..31]. That is missing from the carry"),
    "tiles, the carry counts twice": Slip(TILES, ("(~0u, v, 31)", "(~0u, carry + v, 31)"), ON_TILES, "repeated-input", (10,), "32 inputs more than once"),
    "tiles, the carry lacks the last input": Slip(EXCLUSIVE_TILES, ("sum + own", "sum"), ON_OFFSETS, "missed-input", (12,), "x[63]. That is missing from the carry that work-item 63"),
    "tiles, the carry lacks earlier tiles": Slip(EXCLUSIVE_TILES, ("sum + own", "before + own"), ON_OFFSETS, "missed-input", (12,), "x[0..63]. That is missing from the carry"),
    "every group adds the start": Slip(BIASED, ("g == 0", "get_local_id(0) == 0"), ON_BIASED, "wrong-identity", (3,), "1000 gets into the sum 3 times"),
    "every group adds the start, known values": Slip(BIASED, ("g == 0", "get_local_id(0) == 0"), KNOWN_BIASED, "wrong-identity", (3,), "1000 gets into the sum 3 times"),
    "compaction, a lane counts itself": Slip(COMPACT, ("(1u << lane)", "(2u << lane)"), launch(SIGNED, KEPT, 1, 32, 96, start=0), "wrong-value", (6,), "puts 45 into y[1]"),
    "compaction, an inclusive scan": Slip(COMPACT_BY_SCAN, ("count[l] - 1", "count[l]"), launch(SIGNED, KEPT, 1, 96, 96, start=0), "wrong-value", (11,), "an exclusive scan"),
    "compaction, a cell stays empty": Slip(COMPACT, ("(1u << lane)", "(2u << lane)"), WITH_GAP, "wrong-value", (6,), "puts 45 into y[1]"),
    "helpers, the warp's for the block's": Slip(HELPERS, ("blockAll(s, Add(), 0.f)", "warpAll(s, Add())"), AS_SOFTMAX, "missed-input", (28,), "Each warp has a part of its own"),
    "helpers, shuffled down": Slip(HELPERS, ("shfl_xor", "shfl_down"), AS_SOFTMAX, "missed-input", (3, 22, 25), "holds no input at all"),
    "helpers, the maximum for the sum": Slip(HELPERS, ("s, Add()", "s, Max()"), AS_SOFTMAX, "wrong-value", (16, 28), "two parts of a sum"),
    "helpers, the sum is overwritten": Slip(HELPERS, ("s += out", "s = out"), AS_SOFTMAX, "missed-input", (26,), "lacks 16 inputs"),
    "helpers, the inputs are added": Slip(HELPERS, ("s += out[j]", "s += in[j]"), AS_SOFTMAX, "wrong-value", (26,), "what line 25 computes"),
    "trees, each takes its own cell": Slip(TWO_TREES, ("a[0] / N", "a[tid] / N"), AS_LAYER, "missed-input", (15,), "has the whole sum, from line 12"),
    "trees, the other array": Slip(TWO_TREES, ("b[0] / N", "a[0] / N"), AS_LAYER, "wrong-value", (25,), "takes the total 26.5"),
    "trees, no division": Slip(TWO_TREES, ("b[0] / N", "b[0]"), AS_LAYER, "wrong-value", (25,), "1 / 80"),
    "trees, the mean is not subtracted": Slip(TWO_TREES, ("(p[i] - mean) * (p[i] - mean)", "p[i] * p[i]"), AS_LAYER, "wrong-value", (18,), "the square of what line 27 computes"),
    "trees, the sum for the mean": Slip(TWO_TREES, ("a[0] / N", "a[0]"), AS_LAYER, "wrong-value", (15, 18), "1 / 80 of that sum"),
    "softmax, the results lack the maximum": Slip(SOFTMAX, ("= expf(row[c] - top) *", "= expf(row[c]) *"), ON_SOFTMAX, "wrong-value", (11,), "from the input alone"),
    "trees, the first sum goes on": Slip(TWO_TREES, ("q = 0.0f", "q = s"), AS_LAYER, "wrong-identity", (16,), "a part of an earlier sum"),
    "trees, every group loads the first row": Slip(TWO_TREES, ("s += p[i]", "s += src[i]"), AS_LAYER, "wrong-value", (8,), "needs that over x[1, 0..79]"),
    "trees, a short stride": Slip(TWO_TREES, ("i += 64)\n        q", "i += 32)\n        q"), AS_LAYER, "repeated-input", (17, 18), "48 inputs more than once"),
    "trees, a variance in half": Slip(TWO_TREES, ("const float rstd", "const half rstd"), by_rows(layer_norm, X, 64), "wrong-value", (25,), "float16"),
    "pairs, the place is not shuffled": Slip(PAIR, ("__shfl_down_sync(~0u, id, o)", "id"), ON_PAIR, "wrong-value", (7, 8), "never takes the position"),
    "pairs, too few shuffles": Slip(PAIR, ("o = 16", "o = 8"), ON_PAIR, "missed-input", (5,), "never reaches the thread that stores"),
    "mean, by the warp's size": Slip(MEAN, ("v / n", "v / 32"), launch(FLAT, {"op": "mean"}, 3, 64, 160, out=FLAT[:1], start=0), "wrong-value", (5,), "With 160 in its place"),
    "mean, from lane 1": Slip(MEAN, ("32 == 0", "32 == 1"), launch(FLAT, FLAT.mean(keepdims=True), 3, 64, 160, start=0), "missed-input", (6,), "thread 0 of block 0 that has the whole"),
    "lengths, the roots of parts": Slip(LENGTHS, ("add(s);\n  float norm = sqrt(s)", "add(sqrt(s));\n  float norm = s"), ON_LENGTHS, "wrong-value", (4,), "sqrt of the whole sum"),
    "lengths, no root": Slip(LENGTHS, ("sqrt(s)", "s"), ON_LENGTHS, "wrong-value", (5, 6), "is the square root of it"),
}  # fmt: skip
