// Items below the pivot fill the output from its start, and the others from its end, which is one place too high.
// arch: sm_90
// flags: --block 64 --arg 1=buffer:256
// bug: out_of_bounds
#ifdef FIXED
constexpr int END = 63;
#else
constexpr int END = 64;
#endif

extern "C" __global__ void kernel(const float *in, float *out, const float *pivot) {
    __shared__ int first_lows, first_highs;
    float item = in[threadIdx.x];
    bool is_low = item < *pivot, is_second = threadIdx.x >= 32;
    unsigned lows = __ballot_sync(~0u, is_low), before = (1u << threadIdx.x % 32) - 1;
    if (threadIdx.x == 0) first_lows = __popc(lows), first_highs = __popc(~lows);
    __syncthreads();
    int low_rank = __popc(lows & before) + (is_second ? first_lows : 0);
    int high_rank = __popc(~lows & before) + (is_second ? first_highs : 0);
    out[is_low ? low_rank : END - high_rank] = item;  // culprit
}
