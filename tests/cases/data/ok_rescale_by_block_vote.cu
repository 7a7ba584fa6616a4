// Correct: the whole block rescales, through shared memory, whenever some thread's maximum has grown.
// arch: sm_80
// flags: --block 128 --arg 2=12
// bug: none
extern "C" __global__ void kernel(const float *scores, float *out, int blocks) {
    __shared__ float tops[128];
    float top = -1e30f, sum = 0;
    for (int block = 0; block < blocks; block++) {
        const float score = scores[block * 128 + threadIdx.x];
        if (__syncthreads_or(score - top > 8.0f)) {
            tops[threadIdx.x] = fmaxf(top, score);
            __syncthreads();
            const float higher = fmaxf(tops[threadIdx.x], tops[threadIdx.x ^ 64]);
            sum *= exp2f(top - higher);
            top = higher;
        }
        sum += exp2f(score - top);
    }
    out[threadIdx.x] = sum;
}
