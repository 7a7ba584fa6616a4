#include "reports/explain/work.h"

#include "base/demangle.h"

const char *work_name(Arena *arena, const WorkItem *item) {
    static const char *const nouns[] = {
        [WORK_COPY] = "a copy",   [WORK_CLEAR] = "a clear", [WORK_ALLOCATE] = "an allocation",   [WORK_FREE] = "a free",
        [WORK_HOST] = "the host", [WORK_JOIN] = "a wait",   [WORK_SHARE] = "an export or import"};
    if (item->kind == WORK_LAUNCH) return arena_printf(arena, "the kernel %s", demangle_briefly(arena, item->kernel));
    return item->site.call && item->kind != WORK_HOST ? item->site.call : nouns[item->kind];
}

static const char *stream_name(Arena *arena, const WorkItem *item) {
    const char *device = item->device ? arena_printf(arena, " of device %u", item->device) : "";
    switch (item->stream_kind) {
    case STREAM_HOST: return "the host";
    case STREAM_DEFAULT: return arena_printf(arena, "the default stream%s", device);
    case STREAM_PER_THREAD: return arena_printf(arena, "a per-thread default stream%s", device);
    case STREAM_BLOCKING: return arena_printf(arena, "stream %u%s", item->stream, device);
    default: return arena_printf(arena, "non-blocking stream %u%s", item->stream, device);
    }
}

static const char *deed_of(Arena *arena, const WorkItem *item) {
    if (item->kind == WORK_HOST) return "touches the bytes itself";
    const char *verb = item->kind == WORK_LAUNCH ? "launches" : "issues";
    if (item->stream_kind == STREAM_HOST) return arena_printf(arena, "%s %s", verb, work_name(arena, item));
    return arena_printf(arena, "%s %s%s on %s", verb, work_name(arena, item), item->graph ? " in a graph" : "",
                        stream_name(arena, item));
}

void add_host_site(Arena *arena, Finding *finding, const WorkItem *item) {
    if (!item->site.file) {
        VEC_PUSH(arena, finding->notes, arena_printf(arena, "the host %s", deed_of(arena, item)));
        return;
    }
    SourceLine *line = NEW(arena, SourceLine);
    *line = (SourceLine){.file = item->site.file, .line = (int)item->site.line};
    VEC_PUSH(arena, finding->sites, (FindingSite){{.source = line}, "the host", deed_of(arena, item)});
}

static bool is_default_against_non_blocking(const WorkItem *a, const WorkItem *b) {
    return a->stream_kind == STREAM_DEFAULT && b->stream_kind == STREAM_NON_BLOCKING;
}

const char *missing_wait(Arena *arena, const WorkItem *earlier, const WorkItem *later) {
    if (earlier->graph && earlier->graph == later->graph)
        return arena_printf(arena, "the graph lacks an edge from %s to %s", work_name(arena, earlier),
                            work_name(arena, later));
    bool is_exempt = is_default_against_non_blocking(earlier, later) || is_default_against_non_blocking(later, earlier);
    return arena_printf(arena, "%s does not wait for %s%s", stream_name(arena, later), stream_name(arena, earlier),
                        is_exempt ? ", since the default stream orders only blocking streams" : "");
}

const char *wait_to_add(Arena *arena, const WorkItem *earlier, const WorkItem *later) {
    const char *first = work_name(arena, earlier);
    const char *second = work_name(arena, later);
    if (earlier->graph && earlier->graph == later->graph)
        return arena_printf(arena, "make %s a dependency of %s", first, second);
    if (later->stream_kind == STREAM_HOST)
        return arena_printf(arena, "call cudaStreamSynchronize on %s first", stream_name(arena, earlier));
    return arena_printf(arena,
                        "record an event after %s, and call cudaStreamWaitEvent before %s; or put both on one stream",
                        first, second);
}
