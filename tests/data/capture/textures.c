/* Uses arrays, textures and surfaces as its argument spells out, in words of the form VERB or VERB:STREAM. The streams
 * a and b are unordered. There is one texture and one surface at a time. A call that fails ends the program.
 * The numbers and layouts are those of CUDA's driver_types.h and cuda.h. */
#include "base/embed.h"
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EMBED(ptx, "tests/data/capture/textures.ptx");

/* With no prototypes, a size must be passed as a long. */
#define CALL(name, ...) ((int (*)())dlsym(RTLD_DEFAULT, #name))(__VA_ARGS__)
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))
#define VERB(name) if (strcmp(verb, name) == 0)

enum { INVALID_VALUE = 1, INVALID_FORMAT = 20, INVALID_HANDLE = 400 };
enum { ARRAY, MIPMAPPED, LINEAR, PITCHED };
enum { LAYERED = 1, FOR_SURFACES = 2, CUBEMAP = 4 };
enum { ON_HOST = 1, IN_ARRAY = 3, DRIVER_INT = 0x0a, SERIALIZATION = 6 };
#define WIDTH 32L
#define ROW (4 * WIDTH)
#define ROWS 2L

typedef struct {
    unsigned x, y, z;
} Dim3;

typedef struct {
    size_t x, y, z;
} Size3;

typedef struct {
    int bits[4], kind;
} Format;

typedef struct {
    int type;
    void *memory;
    Format format;
    size_t width, height, pitch, rest[12];
} Resource;

typedef struct {
    Size3 extent;
    int format, channels, flags;
} DriverDescriptor;

static const Format integers = {{32}, 0};
static const int sampling[32];
static void *streams[128], *library, *array, *mipmapped, *texture, *surface;
static char *linear, *out, pageable[ROWS * ROW];

static _Noreturn void fail(const char *what) {
    printf("not so: %s\n", what);
    exit(EXIT_FAILURE);
}

static int make_texture(int type, void *memory, size_t width, size_t height, size_t pitch) {
    return CALL(cudaCreateTextureObject, &texture, &(Resource){type, memory, integers, width, height, pitch, {0}},
                sampling, NULL);
}

static int make_surface(void *of) { return CALL(cudaCreateSurfaceObject, &surface, &(Resource){.memory = of}); }

static void *level(int number) {
    void *found;
    EXPECT(!CALL(cudaGetMipmappedArrayLevel, &found, mipmapped, number));
    return found;
}

static int launch(const char *name, void *stream, void *handle, void *data) {
    void *kernel;
    long may_start_early[9] = {SERIALIZATION, strcmp(name, "fetch_after_wait") == 0};
    struct {
        Dim3 grid, block;
        size_t shared;
        void *stream, *attributes;
        unsigned count;
    } config = {{1, 1, 1}, {WIDTH, 1, 1}, 0, stream, may_start_early, 1};
    return CALL(cudaLibraryGetKernel, &kernel, library, name) ||
           CALL(cudaLaunchKernelExC, &config, kernel, (void *[]){(void *)&handle, (void *)&data});
}

static void ask_about_shapes(void) {
    void *made;
    Size3 extent;
    EXPECT(CALL(cudaMallocArray, &made, &(Format){{8, 8, 8}, 0}, 4L, 4L, 0) == INVALID_FORMAT);
    EXPECT(CALL(cudaMallocArray, &made, &(Format){{8}, 2}, 4L, 4L, 0) == INVALID_FORMAT);
    EXPECT(CALL(cudaMallocArray, &made, &integers, 0L, 4L, 0) == INVALID_VALUE);
    EXPECT(CALL(cudaMallocArray, &made, &integers, 1L << 62, 4L, 0) == INVALID_VALUE);
    EXPECT(CALL(cudaMalloc3DArray, &made, &integers, (Size3){4, 0, 4}, 0) == INVALID_VALUE);
    EXPECT(!CALL(cudaMalloc3DArray, &made, &integers, (Size3){4, 0, 4}, LAYERED));
    EXPECT(CALL(cudaMalloc3DArray, &made, &integers, (Size3){4, 4, 12}, CUBEMAP) == INVALID_VALUE);
    EXPECT(!CALL(cudaMalloc3DArray, &made, &integers, (Size3){4, 4, 12}, CUBEMAP | LAYERED));
    EXPECT(!CALL(cudaMallocMipmappedArray, &mipmapped, &integers, (Size3){8, 2, 3}, 99, LAYERED));
    EXPECT(!CALL(cudaArrayGetInfo, NULL, &extent, NULL, level(3)) && extent.x == 1 && extent.y == 1 && extent.z == 3);
    EXPECT(CALL(cudaGetMipmappedArrayLevel, &made, mipmapped, 4) == INVALID_VALUE);
    EXPECT(CALL(cudaFreeArray, level(0)) == INVALID_VALUE && !CALL(cudaFreeArray, NULL));
    EXPECT(CALL(cudaArrayGetInfo, NULL, &extent, NULL, linear) == INVALID_HANDLE);
    DriverDescriptor described;
    EXPECT(!CALL(cuArray3DGetDescriptor_v2, &described, array) && described.extent.x == WIDTH);
    EXPECT(described.format == DRIVER_INT && described.channels == 1 && described.flags == FOR_SURFACES);
    described.channels = 3;
    EXPECT(CALL(cuArray3DCreate_v2, &made, &described) == INVALID_VALUE);
}

static void ask_about_objects(void) {
    Resource found;
    EXPECT(make_texture(LINEAR, linear + 4, ROW, 0, 0) == INVALID_VALUE);
    EXPECT(make_texture(PITCHED, linear, WIDTH, ROWS, ROW / 2) == INVALID_VALUE);
    EXPECT(make_texture(ARRAY, linear, 0, 0, 0) == INVALID_HANDLE && make_surface(NULL) == INVALID_HANDLE);
    EXPECT(!make_texture(LINEAR, linear, ROW, 0, 0) && !CALL(cudaGetTextureObjectResourceDesc, &found, texture));
    EXPECT(found.type == LINEAR && found.memory == linear && found.width == ROW);
    EXPECT(CALL(cudaFree, texture) == INVALID_VALUE && CALL(cudaDestroySurfaceObject, texture) == INVALID_VALUE);
    EXPECT(!CALL(cudaDestroyTextureObject, texture));
    EXPECT(CALL(cudaDestroyTextureObject, texture) == INVALID_VALUE);
}

/* Two words go through each form of copy, from one row to the next. */
static void ask_about_copies(void) {
    int words[2] = {7, 8};
    void *volume;
    EXPECT(CALL(cudaMemcpy2DToArray, array, 4L, 0L, pageable, ROW, ROW, 1L, 0) == INVALID_VALUE);
    EXPECT(CALL(cudaMemcpyToArray, array, 4L, 1L, pageable, ROW, 0) == INVALID_VALUE);
    EXPECT(CALL(cudaMemcpyToArray, NULL, 0L, 0L, pageable, ROW, 0) == INVALID_HANDLE);
    EXPECT(!CALL(cudaMemcpyToArray, array, ROW - 4, 0L, words, sizeof words, 0));
    EXPECT(!CALL(cudaMemcpy2DFromArray, words, 4L, array, 0L, 1L, 4L, 1L, 0) && words[0] == 8);

    EXPECT(!CALL(cudaMalloc3DArray, &volume, &integers, (Size3){4, 4, 4}, 0));
    struct {
        struct {
            void *array;
            Size3 corner;
            size_t pointer[4];
        } from, to;
        Size3 size;
        int direction;
    } box = {{array, {WIDTH - 1, 0, 0}, {0}}, {volume, {1, 2, 3}, {0}}, {1, 1, 1}, 0};
    EXPECT(!CALL(cudaMemcpy3D, &box));
    box.size.z = 2;
    EXPECT(CALL(cudaMemcpy3D, &box) == INVALID_VALUE);
    struct {
        struct {
            size_t x, y, z, level, type;
            void *on_host, *on_device, *array, *context;
            size_t pitch, height;
        } from, to;
        Size3 size;
    } back = {{4, 2, 3, .type = IN_ARRAY, .array = volume}, {.type = ON_HOST, .on_host = words}, {4, 1, 1}};
    EXPECT(!CALL(cuMemcpy3D_v2, &back) && words[0] == 7);
}

static int make_objects(const char *verb) {
    VERB("of-array") return make_texture(ARRAY, array, 0, 0, 0);
    VERB("of-linear") return make_texture(LINEAR, linear, ROW, 0, 0);
    VERB("of-too-much") return make_texture(LINEAR, linear, 4 * ROW, 0, 0);
    VERB("of-left-half") return make_texture(PITCHED, linear, WIDTH / 2, ROWS, ROW);
    VERB("of-mipmapped") return make_texture(MIPMAPPED, mipmapped, 0, 0, 0);
    VERB("of-level-1") return make_texture(ARRAY, level(1), 0, 0, 0);
    VERB("of-linear-by-driver")
    return CALL(cuTexObjectCreate, &texture, (long[18]){LINEAR, (long)linear, 1L << 32 | DRIVER_INT, ROW}, sampling,
                NULL);
    VERB("onto-array") return make_surface(array);
    VERB("onto-level-0") return make_surface(level(0));
    VERB("destroy") return CALL(cudaDestroyTextureObject, texture);
    VERB("destroy-surface") return CALL(cudaDestroySurfaceObject, surface);
    VERB("free-array") return CALL(cudaFreeArray, array);
    VERB("free-linear") return CALL(cudaFree, linear);
    return -1;
}

static int give_work(const char *verb, void *stream) {
    VERB("sync") return CALL(cudaDeviceSynchronize, 0);
    VERB("upload") return CALL(cudaMemcpy2DToArrayAsync, array, 0L, 0L, pageable, ROW, ROW, ROWS, 0, stream);
    VERB("upload-row-1") return CALL(cudaMemcpy2DToArrayAsync, array, 0L, 1L, pageable, ROW, ROW, 1L, 0, stream);
    VERB("upload-in-vain") return !CALL(cudaMemcpyToArray, array, 0L, 0L, pageable, ROW, 0);
    VERB("download") return CALL(cudaMemcpyFromArrayAsync, pageable, array, 0L, 0L, ROW, 0, stream);
    VERB("clear") return CALL(cudaMemsetAsync, linear, 0, ROW, stream);
    VERB("clear-right-half") return CALL(cudaMemset2DAsync, linear + ROW / 2, ROW, 0, ROW / 2, ROWS, stream);
    VERB("free-async") return CALL(cudaFreeAsync, linear, stream);
    VERB("fetch-in-place") return launch("fetch", stream, texture, linear);
    VERB("fetch-into-row-1") return launch("fetch", stream, texture, linear + ROW);
    VERB("fetch_by_saved") return launch(verb, stream, NULL, out);
    VERB("fetch_and_paint") return launch(verb, stream, texture, surface);
    VERB("paint") return launch(verb, stream, surface, NULL);
    VERB("ask") {
        ask_about_shapes();
        ask_about_objects();
        ask_about_copies();
        return 0;
    }
    return launch(verb, stream, texture, out);
}

int main(int argc, char **argv) {
    EXPECT(argc == 2 && !CALL(cudaLibraryLoadData, &library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    EXPECT(!CALL(cudaStreamCreate, &streams['a']) && !CALL(cudaStreamCreate, &streams['b']));
    EXPECT(!CALL(cudaMalloc, &linear, ROWS * ROW) && !CALL(cudaMalloc, &out, ROW));
    EXPECT(!CALL(cudaMallocArray, &array, &integers, WIDTH, ROWS, FOR_SURFACES));
    EXPECT(!CALL(cudaMallocMipmappedArray, &mipmapped, &integers, (Size3){WIDTH, ROWS, 0}, 2, FOR_SURFACES));
    for (char *rest = argv[1], *word; (word = strsep(&rest, " "));) {
        const char *verb = strsep(&word, ":");
        int error = make_objects(verb);
        if (error < 0) error = give_work(verb, word ? streams[(int)*word] : NULL);
        if (error) fail(verb);
    }
    return EXIT_SUCCESS;
}
