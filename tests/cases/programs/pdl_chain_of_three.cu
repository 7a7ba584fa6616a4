// The third kernel prefetches the first one's output before its wait, and the second triggers before its own.
// arch: sm_90
// flags: capture
// bug: global_race
#include "hopper.cuh"

__global__ void first(float *residual, float *) {
    cudaTriggerProgrammaticLaunchCompletion();
    residual[threadIdx.x] = threadIdx.x;  // culprit
}
__global__ void second(float *residual, float *hidden) {
#ifdef FIXED
    cudaGridDependencySynchronize();
#endif
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    hidden[threadIdx.x] = 2 * residual[threadIdx.x];
}
extern "C" __global__ void kernel(float *residual, float *hidden) {
    const float skip = residual[threadIdx.x];  // culprit
    cudaGridDependencySynchronize();
    hidden[threadIdx.x] += skip;
}

int main() {
    float *residual = device_zeros<float>(64), *hidden = device_zeros<float>(64);
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, 64, 0, 0, &early, 1};
    for (auto function : {first, second, kernel}) check(cudaLaunchKernelEx(&config, function, residual, hidden));
    return finish();
}
