// A block-sparse kernel skips the tiles that its mask leaves out. Those that it takes lack their second barrier.
// arch: sm_80
// flags: --block 128 --grid 2 --arg 3=16
// bug: shared_race
extern "C" __global__ void kernel(const unsigned char *mask, const float *in, float *out, int tiles) {
    __shared__ float tile[128];
    float sum = 0;
    for (int index = 0; index < tiles; index++) {
        if (!mask[blockIdx.x * tiles + index]) continue;
        tile[threadIdx.x] = in[index * 128 + threadIdx.x];  // culprit
        __syncthreads();
        sum += tile[127 - threadIdx.x];  // culprit
#ifdef FIXED
        __syncthreads();
#endif
    }
    out[blockIdx.x * 128 + threadIdx.x] = sum;
}
