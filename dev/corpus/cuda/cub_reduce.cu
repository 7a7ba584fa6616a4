// A sum in two kernels: one partial sum per CTA, then one CTA for the rest.
#include "program.cuh"
#include <cub/device/device_reduce.cuh>

int main(int argc, char **argv) {
    int count = read_sizes(argc, argv, 1, "expected COUNT")[0];
    int *input = device_array<int>(count), *output = device_array<int>(1);
    size_t bytes = 0;
    require(cub::DeviceReduce::Sum(nullptr, bytes, input, output, count) == cudaSuccess, "the size query failed");
    char *workspace = device_array<char>(bytes);
    require(cub::DeviceReduce::Sum(workspace, bytes, input, output, count) == cudaSuccess, "the launch failed");
    return cudaDeviceSynchronize() != cudaSuccess;
}
