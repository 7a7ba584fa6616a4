/* The driver's streams and events, which are the runtime's. */
#include "capture/preload/driver.h"

EXPORT CudaError cuStreamCreate(void **stream, unsigned flags) { return cudaStreamCreateWithFlags(stream, flags); }
EXPORT CudaError cuStreamDestroy(void *stream) { return cudaStreamDestroy(stream); }
ALIAS(cuStreamDestroy, cuStreamDestroy_v2);

CALL_ON_STREAM(cuStreamSynchronize, (void *stream), cudaStreamSynchronize(stream))
CALL_ON_STREAM(cuStreamQuery, (void *stream), cudaStreamQuery(stream))
CALL_ON_STREAM(cuStreamWaitEvent, (void *stream, void *event, unsigned flags),
               cudaStreamWaitEvent(stream, event, flags))
CALL_ON_STREAM(cuStreamIsCapturing, (void *stream, int *status), cudaStreamIsCapturing(stream, status))
CALL_ON_STREAM(cuLaunchHostFunc, (void *stream, void (*function)(void *), void *data),
               cudaLaunchHostFunc(stream, function, data))

EXPORT CudaError cuEventCreate(void **event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }
EXPORT CudaError cuEventDestroy(void *event) { return cudaEventDestroy(event); }
ALIAS(cuEventDestroy, cuEventDestroy_v2);
EXPORT CudaError cuEventSynchronize(void *event) { return cudaEventSynchronize(event); }
EXPORT CudaError cuEventQuery(void *event) { return cudaEventQuery(event); }
EXPORT CudaError cuEventElapsedTime(float *milliseconds) { return ANSWER(milliseconds, 1); }
ALIAS(cuEventElapsedTime, cuEventElapsedTime_v2);

CALL_ON_STREAM(cuEventRecord, (void *event, void *stream), cudaEventRecordWithFlags(event, stream, 0))
CALL_ON_STREAM(cuEventRecordWithFlags, (void *event, void *stream, unsigned flags),
               cudaEventRecordWithFlags(event, stream, flags))
