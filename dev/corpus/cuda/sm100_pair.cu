// One thread issues each MMA for a pair of CTAs.
#include "builder_gemm.cuh"

int main(int argc, char **argv) {
    return run_builder_gemm<cutlass::arch::Sm100, Shape<_256, _128, _64>, Shape<_2, _1, _1>,
                            cutlass::gemm::KernelTmaWarpSpecialized2SmSm100, cutlass::epilogue::TmaWarpSpecialized2Sm>(
        argc, argv);
}
