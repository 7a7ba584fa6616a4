// Two consumer warpgroups share each tile.
#include "builder_gemm.cuh"

int main(int argc, char **argv) {
    return run_builder_gemm<cutlass::arch::Sm90, Shape<_128, _128, _64>, Shape<_1, _1, _1>,
                            cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                            cutlass::epilogue::TmaWarpSpecializedCooperative>(argc, argv);
}
