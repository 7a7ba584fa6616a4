// A block compacts its positive inputs by ballots. Each warp adds up the counts of those before it, which they may not
// have stored yet.
// arch: sm_80
// flags: --block 128 --grid 2
// bug: shared_race
extern "C" __global__ void kernel(const int *in, int *out) {
    __shared__ int counts[4];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int value = in[blockIdx.x * 128 + threadIdx.x];
    const unsigned kept = __ballot_sync(~0u, value > 0);
    if (lane == 0) counts[warp] = __popc(kept);  // culprit
#ifdef FIXED
    __syncthreads();
#endif
    int before = __popc(kept & ((1u << lane) - 1));
    for (int other = 0; other < warp; other++) before += counts[other];  // culprit
    if (value > 0) out[blockIdx.x * 128 + before] = value;
}
