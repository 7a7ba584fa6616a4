/* A CUDA runtime on a machine with no driver: under capture, none of it may run. */
#include <stdio.h>
#include <stdlib.h>

#define FAILING(name)                                                                                                  \
    void name(void) {                                                                                                  \
        puts(#name ": no driver");                                                                                     \
        exit(EXIT_FAILURE);                                                                                            \
    }

// NOLINTBEGIN(bugprone-reserved-identifier)
FAILING(__cudaRegisterFatBinary)
FAILING(__cudaRegisterFunction)
FAILING(__cudaRegisterVar)
// NOLINTEND(bugprone-reserved-identifier)
FAILING(cudaMalloc)
FAILING(cudaMallocManaged)
FAILING(cudaMemcpy)
FAILING(cudaMemset)
FAILING(cudaMemcpyToSymbol)
FAILING(cudaLaunchKernel)
FAILING(cudaLaunchKernelExC)
FAILING(cudaFuncSetAttribute)
FAILING(cudaDeviceGetAttribute)
FAILING(cudaOccupancyMaxActiveBlocksPerMultiprocessor)
FAILING(cudaGetDriverEntryPoint)
FAILING(cudaGraphLaunch)
