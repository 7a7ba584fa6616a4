/* Makes the runtime calls that its argument spells out, as words of the form VERB or VERB:STREAM.
 * The streams are 0 (legacy), p (per-thread), a and b (blocking), and n and m (non-blocking). There is one event, one
 * graph and one buffer of each kind. Each error is printed. */
#include "base/embed.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EMBED(fatbin, "tests/data/capture/plain.fatbin");

/* With no prototypes, a size must be passed as a long. */
#define CALL_FOR(Type, name, ...) ((Type(*)())dlsym(RTLD_DEFAULT, #name))(__VA_ARGS__)
#define CALL(...) CALL_FOR(int, __VA_ARGS__)
#define VERB(name) if (strcmp(verb, name) == 0)

enum { SERIALIZATION = 6, PROGRAMMATIC_EVENT = 7, COMPLETION_EVENT = 12 };
enum { NOT_READY = 600, EXTERNAL = 1, MOST_NODES = 8 };
#define SIZE 64L

typedef struct {
    unsigned x, y, z;
} Dim3;

typedef struct {
    long id;
    void *value;
    int flags, at_start;
    char rest[48];
} Attribute;

static const char fill, unused_kernel;
static void *streams[128], *event, *graph, *executable, *blas, *nodes[MOST_NODES];
static size_t node_count;
static char *device, *other, *pinned, *pooled, pageable[SIZE];
static pthread_t thread;
static pthread_barrier_t meeting;

static int launch(void *stream, Attribute attribute, char *data) {
    struct {
        Dim3 grid, block;
        size_t shared;
        void *stream;
        Attribute *attributes;
        unsigned count;
    } config = {{1, 1, 1}, {32, 1, 1}, 0, stream, &attribute, 1};
    return CALL(cudaLaunchKernelExC, &config, &fill, (void *[]){(void *)&data});
}

static int launch_from_library(void) {
    void *library;
    void *kernel;
    const Dim3 one = {1, 1, 1};
    return CALL(cudaLibraryLoadData, &library, fatbin, NULL, NULL, 0, NULL, NULL, 0) ||
           CALL(cudaLibraryGetKernel, &kernel, library, "fill") ||
           CALL(cudaLaunchKernel, kernel, one, one, (void *[]){(void *)&device}, 0L, NULL);
}

static void write_pinned(void *data) { ++*(char *)data; }

static void meet_twice(void *data) {
    for (int round = 0; round < 2; round++) pthread_barrier_wait(data);
}

static int give_work(const char *verb, void *stream) {
    VERB("launch") return launch(stream, (Attribute){0}, device);
    VERB("launch-on-pinned") return launch(stream, (Attribute){0}, pinned);
    VERB("launch-on-pageable") return launch(stream, (Attribute){0}, pageable);
    VERB("early") return launch(stream, (Attribute){.id = SERIALIZATION, .value = (void *)1}, device);
    VERB("trigger") return launch(stream, (Attribute){.id = PROGRAMMATIC_EVENT, .value = event}, device);
    VERB("at-start")
    return launch(stream, (Attribute){.id = PROGRAMMATIC_EVENT, .value = event, .at_start = 1}, device);
    VERB("started") return launch(stream, (Attribute){.id = COMPLETION_EVENT, .value = event}, device);
    VERB("launch-loaded") return launch_from_library();
    VERB("clear") return CALL(cudaMemsetAsync, device, 0, SIZE, stream);
    VERB("clear-ptsz") return CALL(cudaMemsetAsync_ptsz, device, 0, SIZE, stream);
    VERB("clear-rows") return CALL(cudaMemset2DAsync, device, 16L, 0, 4L, 3L, stream);
    VERB("memset") return CALL(cudaMemset, device, 0, SIZE);
    VERB("memset-pinned") return CALL(cudaMemset, pinned, 0, SIZE);
    VERB("up") return CALL(cudaMemcpy, device, pageable, SIZE, 0);
    VERB("up-pinned") return CALL(cudaMemcpy, device, pinned, SIZE, 0);
    VERB("up-async") return CALL(cudaMemcpyAsync, device, pinned, SIZE, 0, stream);
    VERB("down") return CALL(cudaMemcpy, pageable, device, SIZE, 0);
    VERB("down-async") return CALL(cudaMemcpyAsync, pageable, device, SIZE, 0, stream);
    VERB("down-pinned") return CALL(cudaMemcpyAsync, pinned, device, SIZE, 0, stream);
    VERB("up-pageable") return CALL(cudaMemcpyAsync, device, pageable, SIZE, 0, stream);
    VERB("across") return CALL(cudaMemcpy, other, device, SIZE, 0);
    VERB("across-async") return CALL(cudaMemcpyAsync, other, device, SIZE, 0, stream);
    VERB("host-function") return CALL(cudaLaunchHostFunc, stream, write_pinned, pinned);
    VERB("host-function-on-pageable") return CALL(cudaLaunchHostFunc, stream, write_pinned, pageable);
    VERB("host-function-that-meets") return CALL(cudaLaunchHostFunc, stream, meet_twice, &meeting);
    VERB("write-pageable") {
        write_pinned(pageable);
        return 0;
    }
    VERB("zero-pinned") {
        memset(pinned, 0, SIZE);
        return 0;
    }
    VERB("print-pinned") {
        printf("%d ", *pinned);
        return 0;
    }
    VERB("write") {
        write_pinned(pinned);
        return 0;
    }
    return -1;
}

static int give_order(const char *verb, void *stream) {
    int error;
    VERB("record") return CALL(cudaEventRecord, event, stream);
    VERB("wait") return CALL(cudaStreamWaitEvent, stream, event, 0);
    VERB("record-node") return CALL(cudaEventRecordWithFlags, event, stream, EXTERNAL);
    VERB("wait-node") return CALL(cudaStreamWaitEvent, stream, event, EXTERNAL);
    VERB("sync") return CALL(cudaStreamSynchronize, stream);
    VERB("sync-event") return CALL(cudaEventSynchronize, event);
    VERB("sync-device") return CALL(cudaDeviceSynchronize, 0);
    VERB("query") return CALL(cudaStreamQuery, stream);
    VERB("poll-event") {
        do error = CALL(cudaEventQuery, event);
        while (error == NOT_READY);
        return error;
    }
    VERB("destroy") return CALL(cudaStreamDestroy, stream);
    VERB("create") return CALL(cudaStreamCreateWithFlags, &streams['m'], 1);
    VERB("device-0") return CALL(cudaSetDevice, 0);
    VERB("device-1") return CALL(cudaSetDevice, 1);
    VERB("peer-0") return CALL(cudaDeviceEnablePeerAccess, 0, 0);
    return -1;
}

/* Makes `other` a multicast address of memory on two devices. */
static int make_multicast(int mapped_devices) {
    const long size = 2 << 20;
    void *object;
    int error = CALL(cuMulticastCreate, &object, (long[]){2, size, 0, 0});
    for (int number = 0; number < 2; number++) {
        void *memory;
        error |= CALL(cuMemCreate, &memory, size, (int[8]){1, 0, 1, number}, 0L);
        error |=
            CALL(cuMulticastAddDevice, object, number) || CALL(cuMulticastBindMem, object, 0L, memory, 0L, size, 0L);
        if (number >= mapped_devices) continue;
        error |= CALL(cuMemAddressReserve, &other, size, 0L, 0L, 0L) || CALL(cuMemMap, other, size, 0L, memory, 0L);
        error |= CALL(cudaMemset, other, number + 1, SIZE);
    }
    return error || CALL(cuMemAddressReserve, &other, size, 0L, 0L, 0L) || CALL(cuMemMap, other, size, 0L, object, 0L);
}

static int manage_memory(const char *verb, void *stream) {
    VERB("malloc") return CALL(cudaMalloc, &other, SIZE);
    VERB("pin-large") return CALL(cudaMallocHost, &pinned, 65L << 20);
    VERB("free") return CALL(cudaFree, other);
    VERB("malloc-async") return CALL(cudaMallocAsync, &pooled, SIZE, stream);
    VERB("free-async") return CALL(cudaFreeAsync, pooled, stream);
    VERB("free-pooled") return CALL(cudaFree, pooled);
    VERB("register") return CALL(cudaHostRegister, memset(pageable, 1, SIZE), SIZE, 0);
    VERB("blas")
    return CALL(cublasLtCreate, &blas) ||
           CALL(cublasLtMatmul, blas, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, stream);
    VERB("multicast") return make_multicast(2) || launch(stream, (Attribute){0}, other);
    VERB("half-multicast") return make_multicast(1) || launch(stream, (Attribute){0}, other);
    VERB("fail") exit(EXIT_FAILURE);
    return -1;
}

static int add_kernel_node(void) {
    struct {
        const void *function;
        Dim3 grid, block;
        unsigned shared;
        void *arguments, *extra;
    } parameters = {&fill, {1, 1, 1}, {32, 1, 1}, 0, (void *[]){(void *)&device}, NULL};
    if (!graph) CALL(cudaGraphCreate, &graph, 0);
    return CALL(cudaGraphAddKernelNode, &nodes[node_count++], graph, NULL, 0L, &parameters);
}

static int add_edge(int from, int to, uint8_t port, uint8_t type) {
    return CALL(cudaGraphAddDependencies, graph, &nodes[from], &nodes[to], (uint8_t[8]){port, 0, type}, 1L);
}

static int use_graph(const char *verb, void *stream) {
    void *old = graph;
    VERB("begin") return CALL(cudaStreamBeginCapture, stream, 0);
    VERB("end") return CALL(cudaStreamEndCapture, stream, &graph);
    VERB("node") return add_kernel_node();
    VERB("edge") return add_edge(0, 1, 0, 0);
    VERB("edge-back") return add_edge(1, 0, 0, 0);
    VERB("edge-trigger") return add_edge(0, 1, 1, 1);
    VERB("edge-started") return add_edge(0, 1, 2, 0);
    VERB("edge-at-start") return add_edge(0, 1, 2, 1);
    VERB("remove-edge") return CALL(cudaGraphRemoveDependencies, graph, &nodes[0], &nodes[1], NULL, 1L);
    VERB("clone") return CALL(cudaGraphClone, &graph, old) || CALL(cudaGraphDestroy, old);
    VERB("nest") {
        CALL(cudaGraphCreate, &graph, 0);
        node_count = 1;
        return CALL(cudaGraphAddChildGraphNode, &nodes[0], graph, NULL, 0L, old);
    }
    VERB("instantiate") return CALL(cudaGraphInstantiate, &executable, graph, 0L);
    VERB("update") return CALL(cudaGraphExecUpdate, executable, graph, (void *[3]){0});
    VERB("disable") return CALL(cudaGraphNodeSetEnabled, executable, nodes[0], 0);
    VERB("run") return CALL(cudaGraphLaunch, executable, stream);
    return -1;
}

static void *run_words(void *text);

/* "spawn" runs the words up to the next comma in a new thread. Two threads meet unseen at "meet". */
static int use_threads(const char *verb, char **rest) {
    VERB("spawn") return pthread_create(&thread, NULL, run_words, strsep(rest, ","));
    VERB("join") return pthread_join(thread, NULL);
    VERB("meet") {
        pthread_barrier_wait(&meeting);
        return 0;
    }
    return -1;
}

static void *run_words(void *text) {
    char *rest = text;
    for (char *word; (word = strsep(&rest, " "));) {
        const char *verb = strsep(&word, ":");
        void *stream = word ? streams[(int)*word] : NULL;
        int error = *verb ? give_work(verb, stream) : 0;
        if (error < 0) error = give_order(verb, stream);
        if (error < 0) error = manage_memory(verb, stream);
        if (error < 0) error = use_graph(verb, stream);
        if (error < 0) error = use_threads(verb, &rest);
        if (error) printf("%s: %d\n", verb, error);
    }
    return NULL;
}

int main(int argc, char **argv) {
    uint64_t wrapper[] = {UINT64_C(0x1466243b1), (uintptr_t)fatbin, 0};
    void *module = CALL_FOR(void *, __cudaRegisterFatBinary, wrapper);
    CALL_FOR(void, __cudaRegisterFunction, module, &fill, "fill");
    CALL_FOR(void, __cudaRegisterFunction, module, &unused_kernel, "unused");
    CALL(cudaStreamCreate, &streams['a']);
    CALL(cudaStreamCreate, &streams['b']);
    CALL(cudaStreamCreateWithFlags, &streams['n'], 1);
    CALL(cudaStreamCreateWithFlags, &streams['m'], 1);
    streams['p'] = (void *)2;
    CALL(cudaEventCreate, &event);
    CALL(cudaMalloc, &device, SIZE);
    CALL(cudaMalloc, &other, SIZE);
    CALL(cudaMallocHost, &pinned, SIZE);
    pthread_barrier_init(&meeting, NULL, 2);
    if (argc > 1) run_words(argv[1]);
    return EXIT_SUCCESS;
}
