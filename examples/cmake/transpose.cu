// Transposes square tiles in place, one after another through the same shared memory.
#include <cstdlib>

constexpr int SIDE = 16;

__global__ void transpose(float *tiles, int count) {
    __shared__ float stage[SIDE][SIDE];
    for (int tile = 0; tile < count; tile++) {
        float &own = tiles[(tile * SIDE + threadIdx.y) * SIDE + threadIdx.x];
        stage[threadIdx.y][threadIdx.x] = own;
        __syncthreads();
        own = stage[threadIdx.x][threadIdx.y];
#ifndef ONE_BARRIER
        __syncthreads();
#endif
    }
}

int main(int argc, char **argv) {
    int count = argc > 1 ? atoi(argv[1]) : 1;
    float *tiles;
    cudaMalloc(&tiles, count * SIDE * SIDE * sizeof *tiles);
    transpose<<<1, dim3(SIDE, SIDE)>>>(tiles, count);
    return cudaDeviceSynchronize();
}
