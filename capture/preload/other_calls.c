/* The runtime's errors, streams and events, which have nothing to do here, and the calls that we cannot follow. */
#include "capture/preload/issue.h"
#include "capture/preload/session.h"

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
    case CUDA_MISSING_CONFIGURATION: return "missing launch configuration";
    case CUDA_INVALID_FUNCTION: return "invalid device function";
    case CUDA_INVALID_DEVICE: return "invalid device";
    case CUDA_NO_KERNEL_IMAGE: return "no kernel image is available for execution on the device";
    case CUDA_OUT_OF_RESOURCES: return "too many resources requested for launch";
    case CUDA_COOPERATIVE_TOO_LARGE: return "too many blocks in cooperative launch";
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

#define ALSO_PER_THREAD(name, other)                                                                                   \
    ALIAS(name, other);                                                                                                \
    ALIAS(name, other##_ptsz)

EXPORT CudaError cudaDeviceSynchronize(void) { return CUDA_OK; }
ALIAS(cudaDeviceSynchronize, cudaDeviceReset);
ALIAS(cudaDeviceSynchronize, cudaDeviceSetCacheConfig);
ALIAS(cudaDeviceSynchronize, cudaDeviceSetLimit);
ALIAS(cudaDeviceSynchronize, cudaEventDestroy);
ALIAS(cudaDeviceSynchronize, cudaEventQuery);
ALIAS(cudaDeviceSynchronize, cudaEventSynchronize);
ALIAS(cudaDeviceSynchronize, cudaFuncSetCacheConfig);
ALIAS(cudaDeviceSynchronize, cudaHostRegister);
ALIAS(cudaDeviceSynchronize, cudaHostUnregister);
ALIAS(cudaDeviceSynchronize, cudaMemAdvise);
ALIAS(cudaDeviceSynchronize, cudaProfilerStart);
ALIAS(cudaDeviceSynchronize, cudaProfilerStop);
ALIAS(cudaDeviceSynchronize, cudaSetDeviceFlags);
ALIAS(cudaDeviceSynchronize, cudaStreamDestroy);
ALIAS(cudaDeviceSynchronize, cuInit);
ALSO_PER_THREAD(cudaDeviceSynchronize, cudaEventRecord);
ALSO_PER_THREAD(cudaDeviceSynchronize, cudaEventRecordWithFlags);
ALSO_PER_THREAD(cudaDeviceSynchronize, cudaMemPrefetchAsync);
ALSO_PER_THREAD(cudaDeviceSynchronize, cudaStreamQuery);
ALSO_PER_THREAD(cudaDeviceSynchronize, cudaStreamSynchronize);
ALSO_PER_THREAD(cudaDeviceSynchronize, cudaStreamWaitEvent);

/* Programs tell handles apart, and nothing more. */
EXPORT CudaError cudaStreamCreate(uintptr_t *handle) {
    LOCK_SESSION;
    static uintptr_t last = 0x1000;
    *handle = last += 8;
    return CUDA_OK;
}
ALIAS(cudaStreamCreate, cudaStreamCreateWithFlags);
ALIAS(cudaStreamCreate, cudaStreamCreateWithPriority);
ALIAS(cudaStreamCreate, cudaEventCreate);
ALIAS(cudaStreamCreate, cudaEventCreateWithFlags);

EXPORT CudaError cudaEventElapsedTime(float *milliseconds) {
    *milliseconds = 1;
    return CUDA_OK;
}
ALIAS(cudaEventElapsedTime, cudaEventElapsedTime_v2);

EXPORT CudaError cudaStreamIsCapturing(void *stream, int *status) {
    (void)stream;
    *status = 0;
    return CUDA_OK;
}
ALIAS(cudaStreamIsCapturing, cudaStreamIsCapturing_ptsz);

EXPORT CudaError cudaLaunchHostFunc(void *stream, void (*function)(void *), void *data) {
    (void)stream;
    function(data);
    return CUDA_OK;
}
ALIAS(cudaLaunchHostFunc, cudaLaunchHostFunc_ptsz);

/* Any other call reaches the real runtime, which finds no driver and fails. These change device memory, so a program
 * that ignored their failure would leave us sure of the wrong bytes. */
void stop_at_missing_call(const char *call) {
    LOCK_SESSION;
    session_tell(EVENT_PROBLEM, "the program was stopped at %s, which capture cannot follow", call);
    session_stop();
}

#define CANNOT_FOLLOW(name, per_thread)                                                                                \
    EXPORT void name(void) { stop_at_missing_call(#name); }                                                                         \
    ALIAS(name, name##per_thread)

CANNOT_FOLLOW(cudaGraphLaunch, _ptsz);
CANNOT_FOLLOW(cudaMemcpy2DFromArray, _ptds);
CANNOT_FOLLOW(cudaMemcpy2DFromArrayAsync, _ptsz);
CANNOT_FOLLOW(cudaMemcpy3D, _ptds);
CANNOT_FOLLOW(cudaMemcpy3DAsync, _ptsz);
CANNOT_FOLLOW(cudaMemcpy3DBatchAsync, _ptsz);
CANNOT_FOLLOW(cudaMemcpy3DPeer, _ptds);
CANNOT_FOLLOW(cudaMemcpy3DPeerAsync, _ptsz);
CANNOT_FOLLOW(cudaMemcpyBatchAsync, _ptsz);
CANNOT_FOLLOW(cudaMemcpyFromArray, _ptds);
CANNOT_FOLLOW(cudaMemcpyFromArrayAsync, _ptsz);
CANNOT_FOLLOW(cudaMemcpyPeer, _ptds);
CANNOT_FOLLOW(cudaMemcpyPeerAsync, _ptsz);
CANNOT_FOLLOW(cudaMemset3D, _ptds);
CANNOT_FOLLOW(cudaMemset3DAsync, _ptsz);
CANNOT_FOLLOW(cudaStreamBeginCapture, _ptsz);
