// Correct: the last CTA to count itself in sums up and resets the counter for the next launch.
// arch: sm_80
// flags: capture
// bug: none
#include "hopper.cuh"

extern "C" __global__ void kernel(float *partial, unsigned *count, float *total) {
    partial[blockIdx.x] = blockIdx.x;
    __threadfence();
    if (atomicAdd(count, 1) != gridDim.x - 1) return;
    __threadfence();
    *total += partial[0] + partial[1] + partial[2];
    *count = 0;
}

int main() {
    float *partial = device_zeros<float>(3), *total = device_zeros<float>(1);
    unsigned *count = device_zeros<unsigned>(1);
    for (int step = 0; step < 50; step++) kernel<<<3, 1>>>(partial, count, total);
    return finish();
}
