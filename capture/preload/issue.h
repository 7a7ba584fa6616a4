/* How a call of either API gives the device work. The runtime and the driver share their handles of streams, events
 * and graphs, so where a driver call has a twin in runtime_calls.h, it calls that instead. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_ISSUE_H
#define WARPSPIN_CAPTURE_PRELOAD_ISSUE_H
#include "capture/preload/api.h"
#include "capture/preload/modules.h"

/* A null stream is the legacy one, except in the calls whose names end in _ptds or _ptsz. */
#define LEGACY_HANDLE ((void *)1)
#define PER_THREAD_HANDLE ((void *)2)
static inline void *per_thread(void *stream) { return stream ? stream : PER_THREAD_HANDLE; }
/* Exports the call `name` under its name for per-thread default streams. */
#define PER_THREAD(name, parameters, arguments)                                                                        \
    EXPORT CudaError name##_ptsz parameters { return name arguments; }

/* cudaLaunchAttribute and CUlaunchAttribute */
typedef struct {
    int id, padding;
    uint32_t value[16];
} LaunchAttribute;

/* cudaLaunchConfig_t */
typedef struct {
    Dim3 grid, block;
    size_t shared;
    void *stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfig;

/* Where a box of bytes lies. */
typedef struct {
    void *start;
    size_t row_pitch, slice_pitch;
} Pitched;

typedef struct {
    Pitched to, from;
    size_t width, height, depth; /* bytes, rows and slices */
    CudaError error;             /* in the call's description of it, which then is all that counts */
} Copy;

typedef struct {
    Pitched to;
    size_t width, height, depth; /* bytes, rows and slices */
    uint32_t value;
    unsigned value_size;    /* 1, 2 or 4 */
    const char *results_of; /* if set, this library call computes the values, and they are unknown */
} Fill;

static inline Copy copy_of_bytes(void *to, const void *from, size_t size) {
    return (Copy){{.start = to}, {.start = (void *)from}, size, 1, 1, CUDA_OK};
}

/* Whether the call's name has Async in it. What the host then waits for also depends on the kinds of memory. */
typedef enum { CALL_SYNCHRONOUS, CALL_ASYNC } CallForm;

/* `arguments` points at each parameter's bytes. */
CudaError issue_launch(Kernel *kernel, const LaunchConfig *config, void *const *arguments);
CudaError issue_copy(Copy copy, void *stream, CallForm form);
CudaError issue_fill(Fill fill, void *stream, CallForm form);
/* For a library's call that launches kernels of its own, which have no PTX. */
CudaError issue_unchecked(const char *name, void *stream);

/* Reports a call that capture lacks, and ends the program: any answer would be a guess. */
_Noreturn void stop_at_missing_call(const char *call);

#endif
