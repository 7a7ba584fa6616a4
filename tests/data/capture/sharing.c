/* Shares memory and an event with a child process as its argument spells out, in words of the form VERB or VERB:STREAM.
 * The streams a and b are unordered. "child" runs the remaining words in a new process, which inherits the handles.
 * A call that fails ends the program. The numbers and layouts are those of CUDA's driver_types.h and cuda.h. */
#include "base/embed.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

EMBED(ptx, "tests/data/capture/sharing.ptx");

/* With no prototypes, a size must be passed as a long. */
#define CALL(name, ...) ((int (*)())dlsym(RTLD_DEFAULT, #name))(__VA_ARGS__)
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))
#define VERB(name) if (strcmp(verb, name) == 0)

enum { PINNED = 1, ON_DEVICE = 1, DESCRIPTOR = 1, LAZY_PEER_ACCESS = 1, FOR_OTHER_PROCESSES = 6 };
#define SIZE 128L
#define GRANULE (2L << 20)

typedef struct {
    unsigned x, y, z;
} Dim3;

typedef struct {
    char bytes[64];
} Handle;

static struct {
    Handle memory, event;
    int descriptor;
} handles;

static void *streams[128], *library, *event, *pool, *physical;
static char *data, *out, pageable[SIZE];

static _Noreturn void fail(const char *what) {
    printf("not so: %s\n", what);
    exit(EXIT_FAILURE);
}

static int launch(const char *name, void *stream, char *first) {
    void *kernel;
    return CALL(cudaLibraryGetKernel, &kernel, library, name) ||
           CALL(cudaLaunchKernel, kernel, (Dim3){1, 1, 1}, (Dim3){32, 1, 1}, (void *[]){(void *)&first, (void *)&out},
                0L, stream);
}

/* Into a range of twice its size. */
static int map(long offset) {
    return CALL(cuMemAddressReserve, &data, 2 * GRANULE, 0L, 0L, 0L) ||
           CALL(cuMemMap, data + offset, GRANULE, 0L, physical, 0L);
}

static int export(const char *verb) {
    VERB("malloc") return CALL(cudaMalloc, &data, SIZE);
    VERB("export") return CALL(cudaIpcGetMemHandle, &handles.memory, data);
    VERB("export-event")
    return CALL(cudaEventCreateWithFlags, &event, FOR_OTHER_PROCESSES) ||
           CALL(cudaIpcGetEventHandle, &handles.event, event);
    VERB("export-pooled")
    return CALL(cudaMemPoolCreate, &pool, (int[22]){PINNED, DESCRIPTOR, ON_DEVICE}) ||
           CALL(cudaMallocFromPoolAsync, &data, SIZE, pool, NULL) ||
           CALL(cudaMemPoolExportToShareableHandle, &handles.descriptor, pool, DESCRIPTOR, 0) ||
           CALL(cudaMemPoolExportPointer, &handles.memory, data);
    VERB("create") return CALL(cuMemCreate, &physical, GRANULE, (int[8]){PINNED, DESCRIPTOR, ON_DEVICE}, 0L);
    VERB("export-physical") return CALL(cuMemExportToShareableHandle, &handles.descriptor, physical, DESCRIPTOR, 0L);
    VERB("map") return map(0);
    VERB("map-high") return map(GRANULE);
    return -1;
}

static int import(const char *verb) {
    VERB("open") return CALL(cudaIpcOpenMemHandle, &data, handles.memory, LAZY_PEER_ACCESS);
    VERB("open-by-driver") return CALL(cuIpcOpenMemHandle_v2, &data, handles.memory, LAZY_PEER_ACCESS);
    VERB("open-in-vain") return !CALL(cudaIpcOpenMemHandle, &(void *){0}, handles.memory, LAZY_PEER_ACCESS);
    VERB("close") return CALL(cudaIpcCloseMemHandle, data);
    VERB("open-event") return CALL(cudaIpcOpenEventHandle, &event, handles.event);
    VERB("import-pooled")
    return CALL(cudaMemPoolImportFromShareableHandle, &pool, (long)handles.descriptor, DESCRIPTOR, 0) ||
           CALL(cudaMemPoolImportPointer, &data, pool, &handles.memory);
    VERB("import-physical")
    return CALL(cuMemImportFromShareableHandle, &physical, (long)handles.descriptor, DESCRIPTOR);
    return -1;
}

static int give_work(const char *verb, void *stream) {
    VERB("sync") return CALL(cudaDeviceSynchronize, 0);
    VERB("record") return CALL(cudaEventRecord, event, stream);
    VERB("wait") return CALL(cudaStreamWaitEvent, stream, event, 0);
    VERB("zeros") return CALL(cudaMemsetAsync, data, 0, SIZE, stream);
    VERB("ones") return CALL(cudaMemsetAsync, data, 1, SIZE, stream);
    VERB("upload") return CALL(cudaMemcpy, data, pageable, SIZE, 0);
    VERB("copy-out") return CALL(cudaMemcpy, out, data, SIZE, 0);
    VERB("copy-out-by-host")
    return CALL(cudaMemcpy, pageable, data, SIZE, 0) || CALL(cudaMemcpy, out, pageable, SIZE, 0);
    VERB("trust-copy") return launch("trust", stream, out);
    VERB("fill-private") return launch("fill", stream, out);
    VERB("overrun") return launch("fill", stream, data + 4);
    VERB("overrun-granule") return launch("fill", stream, data + GRANULE - 4);
    return launch(verb, stream, data);
}

/* CUDA cannot be used after a bare fork, so the child is this program again, with the handles as its input. */
static int run_child(char *program, char *words) {
    int file = memfd_create("handles", 0);
    EXPECT(file >= 0 && pwrite(file, &handles, sizeof handles, 0) == sizeof handles);
    pid_t child = fork();
    if (child == 0) {
        dup2(file, STDIN_FILENO);
        execv(program, (char *[]){program, words, "child", NULL});
        _exit(EXIT_FAILURE);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    EXPECT(argc == 2 || (argc == 3 && read(STDIN_FILENO, &handles, sizeof handles) == sizeof handles));
    EXPECT(!CALL(cudaLibraryLoadData, &library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    EXPECT(!CALL(cudaStreamCreate, &streams['a']) && !CALL(cudaStreamCreate, &streams['b']));
    EXPECT(!CALL(cudaMalloc, &out, SIZE));
    for (char *rest = argv[1], *word; (word = strsep(&rest, " "));) {
        const char *verb = strsep(&word, ":");
        VERB("child") return run_child(argv[0], rest);
        int error = export(verb);
        if (error < 0) error = import(verb);
        if (error < 0) error = give_work(verb, word ? streams[(int)*word] : NULL);
        if (error) fail(verb);
    }
    return EXIT_SUCCESS;
}
