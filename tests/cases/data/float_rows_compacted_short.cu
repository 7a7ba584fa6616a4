// Each warp packs the positive scores of its row to the front. The running count misses lane 0, so rounds overlap.
// arch: sm_90
// flags: --block 64 --grid 2 --arg 1=buffer:2048
// bug: global_race
constexpr int COLUMNS = 128;

extern "C" __global__ void kernel(const float *scores, int *kept) {
    int lane = threadIdx.x % 32;
    int row = blockIdx.x * 2 + threadIdx.x / 32;
    int count = 0;
    for (int column = lane; column < COLUMNS; column += 32) {
        bool keeps = scores[row * COLUMNS + column] > 0;
        unsigned keepers = __ballot_sync(~0u, keeps);
        if (keeps) kept[row * COLUMNS + count + __popc(keepers & ((1u << lane) - 1))] = column;  // culprit
#ifdef FIXED
        count += __popc(keepers);
#else
        count += __popc(keepers >> 1);
#endif
    }
}
