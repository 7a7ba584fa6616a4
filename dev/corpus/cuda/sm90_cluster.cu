// Two CTAs multicast B to each other, and free each other's stages.
#include "builder_gemm.cuh"

int main(int argc, char **argv) {
    return run_builder_gemm<cutlass::arch::Sm90, Shape<_128, _128, _64>, Shape<_2, _1, _1>,
                            cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                            cutlass::epilogue::TmaWarpSpecializedCooperative>(argc, argv);
}
