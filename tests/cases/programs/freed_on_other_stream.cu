// A pool's memory is freed on one stream while a kernel on another still reads it.
// arch: sm_80
// flags: capture
// bug: global_race
#include "hopper.cuh"

extern "C" __global__ void kernel(const float *in, float *out) { out[threadIdx.x] = in[threadIdx.x]; }  // culprit

int main() {
    float *in, *out = device_zeros<float>(32);
    cudaStream_t owner, user;
    cudaEvent_t event;
    check(cudaStreamCreate(&owner));
    check(cudaStreamCreate(&user));
    check(cudaEventCreate(&event));
    check(cudaMallocAsync(&in, 32 * sizeof(float), owner));
    check(cudaEventRecord(event, owner));
    check(cudaStreamWaitEvent(user, event));
    kernel<<<1, 32, 0, user>>>(in, out);
#ifdef FIXED
    check(cudaEventRecord(event, user));
    check(cudaStreamWaitEvent(owner, event));
#endif
    check(cudaFreeAsync(in, owner));
    return finish();
}
