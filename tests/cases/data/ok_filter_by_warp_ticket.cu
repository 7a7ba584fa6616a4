// Correct: one lane takes slots for its warp, and each lane that keeps its input uses one of them.
// arch: sm_80
// flags: --block 64 --grid 2 --arg 2=zeros:4
// bug: none
extern "C" __global__ void kernel(const int *in, int *out, int *count) {
    const int lane = threadIdx.x % 32, value = in[blockIdx.x * blockDim.x + threadIdx.x];
    const unsigned kept = __ballot_sync(~0u, value > 0);
    int first = 0;
    if (lane == 0) first = atomicAdd(count, __popc(kept));
    first = __shfl_sync(~0u, first, 0);
    if (value > 0) out[first + __popc(kept & ((1u << lane) - 1))] = value;
}
