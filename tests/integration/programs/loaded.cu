// A kernel for driver.c to load. It races unless the host sets `synchronized` and passes all that it should.
__device__ int synchronized;

extern "C" __global__ void mirror(char tag, int *row, int last) {
    __shared__ int tile[64];
    tile[threadIdx.x] = row[threadIdx.x];
    if (synchronized && tag == 'm') __syncthreads();
    row[threadIdx.x] = tile[last - threadIdx.x];
}
