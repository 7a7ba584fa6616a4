// D = A B + C in half precision, with three stages of cp.async.
#pragma once
#include "run_gemm.cuh"
#include <cutlass/gemm/device/gemm.h>

using Half = cutlass::half_t;
using cutlass::gemm::GemmShape;

template <bool SerialSplitK>
using Sm80Gemm =
    cutlass::gemm::device::Gemm<Half, cutlass::layout::RowMajor, Half, cutlass::layout::ColumnMajor, Half,
                                cutlass::layout::RowMajor, float, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
                                GemmShape<128, 128, 32>, GemmShape<64, 64, 32>, GemmShape<16, 8, 16>,
                                cutlass::epilogue::thread::LinearCombination<Half, 8, float, float>,
                                cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, 3, 8, 8, SerialSplitK>;

template <bool SerialSplitK> int run_sm80_gemm(int m, int n, int k, int slices) {
    Half *a = device_array<Half>(size_t(m) * k), *b = device_array<Half>(size_t(n) * k);
    Half *c = device_array<Half>(size_t(m) * n), *d = device_array<Half>(size_t(m) * n);
    return run_gemm<Sm80Gemm<SerialSplitK>>({{m, n, k}, {a, k}, {b, k}, {c, n}, {d, n}, {1.0f, 1.0f}, slices});
}
