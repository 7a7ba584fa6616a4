/* The runtime's calls that the driver's are built from. Both APIs number flags and errors alike. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_RUNTIME_CALLS_H
#define WARPSPIN_CAPTURE_PRELOAD_RUNTIME_CALLS_H
#include "capture/preload/issue.h"

/* Each host thread has a current device. */
CudaError cudaGetDeviceCount(int *count);
CudaError cudaGetDevice(int *device);
CudaError cudaSetDevice(int device);
CudaError cudaDeviceGetAttribute(int *value, int attribute, int device);
CudaError cudaDeviceSynchronize(void);
CudaError cudaDeviceEnablePeerAccess(int peer);
CudaError cudaDeviceDisablePeerAccess(int peer);

CudaError cudaFuncSetAttribute(const void *function, int attribute, int value);
CudaError cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *ctas, const void *function, int threads, size_t shared);
CudaError cudaOccupancyMaxActiveClusters(int *clusters, const void *function, const LaunchConfig *config);

CudaError cudaStreamCreateWithFlags(void **stream, unsigned flags);
CudaError cudaStreamDestroy(void *stream);
CudaError cudaStreamSynchronize(void *handle);
CudaError cudaStreamQuery(void *handle);
CudaError cudaStreamWaitEvent(void *stream, void *event, unsigned flags);
CudaError cudaStreamIsCapturing(void *stream, int *status);
CudaError cudaLaunchHostFunc(void *stream, void (*function)(void *), void *data);

CudaError cudaEventCreateWithFlags(void **event, unsigned flags);
CudaError cudaEventDestroy(void *event);
CudaError cudaEventRecordWithFlags(void *event, void *stream, unsigned flags);
CudaError cudaEventSynchronize(void *handle);
CudaError cudaEventQuery(void *handle);

CudaError cudaMalloc(void **pointer, size_t size);
CudaError cudaMallocManaged(void **pointer, size_t size);
CudaError cudaMallocHost(void **pointer, size_t size);
CudaError cudaMallocAsync(void **pointer, size_t size, void *stream);
CudaError cudaFree(void *pointer);
CudaError cudaFreeHost(void *pointer);
CudaError cudaFreeAsync(void *pointer, void *handle);
CudaError cudaHostRegister(void *pointer, size_t size);
CudaError cudaHostUnregister(void *pointer);
CudaError cudaHostGetDevicePointer(void **device, void *host);

#endif
