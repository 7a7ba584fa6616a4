/* CUDA's stream capture: work that is put into the stream becomes nodes of a graph, and events become its edges. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_STREAM_CAPTURE_H
#define WARPSPIN_CAPTURE_PRELOAD_STREAM_CAPTURE_H
#include "capture/preload/graph.h"

/* The stream of a handle, if it may be used now. Errors are kept as by cuda_fail, here and below. */
CudaError stream_for_work(void *handle, Stream **stream);
/* Refuses the running call, which a stream capture does not allow, and spoils that capture. */
CudaError stream_capture_refuse(StreamCapture *capture, CudaError error);
/* As that, for a wait for the current device, if one of its streams is being captured. */
CudaError stream_capture_refuse_device_wait(void);

/* Returns the node's number. */
uint32_t stream_capture_add(Stream *stream, const Work *work, bool is_early);
void stream_capture_record(const Stream *stream, Event *event);
/* For an event that was recorded in a capture. A stream that is in none joins it. */
CudaError stream_capture_wait(Stream *stream, const Event *event);

/* These two are CUDA 13's calls, whose plain names mean others in CUDA 12. */
CudaError cudaStreamGetCaptureInfo_v3(void *handle, int *status, uint64_t *id, Graph **graph, Node *const **nodes,
                                      const EdgeData **data, size_t *count);
CudaError cudaStreamUpdateCaptureDependencies_v2(void *handle, Node *const *nodes, const EdgeData *data, size_t count,
                                                 unsigned flags);

#endif
