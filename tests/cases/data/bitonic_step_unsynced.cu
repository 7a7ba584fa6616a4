// A bitonic sort swaps only where the keys say so, and takes a warp barrier for enough from a distance of 32 on.
// arch: sm_80
// flags: --block 128 --grid 16
// bug: shared_race
extern "C" __global__ void kernel(int *keys) {
    __shared__ int tile[128];
    const int t = threadIdx.x;
    tile[t] = keys[blockIdx.x * 128 + t];
    __syncthreads();
    for (int size = 2; size <= 128; size *= 2)
        for (int distance = size / 2; distance; distance /= 2) {
            const int other = t ^ distance;
            if (other > t) {
                const int mine = tile[t], theirs = tile[other];  // culprit
                if ((mine > theirs) == !(t & size)) tile[t] = theirs, tile[other] = mine;  // culprit
            }
#ifdef FIXED
            __syncthreads();
#else
            if (distance > 32) __syncthreads();
            else __syncwarp();
#endif
        }
    keys[blockIdx.x * 128 + t] = tile[t];
}
