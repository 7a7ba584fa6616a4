// D = A B + C in half precision, warp-specialized, from CUTLASS's collective builders.
#pragma once
#include "run_gemm.cuh"
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/util/packed_stride.hpp>

using cute::_1, cute::_2, cute::_64, cute::_128, cute::_256, cute::Shape;

template <class Arch, class Tile, class Cluster, class MainloopSchedule, class EpilogueSchedule>
int run_builder_gemm(int argc, char **argv) {
    using Half = cutlass::half_t;
    using cutlass::arch::OpClassTensorOp, cutlass::layout::ColumnMajor, cutlass::layout::RowMajor;
    using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
        Arch, OpClassTensorOp, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, float, float, Half,
        RowMajor, 8, Half, RowMajor, 8, EpilogueSchedule>::CollectiveOp;
    // Few stages, so that a small K wraps the ring.
    using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
        Arch, OpClassTensorOp, Half, RowMajor, 8, Half, ColumnMajor, 8, float, Tile, Cluster,
        cutlass::gemm::collective::StageCount<3>, MainloopSchedule>::CollectiveOp;
    using Kernel = cutlass::gemm::kernel::GemmUniversal<Shape<int, int, int, int>, Mainloop, Epilogue>;

    std::vector<int> size = read_sizes(argc, argv, 3, "expected M N K");
    int m = size[0], n = size[1], k = size[2];
    Half *a = device_array<Half>(size_t(m) * k), *b = device_array<Half>(size_t(n) * k);
    Half *c = device_array<Half>(size_t(m) * n), *d = device_array<Half>(size_t(m) * n);
    auto a_stride = cutlass::make_cute_packed_stride(typename Kernel::StrideA{}, {m, k, 1});
    auto b_stride = cutlass::make_cute_packed_stride(typename Kernel::StrideB{}, {n, k, 1});
    auto d_stride = cutlass::make_cute_packed_stride(typename Kernel::StrideD{}, {m, n, 1});
    cutlass::KernelHardwareInfo device;
    device.sm_count = cutlass::KernelHardwareInfo::query_device_multiprocessor_count();
    return run_gemm<cutlass::gemm::device::GemmUniversalAdapter<Kernel>>({cutlass::gemm::GemmUniversalMode::kGemm,
                                                                          {m, n, k, 1},
                                                                          {a, a_stride, b, b_stride},
                                                                          {{1.0f, 1.0f}, c, d_stride, d, d_stride},
                                                                          device});
}
