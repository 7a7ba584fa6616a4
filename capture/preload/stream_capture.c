#include "capture/preload/stream_capture.h"

#include "capture/preload/host_site.h"
#include "capture/preload/session.h"
#include "capture/preload/sharing.h"
#include "capture/preload/threads.h"

/* Numbered as cudaStreamCaptureStatus. */
typedef enum { CAPTURE_NONE, CAPTURE_ACTIVE, CAPTURE_INVALIDATED } CaptureStatus;
enum { SET_DEPENDENCIES = 1 }; /* cudaStreamUpdateCaptureDependenciesFlags */

struct StreamCapture {
    Graph *graph;
    Stream *origin;
    CaptureStatus status;
    uint64_t id;
    bool owns_graph;
};

static VEC(Stream *) capturing;

CudaError stream_capture_refuse(StreamCapture *capture, CudaError error) {
    if (capture->status == CAPTURE_ACTIVE) capture->status = CAPTURE_INVALIDATED;
    session_tell(EVENT_PROBLEM, "CUDA would refuse %s: %s", host_site(NULL).call, cudaGetErrorString(error));
    return cuda_fail(error);
}

CudaError stream_capture_refuse_device_wait(void) {
    VEC_EACH (stream, capturing)
        if ((*stream)->device == host_thread()->device)
            return stream_capture_refuse((*stream)->capture, CUDA_CAPTURE_UNSUPPORTED);
    return CUDA_OK;
}

CudaError stream_for_work(void *handle, Stream **stream) {
    *stream = stream_find(handle);
    if (!*stream) return cuda_fail(CUDA_INVALID_HANDLE);
    if ((*stream)->capture && (*stream)->capture->status != CAPTURE_ACTIVE) return cuda_fail(CUDA_CAPTURE_INVALIDATED);
    if ((*stream)->kind != STREAM_DEFAULT) return CUDA_OK;
    VEC_EACH (other, capturing)
        if ((*other)->device == (*stream)->device && (*other)->kind != STREAM_NON_BLOCKING)
            return stream_capture_refuse((*other)->capture, CUDA_CAPTURE_IMPLICIT);
    return CUDA_OK;
}

static void join_capture(Stream *stream, StreamCapture *capture) {
    stream->capture = capture;
    stream->captured = (Tail){0};
    VEC_PUSH(session()->arena, capturing, stream);
}

uint32_t stream_capture_add(Stream *stream, const Work *work, bool is_early) {
    Graph *graph = stream->capture->graph;
    Tail *tail = &stream->captured;
    Edges edges = tail_edges(graph->arena, tail, false);
    Node *node = graph_add(graph, work);
    VEC_EACH (edge, edges) {
        const Node *earlier = graph->nodes.at[edge->from - 1];
        /* CUDA 13.0 does this to the edge from every kernel, also one of another stream. */
        bool is_programmatic = is_early && edge->kind == EDGE_FULL && earlier && earlier->work.type == NODE_KERNEL;
        node_add_edge(node, earlier, is_programmatic ? EDGE_PROGRAMMATIC : edge->kind);
    }
    *tail = (Tail){0};
    VEC_PUSH(graph->arena, tail->work, (WorkEdge){.from = node->number});
    return node->number;
}

void stream_capture_record(const Stream *stream, Event *event) {
    event_set_record(
        event, (Event){.capture = stream->capture, .nodes = tail_edges(session()->arena, &stream->captured, false)});
}

CudaError stream_capture_wait(Stream *stream, const Event *event) {
    StreamCapture *capture = event->capture;
    if (capture->status == CAPTURE_NONE) return stream_capture_refuse(capture, CUDA_INVALID_VALUE);
    if (stream->kind == STREAM_DEFAULT) return stream_capture_refuse(capture, CUDA_CAPTURE_IMPLICIT);
    if (!stream->capture) join_capture(stream, capture);
    if (stream->capture != capture) return stream_capture_refuse(stream->capture, CUDA_CAPTURE_MERGE);
    VEC_EACH (edge, event->nodes) edges_add(capture->graph->arena, &stream->captured.waits, *edge);
    return CUDA_OK;
}

EXPORT CudaError cudaStreamUpdateCaptureDependencies_v2(void *handle, Node *const *nodes, const EdgeData *data,
                                                        size_t count, unsigned flags) {
    LOCK_SESSION;
    Stream *stream = stream_find(handle);
    if (!stream || !stream->capture) return cuda_fail(CUDA_ILLEGAL_STATE);
    Graph *graph = stream->capture->graph;
    if (flags == SET_DEPENDENCIES) stream->captured = (Tail){0};
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i] || nodes[i]->graph != graph) return cuda_fail(CUDA_INVALID_VALUE);
        WorkEdge edge = {nodes[i]->number, edge_kind_of(data ? &data[i] : NULL), CAUSE_GRAPH};
        edges_add(graph->arena, &stream->captured.waits, edge);
    }
    return CUDA_OK;
}
PER_THREAD(cudaStreamUpdateCaptureDependencies_v2,
           (void *handle, Node *const *nodes, const EdgeData *data, size_t count, unsigned flags),
           (per_thread(handle), nodes, data, count, flags))

/* With no graph, it makes one. */
EXPORT CudaError cudaStreamBeginCaptureToGraph(void *handle, Graph *graph, Node *const *nodes, const EdgeData *data,
                                               size_t count) {
    static uint64_t last_id;
    LOCK_SESSION;
    Stream *stream = stream_find(handle);
    if (!stream) return cuda_fail(CUDA_INVALID_HANDLE);
    if (stream->kind == STREAM_DEFAULT) return cuda_fail(CUDA_CAPTURE_UNSUPPORTED);
    if (stream->capture) return cuda_fail(CUDA_ILLEGAL_STATE);
    StreamCapture *capture = NEW(session()->arena, StreamCapture);
    *capture = (StreamCapture){graph ? graph : graph_new(), stream, CAPTURE_ACTIVE, ++last_id, !graph};
    join_capture(stream, capture);
    return cudaStreamUpdateCaptureDependencies_v2(handle, nodes, data, count, SET_DEPENDENCIES);
}
PER_THREAD(cudaStreamBeginCaptureToGraph,
           (void *handle, Graph *graph, Node *const *nodes, const EdgeData *data, size_t count),
           (per_thread(handle), graph, nodes, data, count))

EXPORT CudaError cudaStreamBeginCapture(void *handle) {
    return cudaStreamBeginCaptureToGraph(handle, NULL, NULL, NULL, 0);
}
PER_THREAD(cudaStreamBeginCapture, (void *handle), (per_thread(handle)))

/* Whether the stream where the capture began has waited for the work of all that joined it. */
static bool is_joined(Arena *arena, const StreamCapture *capture) {
    const Nodes *nodes = &capture->graph->nodes;
    bool *is_awaited = NEW_ARRAY(arena, bool, nodes->count + 1);
    Edges pending = tail_edges(arena, &capture->origin->captured, false);
    while (pending.count) {
        uint32_t number = pending.at[--pending.count].from;
        if (is_awaited[number] || !nodes->at[number - 1]) continue;
        is_awaited[number] = true;
        VEC_EACH (edge, nodes->at[number - 1]->after) VEC_PUSH(arena, pending, *edge);
    }
    VEC_EACH (stream, capturing)
        VEC_EACH (edge, (*stream)->captured.work)
            if ((*stream)->capture == capture && !is_awaited[edge->from]) return false;
    return true;
}

static void release_streams(StreamCapture *capture) {
    size_t before = capturing.count;
    capturing.count = 0;
    for (size_t i = 0; i < before; i++) {
        if (capturing.at[i]->capture == capture)
            capturing.at[i]->capture = NULL;
        else
            capturing.at[capturing.count++] = capturing.at[i];
    }
    capture->status = CAPTURE_NONE;
}

EXPORT CudaError cudaStreamEndCapture(void *handle, Graph **graph) {
    LOCK_SESSION;
    const Stream *stream = stream_find(handle);
    if (!stream || !stream->capture) return cuda_fail(CUDA_ILLEGAL_STATE);
    StreamCapture *capture = stream->capture;
    if (capture->origin != stream) return stream_capture_refuse(capture, CUDA_CAPTURE_UNMATCHED);
    CudaError error = capture->status == CAPTURE_ACTIVE ? CUDA_OK : cuda_fail(CUDA_CAPTURE_INVALIDATED);
    if (!error && !is_joined(capture->graph->arena, capture))
        error = stream_capture_refuse(capture, CUDA_CAPTURE_UNJOINED);
    release_streams(capture);
    if (graph) *graph = error ? NULL : capture->graph;
    if (error && capture->owns_graph) graph_free(capture->graph);
    return error;
}
PER_THREAD(cudaStreamEndCapture, (void *handle, Graph **graph), (per_thread(handle), graph))

EXPORT CudaError cudaStreamGetCaptureInfo_v3(void *handle, int *status, uint64_t *id, Graph **graph,
                                             Node *const **nodes, const EdgeData **data, size_t *count) {
    LOCK_SESSION;
    const Stream *stream = stream_find(handle);
    if (!stream) return cuda_fail(CUDA_INVALID_HANDLE);
    const StreamCapture *capture = stream->capture;
    *status = capture ? (int)capture->status : CAPTURE_NONE;
    if (!capture) return CUDA_OK;
    if (id) *id = capture->id;
    if (graph) *graph = capture->graph;
    if (!nodes && !count) return CUDA_OK;
    Arena *arena = capture->graph->arena;
    Edges edges = tail_edges(arena, &stream->captured, false);
    Node **last_nodes = NEW_ARRAY(arena, Node *, edges.count);
    EdgeData *last_data = NEW_ARRAY(arena, EdgeData, edges.count);
    for (size_t i = 0; i < edges.count; i++) {
        last_nodes[i] = capture->graph->nodes.at[edges.at[i].from - 1];
        last_data[i] = edge_data_of(edges.at[i].kind);
    }
    if (nodes) *nodes = last_nodes;
    if (data) *data = last_data;
    if (count) *count = edges.count;
    return CUDA_OK;
}
PER_THREAD(cudaStreamGetCaptureInfo_v3,
           (void *handle, int *status, uint64_t *id, Graph **graph, Node *const **nodes, const EdgeData **data,
            size_t *count),
           (per_thread(handle), status, id, graph, nodes, data, count))

EXPORT CudaError cudaStreamIsCapturing(void *handle, int *status) {
    return cudaStreamGetCaptureInfo_v3(handle, status, NULL, NULL, NULL, NULL, NULL);
}
PER_THREAD(cudaStreamIsCapturing, (void *handle, int *status), (per_thread(handle), status))

/* The mode only decides which calls are errors during a capture. */
EXPORT CudaError cudaThreadExchangeStreamCaptureMode(int *mode) {
    static _Thread_local int current;
    int old = current;
    current = *mode;
    *mode = old;
    return CUDA_OK;
}
