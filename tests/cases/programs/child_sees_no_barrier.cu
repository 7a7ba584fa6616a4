// Each thread fills a row of a heap block, and one of them launches a child that reads all rows.
// arch: sm_90
// nvcc: -rdc=true -lcudadevrt
// flags: capture
// bug: global_race
#include "hopper.cuh"

constexpr int ROWS = 64;
struct Scale { char shift; double factor; };

__global__ void sum(const float *rows, Scale scale, float *total) {
    atomicAdd(total, rows[threadIdx.x + scale.shift] * scale.factor);
}

__global__ void release(float *rows) { free(rows); }

extern "C" __global__ void kernel(float *total) {
    __shared__ float *rows;
    if (threadIdx.x == 0) rows = (float *)malloc((ROWS + 1) * sizeof(float));
    __syncthreads();
    rows[threadIdx.x + 1] = threadIdx.x;  // culprit
#ifdef FIXED
    __syncthreads();
#endif
    if (threadIdx.x != 0) return;
    sum<<<1, ROWS>>>(rows, Scale{1, 0.5}, total);
    release<<<1, 1, 0, cudaStreamTailLaunch>>>(rows);
}

int main() {
    kernel<<<1, ROWS>>>(device_zeros<float>(1));
    return finish();
}
