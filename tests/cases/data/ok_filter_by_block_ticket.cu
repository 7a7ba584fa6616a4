// Correct: threads take places within the block, and one then takes the block's slots in the output.
// arch: sm_80
// flags: --block 128 --grid 4 --arg 2=zeros:4
// bug: none
extern "C" __global__ void kernel(const float *in, float *out, int *count) {
    __shared__ int kept, first;
    const float value = in[blockIdx.x * blockDim.x + threadIdx.x];
    if (threadIdx.x == 0) kept = 0;
    __syncthreads();
    const int place = value > 0.5f ? atomicAdd(&kept, 1) : -1;
    __syncthreads();
    if (threadIdx.x == 0) first = atomicAdd(count, kept);
    __syncthreads();
    if (place >= 0) out[first + place] = value;
}
