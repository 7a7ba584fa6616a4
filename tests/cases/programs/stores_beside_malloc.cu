// A kernel that allocates a block also stores an index, which a later kernel overruns its buffer with.
// arch: sm_90
// flags: capture
// bug: out_of_bounds
__device__ void *block;
__device__ int slot;

__global__ void prepare() {
    block = malloc(16);
#ifdef FIXED
    slot = 31;
#else
    slot = 32;
#endif
}

extern "C" __global__ void kernel(int *out) {
    out[slot] = 1;  // culprit
}

int main() {
    int *out;
    cudaMalloc(&out, 32 * sizeof *out);
    prepare<<<1, 1>>>();
    kernel<<<1, 1>>>(out);
    return cudaDeviceSynchronize();
}
