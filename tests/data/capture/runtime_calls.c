/* Asks the capture library what programs ask the CUDA runtime, and launches only if every answer is right.
 * The numbers of errors and attributes, and the offsets, are those of CUDA's driver_types.h. */
#include "base/embed.h"
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EMBED(fatbin, "tests/data/capture/plain.fatbin");

typedef struct {
    unsigned x, y, z;
} Dim3;

enum {
    INVALID_VALUE = 1,
    NO_MEMORY = 2,
    INVALID_SYMBOL = 13,
    NO_CONFIGURATION = 52,
    INVALID_FUNCTION = 98,
    INVALID_DEVICE = 101
};
enum { DEVICE_TO_HOST = 2, DEVICE_TO_DEVICE = 3, CARVEOUT = 9, CLUSTER_WIDTH = 11 };
enum { TEXTURE_2D_HEIGHT = 23, GENERIC_COMPRESSION = 107, RESERVED_NOW = 2, RESERVED_AT_MOST = 3 };

static const char fill, unregistered;

/* With no prototypes, a size must be passed as a long. */
#define CALL_FOR(Type, name, ...) ((Type(*)())dlsym(RTLD_DEFAULT, #name))(__VA_ARGS__)
#define CALL(...) CALL_FOR(int, __VA_ARGS__)
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))

static _Noreturn void fail(const char *condition) {
    printf("not so: %s\n", condition);
    exit(EXIT_FAILURE);
}

static void note_call(void *called) { *(int *)called = 1; }

static void ask_about_the_device(void) {
    int number = -1, properties[258];
    EXPECT(!CALL(cudaGetDeviceCount, &number) && number == 1 && !CALL(cudaGetDevice, &number) && number == 0);
    EXPECT(!CALL(cudaRuntimeGetVersion, &number) && number >= 12000);
    EXPECT(!CALL(cudaGetDeviceProperties, properties, 0) && properties[360 / 4] == 9 && properties[384 / 4] == 132);
    EXPECT(!CALL(cudaGetDeviceProperties_v2, properties, 0) && properties[388 / 4] == 132);
    EXPECT(properties[620 / 4] > 0 && properties[620 / 4] < properties[616 / 4]); /* persisting L2, and all L2 */
    EXPECT(!CALL(cudaDeviceGetAttribute, &number, TEXTURE_2D_HEIGHT, 0) && number == properties[424 / 4] && number);
    EXPECT(!CALL(cudaSetDevice, 0) && CALL(cudaSetDevice, 1) == INVALID_DEVICE);
    EXPECT(CALL(cudaPeekAtLastError) == INVALID_DEVICE && CALL(cudaGetLastError) == INVALID_DEVICE);
    EXPECT(!CALL(cudaGetLastError) && !CALL(cudaDeviceSynchronize));
    const char *text;
    EXPECT(!CALL(cuGetErrorString, NO_MEMORY, &text) && strcmp(text, "out of memory") == 0);

    void *stream, *event;
    EXPECT(!CALL(cudaStreamCreate, &stream) && !CALL(cudaEventCreate, &event) && stream && stream != event);
    EXPECT(!CALL(cudaStreamIsCapturing, stream, &number) && number == 0);
    EXPECT(!CALL(cudaLaunchHostFunc, stream, note_call, &number) && number == 1);
    float milliseconds = 0;
    EXPECT(!CALL(cudaEventElapsedTime, &milliseconds, event, event) && milliseconds > 0);
}

/* Two rows, which start with the words 0x07070707 and 42. */
static char *make_rows(void) {
    char *rows, *pinned, *mapped;
    size_t pitch, unused, total;
    EXPECT(!CALL(cudaMemGetInfo, &unused, &total) && unused && unused <= total);
    EXPECT(CALL(cudaMallocPitch, &rows, &pitch, 1L << 40, 1L << 40) == NO_MEMORY);
    EXPECT(!CALL(cudaMallocPitch, &rows, &pitch, 100L, 2L) && pitch == 512);
    EXPECT(!CALL(cudaMemset2D, rows, pitch, 7, 4L, 2L));
    EXPECT(!CALL(cudaMallocHost, &pinned, 4L) && !CALL(cudaHostGetDevicePointer, &mapped, pinned, 0));
    *pinned = 42;
    EXPECT(!CALL(cudaMemcpy, rows + pitch, mapped, 4L, DEVICE_TO_DEVICE));
    struct {
        int kind, device;
        void *on_device, *on_host, *rest[8];
    } pointer;
    EXPECT(!CALL(cudaPointerGetAttributes, &pointer, rows + 8) && pointer.kind == 2 && !pointer.on_host);
    EXPECT(!CALL(cudaPointerGetAttributes, &pointer, &total) && pointer.kind == 0);
    EXPECT(CALL(cudaFree, rows + 8) == INVALID_VALUE && !CALL(cudaFree, NULL) && !CALL(cudaFreeHost, pinned));
    EXPECT(CALL(cudaMemset, rows, 0, 1025L) == INVALID_VALUE);
    EXPECT(CALL(cudaGetSymbolSize, &total, &unregistered) == INVALID_SYMBOL);
    EXPECT(CALL(cudaGetSymbolAddress, &mapped, &unregistered) == INVALID_SYMBOL);
    EXPECT(CALL(cudaMemcpyFromSymbol, &total, &unregistered, 4L, 0L, DEVICE_TO_HOST) == INVALID_SYMBOL);
    return rows;
}

static void ask_about_compression(void) {
    const int compressed[8] = {1, 0, 1, 0, 0, 0, 1};
    int is_supported, properties[8];
    void *memory;
    EXPECT(!CALL(cuDeviceGetAttribute, &is_supported, GENERIC_COMPRESSION, 0) && is_supported);
    EXPECT(!CALL(cuMemCreate, &memory, 2L << 20, compressed, 0L));
    EXPECT(!CALL(cuMemGetAllocationPropertiesFromHandle, properties, memory));
    EXPECT(memcmp(properties, compressed, sizeof properties) == 0);
}

static uint64_t graph_memory(int attribute) {
    uint64_t bytes;
    EXPECT(!CALL(cudaDeviceGetGraphMemAttribute, 0, attribute, &bytes));
    return bytes;
}

static void ask_about_graph_memory(void) {
    void *stream, *pointer, *graph, *executable;
    EXPECT(!CALL(cudaStreamCreate, &stream) && !CALL(cudaStreamBeginCapture, stream, 0));
    EXPECT(!CALL(cudaMallocAsync, &pointer, 64L, stream) && !CALL(cudaStreamEndCapture, stream, &graph));
    EXPECT(!CALL(cudaGraphInstantiate, &executable, graph, 0L) && graph_memory(RESERVED_NOW) == 0);
    EXPECT(!CALL(cudaGraphLaunch, executable, stream) && !CALL(cudaDeviceGraphMemTrim, 0));
    EXPECT(!CALL(cudaStreamSynchronize, stream) && !CALL(cudaFree, pointer) && graph_memory(RESERVED_NOW) == 64);
    EXPECT(!CALL(cudaDeviceGraphMemTrim, 0) && graph_memory(RESERVED_NOW) == 0 && graph_memory(RESERVED_AT_MOST) == 64);
    EXPECT(CALL(cudaDeviceSetGraphMemAttribute, 0, RESERVED_NOW, &(uint64_t){0}) == INVALID_VALUE);
    EXPECT(!CALL(cudaDeviceSetGraphMemAttribute, 0, RESERVED_AT_MOST, &(uint64_t){0}) &&
           !graph_memory(RESERVED_AT_MOST));
    EXPECT(CALL(cudaDeviceGraphMemTrim, 1) == INVALID_DEVICE);
}

static void prepare_kernel(void) {
    int attributes[36], count;
    EXPECT(CALL(cudaFuncGetAttributes, attributes, &unregistered) == INVALID_FUNCTION);
    EXPECT(!CALL(cudaFuncGetAttributes, attributes, &fill) && attributes[6] == 1024 && attributes[8] == 90);
    EXPECT(!CALL(cudaFuncSetAttribute, &fill, CARVEOUT, 50) && !CALL(cudaFuncSetAttribute, &fill, CLUSTER_WIDTH, 2));
    struct {
        Dim3 grid, block;
        size_t shared, rest[3];
    } config = {{2, 1, 1}, {32, 1, 1}, .shared = 100000};
    EXPECT(!CALL(cudaOccupancyMaxActiveClusters, &count, &fill, &config) && count == 132 / 2);
    EXPECT(!CALL(cudaOccupancyMaxPotentialClusterSize, &count, &fill, &config) && count == 8);
}

int main(void) {
    uint64_t wrapper[] = {UINT64_C(0x1466243b1), (uintptr_t)fatbin, 0};
    CALL_FOR(void, __cudaRegisterFunction, CALL_FOR(void *, __cudaRegisterFatBinary, wrapper), &fill, "fill", "fill");
    ask_about_the_device();
    ask_about_compression();
    ask_about_graph_memory();
    char *rows = make_rows();
    prepare_kernel();

    /* As <<<4, 64, 16>>> does. */
    Dim3 grid, block;
    size_t shared;
    void *stream, *handle;
    EXPECT(CALL(__cudaPopCallConfiguration, &grid, &block, &shared, &stream) == NO_CONFIGURATION);
    EXPECT(!CALL(__cudaPushCallConfiguration, (Dim3){4, 1, 1}, (Dim3){64, 1, 1}, 16L, NULL));
    EXPECT(!CALL(__cudaPopCallConfiguration, &grid, &block, &shared, &stream) && !CALL(cudaGetKernel, &handle, &fill));
    return CALL(cudaLaunchCooperativeKernel, handle, grid, block, (void *[]){(void *)&rows}, shared, stream);
}
