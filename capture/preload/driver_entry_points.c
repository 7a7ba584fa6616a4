/* The driver's functions by name. A name stands for the form of the call that the asked version of CUDA has. */
#include "capture/preload/driver.h"
#include "capture/preload/library.h"

/* CUdriverProcAddress_flags and CUdriverProcAddressQueryResult, which the runtime numbers alike */
enum { FOR_DEFAULT_STREAM, FOR_LEGACY_STREAM, FOR_PER_THREAD_STREAM };
enum { ENTRY_POINT_FOUND, ENTRY_POINT_MISSING };
enum { NEWEST_FORM = 4 };

/* The forms that came with CUDA 11.3, which introduced this lookup, or later [cudaTypedefs.h]. */
static const struct {
    const char *symbol;
    int since;
} late_forms[] = {
    {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuGetProcAddress_v2", 12000},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphAddKernelNode_v2", 12000},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphExecKernelNodeSetParams_v2", 12000},
    {"cuGraphExecUpdate_v2", 12000},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphKernelNodeGetParams_v2", 12000},
    {"cuGraphKernelNodeSetParams_v2", 12000},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuMemcpy3DBatchAsync_v2", 13000},
    {"cuMemcpyBatchAsync_v2", 13000},
    {"cuStreamGetCaptureInfo_v2", 11030},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
    {"cuStreamUpdateCaptureDependencies_v2", 12030},
};

static bool is_too_late(const char *symbol, int version) {
    for (size_t i = 0; i < G_N_ELEMENTS(late_forms); i++)
        if (g_str_equal(late_forms[i].symbol, symbol)) return version < late_forms[i].since;
    return false;
}

static void *for_stream(const char *symbol, uint64_t flags) {
    g_autofree char *synchronous = g_strconcat(symbol, "_ptds", NULL);
    g_autofree char *on_stream = g_strconcat(symbol, "_ptsz", NULL);
    if (flags == FOR_PER_THREAD_STREAM && library_function(synchronous)) return library_function(synchronous);
    if (flags == FOR_PER_THREAD_STREAM && library_function(on_stream)) return library_function(on_stream);
    return library_function(symbol);
}

static void *entry_point(const char *name, int version, uint64_t flags) {
    for (int form = NEWEST_FORM; form > 1; form--) {
        g_autofree char *symbol = g_strdup_printf("%s_v%d", name, form);
        void *function = is_too_late(symbol, version) ? NULL : for_stream(symbol, flags);
        if (function) return function;
    }
    return for_stream(name, flags);
}

EXPORT CudaError cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status) {
    if (!name || !function) return CUDA_INVALID_VALUE;
    *function = entry_point(name, version, flags);
    if (status) *status = *function ? ENTRY_POINT_FOUND : ENTRY_POINT_MISSING;
    return CUDA_OK;
}

EXPORT CudaError cuGetProcAddress(const char *name, void **function, int version, uint64_t flags) {
    CudaError error = cuGetProcAddress_v2(name, function, version, flags, NULL);
    return error || *function ? error : DRIVER_NOT_FOUND;
}

EXPORT CudaError cudaGetDriverEntryPointByVersion(const char *name, void **function, int version, uint64_t flags,
                                                  int *status) {
    return cuGetProcAddress_v2(name, function, version, flags, status);
}

EXPORT CudaError cudaGetDriverEntryPointByVersion_ptsz(const char *name, void **function, int version, uint64_t flags,
                                                       int *status) {
    return cuGetProcAddress_v2(name, function, version, flags ? flags : FOR_PER_THREAD_STREAM, status);
}

/* These mean the runtime's own version, which we cannot tell. CUDA 13 deprecates them. */
enum { CUDA_12 = 12000 };

EXPORT CudaError cudaGetDriverEntryPoint(const char *name, void **function, uint64_t flags, int *status) {
    return cudaGetDriverEntryPointByVersion(name, function, CUDA_12, flags, status);
}

EXPORT CudaError cudaGetDriverEntryPoint_ptsz(const char *name, void **function, uint64_t flags, int *status) {
    return cudaGetDriverEntryPointByVersion_ptsz(name, function, CUDA_12, flags, status);
}
