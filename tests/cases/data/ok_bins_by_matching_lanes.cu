// Correct: the lanes with one digit find each other, and the first of them adds to the warp's own bin.
// arch: sm_80
// flags: --block 64 --grid 2
// bug: none
extern "C" __global__ void kernel(const unsigned *keys, unsigned *out) {
    __shared__ unsigned bins[2][32];
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32, digit = keys[blockIdx.x * 64 + threadIdx.x] % 32;
    bins[warp][lane] = 0;
    __syncwarp();
    const unsigned peers = __match_any_sync(~0u, digit);
    if (lane == __ffs(peers) - 1) bins[warp][digit] += __popc(peers);
    __syncthreads();
    out[blockIdx.x * 64 + threadIdx.x] = bins[0][lane] + bins[1][lane];
}
