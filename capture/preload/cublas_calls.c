#include "capture/preload/cublas_calls.h"

#include "capture/preload/issue.h"
#include "capture/preload/library_handles.h"
#include "capture/preload/order.h"
#include "capture/preload/runtime_calls.h"
#include "capture/preload/session.h"
#include <dlfcn.h>

/* Numbered as cublasStatus_t. */
typedef enum { BLAS_OK, BLAS_NOT_INITIALIZED, BLAS_EXECUTION_FAILED = 13 } BlasStatus;
enum { POINTERS_ON_HOST }; /* cublasPointerMode_t */

typedef struct {
    void *stream;
    int pointer_mode, math_mode;
} Handle;

static LibraryHandles handles;

static BlasStatus status_of(CudaError error) { return error ? BLAS_EXECUTION_FAILED : BLAS_OK; }

EXPORT BlasStatus cublasCreate_v2(Handle **handle) {
    *handle = handle_new(&handles, sizeof(Handle));
    return BLAS_OK;
}
ALIAS(cublasCreate_v2, cublasLtCreate);

/* It waits for the device [cuBLAS, cublasDestroy]. */
EXPORT BlasStatus cublasDestroy_v2(void *handle) {
    if (!handle_free(&handles, handle)) return BLAS_NOT_INITIALIZED;
    return status_of(cudaDeviceSynchronize());
}

EXPORT BlasStatus cublasLtDestroy(void *handle) {
    return handle_free(&handles, handle) ? BLAS_OK : BLAS_NOT_INITIALIZED;
}

#define SETTING(name, field)                                                                                           \
    EXPORT BlasStatus cublasSet##name(void *handle, __typeof__((Handle){0}.field) value) {                             \
        Handle *found = handle_find(&handles, handle);                                                                 \
        if (found) found->field = value;                                                                               \
        return found ? BLAS_OK : BLAS_NOT_INITIALIZED;                                                                 \
    }                                                                                                                  \
    EXPORT BlasStatus cublasGet##name(void *handle, __typeof__((Handle){0}.field) * value) {                           \
        const Handle *found = handle_find(&handles, handle);                                                           \
        if (found) *value = found->field;                                                                              \
        return found ? BLAS_OK : BLAS_NOT_INITIALIZED;                                                                 \
    }

SETTING(Stream_v2, stream)
SETTING(PointerMode_v2, pointer_mode)
SETTING(MathMode, math_mode)

EXPORT BlasStatus cublasGetVersion_v2(void *handle, int *version) {
    (void)handle;
    *version = PRETENDED_CUDA_VERSION * 10;
    return BLAS_OK;
}

/* Matrices are stored by columns. */
static BlasStatus copy_matrix(int rows, int columns, int size, const void *from, int from_rows, void *to, int to_rows,
                              void *stream, CallForm form) {
    size_t bytes = (size_t)size;
    Pitched target = {to, (size_t)to_rows * bytes, 0};
    Pitched source = {(void *)from, (size_t)from_rows * bytes, 0};
    return status_of(
        issue_copy((Copy){target, source, (size_t)rows * bytes, (size_t)columns, 1, CUDA_OK}, stream, form));
}

#define COPIES(verb)                                                                                                   \
    EXPORT BlasStatus cublas##verb##Matrix(int rows, int columns, int size, const void *from, int from_rows, void *to, \
                                           int to_rows) {                                                              \
        return copy_matrix(rows, columns, size, from, from_rows, to, to_rows, NULL, CALL_SYNCHRONOUS);                 \
    }                                                                                                                  \
    EXPORT BlasStatus cublas##verb##MatrixAsync(int rows, int columns, int size, const void *from, int from_rows,      \
                                                void *to, int to_rows, void *stream) {                                 \
        return copy_matrix(rows, columns, size, from, from_rows, to, to_rows, stream, CALL_ASYNC);                     \
    }                                                                                                                  \
    EXPORT BlasStatus cublas##verb##Vector(int count, int size, const void *from, int from_step, void *to,             \
                                           int to_step) {                                                              \
        return copy_matrix(1, count, size, from, from_step, to, to_step, NULL, CALL_SYNCHRONOUS);                      \
    }                                                                                                                  \
    EXPORT BlasStatus cublas##verb##VectorAsync(int count, int size, const void *from, int from_step, void *to,        \
                                                int to_step, void *stream) {                                           \
        return copy_matrix(1, count, size, from, from_step, to, to_step, stream, CALL_ASYNC);                          \
    }

COPIES(Set)
COPIES(Get)

/* cublasLtMatmulHeuristicResult_t */
typedef struct {
    uint64_t algorithm[8];
    size_t workspace;
    int status;
    float waves;
    int reserved[4];
} Heuristic;

#define UNUSED(name) const void *name G_GNUC_UNUSED

EXPORT BlasStatus cublasLtMatmulAlgoGetHeuristic(UNUSED(handle), UNUSED(operation), UNUSED(a), UNUSED(b), UNUSED(c),
                                                 UNUSED(d), UNUSED(preference), int room, Heuristic *results,
                                                 int *count) {
    *count = MIN(room, 1);
    if (room > 0) *results = (Heuristic){.waves = 1};
    return BLAS_OK;
}

EXPORT BlasStatus cublasLtMatmul(UNUSED(handle), UNUSED(operation), UNUSED(alpha), UNUSED(a), UNUSED(a_layout),
                                 UNUSED(b), UNUSED(b_layout), UNUSED(beta), UNUSED(c), UNUSED(c_layout), UNUSED(d),
                                 UNUSED(d_layout), UNUSED(algorithm), UNUSED(workspace), UNUSED(workspace_size),
                                 void *stream) {
    return status_of(issue_unchecked("cublasLtMatmul", stream));
}

/* Such a routine waits for its result where that goes to the host [cuBLAS, Scalar Parameters]. */
static bool returns_a_number(const char *name) {
    return g_regex_match_simple("[Dd]ot|[Nn]rm2|[Aa]sum|amax|amin", name, G_REGEX_RAW, 0);
}

bool cublas_is_harmless(const char *name) {
    static const char *const names[] = {"cublasGetStatusName", "cublasGetStatusString", "cublasGetProperty",
                                        "cublasGetCudartVersion", NULL};
    return !g_str_has_prefix(name, "cublas") || g_strv_contains(names, name);
}

int cublas_other_call(void *handle, const void *inside) {
    LOCK_SESSION;
    Dl_info function;
    const char *name = dladdr(inside, &function) && function.dli_sname ? function.dli_sname : "a call of cuBLAS";
    const Handle *found = handle_find(&handles, handle);
    if (!found || g_str_has_prefix(name, "cublasGet")) stop_at_missing_call(name);
    if (g_str_has_prefix(name, "cublasSet")) return BLAS_OK;
    CudaError error = issue_unchecked(name, found->stream);
    if (!error && found->pointer_mode == POINTERS_ON_HOST && returns_a_number(name)) {
        error = cudaStreamSynchronize(found->stream);
        order_note_results_read(name);
    }
    return status_of(error);
}
