// A consumer on one stream spins on a volatile flag that a producer on another sets with no fence before it.
// arch: sm_80
// flags: capture
// bug: global_race
#include "hopper.cuh"

__device__ volatile int ready;

__global__ void produce(float *data) {
    data[threadIdx.x] = threadIdx.x;  // culprit
    __syncthreads();
    if (threadIdx.x) return;
#ifdef FIXED
    __threadfence();
#endif
    ready = 1;
}
extern "C" __global__ void kernel(const float *data, float *out) {
    if (threadIdx.x == 0) {
        while (!ready) {}
        __threadfence();
    }
    __syncthreads();
    out[blockIdx.x * 48 + threadIdx.x] = data[threadIdx.x];  // culprit
}

int main() {
    float *data = device_zeros<float>(128), *out = device_zeros<float>(96);
    cudaStream_t one, two;
    check(cudaStreamCreate(&one));
    check(cudaStreamCreate(&two));
    kernel<<<2, 48, 0, one>>>(data, out);
    produce<<<1, 128, 0, two>>>(data);
    return finish();
}
