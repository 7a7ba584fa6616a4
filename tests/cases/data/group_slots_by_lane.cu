// The lanes that keep their input form a group, whose first takes slots for all. Each then goes by its lane instead of
// its rank in the group.
// arch: sm_80
// flags: --block 64 --grid 2 --arg 2=zeros:4
// bug: global_race
#include <cooperative_groups.h>

extern "C" __global__ void kernel(const int *in, int *out, int *count) {
    const int value = in[blockIdx.x * blockDim.x + threadIdx.x];
    if (value <= 0) return;
    const auto group = cooperative_groups::coalesced_threads();
    int first = 0;
    if (group.thread_rank() == 0) first = atomicAdd(count, group.size());
    first = group.shfl(first, 0);
#ifdef FIXED
    out[first + group.thread_rank()] = value;
#else
    out[first + threadIdx.x % 32] = value;  // culprit
#endif
}
