// Two steps of a radix sort. The keys with a 1 go behind all those with a 0, but their rank lacks the earlier warps.
// arch: sm_90
// flags: --block 128 --grid 2
// bug: shared_race
constexpr int THREADS = 128, WARPS = THREADS / 32;

extern "C" __global__ void kernel(unsigned *keys) {
    __shared__ unsigned sorted[THREADS], ones_in_warp[WARPS];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned key = keys[blockIdx.x * THREADS + threadIdx.x];
    for (int bit = 0; bit < 2; bit++) {
        bool is_one = key >> bit & 1;
        unsigned ballot = __ballot_sync(~0u, is_one);
        if (lane == 0) ones_in_warp[warp] = __popc(ballot);
        __syncthreads();
        int rank_in_warp = __popc(ballot & ((1u << lane) - 1)), ones_before = rank_in_warp, zeros = THREADS;
        for (int other = 0; other < WARPS; other++) {
            ones_before += other < warp ? ones_in_warp[other] : 0;
            zeros -= ones_in_warp[other];
        }
#ifdef FIXED
        int rank = ones_before;
#else
        int rank = rank_in_warp;
#endif
        sorted[is_one ? zeros + rank : threadIdx.x - ones_before] = key;  // culprit
        __syncthreads();
        key = sorted[threadIdx.x];
    }
    keys[blockIdx.x * THREADS + threadIdx.x] = key;
}
