// The CTAs of one output tile add their slices of K in turn, through a semaphore in global memory.
#include "sm80_gemm.cuh"

int main(int argc, char **argv) {
    std::vector<int> size = read_sizes(argc, argv, 4, "expected M N K SLICES");
    return run_sm80_gemm<true>(size[0], size[1], size[2], size[3]);
}
