// Uses the lab's stand-ins for Thrust and CUB. test_headers.py has what it must print.
#include <cub/cub.cuh>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

struct Square : thrust::unary_function<int, int> { __device__ int operator()(int x) const { return x * x; } };
struct AddTo { template <class Row> __device__ void operator()(Row row) { thrust::get<1>(row) += thrust::get<0>(row); } };
__global__ void twice(int *x) { x[threadIdx.x] *= 2; }
void show(const char *name, thrust::host_vector<int> values) {
    printf("%s", name);
    for (int value : values) printf(" %d", value);
    printf("\n");
}

int main() {
    thrust::device_vector<int> x(5), y(5, 7);
    thrust::sequence(x.begin(), x.end(), 1);
    x[1] = -4, x[2] += 6;
    int *raw = thrust::raw_pointer_cast(x.data());
    twice<<<1, 5>>>(raw);
    show("x", x);
    printf("sum %d %d\n", thrust::reduce(x.begin(), x.end()), thrust::reduce(thrust::device, raw, raw + 5, -99, thrust::maximum<int>()));
    printf("squares %d %d\n", thrust::transform_reduce(x.begin(), x.end(), Square(), 0, thrust::plus<int>()),
           thrust::inner_product(x.begin(), x.end(), y.begin(), 0));
    printf("extremes %d %d\n", (int)*thrust::min_element(x.begin(), x.end()), int(thrust::max_element(x.begin(), x.end()) - x.begin()));
    thrust::exclusive_scan(x.begin(), x.end(), y.begin(), 100), show("exclusive", y);
    thrust::inclusive_scan(x.rbegin(), x.rend(), y.rbegin()), show("backwards", y);
    thrust::transform(x.begin(), x.end(), y.begin(), [] __device__ (int v) { return int(v > 0); }), show("flags", y);
    thrust::device_vector<int> keys(5), sums(5);
    sums.resize(thrust::reduce_by_key(y.begin(), y.end(), x.begin(), keys.begin(), sums.begin()).second - sums.begin());
    show("by key", sums);
    auto rows = thrust::make_zip_iterator(thrust::make_tuple(x.begin(), y.begin()));
    thrust::for_each(rows, rows + 5, AddTo()), show("rows", y);
    thrust::sort(y.begin(), y.end(), thrust::greater<int>()), show("sorted", y);
    thrust::device_vector<int> many(5000, 1);
    thrust::inclusive_scan(many.begin(), many.end(), many.begin());
    printf("long %d\n", thrust::equal(many.begin(), many.end(), thrust::make_counting_iterator(1)));
    thrust::device_vector<float> large(64, 1);
    large[0] = 1 << 24;
    printf("tree %d\n", thrust::reduce(large.begin(), large.end()) > 1 << 24);

    void *storage = nullptr;
    size_t bytes = 0;
    int *out = y.data().get();
    cub::KeyValuePair<int, int> *best;
    cub::DeviceReduce::Sum(storage, bytes, raw, out, 5);
    cudaMalloc(&storage, bytes), cudaMallocManaged(&best, sizeof *best);
    cub::DeviceScan::ExclusiveSum(storage, bytes, raw, out, 5), show("cub scan", y);
    cub::DeviceScan::InclusiveSum(storage, bytes, out, 5), show("in place", y);
    cub::DeviceReduce::Sum(storage, bytes, raw, out, 5), cub::DeviceReduce::Min(storage, bytes, raw, out + 1, 5);
    cub::DeviceReduce::Reduce(storage, bytes, raw, out + 2, 5, cub::Max(), 0), show("cub", y);
    cub::DeviceReduce::ArgMax(storage, bytes, raw, best, 5), cudaDeviceSynchronize();
    printf("best %d %d\n", best->key, best->value);
    thrust::fill(x.begin(), x.end(), 3);
}
