/* The part of CUDA that the test program uses, as the toolkit declares it. */
#ifndef WARPSPIN_TESTS_DATA_CAPTURE_RUNTIME_H
#define WARPSPIN_TESTS_DATA_CAPTURE_RUNTIME_H
#include <stddef.h>
#include <stdint.h>

typedef struct {
    unsigned x, y, z;
} dim3;

typedef struct {
    int id, padding;
    unsigned value[16];
} cudaLaunchAttribute;

typedef struct {
    dim3 grid, block;
    size_t shared;
    void *stream;
    cudaLaunchAttribute *attributes;
    unsigned attribute_count;
} cudaLaunchConfig;

typedef int EncodeTiled(void *map, int type, unsigned rank, void *address, const uint64_t *sizes,
                        const uint64_t *strides, const uint32_t *box, const uint32_t *element_strides, int interleave,
                        int swizzle, int promotion, int fill);

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__cudaRegisterFatBinary(const void *wrapper);
void __cudaRegisterFunction(void *module, const void *function, const char *name);
void __cudaRegisterVar(void *module, const void *variable, const char *name);
// NOLINTEND(bugprone-reserved-identifier)
int cudaMalloc(void *pointer, size_t size);
int cudaMallocManaged(void *pointer, size_t size, unsigned flags);
int cudaMemcpy(void *to, const void *from, size_t size, int kind);
int cudaMemset(void *to, int value, size_t size);
int cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset, int kind);
int cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments, size_t shared, void *stream);
int cudaLaunchKernelExC(const cudaLaunchConfig *config, const void *function, void **arguments);
int cudaFuncSetAttribute(const void *function, int attribute, int value);
int cudaDeviceGetAttribute(int *value, int attribute, int device);
int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *ctas, const void *function, int threads, size_t shared);
int cudaGetDriverEntryPoint(const char *name, EncodeTiled **function, unsigned long long flags, int *status);
int cudaDestroyExternalMemory(void); /* one that capture lacks */

#endif
