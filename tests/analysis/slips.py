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
    "softmax, no maximum is subtracted": Slip(SOFTMAX, ("z += expf(row[c] - top)", "z += expf(row[c])"), by_rows(softmax, X + 100, 32), "wrong-value", (7,), ""),
    "softmax, the maximum starts at 0": Slip(SOFTMAX, ("-INFINITY", "0"), by_rows(softmax, X - 200, 32), "wrong-identity", (3,), ""),
    "softmax, the sum is shuffled down": Slip(SOFTMAX, ("z += __shfl_xor", "z += __shfl_down"), ON_SOFTMAX, "missed-input", (8, 9), ""),
    "softmax, the maximum is shuffled down": Slip(SOFTMAX, ("top, __shfl_xor", "top, __shfl_down"), ON_SOFTMAX, "missed-input", (5, 7), ""),
    "softmax, too few shuffles": Slip(SOFTMAX, ("16; d; d /= 2) z", "8; d; d /= 2) z"), ON_SOFTMAX, "missed-input", (8,), ""),
    "softmax, the sum stops early": Slip(SOFTMAX, ("c < cols; c += 32) z", "c < 64; c += 32) z"), ON_SOFTMAX, "missed-input", (7,), ""),
    "softmax, padded with 0": Slip(PADDED_SOFTMAX, ("-INFINITY", "0.0f"), by_rows(softmax, SHORT, 64), "wrong-identity", (4, 8), ""),
    "softmax, the tree stops early": Slip(PADDED_SOFTMAX, ("h > 0", "h > 1"), by_rows(softmax, SHORT, 64), "missed-input", (11,), ""),
    "online softmax, the loop does not rescale": Slip(ONLINE, ("d * __expf(m - next)", "d"), ON_SOFTMAX, "wrong-value", (6,), ""),
    "online softmax, the merge does not rescale": Slip(ONLINE, ("d * __expf(m - both) + d2 * __expf(m2 - both)", "d + d2"), ON_SOFTMAX, "wrong-value", (12,), ""),
    "online softmax, shuffled down": Slip(ONLINE, ("xor_sync(~0u, m, k), d2 = __shfl_xor", "down_sync(~0u, m, k), d2 = __shfl_down"), ON_SOFTMAX, "missed-input", (10, 15), ""),
    "online softmax, idle lanes": Slip(ONLINE, ("-1e30f", "-INFINITY"), by_rows(softmax, X[:, :7], 32), "wrong-value", (3, 12), ""),
    "rms, divided by the block": Slip(RMS, ("total / hidden", "total / blockDim.x"), ON_RMS, "wrong-value", (10,), ""),
    "rms, a warp's sum": Slip(RMS, ("warps[0] + warps[1]", "warps[t / 32]"), ON_RMS, "missed-input", (9,), ""),
    "rms, no root": Slip(RMS, ("rsqrtf(mean + eps)", "1 / (mean + eps)"), ON_RMS, "wrong-value", (11,), ""),
    "rms, the root for its inverse": Slip(RMS, ("rsqrtf", "sqrtf"), ON_RMS, "wrong-value", (11,), ""),
    "rms, a row of zeros": Slip(RMS, ("mean + eps", "mean"), by_rows(rms_norm, X * np.float32([[1], [0]]), 64, 1e-6), "wrong-value", (11,), ""),
    "rms, every thread adds eps": Slip(RMS, ("ss = 0.f", "ss = eps"), by_rows(rms_norm, X / 10000, 64, 1e-6), "wrong-identity", (4,), ""),
    "layer norm, idle work-items deviate": Slip(LAYER, ("l < n ? v - mu : 0.0f", "v - mu"), ON_LAYER, "wrong-identity", (5, 6), ""),
    "layer norm, divided by n - 1": Slip(LAYER, ("var /= n", "var /= n - 1"), ON_LAYER, "wrong-value", (7,), ""),
    "layer norm, a sub-group's mean": Slip(LAYER, ("work_group_reduce_add(v)", "sub_group_reduce_add(v)"), ON_LAYER, "missed-input", (4,), ""),
    "layer norm, a negative variance": Slip(LAYER, ("dev * dev);\n  var /= n;", "v * v) / n;\n  var -= mu * mu;"), by_rows(layer_norm, SHORT / 4 + 3000, 64), "wrong-value", (6, 7), ""),
    "quantise, no absolute value": Slip(QUANTISE, ("fabs(x[first + i])", "x[first + i]"), ON_QUANTISE, "wrong-value", (5,), ""),
    "argmax, a tie in the tree": Slip(ARGMAX, ("place[t + s] < place[t]", "false"), position(peaks(5, 34), "argmax", 32), "wrong-value", (9,), ""),
    "argmax, a tie in the loop": Slip(ARGMAX, ("x[i] > best", "x[i] >= best"), position(peaks(5, 37), "argmax", 32, True), "wrong-value", (5,), ""),
    "argmax, the place stays behind": Slip(ARGMAX, ("place[t] = place[t + s];", ""), position(peaks(45), "argmax", 32), "wrong-value", (9, 10, 11), ""),
    "argmax, the thread for the place": Slip(ARGMAX, ("where = i", "where = t"), position(peaks(45), "argmax", 32), "wrong-value", (5,), ""),
    "argmax, starts at 0": Slip(ARGMAX, ("INT_MIN", "0"), position(SIGNED - 100, "argmax", 32), "wrong-identity", (3,), ""),
    "argmin, a tie between places": Slip(ARGMIN_OF_PLACES, ("]] < x", "]] <= x"), position(peaks(9, 70, height=-99), "argmin", 128), "wrong-value", (7,), ""),
    "tiles, the carry is replaced": Slip(TILES, ("carry +=", "carry ="), ON_TILES, "missed-input", (10,), ""),
    "tiles, the carry is replaced, known values": Slip(TILES, ("carry +=", "carry ="), KNOWN_TILES, "missed-input", (10,), ""),
    "tiles, each lane carries its own": Slip(TILES, ("__shfl_sync(~0u, v, 31)", "v"), ON_TILES, "missed-input", (10,), ""),
    "tiles, the carry counts twice": Slip(TILES, ("(~0u, v, 31)", "(~0u, carry + v, 31)"), ON_TILES, "repeated-input", (10,), ""),
    "tiles, the carry lacks the last input": Slip(EXCLUSIVE_TILES, ("sum + own", "sum"), ON_OFFSETS, "missed-input", (12,), ""),
    "tiles, the carry lacks earlier tiles": Slip(EXCLUSIVE_TILES, ("sum + own", "before + own"), ON_OFFSETS, "missed-input", (12,), ""),
    "every group adds the start": Slip(BIASED, ("g == 0", "get_local_id(0) == 0"), ON_BIASED, "wrong-identity", (3,), ""),
    "every group adds the start, known values": Slip(BIASED, ("g == 0", "get_local_id(0) == 0"), KNOWN_BIASED, "wrong-identity", (3,), ""),
    "compaction, a lane counts itself": Slip(COMPACT, ("(1u << lane)", "(2u << lane)"), launch(SIGNED, KEPT, 1, 32, 96, start=0), "wrong-value", (6,), ""),
    "compaction, an inclusive scan": Slip(COMPACT_BY_SCAN, ("count[l] - 1", "count[l]"), launch(SIGNED, KEPT, 1, 96, 96, start=0), "wrong-value", (11,), ""),
}  # fmt: skip
