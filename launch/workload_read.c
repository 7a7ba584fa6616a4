/* Workload XML to a Workload. The schema has checked the structure; this checks the order. */
#include "base/embed.h"
#include "launch/launch.h"
#include "launch/workload.h"
#include "launch/workload_format.h"
#include <assert.h>
#include <string.h>

EMBED(workload_schema, "launch/workload.xsd");
const XmlFormat workload_format = {"workload", 1, workload_schema};

const char *const work_kind_names[] = {"launch", "copy", "clear", "allocate", "free", "host", "join", "share", NULL};
const char *const stream_kind_names[] = {"host", "default", "per-thread", "blocking", "non-blocking", NULL};
const char *const edge_kind_names[] = {"full", "programmatic", "started", "at-start", NULL};
const char *const edge_cause_names[] = {"stream", "default-stream", "event", "host", "graph", "thread", NULL};
const char *const gap_kind_names[] = {"missing-call", "no-ptx",  "results-read", "failed",  "unlaunched", "chosen",
                                      "stopped",      "problem", "polled",       "threads", NULL};

typedef struct {
    Arena *arena;
    Diag *diag;
    const char *folder;
    Workload *workload;
} Reader;

#define REFUSE(reader, element, ...) diag_error((reader)->diag, xml_loc((reader)->workload->path, element), __VA_ARGS__)

/* An absent name means the first. */
static unsigned index_of(const char *const *names, const char *name) {
    unsigned index = 0;
    while (name && !g_str_equal(names[index], name)) {
        index++;
        assert(names[index]);
    }
    return index;
}

static unsigned read_choice(const Reader *reader, const xmlNode *element, const char *name, const char *const *names) {
    return index_of(names, xml_attribute(reader->arena, element, name));
}

static const char *read_path(const Reader *reader, const xmlNode *element, const char *name) {
    const char *file = xml_attribute(reader->arena, element, name);
    if (!file) return NULL;
    g_autofree char *path = g_build_filename(reader->folder, file, NULL);
    return arena_strdup(reader->arena, path);
}

static bool read_edge(Reader *reader, const xmlNode *element, WorkItem *item) {
    size_t number = reader->workload->items.count + 1;
    WorkEdge edge = {.from = (uint32_t)xml_number(element, "item", 0),
                     .kind = read_choice(reader, element, "kind", edge_kind_names),
                     .cause = read_choice(reader, element, "by", edge_cause_names)};
    if (edge.from == 0 || edge.from >= number)
        return REFUSE(reader, element,
                      "item %zu comes after item %u, which is no earlier item: the order is damaged or cyclic", number,
                      edge.from);
    if (edge.kind != EDGE_FULL && reader->workload->items.at[edge.from - 1].kind != WORK_LAUNCH)
        return REFUSE(reader, element, "a %s edge must come from a launch, and item %u is none",
                      edge_kind_names[edge.kind], edge.from);
    VEC_PUSH(reader->arena, item->after, edge);
    return true;
}

static bool read_range(Reader *reader, const xmlNode *element, ByteRanges *ranges) {
    ByteRange range = {xml_number(element, "address", 0), xml_number(element, "size", 0),
                       xml_number(element, "rows", 0), xml_number(element, "pitch", 0)};
    if (range.rows > 1 && range.pitch < range.size) return REFUSE(reader, element, "the rows overlap");
    unsigned __int128 end = (unsigned __int128)(MAX(range.rows, 1) - 1) * range.pitch + range.address + range.size;
    if (end > GLOBAL_END) return REFUSE(reader, element, "the bytes lie beyond the end of memory");
    VEC_PUSH(reader->arena, *ranges, range);
    return true;
}

static bool read_item(Reader *reader, xmlNode *element) {
    Arena *arena = reader->arena;
    size_t number = reader->workload->items.count + 1;
    if (xml_number(element, "id", 0) != number)
        return REFUSE(reader, element, "expected item %zu here: items are numbered from 1, with none left out", number);
    WorkItem item = {
        .kind = index_of(work_kind_names, (const char *)element->name),
        .device = (unsigned)xml_number(element, "device", 0),
        .stream_kind = read_choice(reader, element, "on", stream_kind_names),
        .stream = (unsigned)xml_number(element, "stream", 0),
        .graph = (unsigned)xml_number(element, "graph", 0),
        .body = (unsigned)xml_number(element, "body", 0),
        .site = {xml_attribute(arena, element, "call"), xml_attribute(arena, element, "source"),
                 (unsigned)xml_number(element, "line", 0)},
        .kernel = xml_attribute(arena, element, "kernel"),
        .launch_path = read_path(reader, element, "file"),
        .is_left_out = xml_number(element, "left-out", false),
        .results_of = xml_attribute(arena, element, "results-of"),
        .reads_pageable = xml_number(element, "from-pageable", false),
        .is_host_visible = xml_number(element, "host-visible", false),
        .symbol = xml_attribute(arena, element, "symbol"),
        .ptx_path = read_path(reader, element, "ptx"),
    };
    if (item.launch_path && !g_file_test(item.launch_path, G_FILE_TEST_EXISTS))
        return REFUSE(reader, element, "the launch file %s is missing", item.launch_path);
    XML_EACH (part, element) {
        if (xml_is(part, "after") && !read_edge(reader, part, &item)) return false;
        if (xml_is(part, "reads") && !read_range(reader, part, &item.reads)) return false;
        if (xml_is(part, "writes") && !read_range(reader, part, &item.writes)) return false;
    }
    VEC_PUSH(arena, reader->workload->items, item);
    return true;
}

bool workload_read(Arena *arena, Diag *diag, const char *path, Workload *workload) {
    g_autoptr(xmlDoc) document = xml_read(diag, &workload_format, path);
    if (!document) return false;
    xmlNode *root = xmlDocGetRootElement(document);
    *workload = (Workload){.path = arena_strdup(arena, path), .label = xml_attribute(arena, root, "label")};
    g_autofree char *folder = g_path_get_dirname(path);
    Reader reader = {arena, diag, folder, workload};
    XML_EACH (element, root) {
        if (xml_is(element, "gap"))
            VEC_PUSH(arena, workload->gaps,
                     (WorkGap){read_choice(&reader, element, "kind", gap_kind_names), xml_content(arena, element),
                               (uint32_t)workload->items.count});
        else if (!read_item(&reader, element))
            return false;
    }
    return true;
}

static bool launches_in_sequence(Arena *arena, Diag *diag, const char *folder, Workload *workload) {
    Strings paths;
    if (!launch_list(arena, diag, folder, &paths)) return false;
    VEC_EACH (path, paths) {
        WorkItem item = {.kind = WORK_LAUNCH, .stream_kind = STREAM_DEFAULT, .launch_path = *path};
        if (workload->items.count) VEC_PUSH(arena, item.after, (WorkEdge){.from = (uint32_t)workload->items.count});
        VEC_PUSH(arena, workload->items, item);
    }
    return true;
}

static int compare_numbered(const void *a, const void *b) {
    return strverscmp(((const Workload *)a)->path, ((const Workload *)b)->path);
}

bool workload_read_folder(Arena *arena, Diag *diag, const char *folder, Workloads *workloads) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) directory = g_dir_open(folder, 0, &error);
    if (!directory) return diag_error(diag, NOWHERE, "%s", error->message);
    *workloads = (Workloads){0};
    for (const char *name; (name = g_dir_read_name(directory));) {
        if (!g_pattern_match_simple(WORKLOAD_FILE_PATTERN, name)) continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        VEC_PUSH(arena, *workloads, (Workload){0});
        if (!workload_read(arena, diag, path, &VEC_LAST(*workloads))) return false;
    }
    VEC_SORT(*workloads, compare_numbered);
    if (workloads->count) return true;
    VEC_PUSH(arena, *workloads, (Workload){0});
    return launches_in_sequence(arena, diag, folder, workloads->at);
}
