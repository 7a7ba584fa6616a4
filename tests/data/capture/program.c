/* Does what a program from nvcc would, with a fatbin that it makes itself: `program SCENE [NUMBER]`.
 * It always ends with status 1, as a program does whose kernels have not run. */
#include "base/embed.h"
#include "tests/data/capture/runtime.h"
#include <lz4.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

EMBED(kernels_ptx, "tests/data/capture/kernels.ptx");

enum { PTX = 1, MACHINE_CODE = 2, LZ4 = 0x2000, ZSTD = 0x8000, ARCH_SPECIFIC = 0x100000 };
enum { ROOM = 4096, TO_DEVICE = 1, TO_HOST = 2, SM_COUNT = 16 };
enum { COOPERATIVE = 2, CLUSTER = 4, MOST_DYNAMIC_SHARED = 8, LARGE_CLUSTER = 14 };

typedef struct {
    uint64_t words[ROOM];
    size_t size;
} Fatbin;

static const char fill, fill_more, gemm, lookup, other_fill, in_clusters, needs_cluster;
static int limits[2];
static const dim3 one = {1, 1, 1}, warp = {32, 1, 1};

static void add_entry(Fatbin *fatbin, unsigned kind, unsigned arch, uint64_t flags) {
    const char *target = strstr(kernels_ptx, "sm_90");
    char text[ROOM];
    int length = snprintf(text, sizeof text, "%.*ssm_%u%s%s", (int)(target - kernels_ptx), kernels_ptx, arch,
                          flags & ARCH_SPECIFIC ? "a" : "", target + strlen("sm_90"));
    uint64_t *entry = fatbin->words + 2 + fatbin->size / 8;
    char *payload = (char *)(entry + 10);
    size_t stored = flags & ZSTD  ? ZSTD_compress(payload, ROOM, text, (size_t)length, 3)
                    : flags & LZ4 ? (size_t)LZ4_compress_default(text, payload, length, ROOM)
                                  : (size_t)snprintf(payload, ROOM, "%s", text);
    entry[0] = kind | UINT64_C(80) << 32;
    entry[1] = (stored + 7) / 8 * 8;
    entry[2] = stored;
    entry[3] = (uint64_t)arch << 32;
    entry[5] = flags;
    entry[7] = (uint64_t)length;
    fatbin->size += 80 + entry[1];
}

static void *register_fatbin(Fatbin *fatbin) {
    fatbin->words[0] = UINT64_C(0x00100001ba55ed50);
    fatbin->words[1] = fatbin->size;
    return __cudaRegisterFatBinary((uint64_t[]){UINT64_C(0x1466243b1), (uintptr_t)fatbin->words, 0});
}

static void register_modules(const char *scene) {
    static Fatbin first, second;
    unsigned kind = strcmp(scene, "no-ptx") == 0 ? MACHINE_CODE : PTX;
    add_entry(&first, kind, 80, 0);
    add_entry(&first, kind, 90, ARCH_SPECIFIC | ZSTD);
    add_entry(&first, kind, 90, ZSTD);
    add_entry(&second, kind, 75, LZ4);
    void *module = register_fatbin(&first);
    __cudaRegisterFunction(module, &fill, "fill");
    __cudaRegisterFunction(module, &fill_more, "fill_more");
    __cudaRegisterFunction(module, &gemm, "gemm");
    __cudaRegisterFunction(module, &lookup, "lookup");
    __cudaRegisterFunction(module, &in_clusters, "in_clusters");
    __cudaRegisterFunction(module, &needs_cluster, "needs_cluster");
    __cudaRegisterVar(module, limits, "limits");
    __cudaRegisterFunction(register_fatbin(&second), &other_fill, "fill");
}

static void launch_fill(const void *kernel, void *data, int count) {
    float value = 1.5F;
    cudaLaunchKernel(kernel, (dim3){2, 3, 1}, warp, (void *[]){(void *)&data, &count, &value}, 256, NULL);
}

static void launch_fill_more(void *data) {
    cudaLaunchKernel(&fill_more, one, warp, (void *[]){(void *)&data}, 0, NULL);
}

static void launch_gemm(void *matrix, void *pointers, uint32_t box_width, int word, int padding) {
    struct {
        alignas(64) char map[128];
        void *pointers;
        int words[2];
    } params;
    memset(&params, padding, sizeof params);
    params.pointers = pointers;
    params.words[0] = 0;
    params.words[1] = word;
    EncodeTiled *encode;
    cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &encode, 0, NULL);
    if (encode(params.map, 6, 2, matrix, (uint64_t[]){128, 16}, (uint64_t[]){256}, (uint32_t[]){box_width, 8},
               (uint32_t[]){1, 1}, 0, 3, 0, 0))
        return;
    int sms, ctas;
    cudaFuncSetAttribute(&gemm, MOST_DYNAMIC_SHARED, 100000);
    cudaDeviceGetAttribute(&sms, SM_COUNT, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&ctas, &gemm, 128, 100000);
    cudaLaunchAttribute attributes[] = {{4, 0, {2, 1, 1}}, {11, 0, {4, 1, 1}}, {2, 0, {1}}};
    cudaLaunchConfig config = {{(unsigned)(sms * ctas), 1, 1}, {128, 1, 1}, 100000, NULL, attributes, 3};
    cudaLaunchKernelExC(&config, &gemm, (void *[]){&params});
}

/* Prints what the runtime returns. An attribute of 0 is ignored. */
static void try_launch(const void *kernel, unsigned ctas, unsigned threads, size_t shared, int attribute,
                       unsigned value) {
    static char zeros[192];
    cudaLaunchConfig config = {
        {ctas, 1, 1}, {threads, 1, 1}, shared, NULL, &(cudaLaunchAttribute){attribute, 0, {value, 1, 1}}, 1};
    printf("%d ", cudaLaunchKernelExC(&config, kernel, (void *[]){zeros, zeros, zeros}));
}

static void try_refused_launches(void) {
    try_launch(&fill, 1, 32, 49153, 0, 0);
    try_launch(&fill, 16, 32, 0, CLUSTER, 16);
    try_launch(&fill, 1, 1025, 0, 0, 0);
    try_launch(&gemm, 1, 257, 0, 0, 0);
    try_launch(&fill, 3, 32, 0, CLUSTER, 2);
    try_launch(&needs_cluster, 1, 32, 0, 0, 0);
    try_launch(&needs_cluster, 8, 32, 0, CLUSTER, 8);
    try_launch(&fill, 100000, 32, 0, COOPERATIVE, 1);
    try_launch(&in_clusters, 1, 64, 0, 0, 0);
    printf("%d ", cudaFuncSetAttribute(&fill, MOST_DYNAMIC_SHARED, 300000));
}

static void opt_in_and_launch(void) {
    cudaFuncSetAttribute(&fill, MOST_DYNAMIC_SHARED, 49153);
    cudaFuncSetAttribute(&fill, LARGE_CLUSTER, 1);
    try_launch(&fill, 16, 32, 49153, CLUSTER, 16);
    try_launch(&needs_cluster, 1, 32, 0, CLUSTER, 1);
}

int main(int argc, char **argv) {
    if (argc < 2) return 1;
    const char *scene = argv[1], *equals = argc > 2 ? strchr(argv[2], '=') : NULL;
    int number = argc > 2 ? (int)strtol(equals ? equals + 1 : argv[2], NULL, 10) : 7;
    register_modules(scene);
    int *data, *matrix, *unrelated, *managed, **pointers, result;
    cudaMalloc((void *)&data, 64);
    cudaMalloc((void *)&matrix, 4096);
    cudaMalloc((void *)&unrelated, 64);
    cudaMalloc((void *)&pointers, sizeof *pointers);
    cudaMemcpy(data + 2, (int[]){11, 22}, 8, TO_DEVICE);
    cudaMemcpy((void *)pointers, (int *[]){data + 1}, sizeof *pointers, TO_DEVICE);
    cudaMemset(unrelated, 0, 64);

#define SCENE(name) if (strcmp(scene, name) == 0)
    SCENE("fill") launch_fill(&fill, data, number);
    SCENE("no-ptx") launch_fill(&fill, data, number);
    SCENE("gemm") launch_gemm(matrix, (void *)pointers, 64, 0, 0x55);
    SCENE("wide-box") launch_gemm(matrix, (void *)pointers, 128, 0, 0);
    SCENE("empty-grid") cudaLaunchKernel(&lookup, (dim3){0, 1, 1}, warp, (void *[]){(int[4]){0}}, 0, NULL);
    SCENE("two-units") launch_fill(&fill, data, 1), launch_fill(&other_fill, data, 1);
    SCENE("padding") for (int i = 0; i < 6; i++) launch_gemm(matrix, NULL, 64, i / 3, i);
    SCENE("lookup")
    for (int i = 0; i < 2; i++) cudaLaunchKernel(&lookup, one, warp, (void *[]){(int[4]){[3] = i}}, 0, NULL);
    SCENE("endless") for (int i = 0;; i++) launch_fill(&fill, NULL, i);
    SCENE("missing") launch_fill(&fill, data, 1), cudaDestroyExternalMemory(), launch_fill(&fill, data, 2);
    SCENE("refused") try_refused_launches();
    SCENE("opted-in") try_refused_launches(), opt_in_and_launch();
    SCENE("registers") try_launch(&fill, 1, 1024, 0, 0, 0), try_launch(&fill, 1, 512, 0, 0, 0);
    SCENE("in-clusters") try_launch(&in_clusters, 3, 1, 0, 0, 0);
    SCENE("hang") pause();
    SCENE("earlier") {
        launch_fill(&fill, (void *)pointers, 0);
        cudaMemset(data + 8, 0, 32);
        cudaMemcpy(&result, data, sizeof result, TO_HOST);
        launch_fill_more(data);
    }
    SCENE("handed-on") {
        launch_gemm(matrix, data, 64, 0, 0); /* could store the address of `data` in `matrix` */
        cudaMemset(data, 0, 64);
        launch_fill(&fill, matrix, 0);
        launch_fill_more(data);
    }
    SCENE("symbols") {
        cudaMemcpyToSymbol(limits, &number, sizeof number, 4, TO_DEVICE);
        launch_fill_more(NULL);
        launch_fill_more(NULL);
    }
    SCENE("managed") {
        cudaMallocManaged((void *)&managed, 64, 1);
        managed[1] = 0;
        managed[2] = 0xa7;
        launch_fill(&fill, managed, 0);
        managed[5] = 9;
        launch_fill_more(managed);
    }
    SCENE("large") {
        cudaMalloc((void *)&data, (size_t)number);
        cudaMemset(data, 1, (size_t)number);
        launch_fill(&fill, data, 0);
    }
    puts("verification failed");
    return 1;
}
