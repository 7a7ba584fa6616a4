// Launches `reverse`, and then the kernel of library.cu.
extern "C" void run_library(int *data);

__global__ void reverse(int *data) {
    __shared__ int stage[64];
    stage[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = stage[63 - threadIdx.x];
}

int main() {
    int *data;
    if (cudaMalloc(&data, 64 * sizeof *data) != cudaSuccess) return 1;
    reverse<<<1, 64>>>(data);
    run_library(data);
}
