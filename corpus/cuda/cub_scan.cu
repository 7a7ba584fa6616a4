// A prefix sum in one pass: each CTA looks back at the sums that earlier CTAs publish.
#include "program.cuh"
#include <cub/device/device_scan.cuh>

int main(int argc, char **argv) {
    int count = read_sizes(argc, argv, 1, "expected COUNT")[0];
    int *input = device_array<int>(count), *output = device_array<int>(count);
    size_t bytes = 0;
    require(cub::DeviceScan::ExclusiveSum(nullptr, bytes, input, output, count) == cudaSuccess,
            "the size query failed");
    char *workspace = device_array<char>(bytes);
    require(cub::DeviceScan::ExclusiveSum(workspace, bytes, input, output, count) == cudaSuccess, "the launch failed");
    return cudaDeviceSynchronize() != cudaSuccess;
}
