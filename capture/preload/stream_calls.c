/* The runtime's calls for streams and events, and the host's waits. */
#include "capture/preload/host_site.h"
#include "capture/preload/runtime_calls.h"
#include "capture/preload/session.h"
#include "capture/preload/sharing.h"
#include "capture/preload/stream_capture.h"
#include "capture/preload/threads.h"

enum { NON_BLOCKING = 1 };                     /* of a stream */
enum { EXTERNAL = 1 };                         /* of a record or a wait: in a stream capture, it is a node */
enum { DISABLE_TIMING = 2, INTERPROCESS = 4 }; /* of an event */
enum { GREATEST_PRIORITY = -5, QUERIES_UNTIL_READY = 64 };

EXPORT CudaError cudaStreamCreateWithPriority(void **handle, unsigned flags, int priority) {
    LOCK_SESSION;
    Stream *stream = stream_create(flags & NON_BLOCKING ? STREAM_NON_BLOCKING : STREAM_BLOCKING);
    stream->priority = CLAMP(priority, GREATEST_PRIORITY, 0);
    *handle = stream;
    return CUDA_OK;
}

EXPORT CudaError cudaStreamCreateWithFlags(void **stream, unsigned flags) {
    return cudaStreamCreateWithPriority(stream, flags, 0);
}
EXPORT CudaError cudaStreamCreate(void **stream) { return cudaStreamCreateWithFlags(stream, 0); }

EXPORT CudaError cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    if (least) *least = 0;
    if (greatest) *greatest = GREATEST_PRIORITY;
    return CUDA_OK;
}

EXPORT CudaError cudaStreamDestroy(void *stream) {
    LOCK_SESSION;
    if (stream_find(stream) != stream) return cuda_fail(CUDA_INVALID_HANDLE);
    handle_destroy(stream);
    return CUDA_OK;
}

#define STREAM_GETTER(name, Type, value)                                                                               \
    EXPORT CudaError name(void *handle, __typeof__(Type) *result) {                                                    \
        LOCK_SESSION;                                                                                                  \
        const Stream *stream = stream_find(handle);                                                                    \
        if (stream) *result = (value);                                                                                 \
        return stream ? CUDA_OK : cuda_fail(CUDA_INVALID_HANDLE);                                                      \
    }                                                                                                                  \
    PER_THREAD(name, (void *handle, __typeof__(Type) *result), (per_thread(handle), result))

STREAM_GETTER(cudaStreamGetFlags, unsigned, stream->kind == STREAM_NON_BLOCKING)
STREAM_GETTER(cudaStreamGetPriority, int, stream->priority)
STREAM_GETTER(cudaStreamGetDevice, int, stream->device)
STREAM_GETTER(cudaStreamGetId, uint64_t, (uintptr_t)stream)

EXPORT CudaError cudaDeviceSynchronize(void) {
    LOCK_SESSION;
    CudaError error = stream_capture_refuse_device_wait();
    if (!error) host_wait_for_devices(only_device(host_thread()->device));
    return error;
}
EXPORT CudaError cudaDeviceReset(void) { return cudaDeviceSynchronize(); }

static CudaError stream_to_wait_for(void *handle, Stream **stream) {
    CudaError error = stream_for_work(handle, stream);
    if (error || !(*stream)->capture) return error;
    return stream_capture_refuse((*stream)->capture, CUDA_CAPTURE_UNSUPPORTED);
}

EXPORT CudaError cudaStreamSynchronize(void *handle) {
    LOCK_SESSION;
    Stream *stream;
    CudaError error = stream_to_wait_for(handle, &stream);
    if (!error) host_wait_for_stream(stream);
    return error;
}
PER_THREAD(cudaStreamSynchronize, (void *stream), (per_thread(stream)))

/* Work stays pending for many queries. So a program that polls has waited, and one that ignores a few answers, or soon
 * gives up, has not. */
static CudaError query(WorkEdge edge, Polls *polls) {
    if (!order_is_done(edge.from)) {
        if (polls->item != edge.from) *polls = (Polls){.item = edge.from};
        if (!polls->count) order_add_gap(GAP_POLLED, host_site(NULL).call ?: "a query");
        if (++polls->count < QUERIES_UNTIL_READY) return CUDA_NOT_READY;
    }
    host_wait(edge);
    return CUDA_OK;
}

EXPORT CudaError cudaStreamQuery(void *handle) {
    LOCK_SESSION;
    Stream *stream;
    CudaError error = stream_to_wait_for(handle, &stream);
    if (error) return error;
    return query((WorkEdge){.from = stream_awaited(stream)}, &stream->polls);
}
PER_THREAD(cudaStreamQuery, (void *stream), (per_thread(stream)))

EXPORT CudaError cudaEventCreateWithFlags(void **event, unsigned flags) {
    LOCK_SESSION;
    if (flags & INTERPROCESS && !(flags & DISABLE_TIMING)) return cuda_fail(CUDA_INVALID_VALUE);
    Event *created = event_create();
    created->is_interprocess = flags & INTERPROCESS;
    *event = created;
    return CUDA_OK;
}
EXPORT CudaError cudaEventCreate(void **event) { return cudaEventCreateWithFlags(event, 0); }

EXPORT CudaError cudaEventDestroy(void *event) {
    LOCK_SESSION;
    if (!event_find(event)) return cuda_fail(CUDA_INVALID_HANDLE);
    handle_destroy(event);
    return CUDA_OK;
}

static CudaError issue_event_node(NodeType type, Event *event, void *stream) {
    Work work = work_new(type);
    work.event = event;
    return issue_work(&work, stream, NULL);
}

EXPORT CudaError cudaEventRecordWithFlags(void *event_handle, void *stream_handle, unsigned flags) {
    LOCK_SESSION;
    Stream *stream;
    Event *event = event_find(event_handle);
    CudaError error = event ? stream_for_work(stream_handle, &stream) : cuda_fail(CUDA_INVALID_HANDLE);
    if (!event || error) return error;
    if (stream->capture && flags & EXTERNAL) return issue_event_node(NODE_RECORD_EVENT, event, stream_handle);
    if (stream->capture) {
        stream_capture_record(stream, event);
        return CUDA_OK;
    }
    stream_prepare(stream);
    event_set_record(event, (Event){.edge = {stream_mark(stream), EDGE_FULL, CAUSE_EVENT}, .recorder = stream});
    return CUDA_OK;
}
PER_THREAD(cudaEventRecordWithFlags, (void *event, void *stream, unsigned flags), (event, per_thread(stream), flags))

EXPORT CudaError cudaEventRecord(void *event, void *stream) { return cudaEventRecordWithFlags(event, stream, 0); }
PER_THREAD(cudaEventRecord, (void *event, void *stream), (event, per_thread(stream)))

/* It waits for the event's last record so far. With none, it waits for nothing. */
EXPORT CudaError cudaStreamWaitEvent(void *stream_handle, void *event_handle, unsigned flags) {
    LOCK_SESSION;
    Stream *stream;
    Event *event = event_find(event_handle);
    CudaError error = event ? stream_for_work(stream_handle, &stream) : cuda_fail(CUDA_INVALID_HANDLE);
    if (!event || error) return error;
    if (stream->capture && flags & EXTERNAL) return issue_event_node(NODE_WAIT_EVENT, event, stream_handle);
    if (event->capture) return stream_capture_wait(stream, event);
    if (stream->capture && event->edge.from) return stream_capture_refuse(stream->capture, CUDA_CAPTURE_ISOLATION);
    if (stream->capture) return CUDA_OK;
    stream_prepare(stream);
    /* A stream follows its own work anyway, so it does not matter which process recorded last. */
    if (event->share_id && event->recorder == stream) return CUDA_OK;
    stream_wait(stream, event_awaited(event));
    return CUDA_OK;
}
PER_THREAD(cudaStreamWaitEvent, (void *stream, void *event, unsigned flags), (per_thread(stream), event, flags))

static CudaError check_awaitable(const Event *event) {
    if (!event) return cuda_fail(CUDA_INVALID_HANDLE);
    return event->capture ? stream_capture_refuse(event->capture, CUDA_CAPTURED_EVENT) : CUDA_OK;
}

EXPORT CudaError cudaEventSynchronize(void *handle) {
    LOCK_SESSION;
    const Event *event = event_find(handle);
    CudaError error = check_awaitable(event);
    if (event && !error) host_wait(event_awaited(event));
    return error;
}

EXPORT CudaError cudaEventQuery(void *handle) {
    LOCK_SESSION;
    Event *event = event_find(handle);
    CudaError error = check_awaitable(event);
    return event && !error ? query(event_awaited(event), &event->polls) : error;
}

EXPORT CudaError cudaEventElapsedTime(float *milliseconds) {
    *milliseconds = 1;
    return CUDA_OK;
}
ALIAS(cudaEventElapsedTime, cudaEventElapsedTime_v2);

/* The function runs at once, and takes its place in the stream's order. */
EXPORT CudaError cudaLaunchHostFunc(void *stream, void (*function)(void *), void *data) {
    LOCK_SESSION;
    Work work = work_new(NODE_HOST);
    work.host = (HostCall){function, data};
    return issue_work(&work, stream, NULL);
}
PER_THREAD(cudaLaunchHostFunc, (void *stream, void (*function)(void *), void *data),
           (per_thread(stream), function, data))

typedef void StreamCallback(void *stream, CudaError status, void *data);

typedef struct {
    StreamCallback *function;
    void *stream, *data;
} Callback;

static void call_back(void *data) {
    const Callback *callback = data;
    callback->function(callback->stream, CUDA_OK, callback->data);
}

EXPORT CudaError cudaStreamAddCallback(void *handle, StreamCallback *function, void *data) {
    LOCK_SESSION;
    Stream *stream;
    CudaError error = stream_to_wait_for(handle, &stream);
    return error ? error : cudaLaunchHostFunc(handle, call_back, &(Callback){function, handle, data});
}
PER_THREAD(cudaStreamAddCallback, (void *stream, StreamCallback *function, void *data),
           (per_thread(stream), function, data))
