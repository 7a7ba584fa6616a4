// A prefix sum in one pass: each CTA looks back at the sums that earlier CTAs publish.
#include "program.cuh"
#include <algorithm>
#include <cub/device/device_scan.cuh>

// A capture runs no kernel, so the host repeats what CUB's first kernel does: it marks each tile's status as not yet
// published, after a warp's worth of padding.
static void write_initial_statuses(char *workspace, size_t bytes) {
    struct Status {
        unsigned state;
        int sum;
    };
    std::vector<Status> statuses(bytes / sizeof(Status), {cub::SCAN_TILE_INVALID, 0});
    std::fill_n(statuses.begin(), 32, Status{cub::SCAN_TILE_OOB, 0});
    cudaMemcpy(workspace, statuses.data(), statuses.size() * sizeof(Status), cudaMemcpyHostToDevice);
}

int main(int argc, char **argv) {
    int count = read_sizes(argc, argv, 1, "expected COUNT")[0];
    int *input = device_array<int>(count), *output = device_array<int>(count);
    size_t bytes = 0;
    require(cub::DeviceScan::ExclusiveSum(nullptr, bytes, input, output, count) == cudaSuccess,
            "the size query failed");
    char *workspace = device_array<char>(bytes);
    write_initial_statuses(workspace, bytes);
    require(cub::DeviceScan::ExclusiveSum(workspace, bytes, input, output, count) == cudaSuccess, "the launch failed");
    return cudaDeviceSynchronize() != cudaSuccess;
}
