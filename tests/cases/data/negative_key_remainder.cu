// The remainder of a signed key is negative if the key is, and its bin then lies before the table.
// arch: sm_90
// flags: --block 64
// bug: out_of_bounds
constexpr int BINS = 56;

extern "C" __global__ void kernel(const int *keys, int *counts) {
    __shared__ int bins[BINS];
    if (threadIdx.x < BINS) bins[threadIdx.x] = 0;
    __syncthreads();
    int bin = keys[threadIdx.x] % BINS;
#ifdef FIXED
    if (bin < 0) bin += BINS;
#endif
    atomicAdd(&bins[bin], 1);  // culprit
    __syncthreads();
    if (threadIdx.x < BINS) counts[threadIdx.x] = bins[threadIdx.x];
}
