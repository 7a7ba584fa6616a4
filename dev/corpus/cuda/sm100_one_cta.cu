// Accumulators in tensor memory, and tiles from cluster launch control.
#include "builder_gemm.cuh"

int main(int argc, char **argv) {
    return run_builder_gemm<cutlass::arch::Sm100, Shape<_128, _128, _64>, Shape<_1, _1, _1>,
                            cutlass::gemm::KernelTmaWarpSpecialized1SmSm100, cutlass::epilogue::TmaWarpSpecialized1Sm>(
        argc, argv);
}
