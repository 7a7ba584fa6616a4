// cuRAND fills a buffer on one stream, and a kernel reads it. With one argument, the kernel runs on another stream;
// with two, cuRAND overruns the buffer.
#include <curand.h>

__global__ void pick(const unsigned *draws, unsigned *bins) { atomicAdd(&bins[draws[threadIdx.x] % 32], 1); }

int main(int argc, char **) {
    curandGenerator_t device, host;
    cudaStream_t streams[2];
    unsigned *draws, *bins;
    float own[2] = {};
    for (cudaStream_t &stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (cudaMalloc(&draws, 128) || cudaMalloc(&bins, 128)) return 1;
    if (curandCreateGenerator(&device, CURAND_RNG_PSEUDO_DEFAULT) || curandSetStream(device, streams[0])) return 2;
    if (curandSetPseudoRandomGeneratorSeed(device, 1) || curandGenerate(device, draws, 32)) return 3;
    if (argc == 3) curandGenerate(device, draws, 33);
    pick<<<1, 32, 0, streams[argc == 2]>>>(draws, bins);
    if (curandCreateGeneratorHost(&host, CURAND_RNG_PSEUDO_DEFAULT) || curandGenerateUniform(host, own, 2)) return 4;
    return !own[0] || curandDestroyGenerator(host) || curandDestroyGenerator(device) || cudaDeviceSynchronize();
}
