// `chain N [dependent]` launches ten distinct kernels in turn, N launches in all. Each reads what the last wrote.
#include <cstdlib>
#include <utility>

constexpr int KERNELS = 10, BLOCKS = 8, THREADS = 128;

template <int SHIFT> __global__ void layer(const float *in, float *out) {
    __shared__ float tile[THREADS];
    const int i = blockIdx.x * THREADS + threadIdx.x;
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
    tile[threadIdx.x] = in[i];
    __syncthreads();
    out[i] = tile[(threadIdx.x + SHIFT + 1) % THREADS];
}

template <int... SHIFTS> int run(int launches, bool is_dependent, std::integer_sequence<int, SHIFTS...>) {
    void (*layers[])(const float *, float *) = {layer<SHIFTS>...};
    float *buffers[2];
    for (float *&buffer : buffers) {
        cudaMalloc(&buffer, BLOCKS * THREADS * sizeof(float));
        cudaMemset(buffer, 0, BLOCKS * THREADS * sizeof(float));
    }
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = is_dependent;
    cudaLaunchConfig_t config = {BLOCKS, THREADS, 0, 0, &early, 1};
    for (int i = 0; i < launches; i++)
        cudaLaunchKernelEx(&config, layers[i % KERNELS], buffers[i % 2], buffers[1 - i % 2]);
    return cudaDeviceSynchronize();
}

int main(int argc, char **argv) { return run(atoi(argv[1]), argc > 2, std::make_integer_sequence<int, KERNELS>()); }
