// A half is scaled to a bin and clamped, one too high.
// arch: sm_80
// flags: --block 64
// bug: out_of_bounds
#include <cuda_fp16.h>

extern "C" __global__ void kernel(const __half *in, int *out) {
    __shared__ int bins[64];
    bins[threadIdx.x] = 0;
    __syncthreads();
    const float place = floorf((__half2float(in[threadIdx.x]) + 4.0f) * 8.0f);
#ifdef FIXED
    atomicAdd(&bins[(int)fminf(fmaxf(place, 0.0f), 63.0f)], 1);
#else
    atomicAdd(&bins[(int)fminf(fmaxf(place, 0.0f), 64.0f)], 1);  // culprit
#endif
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x];
}
