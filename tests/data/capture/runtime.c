/* A CUDA runtime on a machine with no driver: under capture, none of it may run. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { INITIALIZATION_ERROR = 3 };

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

/* A real runtime starts by asking the driver for a table. */
int cudaDestroyExternalMemory(void) {
    int (*get_table)(void) = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuGetExportTable");
    return get_table() ? INITIALIZATION_ERROR : 0;
}
