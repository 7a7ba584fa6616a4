// `rotate` has a race unless the host sets `synchronized`, which it does if the environment has SYNCHRONIZED.
#include <cstdlib>

__device__ int synchronized;

__global__ void rotate(int *data) {
    __shared__ int stage[64];
    stage[threadIdx.x] = data[threadIdx.x];
    if (synchronized) __syncthreads();
    data[threadIdx.x] = stage[(threadIdx.x + 1) % 64];
}

extern "C" void run_library(int *data) {
    if (!data) cudaMalloc(&data, 64 * sizeof *data);
    int value = getenv("SYNCHRONIZED") != nullptr;
    cudaMemcpyToSymbol(synchronized, &value, sizeof value);
    rotate<<<1, 64>>>(data);
}
