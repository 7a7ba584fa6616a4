// A phase just below 0 has a fraction that rounds to 1, which indexes the end of the table.
// arch: sm_90
// flags: --block 32
// bug: out_of_bounds
extern "C" __global__ void kernel(const float *phases, const float *wave, float *out) {
    __shared__ float table[32];
    table[threadIdx.x] = wave[threadIdx.x];
    __syncthreads();
    float phase = phases[threadIdx.x];
    int index = (phase - floorf(phase)) * 32;
#ifdef FIXED
    index = min(index, 31);
#endif
    out[threadIdx.x] = table[index];  // culprit
}
