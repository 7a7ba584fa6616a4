#pragma once
#include "program.cuh"
#include <cutlass/cutlass.h>

template <class Gemm> int run_gemm(const typename Gemm::Arguments &arguments) {
    Gemm gemm;
    require(gemm.can_implement(arguments) == cutlass::Status::kSuccess, "the GEMM does not support these sizes");
    void *workspace = device_array<char>(Gemm::get_workspace_size(arguments));
    require(gemm.initialize(arguments, workspace) == cutlass::Status::kSuccess, "the GEMM's set-up failed");
    require(gemm.run() == cutlass::Status::kSuccess, "the launch failed");
    return cudaDeviceSynchronize() != cudaSuccess;
}
