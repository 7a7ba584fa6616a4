// Each thread counts in a column of its own, which is rotated by the bin. The wrong mask gives two threads one column.
// arch: sm_90
// flags: --block 64
// bug: shared_race
constexpr int BINS = 16, THREADS = 64;
#ifdef FIXED
constexpr int MASK = THREADS - 1;
#else
constexpr int MASK = THREADS - 2;
#endif

extern "C" __global__ void kernel(const unsigned *keys, unsigned *totals) {
    __shared__ unsigned short counts[BINS][THREADS];
    for (int bin = 0; bin < BINS; bin++) counts[bin][threadIdx.x] = 0;
    __syncthreads();
    for (int round = 0; round < 2; round++) {
        unsigned bin = keys[round * THREADS + threadIdx.x] >> 28;
        counts[bin][(threadIdx.x + bin) & MASK]++;  // culprit
    }
    __syncthreads();
    totals[threadIdx.x] = counts[threadIdx.x % BINS][threadIdx.x];
}
