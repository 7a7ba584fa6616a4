// Each token takes a place in its expert's row. A full row lets one more through, into the next expert's first place.
// arch: sm_80
// flags: --block 64 --grid 2 --arg 1=zeros:32 --range arg0:s32=0..7
// bug: global_race
extern "C" __global__ void kernel(const int *choice, int *counts, int *rows) {
    constexpr int CAPACITY = 16;
    const int token = blockIdx.x * blockDim.x + threadIdx.x, expert = choice[token];
    const int place = atomicAdd(&counts[expert], 1);
#ifdef FIXED
    if (place >= CAPACITY) return;
#else
    if (place > CAPACITY) return;
#endif
    rows[expert * CAPACITY + place] = token;  // culprit
}
