// Threads sum probabilities into a table, and each searches it for a random number. The last round lacks its barrier.
// arch: sm_90
// flags: --block 128 --grid 2
// bug: shared_race
constexpr int SIZE = 128;

extern "C" __global__ void kernel(const float *probabilities, const float *randoms, int *samples) {
    __shared__ float sums[SIZE];
    int own = threadIdx.x, item = blockIdx.x * SIZE + own;
    sums[own] = probabilities[item];
    for (int distance = 1; distance < SIZE; distance *= 2) {
        __syncthreads();
        float before = own >= distance ? sums[own - distance] : 0;
        __syncthreads();
        sums[own] += before;  // culprit
    }
#ifdef FIXED
    __syncthreads();
#endif
    int low = 0, high = SIZE - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sums[middle] < randoms[item]) low = middle + 1;  // culprit
        else high = middle;
    }
    samples[item] = low;
}
