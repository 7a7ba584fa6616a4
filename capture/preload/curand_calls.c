/* cuRAND has a runtime of its own, which capture cannot enter. A device generator only writes its output, on its
 * stream, so each call is played as a write of unknown bytes. [cuRAND, Host API Overview] */
#include "capture/preload/issue.h"
#include "capture/preload/library_handles.h"
#include "capture/preload/session.h"
#include <dlfcn.h>

/* Numbered as curandStatus_t. */
typedef enum { RAND_OK, RAND_LAUNCH_FAILURE = 201 } RandStatus;

typedef struct {
    void *stream;
} Generator;

static LibraryHandles generators;

EXPORT RandStatus curandCreateGenerator(Generator **generator, int type) {
    (void)type;
    *generator = handle_new(&generators, sizeof(Generator));
    return RAND_OK;
}

static RandStatus destroy(Generator *generator) {
    handle_free(&generators, generator);
    return RAND_OK;
}

static RandStatus set_stream(Generator *generator, void *stream) {
    generator->stream = stream;
    return RAND_OK;
}

static RandStatus generate(const Generator *generator, const char *call, void *output, size_t size) {
    Fill fill = {.to.start = output, .width = size, .height = 1, .depth = 1, .results_of = call};
    if (!issue_fill(fill, generator->stream, CALL_ASYNC)) return RAND_OK;
    /* The real one has a kernel write there, which nothing stops at the end of the buffer. */
    LOCK_SESSION;
    session_tell(EVENT_PROBLEM, "%s is given no stream that exists, or no %zu bytes of one allocation to write", call,
                 size);
    return RAND_LAUNCH_FAILURE;
}

/* A host generator is the real library's. */
#define CALL(name, parameters, arguments, played)                                                                      \
    EXPORT RandStatus name parameters {                                                                                \
        if (handle_find(&generators, generator)) return played;                                                        \
        __typeof__(name) *real = dlsym(RTLD_NEXT, #name);                                                              \
        if (!real) stop_at_missing_call(#name);                                                                        \
        return real arguments;                                                                                         \
    }
#define SETTING(name, type) CALL(name, (void *generator, type value), (generator, value), RAND_OK)
#define UNIFORM(name, type)                                                                                            \
    CALL(name, (void *generator, void *output, size_t count), (generator, output, count),                              \
         generate(generator, #name, output, count * sizeof(type)))
#define NORMAL(name, type)                                                                                             \
    CALL(name, (void *generator, void *output, size_t count, type mean, type deviation),                               \
         (generator, output, count, mean, deviation), generate(generator, #name, output, count * sizeof(type)))

CALL(curandDestroyGenerator, (void *generator), (generator), destroy(generator))
CALL(curandSetStream, (void *generator, void *stream), (generator, stream), set_stream(generator, stream))
CALL(curandGenerateSeeds, (void *generator), (generator), RAND_OK)
SETTING(curandSetPseudoRandomGeneratorSeed, uint64_t)
SETTING(curandSetGeneratorOffset, uint64_t)
SETTING(curandSetGeneratorOrdering, int)
SETTING(curandSetQuasiRandomGeneratorDimensions, unsigned)
UNIFORM(curandGenerate, uint32_t)
UNIFORM(curandGenerateLongLong, uint64_t)
UNIFORM(curandGenerateUniform, float)
UNIFORM(curandGenerateUniformDouble, double)
NORMAL(curandGenerateNormal, float)
NORMAL(curandGenerateNormalDouble, double)
NORMAL(curandGenerateLogNormal, float)
NORMAL(curandGenerateLogNormalDouble, double)
CALL(curandGeneratePoisson, (void *generator, void *output, size_t count, double lambda),
     (generator, output, count, lambda), generate(generator, "curandGeneratePoisson", output, count * sizeof(uint32_t)))
CALL(curandGeneratePoissonMethod, (void *generator, void *output, size_t count, double lambda, int method),
     (generator, output, count, lambda, method),
     generate(generator, "curandGeneratePoissonMethod", output, count * sizeof(uint32_t)))
