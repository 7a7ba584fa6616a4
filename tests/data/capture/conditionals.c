/* Builds and launches the graph that its argument spells out. Each word is a node that follows the one before: a
 * kernel, "clear" or "host", or "if", "if-else" or "while" with bodies that each end at "end". After "|" a node follows
 * nothing. "spoil" sets the kernels' index to 4, from 0. A call that fails ends the program. */
#include "base/embed.h"
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EMBED(ptx, "tests/data/capture/conditionals.ptx");

/* With no prototypes, a size must be passed as a long. */
#define CALL(name, ...) ((int (*)())dlsym(RTLD_DEFAULT, #name))(__VA_ARGS__)
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))
#define IS(name) (strcmp(word, name) == 0)

enum { KERNEL, FILL = 2, HOST, CONDITIONAL = 13 };
enum { IF, WHILE, INVALID_VALUE = 1 };

/* cudaGraphNodeParams */
typedef struct {
    int type, reserved[3];
    union {
        struct {
            void *function;
            unsigned grid[3], block[3], shared;
            void *arguments, *extra;
        } kernel;
        struct {
            void *to;
            size_t pitch;
            unsigned value, value_size;
            size_t width, height;
        } fill;
        void (*host)(void *);
        struct {
            uint64_t handle;
            unsigned type, size;
            void **bodies;
        } conditional;
    };
} Parameters;

static void *library, *index_on_device, *arguments[] = {(void *)&index_on_device};

static _Noreturn void fail(const char *what) {
    printf("not so: %s\n", what);
    exit(EXIT_FAILURE);
}

static Parameters parameters_of(const char *word, void *graph) {
    if (IS("clear")) return (Parameters){FILL, .fill = {index_on_device, 0, 0, 4, 1, 1}};
    if (IS("host")) return (Parameters){HOST, .host = free};
    if (IS("if") || IS("if-else") || IS("while")) {
        Parameters parameters = {CONDITIONAL, .conditional = {0, IS("while") ? WHILE : IF, IS("if-else") ? 2 : 1}};
        void *node;
        EXPECT(CALL(cudaGraphAddNode_v2, &node, graph, NULL, NULL, 0L, &parameters) == INVALID_VALUE);
        EXPECT(!CALL(cudaGraphConditionalHandleCreate, &parameters.conditional.handle, graph, 0, 0));
        return parameters;
    }
    Parameters parameters = {KERNEL, .kernel = {NULL, {1, 1, 1}, {1, 1, 1}, 0, (void *)arguments, NULL}};
    EXPECT(!CALL(cudaLibraryGetKernel, &parameters.kernel.function, library, word));
    return parameters;
}

static void build(void *graph, char **rest) {
    void *last = NULL;
    for (const char *word; (word = strsep(rest, " ")) && !IS("end");) {
        if (IS("|")) {
            last = NULL;
        } else if (IS("spoil")) {
            EXPECT(!CALL(cudaMemcpy, index_on_device, &(int){4}, 4L, 0));
        } else {
            Parameters parameters = parameters_of(word, graph);
            EXPECT(!CALL(cudaGraphAddNode_v2, &last, graph, (void *[]){last}, NULL, (long)(last != NULL), &parameters));
            for (unsigned i = 0; parameters.type == CONDITIONAL && i < parameters.conditional.size; i++)
                build(parameters.conditional.bodies[i], rest);
        }
    }
}

int main(int argc, char **argv) {
    void *graph, *executable;
    EXPECT(argc == 2 && !CALL(cudaLibraryLoadData, &library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    EXPECT(!CALL(cudaMalloc, &index_on_device, 4L) && !CALL(cudaMemset, index_on_device, 0, 4L));
    EXPECT(!CALL(cudaGraphCreate, &graph, 0));
    build(graph, &argv[1]);
    EXPECT(!CALL(cudaGraphInstantiate, &executable, graph, 0L) && !CALL(cudaGraphDestroy, graph));
    EXPECT(!CALL(cudaGraphLaunch, executable, NULL));
    return EXIT_SUCCESS;
}
