/* The runtime's errors, and its calls that only tune performance. */
#include "capture/preload/api.h"

static _Thread_local CudaError last_error;

CudaError cuda_fail(CudaError error) { return last_error = error; }

EXPORT CudaError cudaPeekAtLastError(void) { return last_error; }

EXPORT CudaError cudaGetLastError(void) {
    CudaError error = last_error;
    last_error = CUDA_OK;
    return error;
}

EXPORT const char *cudaGetErrorString(CudaError error) {
    switch (error) {
    case CUDA_OK: return "no error";
    case CUDA_INVALID_VALUE: return "invalid argument";
    case CUDA_OUT_OF_MEMORY: return "out of memory";
    case CUDA_INVALID_CONFIGURATION: return "invalid launch configuration";
    case CUDA_INVALID_SYMBOL: return "invalid device symbol";
    case CUDA_INVALID_CHANNEL_FORMAT: return "invalid channel descriptor";
    case CUDA_MISSING_CONFIGURATION: return "missing launch configuration";
    case CUDA_INVALID_FUNCTION: return "invalid device function";
    case CUDA_INVALID_DEVICE: return "invalid device";
    case CUDA_NO_KERNEL_IMAGE: return "no kernel image is available for execution on the device";
    case CUDA_OUT_OF_RESOURCES: return "too many resources requested for launch";
    case CUDA_COOPERATIVE_TOO_LARGE: return "too many blocks in cooperative launch";
    case CUDA_INVALID_PITCH: return "invalid pitch argument";
    case CUDA_INVALID_HANDLE: return "invalid resource handle";
    case CUDA_ILLEGAL_STATE: return "the operation cannot be performed in the present state";
    case CUDA_NOT_READY: return "device not ready";
    case CUDA_PEER_ALREADY_ENABLED: return "peer access is already enabled";
    case CUDA_PEER_NOT_ENABLED: return "peer access has not been enabled";
    case CUDA_ALREADY_REGISTERED: return "part or all of the requested memory range is already mapped";
    case CUDA_NOT_REGISTERED: return "pointer does not correspond to a registered memory region";
    case CUDA_CAPTURE_UNSUPPORTED: return "operation not permitted when stream is capturing";
    case CUDA_CAPTURE_INVALIDATED: return "operation failed due to a previous error during capture";
    case CUDA_CAPTURE_MERGE: return "operation would result in a merge of separate capture sequences";
    case CUDA_CAPTURE_UNMATCHED: return "capture was not ended in the same stream as it began";
    case CUDA_CAPTURE_UNJOINED: return "capturing stream has unjoined work";
    case CUDA_CAPTURE_ISOLATION: return "dependency created on uncaptured work in another stream";
    case CUDA_CAPTURE_IMPLICIT: return "operation would make the legacy stream depend on a capturing blocking stream";
    case CUDA_CAPTURED_EVENT: return "operation not permitted on an event last recorded in a capturing stream";
    case CUDA_GRAPH_UPDATE_FAILED: return "the graph update was not performed because the graph's shape changed";
    case CUDA_INVALID_CLUSTER_SIZE: return "a kernel launch error has occurred due to cluster misconfiguration";
    }
    return "this call does not work under warpspin capture";
}
ALIAS(cudaGetErrorString, cudaGetErrorName);

EXPORT CudaError cuGetErrorString(CudaError error, const char **text) {
    *text = cudaGetErrorString(error);
    return CUDA_OK;
}
ALIAS(cuGetErrorString, cuGetErrorName);

/* Hints, which change neither memory nor order. */
EXPORT CudaError cudaProfilerStart(void) { return CUDA_OK; }
ALIAS(cudaProfilerStart, cudaCtxResetPersistingL2Cache);
ALIAS(cudaProfilerStart, cudaDeviceSetCacheConfig);
ALIAS(cudaProfilerStart, cudaDeviceSetSharedMemConfig);
ALIAS(cudaProfilerStart, cudaFuncSetCacheConfig);
ALIAS(cudaProfilerStart, cudaFuncSetSharedMemConfig);
ALIAS(cudaProfilerStart, cudaGraphUpload);
ALIAS(cudaProfilerStart, cudaGraphUpload_ptsz);
ALIAS(cudaProfilerStart, cudaInitDevice);
ALIAS(cudaProfilerStart, cudaMemAdvise);
ALIAS(cudaProfilerStart, cudaMemAdvise_v2);
ALIAS(cudaProfilerStart, cudaMemPrefetchAsync);
ALIAS(cudaProfilerStart, cudaMemPrefetchAsync_ptsz);
ALIAS(cudaProfilerStart, cudaMemPrefetchAsync_v2);
ALIAS(cudaProfilerStart, cudaMemPrefetchAsync_v2_ptsz);
ALIAS(cudaProfilerStart, cudaProfilerStop);
ALIAS(cudaProfilerStart, cudaSetDeviceFlags);
ALIAS(cudaProfilerStart, cudaStreamAttachMemAsync);
ALIAS(cudaProfilerStart, cudaStreamAttachMemAsync_ptsz);
ALIAS(cudaProfilerStart, cudaStreamCopyAttributes);
ALIAS(cudaProfilerStart, cudaStreamCopyAttributes_ptsz);
ALIAS(cudaProfilerStart, cudaStreamSetAttribute);
ALIAS(cudaProfilerStart, cudaStreamSetAttribute_ptsz);
ALIAS(cudaProfilerStart, cuInit);
