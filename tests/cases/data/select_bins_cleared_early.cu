// A radix select counts a digit in each round, and one thread picks the bin. The others clear the bins meanwhile.
// arch: sm_80
// flags: --block 256 --arg 2=10
// bug: shared_race
extern "C" __global__ void kernel(const unsigned *keys, unsigned *out, int k) {
    __shared__ int bins[16], left;
    __shared__ unsigned prefix;
    const unsigned t = threadIdx.x, key = keys[t];
    if (t == 0) prefix = 0, left = k;
    for (int shift = 28; shift >= 16; shift -= 4) {
        if (t >= 240) bins[t - 240] = 0;  // culprit
        __syncthreads();
        if (key >> shift >> 4 == prefix) atomicAdd(&bins[key >> shift & 15], 1);
        __syncthreads();
        if (t == 0) {
            int bin = 15;
            while (bin && bins[bin] < left) left -= bins[bin--];  // culprit
            prefix = prefix << 4 | bin;
        }
#ifdef FIXED
        __syncthreads();
#endif
    }
    __syncthreads();
    out[t] = key >> 16 >= prefix;
}
