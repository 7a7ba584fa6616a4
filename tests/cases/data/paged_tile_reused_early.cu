// Pages are copied in by a table, whose entries of -1 are masked. The next copy starts while other warps read the tile.
// arch: sm_80
// flags: --block 128 --grid 4 --arg 1=buffer:2048000 --arg 3=6 --range arg0:s32=-1..999
// bug: shared_race
extern "C" __global__ void kernel(const int *table, const float4 *cache, float *out, int pages) {
    __shared__ float4 tile[128];
    const unsigned mine = __cvta_generic_to_shared(&tile[threadIdx.x]);
    float sum = 0;
    for (int index = 0; index < pages; index++) {
        const long page = table[blockIdx.x * pages + index];
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(mine), "l"(cache + page * 128 + threadIdx.x), "r"(page < 0 ? 0 : 16) : "memory");  // culprit
        asm volatile("cp.async.wait_all;" ::: "memory");
        __syncthreads();
        sum += tile[127 - threadIdx.x].x;  // culprit
#ifdef FIXED
        __syncthreads();
#endif
    }
    out[blockIdx.x * 128 + threadIdx.x] = sum;
}
