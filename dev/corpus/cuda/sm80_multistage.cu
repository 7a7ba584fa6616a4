#include "sm80_gemm.cuh"

int main(int argc, char **argv) {
    std::vector<int> size = read_sizes(argc, argv, 3, "expected M N K");
    return run_sm80_gemm<false>(size[0], size[1], size[2], 1);
}
