// Two consumer warpgroups take tiles in turn.
#include "builder_gemm.cuh"

int main(int argc, char **argv) {
    return run_builder_gemm<cutlass::arch::Sm90, Shape<_64, _128, _64>, Shape<_1, _1, _1>,
                            cutlass::gemm::KernelTmaWarpSpecializedPingpong, cutlass::epilogue::TmaWarpSpecialized>(
        argc, argv);
}
