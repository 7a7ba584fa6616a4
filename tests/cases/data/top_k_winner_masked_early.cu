// Top-k by repeated maximum. The winner's score is struck out while other warps may still be looking for the next.
// arch: sm_80
// flags: --block 64 --grid 2 --arg 2=4
// bug: shared_race
extern "C" __global__ void kernel(const float *in, int *out, int k) {
    __shared__ float scores[64];
    scores[threadIdx.x] = in[blockIdx.x * 64 + threadIdx.x];
    __syncthreads();
    for (int round = 0; round < k; round++) {
        int best = 0;
        float top = scores[0];
        for (int e = 1; e < 64; e++)
            if (scores[e] > top) top = scores[e], best = e;  // culprit
#ifdef FIXED
        __syncthreads();
#endif
        if (threadIdx.x == 0) out[blockIdx.x * k + round] = best, scores[best] = -1e30f;  // culprit
        __syncthreads();
    }
}
