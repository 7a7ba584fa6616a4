/* Puts work into streams, and has the host wait where CUDA says that it does [CUDA Runtime API, API synchronization
 * behavior]. Where a call only "might be synchronous", it does not wait. */
#include "capture/preload/issue.h"

#include "capture/preload/attributes.h"
#include "capture/preload/graph.h"
#include "capture/preload/session.h"
#include "capture/preload/sharing.h"
#include "capture/preload/stream_capture.h"

/* A launch can record events that fire before it ends. `from` is its item or its node. */
static void record_launch_events(const Work *work, const Stream *stream, uint32_t from) {
    const LaunchConfig *config = &work->launch.config;
    for (unsigned i = 0; work->type == NODE_KERNEL && i < config->attribute_count; i++) {
        WorkEdge edge = {.from = from, .cause = CAUSE_EVENT};
        Event *event = event_find(attribute_event(&config->attributes[i], &edge.kind));
        if (!event) continue;
        event_set_record(event, (Event){.capture = stream->capture});
        if (stream->capture)
            VEC_PUSH(session()->arena, event->nodes, edge);
        else
            event->edge = edge;
    }
}

static CudaError enqueue(const Work *work, Stream *stream, bool is_early, uint32_t *item) {
    stream_prepare(stream);
    Arena *arena = arena_new();
    Edges after = tail_edges(arena, &stream->tail, is_early);
    WorkItem place = stream_item(stream, WORK_JOIN);
    CudaError error = work->type == NODE_GRAPH ? graph_launch(work->graph, place, after, item)
                                               : work_perform(work, place, after, item);
    arena_free(arena);
    if (*item) stream_advance(stream, *item, is_early);
    return error;
}

CudaError issue_work(const Work *work, void *handle, uint32_t *item) {
    LOCK_SESSION;
    Stream *stream;
    CudaError error = stream_for_work(handle, &stream);
    if (error) return error;
    bool is_early = work->type == NODE_KERNEL && attributes_allow_early_start(&work->launch.config);
    uint32_t number = 0;
    if (stream->capture)
        number = stream_capture_add(stream, work, is_early);
    else
        error = enqueue(work, stream, is_early, &number);
    if (error) return cuda_fail(error);
    record_launch_events(work, stream, number);
    if (item) *item = stream->capture ? 0 : number;
    return CUDA_OK;
}

CudaError issue_launch(Kernel *kernel, const LaunchConfig *config, void *const *arguments) {
    LOCK_SESSION;
    Work work = work_of_launch((KernelCall){.kernel = kernel, .config = *config, .arguments = arguments});
    const Stream *stream = stream_find(config->stream);
    if (stream && stream->device != work.device) {
        session_tell(EVENT_PROBLEM, "a GPU would refuse a launch of %s: device %d is current, and the stream is of %d",
                     kernel->brief_name, work.device, stream->device);
        return cuda_fail(CUDA_INVALID_HANDLE);
    }
    return issue_work(&work, config->stream, NULL);
}

static MemoryKind kind_of(Pitched box) {
    const Allocation *allocation = memory_near((uintptr_t)box.start);
    return allocation ? allocation->kind : MEMORY_PAGEABLE;
}

static bool is_on_host(MemoryKind kind) { return kind == MEMORY_PAGEABLE || kind == MEMORY_PINNED; }

typedef enum { WAITS_NOT, WAITS_BEFORE, WAITS_AFTER } HostWait;

static HostWait wait_of_copy(MemoryKind to, MemoryKind from, CallForm form) {
    if (is_on_host(to) && is_on_host(from)) return WAITS_AFTER;
    if (form == CALL_ASYNC) return WAITS_NOT;
    if (to == MEMORY_DEVICE && from == MEMORY_DEVICE) return WAITS_NOT;
    /* The call returns once the bytes are staged, which may be before they reach the device. */
    if (to == MEMORY_DEVICE && from == MEMORY_PAGEABLE) return WAITS_BEFORE;
    return WAITS_AFTER;
}

static CudaError issue_and_wait(const Work *work, void *handle, HostWait wait) {
    Stream *stream;
    CudaError error = stream_for_work(handle, &stream);
    if (error) return error;
    if (wait == WAITS_BEFORE && !stream->capture) host_wait_for_stream(stream);
    uint32_t item = 0;
    error = issue_work(work, handle, &item);
    if (wait == WAITS_AFTER) host_wait((WorkEdge){.from = item});
    return error;
}

/* Such a copy follows all earlier work of both devices and of the current one, and precedes all their later work
 * [CUDA Runtime API, cudaMemcpyPeer]. */
static CudaError copy_between_devices(const Work *work, DeviceSet devices) {
    Stream *stream;
    CudaError error = stream_for_work(LEGACY_HANDLE, &stream);
    if (error) return error;
    Arena *arena = arena_new();
    Edges edges = devices_edges(arena, devices, CAUSE_DEFAULT_STREAM);
    VEC_EACH (edge, edges) stream_wait(stream, *edge);
    arena_free(arena);
    uint32_t item = 0;
    error = issue_work(work, LEGACY_HANDLE, &item);
    if (!error) devices_joined(devices, item, true);
    return error;
}

CudaError issue_copy(Copy copy, void *stream, CallForm form) {
    LOCK_SESSION;
    if (copy.error) return cuda_fail(copy.error);
    if (!copy.width || !copy.height || !copy.depth) return CUDA_OK;
    Work work = work_new(NODE_COPY);
    work.copy = copy;
    MemoryKind to = kind_of(copy.to);
    MemoryKind from = kind_of(copy.from);
    if (form == CALL_SYNCHRONOUS && to == MEMORY_DEVICE && from == MEMORY_DEVICE && stream != PER_THREAD_HANDLE) {
        int target = memory_near((uintptr_t)copy.to.start)->device;
        int source = memory_near((uintptr_t)copy.from.start)->device;
        if (target != source)
            return copy_between_devices(&work, only_device(target) | only_device(source) | only_device(work.device));
    }
    return issue_and_wait(&work, stream, wait_of_copy(to, from, form));
}

CudaError issue_fill(Fill fill, void *stream, CallForm form) {
    LOCK_SESSION;
    if (!fill.width || !fill.height || !fill.depth) return CUDA_OK;
    Work work = work_new(NODE_FILL);
    work.fill = fill;
    bool waits = form == CALL_SYNCHRONOUS && kind_of(fill.to) != MEMORY_DEVICE;
    return issue_and_wait(&work, stream, waits ? WAITS_AFTER : WAITS_NOT);
}

CudaError issue_unchecked(const char *name, void *stream) {
    LOCK_SESSION;
    return issue_launch(modules_library_kernel(name), &(LaunchConfig){.stream = stream}, NULL);
}

void stop_at_missing_call(const char *call) {
    LOCK_SESSION;
    order_add_gap(GAP_MISSING_CALL, call);
    session_tell(EVENT_GAP, STOPPED_AT_CALL, call);
    session_stop();
}
