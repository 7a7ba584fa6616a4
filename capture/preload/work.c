#include "capture/preload/work.h"

#include "capture/preload/attributes.h"
#include "capture/preload/host_function.h"
#include "capture/preload/host_site.h"
#include "capture/preload/pageable.h"
#include "capture/preload/record.h"
#include "capture/preload/sharing.h"
#include "capture/preload/threads.h"
#include <assert.h>

Work work_new(NodeType type) { return (Work){.type = type, .device = host_thread()->device, .site = host_site(NULL)}; }

Work work_of_launch(KernelCall launch) {
    return (Work){NODE_KERNEL, host_thread()->device, host_site(launch.kernel->brief_name), .launch = launch};
}

static CudaError launch(Arena *arena, const Work *work, WorkItem *item) {
    const KernelCall *call = &work->launch;
    Launch shape = attributes_shape(call->kernel, &call->config);
    shape.notes = attributes_notes(arena, &call->config);
    item->kind = WORK_LAUNCH;
    item->device = (unsigned)work->device;
    /* A node uses the variables of its own device. */
    int current = host_thread()->device;
    host_thread()->device = work->device;
    CudaError error = record_launch(arena, call->kernel, &shape, call->arguments, item);
    host_thread()->device = current;
    return error;
}

static char *row_of(Pitched box, size_t row, size_t slice) {
    return (char *)box.start + row * box.row_pitch + slice * box.slice_pitch;
}

static ByteRanges ranges_of(Arena *arena, Pitched box, size_t width, size_t height, size_t depth) {
    ByteRanges ranges = {0};
    for (size_t slice = 0; slice < depth && width && height; slice++) {
        ByteRange range = {(uintptr_t)row_of(box, 0, slice), width, height, box.row_pitch};
        if (height == 1 || box.row_pitch == width)
            range = (ByteRange){.address = range.address, .size = width * height};
        VEC_PUSH(arena, ranges, range);
    }
    return ranges;
}

static bool is_pageable(Pitched box) { return !memory_near((uintptr_t)box.start); }

/* Pageable memory is left out, unless a graph uses it. */
static ByteRanges side_of_copy(Arena *arena, const Copy *copy, Pitched box, const WorkItem *item) {
    ByteRanges ranges = ranges_of(arena, box, copy->width, copy->height, copy->depth);
    if (!is_pageable(box)) return ranges;
    bool counts = item->graph != 0;
    VEC_EACH (range, ranges) counts |= pageable_is_watched(*range);
    if (!counts) return (ByteRanges){0};
    VEC_EACH (range, ranges) {
        pageable_take_as_seen(*range);
        if (item->graph) pageable_watch(*range, copy);
    }
    return ranges;
}

static CudaError copy(Arena *arena, const Copy *copy, WorkItem *item) {
    if (copy->height > 1 && (copy->to.row_pitch < copy->width || copy->from.row_pitch < copy->width))
        return CUDA_INVALID_PITCH;
    if (is_pageable(copy->to) || is_pageable(copy->from)) memory_look_at_pageable();
    CopyOutcome outcome = {0};
    for (size_t slice = 0; slice < copy->depth; slice++)
        for (size_t row = 0; row < copy->height; row++) {
            char *to = row_of(copy->to, row, slice);
            const char *from = row_of(copy->from, row, slice);
            if (!memory_copy(to, from, copy->width, &outcome)) return CUDA_INVALID_VALUE;
        }
    if (outcome.shows_results) order_note_results_read(item->site.call);
    item->kind = WORK_COPY;
    item->results_of = outcome.returns_results_of;
    item->reads = side_of_copy(arena, copy, copy->from, item);
    item->reads_pageable = item->reads.count && is_pageable(copy->from);
    item->writes = side_of_copy(arena, copy, copy->to, item);
    return CUDA_OK;
}

/* To the check it is a copy that brings a kernel's results from the host. */
static CudaError fill_unknown(Arena *arena, const Fill *fill, WorkItem *item) {
    if (!memory_fill_unknown(fill->to.start, fill->width, fill->results_of)) return CUDA_INVALID_VALUE;
    item->kind = WORK_COPY;
    item->results_of = fill->results_of;
    item->writes = ranges_of(arena, fill->to, fill->width, 1, 1);
    return CUDA_OK;
}

static CudaError fill(Arena *arena, const Fill *fill, WorkItem *item) {
    if (fill->results_of) return fill_unknown(arena, fill, item);
    if (fill->height > 1 && fill->to.row_pitch < fill->width) return CUDA_INVALID_VALUE;
    for (size_t slice = 0; slice < fill->depth; slice++)
        for (size_t row = 0; row < fill->height; row++)
            if (!memory_fill(row_of(fill->to, row, slice), fill->value, fill->value_size, fill->width))
                return CUDA_INVALID_VALUE;
    item->kind = WORK_CLEAR;
    item->writes = ranges_of(arena, fill->to, fill->width, fill->height, fill->depth);
    return CUDA_OK;
}

static void call_host(Arena *arena, const HostCall *call, WorkItem *item) {
    item->kind = WORK_HOST;
    item->writes = host_function_run(arena, call->function, call->data);
}

static uint32_t wait_for_event(Arena *arena, const Event *event, WorkItem item, Edges after) {
    Edges edges = {0};
    VEC_EACH (edge, after) VEC_PUSH(arena, edges, *edge);
    edges_add(arena, &edges, event_awaited(event));
    return order_add(item, edges);
}

CudaError work_perform(const Work *work, WorkItem place, Edges after, uint32_t *item) {
    assert(!work_has_graph(work));
    Arena *arena = arena_new();
    CudaError error = CUDA_OK;
    place.kind = WORK_JOIN;
    place.site = work->site;
    *item = 0;
    switch (work->type) {
    case NODE_KERNEL: error = launch(arena, work, &place); break;
    case NODE_COPY: error = copy(arena, &work->copy, &place); break;
    case NODE_FILL: error = fill(arena, &work->fill, &place); break;
    case NODE_HOST: call_host(arena, &work->host, &place); break;
    case NODE_WAIT_EVENT: *item = wait_for_event(arena, work->event, place, after); break;
    case NODE_ALLOCATE:
        memory_forget(work->allocation);
        place.kind = WORK_ALLOCATE;
        *item = order_add_allocation(place, after, work->allocation);
        break;
    case NODE_FREE:
        place.kind = WORK_FREE;
        *item = order_add_allocation(place, after, work->allocation);
        break;
    default: break;
    }
    if (!error && !*item) *item = order_add(place, after);
    if (work->type == NODE_RECORD_EVENT)
        event_set_record(work->event, (Event){.edge = {*item, EDGE_FULL, CAUSE_EVENT}});
    arena_free(arena);
    record_stop_if_full();
    return error;
}
