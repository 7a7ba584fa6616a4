// Whoever raises the maximum stores its index in one shared place, though several may raise it in turn.
// arch: sm_90
// flags: --block 64 --grid 4 --arg 1=zeros:4
// bug: global_race
extern "C" __global__ void kernel(const unsigned *scores, unsigned *best, int *leaders) {
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    if (atomicMax(best, scores[item]) >= scores[item]) return;
#ifdef FIXED
    leaders[item] = 1;
#else
    leaders[0] = item;  // culprit
#endif
}
