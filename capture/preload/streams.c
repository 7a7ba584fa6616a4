#include "capture/preload/streams.h"

#include "capture/preload/host_site.h"
#include "capture/preload/issue.h"
#include "capture/preload/session.h"
#include "capture/preload/threads.h"

typedef VEC(Stream *) Streams;

typedef struct {
    Stream *legacy;
    Streams new_to_legacy, new_to_device;
    uint32_t joined;  /* the last item that waited for the whole device */
    uint32_t barrier; /* the last one that all later work waits for */
} DeviceQueues;

typedef enum { HANDLE_STREAM = 1, HANDLE_EVENT } HandleKind;

static DeviceQueues devices[MOST_DEVICES];
static GHashTable *handles; /* their kinds */

static void *new_handle(void *object, HandleKind kind) {
    if (!handles) handles = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(handles, object, GUINT_TO_POINTER(kind));
    return object;
}

static void *find_handle(void *handle, HandleKind kind) {
    return handles && g_hash_table_lookup(handles, handle) == GUINT_TO_POINTER(kind) ? handle : NULL;
}

void handle_destroy(void *handle) { g_hash_table_remove(handles, handle); }

Stream *stream_create(StreamKind kind) {
    static unsigned created;
    static unsigned of_threads;
    Stream *stream = NEW(session()->arena, Stream);
    *stream = (Stream){.kind = kind, .device = host_thread()->device};
    if (kind == STREAM_PER_THREAD) stream->number = ++of_threads;
    if (kind == STREAM_BLOCKING || kind == STREAM_NON_BLOCKING) stream->number = ++created;
    return new_handle(stream, HANDLE_STREAM);
}

Event *event_create(void) { return new_handle(NEW(session()->arena, Event), HANDLE_EVENT); }
Event *event_find(void *handle) { return find_handle(handle, HANDLE_EVENT); }

static Stream *implicit_stream(Stream **stream, StreamKind kind) {
    if (!*stream) *stream = stream_create(kind);
    return *stream;
}

Stream *stream_find(void *handle) {
    static _Thread_local Stream *of_thread[MOST_DEVICES];
    int device = host_thread()->device;
    if (!handle || handle == LEGACY_HANDLE) return implicit_stream(&devices[device].legacy, STREAM_DEFAULT);
    if (handle == PER_THREAD_HANDLE) return implicit_stream(&of_thread[device], STREAM_PER_THREAD);
    return find_handle(handle, HANDLE_STREAM);
}

Edges tail_edges(Arena *arena, const Tail *tail, bool is_early) {
    Edges edges = {0};
    if (is_early && tail->last_launch)
        VEC_PUSH(arena, edges, (WorkEdge){tail->last_launch, EDGE_PROGRAMMATIC, CAUSE_STREAM});
    else
        VEC_EACH (edge, tail->work) VEC_PUSH(arena, edges, *edge);
    VEC_EACH (edge, tail->waits) edges_add(arena, &edges, *edge);
    return edges;
}

WorkItem stream_item(const Stream *stream, WorkKind kind) {
    return (WorkItem){.kind = kind,
                      .device = (unsigned)stream->device,
                      .stream_kind = stream->kind,
                      .stream = stream->number,
                      .site = host_site(NULL)};
}

static bool is_blocking(const Stream *stream) {
    return stream->kind == STREAM_BLOCKING || stream->kind == STREAM_PER_THREAD;
}

static void note_change(Stream *stream) {
    DeviceQueues *device = &devices[stream->device];
    stream->mark = 0;
    if (!stream->is_new_to_device) VEC_PUSH(session()->arena, device->new_to_device, stream);
    if (!stream->is_new_to_legacy && is_blocking(stream)) VEC_PUSH(session()->arena, device->new_to_legacy, stream);
    stream->is_new_to_device = true;
    stream->is_new_to_legacy = true;
}

void stream_wait(Stream *stream, WorkEdge edge) {
    if (!edge.from) return;
    edges_add(session()->arena, &stream->tail.waits, edge);
    note_change(stream);
}

static void set_only_work(Tail *tail, uint32_t item) {
    tail->work.count = 0;
    VEC_PUSH(session()->arena, tail->work, (WorkEdge){.from = item});
}

void stream_advance(Stream *stream, uint32_t item, bool is_early) {
    Tail *tail = &stream->tail;
    if (is_early && tail->last_launch)
        VEC_PUSH(session()->arena, tail->work, (WorkEdge){.from = item});
    else
        set_only_work(tail, item);
    tail->waits.count = 0;
    tail->last_launch = order_is_launch(item) ? item : 0;
    note_change(stream);
}

/* The waits stay in the tail, because an early launch does not follow the join. */
uint32_t stream_mark(Stream *stream) {
    Tail *tail = &stream->tail;
    if (stream->mark) return stream->mark;
    if (!tail->waits.count && tail->work.count <= 1) return tail->work.count ? tail->work.at[0].from : 0;
    Arena *arena = arena_new();
    stream->mark = order_add(stream_item(stream, WORK_JOIN), tail_edges(arena, tail, false));
    arena_free(arena);
    set_only_work(tail, stream->mark);
    if (!tail->last_launch) tail->waits.count = 0;
    return stream->mark;
}

static void wait_if_new(Stream *stream, uint32_t *seen, uint32_t item) {
    if (*seen != item) stream_wait(stream, (WorkEdge){item, EDGE_FULL, CAUSE_DEFAULT_STREAM});
    *seen = item;
}

void stream_prepare(Stream *stream) {
    DeviceQueues *device = &devices[stream->device];
    wait_if_new(stream, &stream->seen_barrier, device->barrier);
    if (is_blocking(stream) && device->legacy) wait_if_new(stream, &stream->seen_legacy, stream_mark(device->legacy));
    if (stream->kind != STREAM_DEFAULT) return;
    VEC_EACH (other, device->new_to_legacy) {
        stream_wait(stream, (WorkEdge){stream_mark(*other), EDGE_FULL, CAUSE_DEFAULT_STREAM});
        (*other)->is_new_to_legacy = false;
    }
    device->new_to_legacy.count = 0;
}

Edges devices_edges(Arena *arena, DeviceSet set, EdgeCause cause) {
    Edges edges = {0};
    for (int device = 0; device < MOST_DEVICES; device++) {
        if (!(set & only_device(device))) continue;
        edges_add(arena, &edges, (WorkEdge){devices[device].joined, EDGE_FULL, cause});
        VEC_EACH (stream, devices[device].new_to_device)
            edges_add(arena, &edges, (WorkEdge){stream_mark(*stream), EDGE_FULL, cause});
    }
    return edges;
}

void devices_joined(DeviceSet set, uint32_t item, bool holds_up) {
    for (int device = 0; device < MOST_DEVICES; device++) {
        if (!(set & only_device(device))) continue;
        VEC_EACH (stream, devices[device].new_to_device) (*stream)->is_new_to_device = false;
        devices[device].new_to_device.count = 0;
        devices[device].joined = item;
        if (holds_up) devices[device].barrier = item;
    }
}

static uint32_t add_wait(Edges edges) {
    /* What the host has written by now did not wait. */
    memory_look_at_used(order_first_pending());
    WorkItem wait = host_item(WORK_JOIN);
    uint32_t item = order_add(wait, edges);
    /* Direct reads cannot be seen, so each wait may be for one. */
    if (memory_host_can_see_results()) order_note_results_read(wait.site.call);
    return item;
}

void host_wait(WorkEdge edge) {
    edge.cause = CAUSE_HOST;
    if (edge.from) add_wait((Edges){&edge, 1, 1});
}

/* A wait for the legacy stream includes the blocking ones, but a wait for an idle blocking stream returns at once. */
uint32_t stream_awaited(Stream *stream) {
    if (stream->kind == STREAM_DEFAULT) stream_prepare(stream);
    return stream_mark(stream);
}

void host_wait_for_stream(Stream *stream) { host_wait((WorkEdge){.from = stream_awaited(stream)}); }

void host_wait_for_devices(DeviceSet set) {
    Arena *arena = arena_new();
    Edges edges = devices_edges(arena, set, CAUSE_HOST);
    if (edges.count) devices_joined(set, add_wait(edges), false);
    arena_free(arena);
}
