// Correct: a block compacts its positive inputs, at places that a scan in shared memory gives.
// arch: sm_80
// flags: --block 128 --grid 2
// bug: none
extern "C" __global__ void kernel(const int *in, int *out) {
    __shared__ int sums[128];
    const int t = threadIdx.x, value = in[blockIdx.x * 128 + t];
    sums[t] = value > 0;
    __syncthreads();
    for (int distance = 1; distance < 128; distance *= 2) {
        const int more = t >= distance ? sums[t - distance] : 0;
        __syncthreads();
        sums[t] += more;
        __syncthreads();
    }
    if (value > 0) out[blockIdx.x * 128 + sums[t] - 1] = value;
}
