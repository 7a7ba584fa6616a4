// Each thread keeps its first eight candidates in a local array. The wrong test lets a ninth in.
// arch: sm_90
// flags: --block 32 --arg 2=12
// bug: out_of_bounds
#ifdef FIXED
constexpr int MOST = 8;
#else
constexpr int MOST = 9;
#endif

extern "C" __global__ void kernel(const float *scores, float *out, int rows) {
    float kept[8];
    int count = 0;
    for (int row = 0; row < rows; row++) {
        float score = scores[row * 32 + threadIdx.x];
        if (score > 0.5f && count < MOST) kept[count++] = score;  // culprit
    }
    float sum = 0;
    for (int index = 0; index < count; index++) sum = 2 * sum + kept[index];
    out[threadIdx.x] = sum;
}
