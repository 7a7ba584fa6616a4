// A kernel asserts that a count fits, and the kernel before it has stored one that does not.
// arch: sm_90
// flags: capture
// bug: failed_assert
#include <cassert>

__global__ void measure(int *count) {
#ifdef FIXED
    *count = 63;
#else
    *count = 64;
#endif
}

extern "C" __global__ void kernel(const int *count) {
    assert(*count < 64);  // culprit
}

int main() {
    int *count;
    cudaMalloc(&count, sizeof *count);
    measure<<<1, 1>>>(count);
    kernel<<<1, 1>>>(count);
    return cudaDeviceSynchronize();
}
